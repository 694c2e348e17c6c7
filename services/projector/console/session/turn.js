// The line that closes a turn: how it went, what it took, and a fork from there.

import { h } from "../ui/dom.js";
import { elapsed, facts, spending, timeLabel, word } from "../ui/format.js";
import { iconButton } from "../ui/icons.js";
import { badge, spinner } from "../ui/status.js";
import { openFork } from "./dialogs.js";

/** @import { Run } from "../api/types.js" */

/** @type {Record<string, string | undefined>} */
const WAITS = {
  WAIT_KIND_INTERACTION: "Waiting for an answer",
  WAIT_KIND_TOOL: "Running a tool",
  WAIT_KIND_WORKER: "Waiting for a worker",
};

/**
 * @param {string} sessionId
 * @param {Run} run
 */
export function turnEnding(sessionId, run) {
  if (run.status === "RUN_STATUS_RUNNING") return [spinner(), h("span", {}, WAITS[run.wait?.kind ?? ""] ?? "Working")];

  return [
    runOutcome(run),
    facts(run.reason, timeLabel(run.startTime), elapsed(run.startTime, run.endTime), ...spending(run.usage)),
    iconButton("fork", "Fork after this turn", () => openFork(sessionId, run.lastSeq)),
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
