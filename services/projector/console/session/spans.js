// Where a turn's time went, worked out from the times of its messages.

import { gist } from "../content/json.js";
import { preview } from "../content/parts.js";
import { capitalized, word } from "../ui/format.js";
import { toolTimes } from "./entries.js";
import { recordedAction, toolLine, toolName } from "./tool.js";

/**
 * @import { Entry } from "./entries.js"
 * @typedef {"person" | "tool" | "model" | "other"} Activity
 * @typedef {object} Span
 * @property {Activity} activity
 * @property {string} name
 * @property {string} line
 * @property {string} seq of its message
 * @property {number} depth of its sub-agent
 * @property {number} start
 * @property {number} end
 * @property {Span} [lead] the model's writing of a call, before the tool ran
 */

/**
 * A moment in which several things go on counts for the first of them.
 * @type {[Activity, string][]}
 */
export const ACTIVITIES = [
  ["person", "Waiting for a person"],
  ["tool", "Tools"],
  ["model", "Model output"],
  ["other", "Model latency and other"],
];

/**
 * @param {Entry[]} entries
 * @param {number} lastMs where what has not ended is taken to end
 * @param {number} [depth]
 * @returns {Span[]}
 */
export function spansOf(entries, lastMs, depth = 0) {
  /** @type {Set<string | undefined>} */
  const delegated = new Set(entries.flatMap(({ message }) => message.scope?.callId ?? []));

  return entries.flatMap((entry) => {
    const { message, children, parts, interaction } = entry;

    /** @type {(activity: Activity, name: string, line: string, times?: { start?: string, end?: string }) => Span} */
    const span = (activity, name, line, times = { start: message.startTime, end: message.endTime }) => {
      const start = Date.parse(times.start ?? message.startTime);
      const end = Math.max(start, times.end ? Date.parse(times.end) : lastMs);
      return { activity, name, line, seq: message.seq, depth, start, end };
    };

    if (entry.retries) return [];
    if (children) {
      const [own, steps] = [
        span("other", message.scope?.name ?? "Sub-agent", "Sub-agent"),
        spansOf(children, lastMs, depth + 1),
      ];
      return [{ ...own, end: steps.reduce((end, step) => Math.max(end, step.end), own.end) }, ...steps];
    }
    if (entry.call || entry.result) {
      const written = span("model", toolName(entry), toolLine(entry));
      const hasRun = entry.result || (message.endTime && (!interaction || interaction.endTime));
      if (!hasRun) return written;

      // The time of a call that starts a sub-agent is that of the sub-agent's own steps.
      const activity = delegated.has(entry.call?.toolCall?.callId) ? "other" : "tool";
      const ran = span(activity, written.name, written.line, toolTimes(entry));
      return entry.result?.message === message ? ran : { ...ran, lead: written };
    }

    const kind = word(message.kind);
    if (message.request) {
      const { kind, subject, prompt } = message.request;
      return span(word(kind) === "client tool" ? "tool" : "person", capitalized(word(kind)), subject || prompt || "");
    }
    if (kind === "action") {
      const { name, args, result } = recordedAction(entry);
      const action = span("tool", name, gist(args));
      // A command is recorded when it ends.
      return { ...action, start: action.start - (Number(gist(result?.duration_ms)) || 0) };
    }

    const isOutput = ["message", "reasoning"].includes(kind) && word(message.role) === "assistant";
    return isOutput || kind === "compaction" ? span("model", capitalized(kind), preview(parts)) : [];
  });
}

/**
 * The milliseconds of each activity between two moments, in the order of `ACTIVITIES`. They add up to the whole.
 * @param {Span[]} spans
 * @param {number} start
 * @param {number} end
 */
export function shares(spans, start, end) {
  const edges = spans.flatMap(withLead).flatMap((span) => {
    const rank = ACTIVITIES.findIndex(([activity]) => activity === span.activity);
    const within = (/** @type {number} */ time) => Math.min(Math.max(time, start), end);
    return [
      { time: within(span.start), rank, step: 1 },
      { time: within(span.end), rank, step: -1 },
    ];
  });
  edges.sort((one, other) => one.time - other.time).push({ time: end, rank: 0, step: 0 });

  const totals = ACTIVITIES.map(() => 0);
  const underWay = ACTIVITIES.map(([activity]) => (activity === "other" ? Infinity : 0));
  let last = start;
  for (const { time, rank, step } of edges) {
    totals[underWay.findIndex((count) => count > 0)] += time - last;
    underWay[rank] += step;
    last = time;
  }
  return totals;
}

/** @param {Span} span */
export function withLead(span) {
  return span.lead && span.lead.end > span.lead.start ? [span.lead, span] : [span];
}
