// What shows in place of content: nothing yet, nothing at all, or a failure.

import { ApiError, server } from "../api/client.js";
import { fill, h } from "./dom.js";
import { icon } from "./icons.js";
import { spinner } from "./status.js";

/** @import { Child } from "./dom.js" */

export function loadingState() {
  return h("div", "state loading", spinner());
}

/**
 * @param {string} title
 * @param {Child[]} advice
 */
export function emptyState(title, ...advice) {
  const paragraph = (/** @type {Child} */ line) => (typeof line === "string" ? h("p", {}, line) : line);
  return h("div", "state", h("h2", {}, title), ...advice.map(paragraph));
}

/**
 * @param {string} title
 * @param {unknown} problem
 * @param {() => unknown} retry
 */
export function errorState(title, problem, retry) {
  const state = emptyState(title, describe(problem), h("button", { onclick: () => retry() }, "Try again"));
  state.role = "alert";
  return state;
}

/** @param {unknown} problem */
export function describe(problem) {
  return problem instanceof Error ? problem.message : `${problem}`;
}

/** A line that says why something failed, beside the control that tried it. It is empty until then. */
export function createAlert() {
  const node = h("p", { class: "alert", role: "alert" });
  let isBusy = false;

  const clear = () => show();

  /** @param {unknown} [problem] one that is an outage goes by itself once the server answers again */
  function show(problem) {
    fill(node, problem ? [icon("alert"), describe(problem)] : []);
    server.removeEventListener("answered", clear);
    if (problem instanceof ApiError && problem.reason === "unreachable") server.addEventListener("answered", clear);
  }

  return {
    node,
    show,

    /**
     * Runs a task and shows its failure. While one is running, another is ignored, as a double click should be.
     * @param {() => Promise<unknown>} task
     */
    async attempt(task) {
      if (isBusy) return;
      const form = node.closest("form");
      isBusy = true;
      form?.setAttribute("aria-busy", "true");
      show();

      await task().catch(show);
      form?.removeAttribute("aria-busy");
      isBusy = false;
    },
  };
}
