// A chat on the stock `useChat`. The session's id is in the address, so a reload or a second tab shows the same one.

import { useChat } from "@ai-sdk/react";
import { isTextUIPart } from "ai";
import { useState } from "react";
import { createRoot } from "react-dom/client";

import { cancel, openSession } from "./turnlog";

type Session = Awaited<ReturnType<typeof openSession>>;

function Chat({ id, session }: { id: string; session: Session }) {
  const { messages, sendMessage, status, error } = useChat({ id, ...session });
  const [stopError, setStopError] = useState<Error>();
  const isBusy = status === "submitted" || status === "streaming";

  function send(form: FormData) {
    setStopError(undefined);
    void sendMessage({ text: String(form.get("text")) });
  }

  return (
    <main>
      {messages.map(({ id, role, parts }) => (
        <p key={id} className={role}>
          {parts.filter(isTextUIPart).map((part) => part.text)}
        </p>
      ))}
      <div role="alert">{(error ?? stopError)?.message}</div>

      <form action={send}>
        <input name="text" aria-label="Message" autoComplete="off" autoFocus required />
        <button disabled={isBusy}>Send</button>
        <button type="button" disabled={!isBusy} onClick={() => cancel(id).catch(setStopError)}>
          Stop
        </button>
      </form>
    </main>
  );
}

if (!location.hash) history.replaceState(null, "", `#${crypto.randomUUID()}`);
addEventListener("hashchange", () => location.reload());

const id = location.hash.slice(1);
const root = createRoot(document.body);

openSession(id).then(
  (session) => root.render(<Chat id={id} session={session} />),
  (error) => root.render(<div role="alert">{`${error}. Is ${location.origin} in TURNLOG_CORS_ORIGINS?`}</div>),
);
