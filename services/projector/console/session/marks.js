// The small pieces that the rows of a conversation share.

import { withoutTerminalSequences } from "../content/code.js";
import { jsonView } from "../content/json.js";
import { h } from "../ui/dom.js";
import { icon } from "../ui/icons.js";
import { badge, spinner } from "../ui/status.js";

/**
 * @import { Message, Problem } from "../api/types.js"
 * @import { Child } from "../ui/dom.js"
 */

/**
 * The one line of a folded row.
 * @param {import("../ui/icons.js").IconName} symbol
 * @param {string} name
 * @param {string} line
 * @param {Child[]} marks such as a badge or a duration
 */
export function heading(symbol, name, line, ...marks) {
  return [icon(symbol), h("span", "name clipped", name), h("span", "line clipped", line), h("span", "marks", ...marks)];
}

/**
 * Says so if a message is not whole.
 * @param {Message} message
 */
export function progress({ status }) {
  if (status === "MESSAGE_STATUS_OPEN") return spinner();
  if (status === "MESSAGE_STATUS_FAILED") return badge("Failed", "bad");
  return status === "MESSAGE_STATUS_INTERRUPTED" && badge("Interrupted", "warn");
}

/** @param {Problem} problem */
export function failure({ code, message, detail }) {
  const details = detail && h("details", {}, h("summary", {}, "Details"), jsonView(detail));
  const text = h(
    "div",
    {},
    h("strong", {}, code || "Error"),
    message && h("p", "verbatim", withoutTerminalSequences(message)),
    details,
  );
  return h("div", "failure", icon("alert"), text);
}
