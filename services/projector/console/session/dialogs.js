// The dialogs that export a session and fork it.

import { call, randomId, send, sessionRoute } from "../api/client.js";
import { download } from "../content/download.js";
import { sessionLink } from "../routes.js";
import { openDialog } from "../ui/dialog.js";
import { field, h, select } from "../ui/dom.js";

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

  const run = async () => {
    const fork = await call("ControlService/Fork", { sessionId, atSeq, newSessionId: name.value, idempotencyKey });
    location.hash = sessionLink(fork.sessionId);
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
