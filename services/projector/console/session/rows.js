// The rows of a conversation: one view for each kind of entry.

import { argumentsView } from "../content/arguments.js";
import { gist, isObject, jsonView, parse } from "../content/json.js";
import { markdown } from "../content/markdown.js";
import { partList, preview } from "../content/parts.js";
import { fill, h } from "../ui/dom.js";
import { createFold } from "../ui/fold.js";
import { capitalized, counted, elapsed, moment, word } from "../ui/format.js";
import { icon, iconButton } from "../ui/icons.js";
import { keyedList, redrawn } from "../ui/list.js";
import { actorName, badge } from "../ui/status.js";
import { messagesIn } from "./entries.js";
import { failure, heading, progress } from "./marks.js";
import { retryRow } from "./retries.js";
import { openEdit, questionOf } from "./revise.js";
import { actionRow, toolRow } from "./tool.js";

/**
 * @import { View } from "../ui/list.js"
 * @import { Entry } from "./entries.js"
 * @import { LiveSession } from "./live.js"
 * @typedef {object} Reading
 * @property {LiveSession} live
 * @property {import("./composer.js").Composer} composer
 * @property {string} [targetSeq] the message that a link led to
 */

/**
 * @typedef {Reading & { origin: import("../content/parts.js").Origin, isOpen: boolean }} Place
 */

/** @type {Record<string, (place: Place) => View<Entry>>} */
const ROWS = {
  MESSAGE_KIND_MESSAGE: wordsRow,
  MESSAGE_KIND_ARTIFACT: wordsRow,
  MESSAGE_KIND_REASONING: reasoningRow,
  MESSAGE_KIND_ACTION: actionRow,
  MESSAGE_KIND_INTERACTION: interactionRow,
  MESSAGE_KIND_COMPACTION: compactionRow,
  MESSAGE_KIND_ERROR: () => redrawn(h("div"), ({ message }) => [failure(message.error ?? {})]),
  MESSAGE_KIND_CONTEXT_CLEARED: () => redrawn(h("div", "divider"), () => ["The model's history starts afresh here"]),
};

/**
 * @param {Entry} entry
 * @param {Reading} reading
 */
export function createRow(entry, reading) {
  const { message, children, retries, call, result } = entry;
  const isOpen = messagesIn(entry).some(({ seq }) => seq === reading.targetSeq);
  const isNote = message.kind === "MESSAGE_KIND_MESSAGE" && message.role === "ROLE_SYSTEM";

  const own = isNote ? dataRow : (ROWS[message.kind] ?? dataRow);
  const create = children ? subAgentRow : retries ? retryRow : call || result ? toolRow : own;
  const view = create({ ...reading, isOpen, origin: { sessionId: reading.live.id, seq: message.seq } });

  view.node.classList.add("entry");
  view.node.classList.toggle("target", [message.seq, result?.message.seq].includes(reading.targetSeq ?? ""));
  return view;
}

/**
 * What changes whenever an entry's row must.
 * @param {Entry} entry
 * @param {Reading} reading
 */
export function rowVersion(entry, { live }) {
  const seqs = messagesIn(entry).map((message) => message.lastSeq);
  const run = live.runs.get(entry.message.runId ?? "");
  return `${seqs} ${run?.status} ${run?.pendingInteractions?.length} ${live.takesMessages}`;
}

/** @type {(place: Place) => View<Entry>} */
function wordsRow(place) {
  const { live, origin } = place;
  const [content, ending] = [h("div", "parts"), h("div", "ending")];
  const node = h("article", "words", content, ending);
  /** @type {ReturnType<typeof partList> | undefined} */
  let showParts;

  return {
    node,
    update({ message, parts }) {
      const [role, status] = [word(message.role), word(message.status)];
      Object.assign(node.dataset, { role, status });
      node.ariaLabel = `${capitalized(role)}, ${moment(message.startTime)}`;

      showParts ??= partList(content, origin, role === "user" ? "verbatim" : "markdown");
      showParts(parts);

      // The line that closes a stopped turn says so.
      const isStopped = ["canceled", "interrupted"].includes(word(live.runs.get(message.runId ?? "")?.status));
      const isQuestion = role === "user" && questionOf(live, message.runId) === message;
      fill(ending, [
        isQuestion && iconButton("edit", "Edit this message", () => openEdit(place, message)),
        status !== "open" && !(status === "interrupted" && isStopped) && progress(message),
        message.truncated && badge("Cut off at the output limit", "warn"),
        message.error && failure(message.error),
      ]);
    },
  };
}

