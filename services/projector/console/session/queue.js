// The messages that wait for their turn, above the composer.

import { call } from "../api/client.js";
import { confirmThen } from "../ui/dialog.js";
import { h, singleClick } from "../ui/dom.js";
import { keyedList, redrawn } from "../ui/list.js";
import { createAlert } from "../ui/states.js";
import { badge } from "../ui/status.js";

/** @import { QueuedMessage } from "../api/types.js" */

/**
 * @param {import("./live.js").LiveSession} live
 * @param {import("./composer.js").Composer} composer which gets back what is withdrawn
 */
export function createQueue(live, composer) {
  const node = h("div", "queue");
  const sessionId = live.id;
  const isSteering = (/** @type {QueuedMessage} */ { steeredRunId }) =>
    live.running.some(({ runId }) => runId === steeredRunId);

  /** @param {QueuedMessage} message */
  async function withdraw({ inputId, seq, preview }) {
    // The preview is only the beginning, but it is all that an end user may read.
    const stored = await call("SessionService/GetEvent", { sessionId, seq }).catch(() => undefined);
    const parts = composer.sentParts.get(inputId) ?? stored?.event.inputQueued?.parts ?? [];
    const isWhole = parts.length > 0 && parts.every((part) => !part.overflow);

    const run = async () => {
      await call("ControlService/WithdrawMessage", { sessionId, inputId });
      composer.restore(isWhole ? parts : [{ text: preview }]);
    };
    if (isWhole || !preview?.endsWith(" cut …]")) return run();
    const effect = "Only its beginning can be put back in the box.";
    confirmThen({ title: "Withdraw this message?", effect, label: "Withdraw" }, run);
  }

  /** @param {QueuedMessage} message */
  function draw(message) {
    const alert = createAlert();
    const onclick = singleClick(() => alert.attempt(() => withdraw(message)));
    const words = h("span", "clipped", message.preview || "Compaction");
    const state = badge(isSteering(message) ? "Steering" : "Queued");
    return [h("div", "queued", state, words, h("button", { class: "quiet", onclick }, "Withdraw")), alert.node];
  }

  const show = keyedList(node, {
    key: (/** @type {QueuedMessage} */ { inputId }) => inputId,
    version: (message) => `${isSteering(message)}`,
    create: () => redrawn(h("div"), draw),
  });
  return { node, update: () => show(live.isDeleted ? [] : (live.session.queue ?? [])) };
}
