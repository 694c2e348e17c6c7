// The box in which a message is written, with its files, the choice of agent, and the buttons that stop an answer.

import { ApiError, call, isOutage, randomId } from "../api/client.js";
import { h, select, singleClick, submitOnEnter } from "../ui/dom.js";
import { keepDraft, readDraft } from "../ui/draft.js";
import { icon } from "../ui/icons.js";
import { createAlert } from "../ui/states.js";
import { createAgentPicker } from "./agent-picker.js";
import { createAttachments } from "./attachments.js";

/**
 * @import { Part, Run, Session } from "../api/types.js"
 * @typedef {ReturnType<typeof createComposer>} Composer
 * @typedef {{ sessionId: string, agent: string, parts: Part[], busyPolicy?: string, idempotencyKey: string }} Request
 */

const BUSY_POLICIES = [
  ["BUSY_POLICY_QUEUE", "Queue"],
  ["BUSY_POLICY_STEER", "Steer"],
  ["BUSY_POLICY_INTERRUPT", "Interrupt"],
];

/**
 * @param {object} options
 * @param {string} [options.sessionId] with none, the first message makes a session
 * @param {string} [options.agent] the one to offer first
 * @param {AbortSignal} options.signal
 */
export function createComposer({ sessionId = "", agent, signal }) {
  const [sending, stopping] = [createAlert(), createAlert()];
  /** @type {{ text?: string, files?: Part[], unanswered?: Request }} */
  const draft = readDraft(`message ${sessionId}`) ?? {};
  /** The last request, until it is known whether it arrived. It is sent again as it was, so that it is stored once. */
  let { unanswered } = draft;
  /** @type {Run[]} */
  let running = [];
  let isSending = false;
  /** Whether Stop was pressed while the message was on its way, and found no run to stop. */
  let isRegretted = Promise.resolve(false);

  const attributes = { rows: 1, placeholder: "Write a message", "aria-label": "Message", "data-key": "m" };
  const text = submitOnEnter(h("textarea", { ...attributes, autofocus: !sessionId, oninput: keep }, draft.text));
  const files = createAttachments(draft.files ?? [], text, keep);
  const picker = createAgentPicker(agent, !sessionId, signal);
  const policy = select({ class: "quiet", "aria-label": "While the agent is busy" }, BUSY_POLICIES);

  const stopButton = (/** @type {boolean} */ discard) => ({
    type: "button",
    onclick: singleClick(() => stopping.attempt(() => stop(discard))),
  });
  const whileBusy = h(
    "span",
    { class: "while-busy", hidden: true },
    h("button", { ...stopButton(true), class: "quiet" }, "Stop and discard"),
    h("button", stopButton(false), icon("stop"), "Stop"),
    policy,
  );
  const controls = h("div", "controls", files.button, picker.node, whileBusy, h("button", "primary", "Send"));
  const box = h("div", "composer", files.list, text, controls);
  const form = h("form", { onsubmit: () => sending.attempt(submit) }, sending.node, files.alert, box);

  function keep() {
    const isEmpty = !text.value && files.parts().length === 0 && !unanswered;
    keepDraft(`message ${sessionId}`, !isEmpty && { text: text.value, files: files.parts(), unanswered });
  }

  function showBusy() {
    whileBusy.hidden = running.length === 0 && !isSending;
    policy.hidden = running.length === 0;
  }

  /** @param {boolean} discard */
  async function stop(discard) {
    text.focus();
    const asked = Promise.all(running.map(({ runId }) => call("ControlService/Cancel", { sessionId, runId, discard })));

    // The page may still show a run that has ended by itself.
    const wasIdle = asked.then((answers) => answers.every(({ runs }) => runs[0].status !== "RUN_STATUS_CANCELED"));
    if (isSending) isRegretted = wasIdle.catch(() => false);
    await wasIdle;
  }

  async function submit() {
    text.focus();
    const words = text.value;
    await files.uploaded();
    const attached = files.parts();
    const parts = [...(words.trim() ? [{ text: words }] : []), ...attached];
    if (parts.length === 0) return;

    const request =
      unanswered && JSON.stringify(unanswered.parts) === JSON.stringify(parts) ? unanswered : await prepare(parts);
    const sent = await deliver(request);

    // What was typed in the meantime stays.
    if (text.value.startsWith(words)) text.setRangeText("", 0, words.length);
    files.remove(attached);
    policy.selectedIndex = 0;
    keepDraft(`message ${sessionId}`);
    sessionId = request.sessionId;
    keep();

    composer.onSent(sessionId);
    if (await isRegretted) await takeBack(sent, parts);
  }

  /** @param {Part[]} parts */
  async function prepare(parts) {
    return {
      sessionId: sessionId || `console-${randomId(6)}`,
      agent: await picker.chosen(),
      parts,
      busyPolicy: running.length > 0 ? policy.value : undefined,
      idempotencyKey: randomId(),
    };
  }

  /** @param {Request} request */
  async function deliver(request) {
    [unanswered, isSending, isRegretted] = [request, true, Promise.resolve(false)];
    keep();
    showBusy();

    try {
      const sent = await call("ControlService/SendMessage", request);
      unanswered = undefined;
      composer.sentParts.set(sent.inputId, request.parts);
      return sent;
    } catch (problem) {
      if (problem instanceof ApiError && !isOutage(problem)) unanswered = undefined;
      throw problem;
    } finally {
      isSending = false;
      keep();
      showBusy();
    }
  }

  /**
   * Stops a message that was still on its way when Stop was pressed.
   * @param {{ inputId: string, runId: string }} sent
   * @param {Part[]} parts
   */
  function takeBack({ inputId, runId }, parts) {
    return call("ControlService/WithdrawMessage", { sessionId, inputId }).then(
      () => composer.restore(parts),
      () => call("ControlService/Cancel", { sessionId, runId }),
    );
  }

  const composer = {
    node: h("div", {}, stopping.node, form),
    focus: () => text.focus(),
    agent: picker.chosen,
    /** @type {Map<string, Part[]>} what was sent from this box, by the input's id */
    sentParts: new Map(),
    /** @type {(sessionId: string) => void} */
    onSent: () => {},

    /**
     * @param {Session} session
     * @param {Run[]} runs those that are running
     */
    update(session, runs) {
      running = runs;
      picker.follow(session.agent);
      showBusy();
    },

    /**
     * Puts a message back, before whatever is being written.
     * @param {Part[]} parts
     */
    restore(parts) {
      text.value = [...parts.map((part) => part.text), text.value].filter(Boolean).join("\n\n");
      files.add(parts.flatMap(({ artifact }) => (artifact ? [{ artifact }] : [])));
      text.focus();
    },
  };
  return composer;
}
