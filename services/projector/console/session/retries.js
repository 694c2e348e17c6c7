// Requests to a model that failed and were made again. They are no failure of the turn, so they get one quiet line.

import { parse } from "../content/json.js";
import { fill, h } from "../ui/dom.js";
import { createFold } from "../ui/fold.js";
import { counted } from "../ui/format.js";
import { heading } from "./marks.js";

/**
 * @import { Message, Run } from "../api/types.js"
 * @import { Entry } from "./entries.js"
 * @import { LiveSession } from "./live.js"
 */

/**
 * Whether a message is what is left of such a request: an item that was emptied, or the error that was noted.
 * @param {Message} message
 */
export function isOfRetry(message) {
  return message.error?.code === "response_retried" || retryTime(message) !== undefined;
}

/**
 * When a running run will ask its model again, if it waits for that.
 * @param {LiveSession} live
 * @param {Run} [run]
 */
export function awaitedRetry(live, run) {
  if (run?.status !== "RUN_STATUS_RUNNING") return;
  const last = live.history.messages.findLast(
    ({ runId, error }) => runId === run.runId && error?.code !== "response_retried",
  );
  return last && retryTime(last);
}

/** @type {(place: import("./rows.js").Place) => import("../ui/list.js").View<Entry>} */
export function retryRow({ live, isOpen }) {
  const [fold, wait] = [createFold("retry", isOpen), h("span")];
  let dueMs = 0;

  function tick() {
    const seconds = Math.ceil((dueMs - Date.now()) / 1000);
    wait.textContent = seconds > 0 ? `in ${seconds} s` : "";
    if (seconds > 0 && !live.signal.aborted) setTimeout(tick, 1000);
  }

  return {
    node: fold.node,
    update({ message, retries = [] }) {
      const noted = retries.filter((each) => retryTime(each) !== undefined);
      const due = awaitedRetry(live, live.runs.get(message.runId ?? ""));
      const isDue = due !== undefined && noted.some((each) => retryTime(each) === due);
      dueMs = isDue ? due : 0;
      tick();

      const causes = (noted.length > 0 ? noted : retries.slice(-1)).map(({ error }) => error?.message ?? "");
      const name = isDue
        ? "Trying again"
        : noted.length > 1
          ? `Tried again ${counted(noted.length, "time")}`
          : "Tried again";
      fold.update(heading("retry", name, causes.at(-1) ?? "", wait), () =>
        fill(
          fold.body,
          causes.map((cause) => h("p", "verbatim", cause)),
        ),
      );
    },
  };
}

/** @param {Message} message */
function retryTime({ kind, error, startTime }) {
  const waitMs = kind === "MESSAGE_KIND_ERROR" ? parse(error?.detail)?.retry_in_ms : undefined;
  return waitMs === undefined ? undefined : Date.parse(startTime) + Number(JSON.stringify(waitMs));
}
