// The conversation. It draws a window of the history, which widens as the reader scrolls.

import { markWords } from "../content/mark.js";
import { fill, h } from "../ui/dom.js";
import { keyedList, redrawn } from "../ui/list.js";
import { createAlert, emptyState } from "../ui/states.js";
import { arrange } from "./entries.js";
import { PAGE_SIZE } from "./history.js";
import { awaitedRetry } from "./retries.js";
import { createRow, rowVersion } from "./rows.js";
import { createScroller } from "./scroller.js";
import { turnEnding } from "./turn.js";

/**
 * @import { Run } from "../api/types.js"
 * @import { View } from "../ui/list.js"
 * @import { Entry } from "./entries.js"
 * @import { LiveSession } from "./live.js"
 */

/** A reader who follows the end has no use for more than this. */
const MOST_FOLLOWED = 5 * PAGE_SIZE;

/**
 * @param {import("./rows.js").Reading} reading the history must hold its target
 * @param {string[]} [words] to mark in the target
 */
export function createTranscript(reading, words = []) {
  const { live, targetSeq } = reading;
  const { history } = live;
  const alert = createAlert();
  const [list, empty] = [h("div", "entries"), h("div")];
  const earlier = pager("Show earlier messages", () => alert.attempt(showEarlier), live.signal);
  const later = pager("Show later messages", showLater, live.signal);
  const column = h("div", "column transcript", earlier, alert.node, empty, list, later);
  const scroller = createScroller(column, live.signal, () => lastSeq < Infinity && showLatest());
  let [firstSeq, lastSeq] = [0, Infinity];
  let isTargetDue = false;

  const showRows = keyedList(list, {
    key: (/** @type {Entry | Run} */ row) => ("key" in row ? row.key : `run ${row.runId}`),
    version: (row) => ("key" in row ? rowVersion(row, reading) : endingVersion(row)),
    create: (row) => /** @type {View<Entry | Run>} */ ("key" in row ? createRow(row, reading) : endingView()),
  });
  const endingView = () => redrawn(h("footer", "turn"), (/** @type {Run} */ run) => turnEnding(reading, run));
  const endingVersion = (/** @type {Run} */ run) =>
    JSON.stringify([
      run.lastSeq,
      run.wait?.kind,
      run.feedback,
      awaitedRetry(live, run),
      live.takesMessages,
      history.oldestSeq,
    ]);

  /** @param {number} seq */
  const indexOf = (seq) => history.messages.filter((message) => Number(message.seq) < seq).length;

  /**
   * Moves the window.
   * @param {number} start the index of its first message
   * @param {number} end the index of its last
   */
  function show(start, end) {
    firstSeq = Number(history.messages[start]?.seq ?? 0);
    lastSeq = end < history.messages.length - 1 ? Number(history.messages[end].seq) : Infinity;
    scroller.setHasEnd(lastSeq === Infinity);
    draw();
  }

  function draw() {
    const shown = history.messages.filter(({ seq }) => Number(seq) >= firstSeq && Number(seq) <= lastSeq);
    showRows(withEndings(arrange(shown), live, lastSeq));

    earlier.hidden = !history.hasOlder && firstSeq <= history.oldestSeq;
    later.hidden = lastSeq === Infinity;
    fill(empty, [!list.firstChild && emptyState("No messages yet", "They will show here as they are written.")]);
  }

  async function showEarlier() {
    if (indexOf(firstSeq) === 0) await live.loadOlder();
    scroller.keepingPlace(() => show(Math.max(0, indexOf(firstSeq) - PAGE_SIZE), indexOf(lastSeq)));
  }

  function showLatest() {
    show(Math.max(0, history.messages.length - PAGE_SIZE), Infinity);
  }

  function showLater() {
    show(indexOf(firstSeq), indexOf(lastSeq) + PAGE_SIZE);
  }

  if (targetSeq) {
    const index = indexOf(Number(targetSeq));
    show(Math.max(0, index - PAGE_SIZE / 2), index + PAGE_SIZE / 2);
    scroller.setHasEnd(false);
    isTargetDue = true;
  } else {
    showLatest();
  }

  return {
    node: scroller.node,
    toLatest: scroller.toLatest,

    update() {
      const isCrowded = scroller.isFollowing() && history.messages.length - indexOf(firstSeq) > MOST_FOLLOWED;
      if (isCrowded) showLatest();
      else draw();

      if (!isTargetDue) return;
      isTargetDue = false;
      const target = [...list.querySelectorAll(".target")].at(-1);
      ((target && markWords(target, words)) ?? target)?.scrollIntoView({ block: "center" });
      scroller.setHasEnd(lastSeq === Infinity);
    },
  };
}

/**
 * Puts each run after the last of its entries. A run that has none yet goes at the end.
 * @param {Entry[]} entries
 * @param {LiveSession} live
 * @param {number} lastSeq where the window ends
 */
function withEndings(entries, live, lastSeq) {
  const lastOfRun = new Map(entries.map((entry) => [entry.message.runId, entry]));
  const rows = entries.flatMap((entry) => {
    const run = live.runs.get(entry.message.runId ?? "");
    return run && lastOfRun.get(run.runId) === entry && Number(run.lastSeq) <= lastSeq ? [entry, run] : [entry];
  });
  return lastSeq < Infinity ? rows : [...rows, ...live.running.filter((run) => !lastOfRun.has(run.runId))];
}

/**
 * A button that also acts when it is scrolled into view.
 * @param {string} label
 * @param {() => unknown} act
 * @param {AbortSignal} signal
 */
function pager(label, act, signal) {
  const button = h("button", { class: "pager", onclick: act }, label);
  const observer = new IntersectionObserver((entries) => entries.at(-1)?.isIntersecting && act());

  observer.observe(button);
  signal.addEventListener("abort", () => observer.disconnect());
  return button;
}
