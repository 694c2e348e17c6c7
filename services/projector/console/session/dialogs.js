// The dialogs that export, fork, describe and delete a session.

import { grant } from "../api/account.js";
import { call, fitsInPath, randomId, send, sessionRoute } from "../api/client.js";
import { download } from "../content/download.js";
import { go, link, sessionLink } from "../routes.js";
import { confirmThen, openDialog } from "../ui/dialog.js";
import { field, h, select, textField } from "../ui/dom.js";
import { readLabels } from "../ui/format.js";

/** The name, the label and the end of the file's name. */
const FORMATS = [
  ["markdown", "Markdown, for people", "md"],
  ["messages", "Messages", "messages.jsonl"],
  ["events", "Events: the log itself", "events.jsonl"],
  ["openai-chat", "OpenAI Chat Completions", "openai-chat.json"],
  ["openai-responses", "OpenAI Responses", "openai-responses.json"],
  ["anthropic", "Anthropic Messages", "anthropic.json"],
  ["ag-ui", "AG-UI events", "ag-ui.jsonl"],
  ["ai-sdk", "AI SDK stream", "ai-sdk.jsonl"],
  ["recording", "Recorded actions", "recording.jsonl"],
];

/** @param {string} sessionId */
export function openExport(sessionId) {
  const choice = select({}, FORMATS);

  const run = async () => {
    const [format, , ending] = FORMATS[choice.selectedIndex];
    const response = await send(sessionRoute(sessionId, "export", { format }));
    download(`${sessionId}.${ending}`, [await response.blob()]);
  };
  openDialog({ title: "Export this session", content: [field("Format", choice)], action: { label: "Download", run } });
}

/**
 * @param {string} sessionId
 * @param {string} [atSeq] the last event to copy, or else the newest
 */
export function openFork(sessionId, atSeq) {
  const idempotencyKey = randomId();
  const name = h("input", { value: `${sessionId}-fork-${randomId(2)}`, required: true, spellcheck: "false" });
  const extent = atSeq ? "up to the end of this turn" : "as it stands";

  /** @type {(values: unknown, closed: AbortSignal) => Promise<void>} */
  const run = async (_, closed) => {
    const newSessionId = name.value.trim();
    if (!fitsInPath(newSessionId)) throw new Error("An id cannot be blank, or just one or two dots.");

    await call("ControlService/Fork", { sessionId, atSeq, newSessionId, idempotencyKey });
    if (!closed.aborted) go(sessionLink(newSessionId));
  };
  openDialog({
    title: "Fork this session",
    content: [
      h("p", "muted", `The fork is a copy of the session ${extent}, and goes its own way.`),
      field("Its id", name),
    ],
    action: { label: "Fork", run },
  });
  name.select();
}

/** @param {import("../api/types.js").Session} session */
export function openDescription({ sessionId, title = "", labels = {} }) {
  const lines = Object.entries(labels).map(([name, value]) => `${name}=${value}`);
  const before = readLabels(lines.join("\n"), "\n");

  /** Only what was changed is sent, so that nobody else's change is undone. */
  const run = async (/** @type {Record<string, string>} */ values) => {
    const now = values.labels === undefined ? before : readLabels(values.labels, "\n");
    const change = {
      title: values.title === title ? undefined : values.title,
      labels: Object.fromEntries(Object.entries(now).filter(([name, value]) => before[name] !== value)),
      removeLabels: Object.keys(before).filter((name) => !Object.hasOwn(now, name)),
    };
    const isChanged = change.title !== undefined || Object.keys(change.labels).length + change.removeLabels.length > 0;
    if (isChanged) await call("ControlService/UpdateSession", { sessionId, ...change });
  };
  const labelField = field(
    "Labels",
    h("textarea", { name: "labels", rows: 3 }, lines.join("\n")),
    "One name=value on each line",
  );
  const content = [textField("Title", "title", { value: title }), !grant() && labelField];
  openDialog({ title: "Rename and label", content, action: { label: "Save", run } });
}

/** @param {string} sessionId */
export function openDeletion(sessionId) {
  const effect = "Its messages, files and notes are erased for good. Its forks stay.";
  const address = location.hash;

  confirmThen({ title: "Delete this session?", effect, label: "Delete" }, async () => {
    await call("ControlService/DeleteSession", { sessionId });
    if (location.hash === address) go(link(""));
  });
}
