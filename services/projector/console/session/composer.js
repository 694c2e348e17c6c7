// The box in which a message is written, with the choice of agent and the buttons that stop an answer.

import { listAgents } from "../api/agents.js";
import { call, randomId } from "../api/client.js";
import { fill, h, select } from "../ui/dom.js";
import { icon } from "../ui/icons.js";
import { createAlert } from "../ui/states.js";

/** @import { Run } from "../api/types.js" */

const BUSY_POLICIES = [
  ["BUSY_POLICY_QUEUE", "Queue"],
  ["BUSY_POLICY_STEER", "Steer"],
  ["BUSY_POLICY_INTERRUPT", "Interrupt"],
];

/**
 * @param {object} options
 * @param {string} options.sessionId
 * @param {string} [options.agent] the session's
 * @param {boolean} [options.isNew] whether the first message is yet to make the session
 * @param {AbortSignal} options.signal
 * @param {(words: string) => unknown} options.onSent
 */
export function createComposer({ sessionId, agent, isNew, signal, onSent }) {
  const alert = createAlert();
  const draftName = isNew ? "draft" : `draft ${sessionId}`;
  const text = h(
    "textarea",
    { rows: 1, placeholder: "Write a message", "aria-label": "Message", "data-key": "m", autofocus: isNew },
    sessionStorage.getItem(draftName),
  );
  const picker = createAgentPicker(agent, isNew, signal);
  const policy = select({ class: "quiet", "aria-label": "While the agent is busy" }, BUSY_POLICIES);
  const stopButton = (/** @type {boolean} */ discard) => ({
    type: "button",
    onclick: () => alert.attempt(() => stop(discard)),
  });
  const whileBusy = h(
    "span",
    { class: "while-busy", hidden: true },
    h("button", { ...stopButton(true), class: "quiet" }, "Stop and discard"),
    h("button", stopButton(false), icon("stop"), "Stop"),
    policy,
  );
  const controls = h("div", "controls", picker.node, whileBusy, h("button", "primary", "Send"));
  const form = h("form", { class: "composer", onsubmit: () => alert.attempt(submit) }, text, controls);

  /** @type {Run[]} */
  let running = [];
  /** It changes with the text, so a message that is sent again after a lost reply is stored once. */
  let idempotencyKey = randomId();

  /** @param {boolean} discard */
  async function stop(discard) {
    await Promise.all(running.map(({ runId }) => call("ControlService/Cancel", { sessionId, runId, discard })));
    text.focus();
  }

  async function submit() {
    const words = text.value;
    if (!words.trim()) return;

    const busyPolicy = running.length > 0 ? policy.value : undefined;
    const parts = [{ text: words }];
    const message = { sessionId, agent: await picker.chosen(), parts, busyPolicy, idempotencyKey };
    await call("ControlService/SendMessage", message);

    // What was typed in the meantime stays.
    if (text.value.startsWith(words)) text.value = text.value.slice(words.length);
    onEdit();
    await onSent(words);
  }

  function onEdit() {
    idempotencyKey = randomId();
    if (text.value) sessionStorage.setItem(draftName, text.value);
    else sessionStorage.removeItem(draftName);
  }

  text.addEventListener("input", onEdit);
  text.addEventListener("keydown", (event) => {
    // A phone's keyboard has no Shift+Enter, so there Enter makes a new line.
    if (event.key !== "Enter" || event.shiftKey || event.isComposing || matchMedia("(pointer: coarse)").matches) return;
    event.preventDefault();
    form.requestSubmit();
  });

  return {
    node: h("div", {}, alert.node, form),

    /** @param {Run[]} runs those that are running */
    update(runs) {
      running = runs;
      whileBusy.hidden = runs.length === 0;
    },
  };
}

/**
 * @param {string | undefined} current
 * @param {boolean | undefined} isNew
 * @param {AbortSignal} signal
 */
function createAgentPicker(current, isNew, signal) {
  const node = h("span", "agent-picker");
  const attributes = { class: "quiet", "aria-label": "Agent" };

  const control = listAgents(signal).then(
    (agents) => {
      const options = agents.map(({ name }) => [name, name]);
      // An imported session names an agent that this server does not have, and no other should answer by default.
      const needsChoice = agents.length === 0 || !(isNew || agents.some(({ name }) => name === current));
      if (needsChoice) options.unshift(["", agents.length > 0 ? "Choose an agent" : "No agents yet"]);
      return select(attributes, options, current);
    },
    // A key may be allowed to send messages, and not to list agents.
    () => h("input", { ...attributes, placeholder: "Agent", value: current }),
  );
  void control.then((element) => fill(node, [element]));

  return {
    node,

    async chosen() {
      const { value } = await control;
      if (!value) throw new Error("Choose the agent that should answer. “turnlog agents apply” adds one.");
      return value;
    },
  };
}
