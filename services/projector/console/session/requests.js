// What waits, above the composer: approvals and questions for the user, and the user's own queued messages.

import { call, randomId } from "../api/client.js";
import { codeBlock, revealed } from "../content/code.js";
import { jsonView, parse } from "../content/json.js";
import { h } from "../ui/dom.js";
import { icon } from "../ui/icons.js";
import { keyedList, redrawn } from "../ui/list.js";
import { createAlert } from "../ui/states.js";
import { badge } from "../ui/status.js";
import { createQuestions } from "./questions.js";

/**
 * @import { PendingInteraction, QueuedMessage } from "../api/types.js"
 * @import { Child } from "../ui/dom.js"
 * @import { LiveSession } from "./live.js"
 * @typedef {PendingInteraction & { sessionId: string, runId: string, toolArguments?: string }} Request
 * @typedef {(decision: string, data?: string) => void} Answer
 */

/** A new request takes no answer for this long: a click that was meant for the last one may land on it. */
const GUARD_MS = 600;

/** @param {LiveSession} live */
export function createRequests(live) {
  const [asked, queued] = [h("div", { class: "requests", "aria-live": "polite" }), h("div", "queue")];

  const showAsked = keyedList(asked, {
    key: (/** @type {Request} */ { runId, scopeId, interactionId }) => [runId, scopeId, interactionId].join("\n"),
    // Drawing it again would lose what has been typed into it.
    version: () => "",
    create: () => {
      const node = h("section", { class: "request", tabindex: -1, "data-key": "a", "aria-label": "Waiting for you" });
      return redrawn(node, drawRequest);
    },
  });
  const showQueued = keyedList(queued, {
    key: (/** @type {QueuedMessage} */ { inputId }) => inputId,
    version: () => "",
    create: () => redrawn(h("div"), (message) => drawQueued(live.id, message)),
  });

  return {
    node: h("div", "waiting", asked, queued),
    update() {
      showAsked(pending(live));
      showQueued(live.session.queue ?? []);
    },
  };
}

/**
 * A request shows only once the history has it in full, so that nobody decides on a part of it.
 * @param {LiveSession} live
 * @returns {Request[]}
 */
function pending(live) {
  return live.awaited.flatMap(({ run: { runId }, message }) => {
    if (!message?.request) return [];
    const { scopeId, request } = message;

    const near = live.history.messages.filter((held) => held.runId === runId && held.scopeId === scopeId);
    const calls = near.flatMap(({ parts = [] }) => parts.flatMap((part) => part.toolCall ?? []));
    const toolArguments = request.callId && calls.findLast(({ callId }) => callId === request.callId)?.arguments;
    return { ...request, sessionId: live.id, runId, scopeId, toolArguments };
  });
}

/** @param {Request} request */
function drawRequest(request) {
  const alert = createAlert();
  const { sessionId, runId, scopeId, interactionId, kind } = request;
  let isGuarded = true;

  /** @type {Answer} */
  const answer = (decision, data) => {
    if (isGuarded) return;
    const body = { sessionId, runId, scopeId, interactionId, decision, data, idempotencyKey: randomId() };
    void alert.attempt(() => call("ControlService/Answer", body));
  };
  const draw = { INTERACTION_KIND_APPROVAL: approval, INTERACTION_KIND_QUESTION: question }[kind] ?? clientTool;
  const nodes = draw(request, answer);

  // Unlike `disabled`, this leaves the buttons where the keyboard can reach them.
  const buttons = nodes.flatMap((node) =>
    node instanceof Element ? [...node.querySelectorAll(".buttons button")] : [],
  );
  buttons.forEach((button) => (button.ariaDisabled = "true"));
  setTimeout(() => {
    isGuarded = false;
    buttons.forEach((button) => (button.ariaDisabled = null));
  }, GUARD_MS);
  return [...nodes, alert.node];
}

/** @type {(request: Request, answer: Answer) => Child[]} */
function approval({ subject, prompt, detail, toolArguments }, answer) {
  const reason = h("input", { placeholder: "Why not (optional)", "aria-label": "Reason for denying" });
  const deny = () => answer("DECISION_REJECTED", reason.value ? JSON.stringify(reason.value) : undefined);
  // The second half of a double click may land on the next request, which nobody has read.
  const approve = (/** @type {MouseEvent} */ click) => click.detail < 2 && answer("DECISION_APPROVED");
  const details = Object.keys(parse(detail) ?? {}).length > 0 ? detail : toolArguments;
  // The agent-runner's prompt only repeats the call.
  const isRepeated = details && prompt === `Run ${subject} ${details}?`;

  return [
    h("h2", {}, icon("shield"), subject ? `Allow ${subject}?` : "Allow this?"),
    prompt && !isRepeated && h("p", "verbatim", revealed(prompt)),
    details && jsonView(details),
    h(
      "form",
      { class: "buttons", onsubmit: deny },
      reason,
      h("button", {}, "Deny"),
      h("button", { type: "button", class: "primary", onclick: approve }, "Approve"),
    ),
  ];
}

/** @type {(request: Request, answer: Answer) => Child[]} */
function question(request, answer) {
  const questions = createQuestions(request);
  const buttons = h(
    "div",
    "buttons",
    h("button", { type: "button", onclick: () => answer("DECISION_REJECTED") }, "Decline"),
    h("button", "primary", "Answer"),
  );
  const submit = () => questions.isAnswered() && answer("DECISION_ANSWERED", questions.data());

  return [
    h("h2", {}, icon("question"), "The agent asks"),
    h("form", { onsubmit: submit }, ...questions.nodes, buttons),
  ];
}

/** @type {(request: Request, answer: Answer) => Child[]} */
function clientTool({ sessionId, subject, prompt }, answer) {
  const refuse = () => answer("DECISION_REJECTED", JSON.stringify("The user declined to run this tool."));
  const advice = h("p", "muted", "A tool that is not built in needs the client that declared it.");

  return [
    h("h2", {}, icon("tool"), `Waiting for a client to run ${subject || prompt || "a tool"}`),
    h("p", {}, "It runs on your computer. If no client is open there, run this in the folder to work in:"),
    codeBlock(`turnlog chat --session=${shellWord(sessionId)}`),
    h("div", "buttons", advice, h("button", { onclick: refuse }, "Refuse")),
  ];
}

/** @param {string} text */
function shellWord(text) {
  return /^[\w./:-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}

/**
 * @param {string} sessionId
 * @param {QueuedMessage} message
 */
function drawQueued(sessionId, { inputId, preview }) {
  const alert = createAlert();
  const withdraw = () => alert.attempt(() => call("ControlService/WithdrawMessage", { sessionId, inputId }));
  const button = h("button", { class: "quiet", onclick: withdraw }, "Withdraw");

  return [h("div", "queued", badge("Queued"), h("span", "clipped", preview || "Compaction"), button), alert.node];
}
