// One chat, on the stock `useChat`.

import { useChat } from "@ai-sdk/react";
import { convertFileListToFileUIParts, isFileUIPart } from "ai";
import { type FormEvent, useEffect, useState } from "react";

import { Answer, Question } from "./message";
import { type HistoryPage, type Message, cancel, isUnfinished, loadHistory, putThumb, transport } from "./turnlog";

type Props = {
  id: string;
  history: HistoryPage;
  thumbs: Record<string, number | undefined>;
  onActivity(): Promise<void>;
};

/** After an answer to its question, a run goes on in a message with another id. Only a whole turn can be asked again. */
const beginsTurn = (answer?: Message) => !answer || answer.id === answer.metadata?.runId;
const waitsForStaff = ({ parts }: Message) =>
  parts.some((part) => part.type === "data-interaction" && part.data.staffOnly && !part.data.decision);

export function Chat({ id, history, onActivity, ...loaded }: Props) {
  const [olderToken, setOlderToken] = useState(history.olderToken);
  const [thumbs, setThumbs] = useState(loaded.thumbs);
  const [failure, setFailure] = useState<Error>();

  const chat = useChat<Message>({
    id,
    transport,
    messages: history.messages,
    onFinish({ message, isAbort, isError }) {
      if (!isAbort && !isError && isUnfinished(message) && waitsForStaff(message)) listen(message);
      onActivity().catch(setFailure);
    },
  });
  const { messages } = chat;

  /** Follows an answer from its start, through a wait for staff, and on into the answers that are queued behind it. */
  function listen(answer?: Message) {
    if (answer) void chat.resumeStream({ body: { run: answer.metadata?.runId } });
  }
  useEffect(() => listen(history.messages.find(isUnfinished)), []);

  const attempt = (action: () => Promise<unknown>) => {
    setFailure(undefined);
    action().catch(setFailure);
  };

  function send(event: FormEvent<HTMLFormElement>) {
    event.preventDefault();
    const form = event.currentTarget;
    const text = String(new FormData(form).get("text"));
    const files = convertFileListToFileUIParts(form.file.files);
    form.reset();

    // The message may settle what an earlier answer waits for, and its own response cannot say so.
    const asking = messages.find((message) => message.metadata?.status === "waiting" && !waitsForStaff(message));
    attempt(async () => chat.sendMessage({ text, files: await files }).then(() => listen(asking)));
  }

  /** An edit or a regeneration takes back later turns, so the page stops listening to those, and goes on with earlier ones. */
  async function replace(message: Message, ask: () => Promise<void>) {
    await chat.stop();
    const asked = ask();
    listen(messages.slice(0, messages.indexOf(message)).find(isUnfinished));
    await asked;
  }
  const edit = (message: Message, text: string) =>
    replace(message, () =>
      chat.sendMessage({ messageId: message.id, text, files: message.parts.filter(isFileUIPart) }),
    );
  const regenerate = (message: Message) => replace(message, () => chat.regenerate({ messageId: message.id }));

  const stop = () => cancel(id).then(() => listen(messages.find((message) => message.metadata?.status === "waiting")));
  const approve = async (response: { id: string; approved: boolean }) => {
    await chat.addToolApprovalResponse(response);
    await chat.sendMessage();
  };

  async function rate(runId: string, value?: number) {
    await putThumb(id, runId, value);
    setThumbs((thumbs) => ({ ...thumbs, [runId]: value }));
  }

  async function loadOlder(token: string) {
    const older = await loadHistory(id, token);
    chat.setMessages((messages) => [...older.messages, ...messages]);
    setOlderToken(older.olderToken);
  }

  // An answer shows its own error.
  const error = failure ?? (messages.at(-1)?.metadata?.error ? undefined : chat.error);

  return (
    <>
      {olderToken && <button onClick={() => attempt(() => loadOlder(olderToken))}>Earlier messages</button>}
      {messages.map((message, index) =>
        message.role === "user" ? (
          <Question
            key={message.id}
            message={message}
            onEdit={beginsTurn(messages[index + 1]) ? (text) => attempt(() => edit(message, text)) : undefined}
          />
        ) : (
          <Answer
            key={message.id}
            message={message}
            thumb={thumbs[message.metadata?.runId ?? ""]}
            onRate={(runId, value) => attempt(() => rate(runId, value))}
            onRegenerate={beginsTurn(message) ? () => attempt(() => regenerate(message)) : undefined}
            onApproval={(response) => attempt(() => approve(response))}
          />
        ),
      )}
      <div role="alert">{error?.message}</div>

      <form onSubmit={send}>
        <input name="text" aria-label="Message" autoComplete="off" autoFocus required />
        <input name="file" aria-label="File" type="file" accept="image/*,application/pdf" />
        <button disabled={chat.status === "submitted" && messages.at(-1)?.role === "user"}>Send</button>
        <button type="button" disabled={!messages.some(isUnfinished)} onClick={() => attempt(stop)}>
          Stop
        </button>
      </form>
    </>
  );
}
