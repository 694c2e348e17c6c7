// The timeline: the time of the turns that are loaded, in sum and step by step.

import { preview } from "../content/parts.js";
import { sessionLink } from "../routes.js";
import { fill, h } from "../ui/dom.js";
import { createFold } from "../ui/fold.js";
import { counted, duration, moment } from "../ui/format.js";
import { keyedList } from "../ui/list.js";
import { createAlert, emptyState, loadingState } from "../ui/states.js";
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
  const loadEarlier = () => alert.attempt(() => live.loadOlder().then(completeOldest));
  const earlier = h("button", { class: "pager", onclick: loadEarlier }, "Include earlier turns");
  let [newestRunId, isLoaded] = ["", false];

  const showTurns = keyedList(list, {
    key: (/** @type {Turn} */ turn) => turn.run.runId,
    version: ({ run, start, end, spans }) => `${run.lastSeq} ${start} ${end} ${spans.length}`,
    create: ({ run }) => turnView(live.id, run.runId === newestRunId),
  });

  /** @param {Run} run */
  const isPartial = (run) => live.history.hasOlder && Number(run.firstSeq) + 1 < live.history.oldestSeq;

  /** Only whole turns are timed, so the one that the loaded messages begin in is loaded to its start. */
  async function completeOldest() {
    const cut = live.orderedRuns.find((run) => isPartial(run) && Number(run.lastSeq) >= live.history.oldestSeq);
    if (cut) await live.loadOlder(Number(cut.firstSeq) + 1);
    isLoaded = true;
    update();
  }

  function update() {
    const byRun = Map.groupBy(live.history.messages, (message) => message.runId);
    const turns = live.orderedRuns.reverse().flatMap((run) => {
      const messages = byRun.get(run.runId);
      return messages && !isPartial(run) ? [measure(run, messages)] : [];
    });
    newestRunId = turns[0]?.run.runId;

    const nothing = () =>
      isLoaded ? emptyState("Nothing to time yet", "Each turn will show here, step by step.") : loadingState();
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
  void alert.attempt(completeOldest);
  return { node, update };
}

/**
 * @param {Run} run
 * @param {Message[]} messages
 */
function measure(run, messages) {
  const times = messages.map((message) => Date.parse(message.endTime ?? message.startTime));
  const latest = times.reduce((one, other) => Math.max(one, other));
  const start = Date.parse(run.startTime);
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
    return h(
      "div",
      {},
      name,
      totals[index] > 0 ? h("dd", {}, duration(totals[index]), share) : h("dd", "muted", "None recorded"),
    );
  });
  const title = `${whole > 0 ? duration(whole) : "No time was recorded"} in ${hasOlder ? "the last " : ""}${counted(turns.length, "turn")}`;
  return h("section", "card overview", h("h2", {}, title), shareBar(totals), h("dl", "shares", ...legend));
}

/**
 * A transcript may have one time for a thing's beginning and its end.
 * @param {{ start: number, end: number }} span
 */
function took({ start, end }) {
  return end > start ? duration(end - start) : "not recorded";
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
        h("span", "number", took(span)),
      );
    });

  return {
    node: fold.node,
    update(turn) {
      const title = h("span", "line clipped", turn.question || moment(turn.run.startTime));
      const time = h("span", "number", took(turn));
      fold.update([title, runOutcome(turn.run), shareBar(turn.totals), time], () => fill(fold.body, steps(turn)));
    },
  };
}
