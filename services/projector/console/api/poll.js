// Keeping a list current. A browser has few connections to a server, so only the open session gets a stream.

import { pause, untilVisible } from "../ui/time.js";
import { isOperator } from "./account.js";

const POLL_MS = 2000;
/** Each of the operator's calls inside a tenant is an entry in its audit log. */
const OPERATOR_POLL_MS = 60_000;

/**
 * Runs a task now, and then again and again while the tab is visible.
 * @param {AbortSignal} signal
 * @param {() => Promise<unknown>} task
 * @param {(problem?: unknown) => void} [onOutcome]
 */
export async function poll(signal, task, onOutcome = () => {}, everyMs = POLL_MS) {
  while (!signal.aborted) {
    await task().then(
      () => onOutcome(),
      (problem) => signal.aborted || onOutcome(problem),
    );
    await pause(isOperator() ? OPERATOR_POLL_MS : everyMs, signal);
    await untilVisible(signal);
  }
}