/** @type {(place: Place) => View<Entry>} */
function reasoningRow({ origin, isOpen }) {
  const fold = createFold("reasoning", isOpen);
  const showParts = partList(fold.body, origin, "markdown");

  return {
    node: fold.node,
    update({ message, parts }) {
      const words = preview(parts);
      fold.update(
        heading("reasoning", "Reasoning", words, progress(message), elapsed(message.startTime, message.endTime)),
        () => showParts(words ? parts : [{ text: "The provider gave no readable reasoning." }]),
      );
    },
  };
}

/**
 * A framework's note, a status display, data, or a kind that a newer server has.
 * @type {(place: Place) => View<Entry>}
 */
function dataRow({ origin, isOpen }) {
  const fold = createFold("data", isOpen);
  const showParts = partList(fold.body, origin, "verbatim");

  return {
    node: fold.node,
    update({ message, parts }) {
      const name = capitalized(word(message.kind === "MESSAGE_KIND_MESSAGE" ? message.role : message.kind));
      const line = preview(parts) || gist(parse(parts[0]?.data ?? parts[0]?.json));
      fold.update(heading("data", name, line, progress(message)), () => showParts(parts));
    },
  };
}

/** @type {(place: Place) => View<Entry>} */
function interactionRow({ isOpen }) {
  const fold = createFold("interaction", isOpen);

  return {
    node: fold.node,
    update({ message }) {
      const { kind, prompt, subject, detail } = message.request ?? {};
      const { decision, data, actor } = message.resolution ?? {};
      const isYes = ["approved", "answered"].includes(word(decision));
      const unresolved = badge(message.status === "MESSAGE_STATUS_OPEN" ? "Waiting" : "Not answered", "warn");
      const isApproval = word(kind) === "approval";
      const verdict = isApproval && word(decision) === "rejected" ? "Denied" : capitalized(word(decision));
      const outcome = decision ? badge(verdict, isYes ? "good" : "warn") : unresolved;

      const answer = parse(data);
      const line = [
        (isApproval && subject) || prompt || subject,
        !isObject(answer) && gist(answer?.flat?.() ?? answer),
      ];
      const title = heading(
        isApproval ? "shield" : "question",
        capitalized(word(kind)),
        line.filter(Boolean).join(" → "),
        actor?.person && h("span", "clipped", actor.person),
        outcome,
        elapsed(message.startTime, message.endTime),
      );
      fold.update(title, () =>
        fill(fold.body, [
          prompt && h("p", "verbatim", prompt),
          detail && argumentsView(detail),
          actor && h("p", "muted", `${verdict} by ${actorName(actor)}`),
          data && h("div", {}, h("h3", "caption", "Answer"), jsonView(data)),
        ]),
      );
    },
  };
}

/** @type {(place: Place) => View<Entry>} */
function compactionRow({ isOpen }) {
  const fold = createFold("compaction", isOpen);

  return {
    node: fold.node,
    update({ message }) {
      const { trigger, summary } = message.compaction ?? {};
      const title = [icon("compact"), "History compacted", trigger && badge(trigger), progress(message)];
      fold.update(title, () => fill(fold.body, [markdown(summary || "No summary was recorded.")]));
    },
  };
}

/** @type {(place: Place) => View<Entry>} */
function subAgentRow(place) {
  const [fold, work, ending] = [createFold("sub-agent", place.isOpen), h("div", "entries"), h("div")];
  const showWork = keyedList(work, {
    key: (/** @type {Entry} */ entry) => entry.key,
    version: (entry) => rowVersion(entry, place),
    create: (entry) => createRow(entry, place),
  });
  fold.body.append(work, ending);
  let hasOpened = false;

  return {
    node: fold.node,
    update({ message, children = [] }) {
      const { scope, error, startTime, endTime } = message;
      // It opens by itself while it works, but only once, so that it can be closed.
      if (scope && message.status === "MESSAGE_STATUS_OPEN" && !hasOpened) fold.node.open = hasOpened = true;

      const line = `Sub-agent · ${counted(children.length, "step")}`;
      const marks = scope ? [progress(message), elapsed(startTime, endTime)] : [];
      fold.update(heading("agent", scope?.name || message.scopeId || "", line, ...marks), () => {
        showWork(children);
        fill(ending, [scope && error && failure(error)]);
      });
    },
  };
}
