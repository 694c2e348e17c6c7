// A modal form. The browser's own dialog traps the focus, closes on Escape, and gives the focus back.

import { h } from "./dom.js";
import { createAlert } from "./states.js";

/** @import { Child } from "./dom.js" */

/**
 * @param {object} form
 * @param {string} form.title
 * @param {Child[]} form.content
 * @param {{ label: string, run: () => Promise<unknown> }} [form.action] the dialog stays open if it fails
 */
export function openDialog({ title, content, action }) {
  const alert = createAlert();
  const submit = async () => {
    await action?.run();
    dialog.close();
  };

  const buttons = h(
    "div",
    "buttons",
    h("button", { type: "button", onclick: () => dialog.close() }, action ? "Cancel" : "Close"),
    action && h("button", "primary", action.label),
  );
  /** @type {HTMLDialogElement} */
  const dialog = h(
    "dialog",
    { "aria-label": title, onclose: () => dialog.remove() },
    h("form", { onsubmit: () => alert.attempt(submit) }, h("h2", {}, title), ...content, alert.node, buttons),
  );
  document.body.append(dialog);
  dialog.showModal();
}
