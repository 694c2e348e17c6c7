// Blocks of code and of a tool's output.

import { h } from "../ui/dom.js";
import { counted } from "../ui/format.js";
import { iconButton } from "../ui/icons.js";
import { highlight } from "./highlight.js";

const FIRST_CHARACTERS = 20_000;
/* eslint-disable no-control-regex -- These are about control characters. */
const TERMINAL_SEQUENCES = /\x1b\[[0-?]*[ -/]*[@-~]/g;
const UNSEEN = /[\0-\x08\x0b-\x1f\x7f-\x9f\u200b\u202a-\u202e\u2066-\u2069]/g;
/* eslint-enable no-control-regex */

/**
 * @param {string} text
 * @param {string} [language]
 */
export function codeBlock(text, language = "") {
  const rest = text.slice(FIRST_CHARACTERS);
  const code = h("code", {}, highlight(text.slice(0, FIRST_CHARACTERS), language));
  const showRest = () => {
    code.append(rest);
    more.remove();
  };
  const more = h(
    "button",
    { class: "quiet more", onclick: showRest },
    `Show ${counted(rest.length, "more character")}`,
  );

  // A page that is not served by HTTPS or from this machine has no clipboard.
  const copy = isSecureContext && iconButton("copy", "Copy", () => navigator.clipboard.writeText(text));
  return h("div", "code", h("pre", {}, code), copy, rest && more);
}

/**
 * Has the blocks within an element show all of their text.
 * @template {Element} Parent
 * @param {Parent} parent
 */
export function unabridged(parent) {
  parent.querySelectorAll("button").forEach((button) => button.matches(".code .more") && button.click());
  return parent;
}

/**
 * Output without the colours and cursor moves that were meant for a terminal.
 * @param {string} text
 */
export function withoutTerminalSequences(text) {
  return text.replace(TERMINAL_SEQUENCES, "");
}

/**
 * Spells out the characters that would hide or reorder text, so that a command reads as it will run.
 * @param {string} text
 */
export function revealed(text) {
  return text.replace(UNSEEN, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`);
}
