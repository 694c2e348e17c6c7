// What waits for a person: approvals, questions and clients' tools, each as a card that answers it.

import { grant } from "../api/account.js";
import { call, randomId } from "../api/client.js";
import { argumentsView } from "../content/arguments.js";
import { codeBlock, revealed, unabridged } from "../content/code.js";
import { parse } from "../content/json.js";
import { h, singleClick } from "../ui/dom.js";
import { drafted } from "../ui/draft.js";
import { icon } from "../ui/icons.js";
import { keyedList, redrawn } from "../ui/list.js";
import { createAlert } from "../ui/states.js";
import { badge } from "../ui/status.js";
import { createQuestions } from "./questions.js";

/**
 * @import { Message, PendingInteraction, Run } from "../api/types.js"
 * @import { Child } from "../ui/dom.js"
 * @typedef {PendingInteraction & { sessionId: string, runId: string, toolArguments?: string }} Request
 * @typedef {(decision: string, data?: string) => void} Answer
 * @typedef {{ onAnswering?: () => void, onAnswered?: (request: Request) => void }} Listeners
 */

/** A new request takes no answer for this long: a click that was meant for the last one may land on it. */
const GUARD_MS = 600;

/** @param {Listeners} listeners */
export function createRequests(listeners) {
  const node = h("div", { class: "requests", "aria-live": "polite" });

  const show = keyedList(node, {
    key: nameOf,
    // Drawing it again would lose what has been chosen in it.
    version: () => "",
    create: () => {
      const card = h("section", { class: "request", tabindex: -1, "data-key": "a", "aria-label": "Waiting for you" });
      return redrawn(card, (/** @type {Request} */ request) => drawRequest(request, listeners));
    },
  });
  return { node, show };
}

/**
 * A request shows only once its message is there in full, so that nobody decides on a part of it.
 * @param {string} sessionId
 * @param {{ run: Run, message?: Message }[]} awaited
 * @param {Message[]} messages
 * @returns {Request[]}
 */
export function requestsOf(sessionId, awaited, messages) {
  return awaited.flatMap(({ run: { runId }, message }) => {
    if (!message?.request) return [];
    const { scopeId, request } = message;

    const near = messages.filter((held) => held.runId === runId && held.scopeId === scopeId);
    const calls = near.flatMap(({ parts = [] }) => parts.flatMap((part) => part.toolCall ?? []));
    const toolArguments = request.callId && calls.findLast(({ callId }) => callId === request.callId)?.arguments;
    return { ...request, sessionId, runId, scopeId, toolArguments };
  });
}

/** @param {Request} request */
export function nameOf({ sessionId, runId, scopeId, interactionId }) {
  return JSON.stringify([sessionId, runId, scopeId, interactionId]);
}

/**
 * @param {Request} request
 * @param {Listeners} listeners
 */
function drawRequest(request, { onAnswering, onAnswered }) {
  if (request.staffOnly && grant()) return [h("h2", {}, icon("shield"), "Waiting for staff to decide")];

  const alert = createAlert();
  const { sessionId, runId, scopeId, interactionId, kind } = request;
  let isGuarded = true;

  /** @type {Answer} */
  const answer = (decision, data) => {
    if (isGuarded) return;
    const body = { sessionId, runId, scopeId, interactionId, decision, data, idempotencyKey: randomId() };
    onAnswering?.();
    void alert.attempt(() => call("ControlService/Answer", body).then(() => onAnswered?.(request)));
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
function approval(request, answer) {
  const { subject, prompt, detail, toolArguments, staffOnly } = request;
  const reason = h("input", { placeholder: "Why not (optional)", "aria-label": "Reason for denying" });
  drafted(reason, nameOf(request));
  const deny = () => answer("DECISION_REJECTED", reason.value ? JSON.stringify(reason.value) : undefined);
  const approve = singleClick(() => answer("DECISION_APPROVED"));
  const details = Object.keys(parse(detail) ?? {}).length > 0 ? detail : toolArguments;
  // The agent-runner's prompt only repeats the call.
  const isRepeated = details && prompt === `Run ${subject} ${details}?`;

  return [
    h("h2", {}, icon("shield"), subject ? `Allow ${subject}?` : "Allow this?", staffOnly && badge("Staff only")),
    prompt && !isRepeated && h("p", "verbatim", revealed(prompt)),
    details && unabridged(argumentsView(details)),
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
  const questions = createQuestions(request, nameOf(request));
  const buttons = h(
    "div",
    "buttons pinned",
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
