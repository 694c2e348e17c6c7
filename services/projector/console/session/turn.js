// The line that closes a turn: how it went, what it took, and what can be done with it.

import { grant } from "../api/account.js";
import { h, isTouched } from "../ui/dom.js";
import { elapsed, facts, spending, timeLabel, word } from "../ui/format.js";
import { iconButton } from "../ui/icons.js";
import { createAlert } from "../ui/states.js";
import { badge, spinner } from "../ui/status.js";
import { openFork } from "./dialogs.js";
import { remarks, thumbs } from "./feedback.js";
import { awaitedRetry } from "./retries.js";
import { questionOf, retry } from "./revise.js";

/** @import { Run } from "../api/types.js" */

/** @type {Record<string, string | undefined>} */
const WAITS = {
  WAIT_KIND_INTERACTION: "Waiting for an answer",
  WAIT_KIND_TOOL: "Running a tool",
  WAIT_KIND_WORKER: "Waiting for a worker",
};

/**
 * @param {import("./rows.js").Reading} reading
 * @param {Run} run
 */
export function turnEnding(reading, run) {
  const { live } = reading;
  if (run.status === "RUN_STATUS_RUNNING") {
    const wait = awaitedRetry(live, run) ? "Waiting to try again" : (WAITS[run.wait?.kind ?? ""] ?? "Working");
    return live.isDeleted ? [] : [spinner(), h("span", {}, wait)];
  }

  const [alert, question] = [createAlert(), questionOf(live, run.runId)];
  // The footer is drawn anew, and with the focus nowhere, what is typed next would be taken for shortcuts.
  const judge = (/** @type {() => Promise<unknown>} */ task) => {
    if (!isTouched()) reading.composer.focus();
    return alert.attempt(task);
  };
  const controls = h(
    "span",
    "controls",
    ...thumbs(live.id, run, judge),
    question && iconButton("retry", "Retry", () => alert.attempt(() => retry(reading, question))),
    !grant() && iconButton("fork", "Fork after this turn", () => openFork(live.id, run.lastSeq)),
  );
  return [
    runOutcome(run),
    facts(run.reason, timeLabel(run.startTime), elapsed(run.startTime, run.endTime), ...spending(run.usage)),
    live.isChangeable && controls,
    ...remarks(run),
    alert.node,
  ];
}

/**
 * Says how a run went, unless it simply completed.
 * @param {Run} run
 */
export function runOutcome({ status, discarded, taskStatus }) {
  const verdict = word(taskStatus);

  if (status === "RUN_STATUS_CANCELED") return badge(discarded ? "Stopped, answer discarded" : "Stopped", "warn");
  if (status === "RUN_STATUS_FAILED") return badge("Failed", "bad");
  if (status === "RUN_STATUS_INTERRUPTED") return badge("Interrupted", "warn");
  if (status === "RUN_STATUS_RUNNING") return spinner();
  return verdict && badge(`Task ${verdict}`, verdict === "done" ? "good" : "warn");
}
