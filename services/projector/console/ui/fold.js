// A row that opens. Its body is drawn only while it is open, which keeps a long session cheap.

import { fill, h } from "./dom.js";
import { icon } from "./icons.js";

/** @import { Child } from "./dom.js" */

/**
 * @param {string} className
 * @param {boolean} [isOpen]
 */
export function createFold(className, isOpen = false) {
  // The `toggle` event comes a frame late, in which the fold would show open and empty.
  const summary = h("summary", { "data-row": true, onclick: draw });
  const body = h("div", "fold-body");
  const node = h("details", { class: `fold ${className}`, open: isOpen, ontoggle: drawIfOpen }, summary, body);
  /** @type {(() => void) | undefined} */
  let due;

  function draw() {
    due?.();
    due = undefined;
  }

  function drawIfOpen() {
    if (node.open) draw();
  }

  return {
    node,
    body,

    /**
     * @param {Child[]} heading
     * @param {() => void} drawBody
     */
    update(heading, drawBody) {
      fill(summary, [...heading, icon("chevron")]);
      due = drawBody;
      drawIfOpen();
    },
  };
}
