// The fields that answer a question. A request's detail is its producer's own, and two shapes are known: the
// agent-runner's `{options}`, and opencode's list of `{question, options, multiple}`, which takes a list of answers.

import { gist, isObject, jsonView, parse } from "../content/json.js";
import { h, submitOnEnter } from "../ui/dom.js";
import { drafted, keepDraft } from "../ui/draft.js";

/** @typedef {{ question?: unknown, options?: unknown, multiple?: unknown }} Question */

/**
 * @param {import("../api/types.js").Interaction} request
 * @param {string} draftName
 */
export function createQuestions({ prompt, subject, detail, schema }, draftName) {
  const given = parse(detail);
  const isList = Array.isArray(given) && given.length > 0 && given.every((one) => one?.question);
  /** @type {Question[]} */
  const questions = isList ? given : [{ question: prompt || subject, options: given?.options }];

  const wantsJson = !isList && isObject(parse(schema)) && parse(schema).type !== "string";
  const fields = questions.map((question, index) => createField(question, `${draftName} ${index}`, wantsJson));
  const hint = schema && wantsJson && h("details", {}, h("summary", {}, "The answer's schema"), jsonView(schema));

  return {
    nodes: [...fields.map((field) => field.node), hint],
    isAnswered: () => fields.every((field) => field.check()),

    /** The answer, as JSON. */
    data() {
      const answers = fields.map((field) => field.answers());
      return wantsJson ? answers[0][0] : JSON.stringify(isList ? answers : answers[0][0]);
    },
  };
}

/**
 * @param {Question} question
 * @param {string} name
 * @param {boolean} wantsJson
 */
function createField({ question, options, multiple }, name, wantsJson) {
  const placeholder = wantsJson ? "Your answer, as JSON" : "Your answer";
  const own = drafted(
    submitOnEnter(h("textarea", { rows: 1, placeholder, "aria-label": placeholder, oninput: onTyped })),
    name,
  );
  const choices = (Array.isArray(options) ? options : []).map((option) => {
    const label = typeof (option?.label ?? option) === "string" ? (option.label ?? option) : gist(option);
    const value = wantsJson ? JSON.stringify(label) : label;
    const input = h("input", { type: multiple ? "checkbox" : "radio", name, value, onchange: onChosen });
    return { input, node: h("label", "choice", input, label, h("span", "muted", gist(option?.description))) };
  });

  function onTyped() {
    own.setCustomValidity("");
    if (!multiple) choices.forEach(({ input }) => (input.checked = false));
  }

  function onChosen() {
    own.setCustomValidity("");
    if (multiple) return;
    own.value = "";
    keepDraft(name);
  }

  const answers = () => [...choices.map(({ input }) => (input.checked ? input.value : "")), own.value].filter(Boolean);
  const legend = h("legend", "verbatim", typeof question === "string" ? question : gist(question));

  return {
    node: h("fieldset", {}, legend, ...choices.map((choice) => choice.node), own),
    answers,

    check() {
      const [first] = answers();
      if (!first) own.setCustomValidity("Give an answer.");
      else if (wantsJson && parse(first) === undefined) own.setCustomValidity("This is not JSON.");
      return own.reportValidity();
    },
  };
}
