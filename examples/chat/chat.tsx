// One chat, on the stock `useChat`.

import { useChat } from "@ai-sdk/react";
import { convertFileListToFileUIParts, isFileUIPart, lastAssistantMessageIsCompleteWithApprovalResponses } from "ai";
import { type FormEvent, useEffect, useState } from "react";

import { Answer, Question } from "./message";
import { type HistoryPage, type Message, cancel, loadHistory, putThumb, transport } from "./turnlog";

type Props = {
  id: string;
  history: HistoryPage;
  thumbs: Record<string, number | undefined>;
  onActivity(): Promise<void>;
};

const isUnfinished = ({ metadata }: Message) => ["queued", "running", "waiting"].includes(metadata?.status ?? "");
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
    sendAutomaticallyWhen: lastAssistantMessageIsCompleteWithApprovalResponses,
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
    const files = convertFileListToFileUIParts(form.image.files);
    form.reset();
    attempt(async () => chat.sendMessage({ text, files: await files }));
  }

  // These two take back later turns, so the page first stops listening to those.
  const edit = (message: Message, text: string) =>
    chat
      .stop()
      .then(() => chat.sendMessage({ messageId: message.id, text, files: message.parts.filter(isFileUIPart) }));
  const regenerate = (message: Message) => chat.stop().then(() => chat.regenerate({ messageId: message.id }));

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
          <Question key={message.id} message={message} onEdit={(text) => attempt(() => edit(message, text))} />
        ) : (
          <Answer
            key={message.id}
            message={message}
            thumb={thumbs[message.metadata?.runId ?? ""]}
            onRate={(runId, value) => attempt(() => rate(runId, value))}
            onRegenerate={messages[index - 1]?.role === "user" ? () => attempt(() => regenerate(message)) : undefined}
            onApproval={chat.addToolApprovalResponse}
          />
        ),
      )}
      <div role="alert">{error?.message}</div>

      <form onSubmit={send}>
        <input name="text" aria-label="Message" autoComplete="off" autoFocus required />
        <input name="image" aria-label="Image" type="file" accept="image/*" />
        <button>Send</button>
        <button type="button" disabled={!messages.some(isUnfinished)} onClick={() => attempt(() => cancel(id))}>
          Stop
        </button>
      </form>
    </>
  );
}
