// The timeline: the time of the turns that are loaded, in sum and step by step.

import { preview } from "../content/parts.js";
import { sessionLink } from "../routes.js";
import { fill, h } from "../ui/dom.js";
import { createFold } from "../ui/fold.js";
import { counted, duration, moment } from "../ui/format.js";
import { keyedList } from "../ui/list.js";
import { createAlert, emptyState } from "../ui/states.js";
import { arrange } from "./entries.js";
import { ACTIVITIES, shares, spansOf, withLead } from "./spans.js";
import { runOutcome } from "./turn.js";

/**
 * @import { Message, Run } from "../api/types.js"
 * @import { LiveSession } from "./live.js"
 * @typedef {ReturnType<typeof measure>} Turn
 */

/** @param {LiveSession} live */
export function createTimeline(live) {
  const alert = createAlert();
  const [summary, list] = [h("div"), h("div", "turns")];
  const loadEarlier = () => alert.attempt(() => live.loadOlder().then(update));
  const earlier = h("button", { class: "pager", onclick: loadEarlier }, "Include earlier turns");
  let newestRunId = "";

  const showTurns = keyedList(list, {
    key: (/** @type {Turn} */ turn) => turn.run.runId,
    version: ({ run, start, end, spans }) => `${run.lastSeq} ${start} ${end} ${spans.length}`,
    create: ({ run }) => turnView(live.id, run.runId === newestRunId),
  });

  function update() {
    const byRun = Map.groupBy(live.history.messages, (message) => message.runId);
    const turns = live.orderedRuns.reverse().flatMap((run) => {
      const messages = byRun.get(run.runId);
      const isPartial = live.history.hasOlder && Number(run.firstSeq) < live.history.oldestSeq;
      return messages ? [measure(run, messages, isPartial)] : [];
    });
    newestRunId = turns[0]?.run.runId;

    const nothing = () => emptyState("Nothing to time yet", "Each turn will show here, step by step.");
    fill(summary, [turns.length > 0 ? overview(turns, live.history.hasOlder) : nothing()]);
    showTurns(turns);
    earlier.hidden = !live.history.hasOlder;
  }

  // A turn that is running takes longer even while no event comes.
  const node = h(
    "div",
    { class: "pane", tabindex: -1 },
    h("div", "column timeline", summary, list, alert.node, earlier),
  );
  const clock = setInterval(() => node.checkVisibility() && live.running.length > 0 && update(), 1000);
  live.signal.addEventListener("abort", () => clearInterval(clock));
  return { node, update };
}

/**
 * @param {Run} run
 * @param {Message[]} messages
 * @param {boolean} isPartial whether the run began before the first message that is loaded
 */
function measure(run, messages, isPartial) {
  const times = messages.map((message) => Date.parse(message.endTime ?? message.startTime));
  const latest = times.reduce((one, other) => Math.max(one, other));
  const start = Date.parse(isPartial ? messages[0].startTime : run.startTime);
  const ended = run.status === "RUN_STATUS_RUNNING" ? Date.now() : Date.parse(run.endTime ?? "") || latest;

  const end = Math.max(start, ended);
  const spans = spansOf(arrange(messages), end);
  const question = preview(messages.find((message) => message.role === "ROLE_USER" && !message.scopeId)?.parts);
  return { run, question, start, end, spans, totals: shares(spans, start, end) };
}

/**
 * @param {Turn[]} turns
 * @param {boolean} hasOlder
 */
function overview(turns, hasOlder) {
  const totals = ACTIVITIES.map((_, index) => turns.reduce((sum, turn) => sum + turn.totals[index], 0));
  const whole = totals.reduce((sum, ms) => sum + ms);

  const legend = ACTIVITIES.map(([activity, label], index) => {
    const share = h("span", "muted", ` ${Math.round((100 * totals[index]) / (whole || 1))}%`);
    const name = h("dt", {}, h("span", `swatch ${activity}`), label);
    return h("div", {}, name, h("dd", {}, duration(totals[index]), share));
  });
  const title = `${duration(whole)} in ${hasOlder ? "the last " : ""}${counted(turns.length, "turn")}`;
  return h("section", "card overview", h("h2", {}, title), shareBar(totals), h("dl", "shares", ...legend));
}

/** @param {number[]} totals */
function shareBar(totals) {
  const pieces = ACTIVITIES.map(
    ([activity], index) => totals[index] > 0 && h("span", { class: activity, "--size": totals[index] }),
  );
  return h("span", "share-bar", ...pieces);
}

/**
 * @param {string} sessionId
 * @param {boolean} isOpen
 * @returns {import("../ui/list.js").View<Turn>}
 */
function turnView(sessionId, isOpen) {
  const fold = createFold("card", isOpen);

  /** @param {Turn} turn */
  const steps = ({ spans, start, end }) =>
    spans.map((span) => {
      const fraction = (/** @type {number} */ time) => Math.min(Math.max((time - start) / (end - start || 1), 0), 1);
      const bars = withLead(span).map(({ activity, start, end }) =>
        h("span", { class: activity, "--from": fraction(start), "--to": fraction(end) }),
      );

      return h(
        "a",
        { class: "step", href: sessionLink(sessionId, { seq: span.seq }), "--depth": span.depth, "data-row": true },
        h("span", "clipped", h("strong", {}, span.name), " ", h("span", "muted", span.line)),
        h("span", "track", ...bars),
        h("span", "number", duration(span.end - span.start)),
      );
    });

  return {
    node: fold.node,
    update(turn) {
      const title = h("span", "line clipped", turn.question || moment(turn.run.startTime));
      const took = h("span", "number", duration(turn.end - turn.start));
      fold.update([title, runOutcome(turn.run), shareBar(turn.totals), took], () => fill(fold.body, steps(turn)));
    },
  };
}
