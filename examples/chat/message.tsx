// How messages look.

import { getToolName, isTextUIPart, isToolUIPart } from "ai";
import { useState } from "react";

import type { Message } from "./turnlog";

type OnApproval = (response: { id: string; approved: boolean }) => unknown;

export function Question({ message, onEdit }: { message: Message; onEdit?(text: string): void }) {
  const [isEditing, setIsEditing] = useState(false);

  function save(form: FormData) {
    setIsEditing(false);
    onEdit?.(String(form.get("text")));
  }

  return isEditing ? (
    <form action={save}>
      <input
        name="text"
        aria-label="Edited message"
        defaultValue={message.parts.find(isTextUIPart)?.text}
        autoFocus
        required
      />
      <button>Save</button>
    </form>
  ) : (
    <article className="user">
      <Parts message={message} />
      <footer>{onEdit && <button onClick={() => setIsEditing(true)}>Edit</button>}</footer>
    </article>
  );
}

type AnswerProps = {
  message: Message;
  thumb?: number;
  onRate(runId: string, value?: number): void;
  onRegenerate?(): void;
  onApproval: OnApproval;
};

export function Answer({ message, thumb, onRate, onRegenerate, onApproval }: AnswerProps) {
  const { runId, status, error } = message.metadata ?? {};

  return (
    <article>
      <Parts message={message} onApproval={onApproval} />
      {status === "queued" && <aside>This waits for its turn.</aside>}
      {error && <aside className="error">{error.message}</aside>}
      <footer>
        {runId &&
          status === "completed" &&
          [1, 0].map((value) => (
            <button
              key={value}
              aria-label={value ? "Good answer" : "Bad answer"}
              aria-pressed={thumb === value}
              onClick={() => onRate(runId, thumb === value ? undefined : value)}
            >
              {value ? "👍" : "👎"}
            </button>
          ))}
        {onRegenerate && <button onClick={onRegenerate}>Regenerate</button>}
      </footer>
    </article>
  );
}

function Parts({ message, onApproval }: { message: Message; onApproval?: OnApproval }) {
  return message.parts.map((part, index) => {
    if (part.type === "text") return <p key={index}>{part.text}</p>;
    if (part.type === "file") {
      const name = part.filename ?? "An attachment";
      return part.mediaType.startsWith("image/") ? (
        <img key={index} src={part.url} alt={name} />
      ) : (
        <aside key={index}>{name}</aside>
      );
    }

    if (isToolUIPart(part) && part.state === "approval-requested") {
      const respond = (approved: boolean) => () => onApproval?.({ id: part.approval.id, approved });
      return (
        <aside key={index}>
          May I use {getToolName(part)} with {JSON.stringify(part.input)}?{" "}
          <button onClick={respond(true)}>Allow</button>
          <button onClick={respond(false)}>Refuse</button>
        </aside>
      );
    }

    if (part.type === "data-status") return <aside key={index}>{part.data.text}</aside>;
    if (part.type !== "data-interaction") return null;
    if (part.data.staffOnly) return <aside key={index}>Staff approval: {part.data.decision ?? "waiting"}</aside>;
    // Whatever the customer types next answers it.
    return part.data.kind === "question" ? <p key={index}>{part.data.prompt}</p> : null;
  });
}
