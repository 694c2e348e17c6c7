// The parts of a message, each by its kind.

import { call } from "../api/client.js";
import { h } from "../ui/dom.js";
import { compact } from "../ui/format.js";
import { keyedList, redrawn } from "../ui/list.js";
import { createAlert } from "../ui/states.js";
import { argumentsView } from "./arguments.js";
import { artifactView } from "./artifact.js";
import { codeBlock, withoutTerminalSequences } from "./code.js";
import { download } from "./download.js";
import { jsonView } from "./json.js";
import { markdownView } from "./markdown.js";

/**
 * @import { Part } from "../api/types.js"
 * @import { View } from "../ui/list.js"
 * @typedef {{ sessionId: string, seq: string }} Origin the message that a part belongs to
 */

/**
 * Shows parts in an element, and gives the function that updates them.
 * @param {HTMLElement} parent
 * @param {Origin} origin
 * @param {"markdown" | "verbatim"} textStyle
 */
export function partList(parent, origin, textStyle) {
  const isMarkdown = (/** @type {Part} */ part) => textStyle === "markdown" && "text" in part && !part.overflow;

  return keyedList(parent, {
    key: (/** @type {Part} */ part, index) => `${index} ${isMarkdown(part)}`,
    version: (part) => JSON.stringify(part),
    create: (part) => (isMarkdown(part) ? proseView() : redrawn(h("div"), (part) => drawPart(part, origin))),
  });
}

/**
 * @param {Part} part
 * @param {Origin} origin
 */
export function drawPart(part, origin) {
  return [payload(part), part.overflow && remainder(part, origin)];
}

/**
 * The words of some parts, in one line.
 * @param {Part[]} [parts]
 */
export function preview(parts = []) {
  return parts
    .map((part) => part.text?.slice(0, 200) ?? part.artifact?.name ?? "")
    .join(" ")
    .trim();
}

/** @returns {View<Part>} */
function proseView() {
  const view = markdownView();
  return { node: view.node, update: (part) => view.update(part.text ?? "") };
}

/** @param {Part} part */
function payload({ text, json, data, toolCall, toolResult, artifact }) {
  if (artifact) return artifactView(artifact);
  if (toolCall) return toolCall.arguments && argumentsView(toolCall.arguments);
  if (toolResult?.json) return jsonView(toolResult.json);
  if (toolResult) return codeBlock(withoutTerminalSequences(toolResult.text || "(no output)"));
  return text === undefined ? jsonView(json ?? data ?? "") : h("p", "verbatim", text);
}

/**
 * Offers the whole of a part that a message has only the beginning of.
 * @param {Part} part
 * @param {Origin} origin
 */
function remainder({ partId, overflow }, origin) {
  const alert = createAlert();
  const sizeBytes = Number(overflow?.sizeBytes);

  const save = async () => {
    let whole = new Blob();
    while (whole.size < sizeBytes) {
      const { text } = await call("SessionService/ReadPart", { ...origin, partId, offsetBytes: whole.size });
      if (!text) break;
      whole = new Blob([whole, text]);
    }
    download(`${origin.sessionId}-${origin.seq}.txt`, [whole]);
  };
  const button = h("button", { onclick: () => alert.attempt(save) }, `Download all ${compact(sizeBytes)} bytes`);
  return h("div", "remainder", h("span", "muted", "This is only the beginning."), button, alert.node);
}
