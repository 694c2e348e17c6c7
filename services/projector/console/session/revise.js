// Editing a message and asking again. Either takes the place of its turn, and takes back all later ones.

import { call, randomId } from "../api/client.js";
import { openDialog } from "../ui/dialog.js";
import { field, h, submitOnEnter } from "../ui/dom.js";
import { counted } from "../ui/format.js";

/**
 * @import { Message, Part } from "../api/types.js"
 * @import { Reading } from "./rows.js"
 */

/**
 * The message that began a run, if it is held whole and the session takes more.
 * @param {import("./live.js").LiveSession} live
 * @param {string} [runId]
 */
export function questionOf(live, runId = "") {
  const { messages, hasOlder, oldestSeq } = live.history;
  if (!live.takesMessages || (hasOlder && Number(live.runs.get(runId)?.firstSeq ?? 0) + 1 < oldestSeq)) return;

  const first = messages.find((message) => message.runId === runId && message.role === "ROLE_USER" && !message.scopeId);
  return first?.parts?.every((part) => !part.overflow) ? first : undefined;
}

/**
 * @param {Reading} reading
 * @param {Message} question
 */
export function openEdit(reading, question) {
  const parts = question.parts ?? [];
  const text = submitOnEnter(h("textarea", { rows: 4 }, parts.flatMap((part) => part.text ?? []).join("\n\n")));
  const others = parts.filter((part) => part.text === undefined);
  const send = replacing(reading, question);
  const edited = () => [...(text.value.trim() ? [{ text: text.value }] : []), ...others];

  ask(reading, question, "Edit this message", [field("Edited message", text)], "Send again", () => send(edited()));
}

/**
 * Asks first if later turns would go.
 * @param {Reading} reading
 * @param {Message} question
 */
export async function retry(reading, question) {
  const send = replacing(reading, question);
  const run = () => send(question.parts ?? []);
  if (laterCount(reading, question) > 0) return ask(reading, question, "Ask this again?", [], "Ask again", run);

  reading.composer.focus();
  await run();
}

/**
 * Says what would be taken back, and says so again if that has changed by the time of the answer.
 * @param {Reading} reading
 * @param {Message} question
 * @param {string} title
 * @param {HTMLElement[]} fields
 * @param {string} label
 * @param {() => Promise<void>} send
 */
function ask(reading, question, title, fields, label, send) {
  const said = h("p", "muted", consequence(reading, question));
  let [count, isConfirmed] = [laterCount(reading, question), false];

  async function run() {
    if (!isConfirmed && laterCount(reading, question) > count) {
      [count, said.textContent] = [laterCount(reading, question), consequence(reading, question)];
      throw new Error("The conversation has gone on meanwhile. Send again to take that back too.");
    }
    // A try whose reply was lost may itself be the later turn.
    isConfirmed = true;
    await send();
  }
  openDialog({ title, content: [...fields, said], action: { label, run }, onClose: reading.composer.focus });
}

/**
 * @param {Reading} reading
 * @param {Message} question
 */
function replacing({ live, composer }, { runId }) {
  /** @type {Map<string, string>} the same words go under the same key, so that they are stored once */
  const keys = new Map();

  return async (/** @type {Part[]} */ given) => {
    const parts = given.map((part) => ({ ...part, partId: undefined }));
    const words = JSON.stringify(parts);
    const idempotencyKey = keys.get(words) ?? randomId();
    keys.set(words, idempotencyKey);

    const request = { sessionId: live.id, agent: await composer.agent(), parts, replaceRunId: runId, idempotencyKey };
    await call("ControlService/SendMessage", request);
    composer.onSent(live.id);
  };
}

/** @type {(reading: Reading, question: Message) => number} */
function laterCount({ live }, { seq, runId }) {
  const later = live.history.messages.filter((message) => Number(message.seq) > Number(seq));
  const runIds = new Set(later.flatMap((message) => (message.runId && message.runId !== runId ? message.runId : [])));
  return runIds.size + (live.session.queue?.length ?? 0);
}

/** @type {(reading: Reading, question: Message) => string} */
function consequence(reading, question) {
  const count = laterCount(reading, question);
  const gone = count > 0 ? `Its answer and ${counted(count, "later turn")} are` : "Its answer is";
  return `${gone} taken back. What tools did is not undone.`;
}
