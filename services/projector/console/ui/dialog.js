// A modal form. The browser's own dialog traps the focus, closes on Escape, and gives the focus back.

import { field, formValues, h } from "./dom.js";
import { createAlert } from "./states.js";

/**
 * @import { Child } from "./dom.js"
 * @typedef {object} Action
 * @property {string} label
 * @property {boolean} [isGrave] it cannot be undone
 * @property {(values: Record<string, string>, closed: AbortSignal) => Promise<unknown>} run
 */

/**
 * @param {object} form
 * @param {string} form.title
 * @param {Child[]} form.content
 * @param {Action} [form.action] the dialog stays open if it fails
 * @param {() => void} [form.onClose]
 */
export function openDialog({ title, content, action, onClose }) {
  const [alert, life] = [createAlert(), new AbortController()];
  const close = () => {
    life.abort();
    dialog.close();
    onClose?.();
  };
  const submit = async () => {
    await action?.run(formValues(form), life.signal);
    close();
  };

  const buttons = h(
    "div",
    "buttons",
    h("button", { type: "button", onclick: close }, action ? "Cancel" : "Close"),
    action && h("button", action.isGrave ? "primary grave" : "primary", action.label),
  );
  /** @type {HTMLFormElement} */
  const form = h(
    "form",
    { onsubmit: () => alert.attempt(submit) },
    h("h2", {}, title),
    ...content,
    alert.node,
    buttons,
  );
  /** @type {HTMLDialogElement} */
  const dialog = h("dialog", { "aria-label": title, oncancel: close, onclose: () => dialog.remove() }, form);
  document.body.append(dialog);
  dialog.showModal();
}

/**
 * Asks before something that cannot be undone.
 * @param {object} act
 * @param {string} act.title
 * @param {string} act.effect
 * @param {string} act.label
 * @param {string} [act.name] what must be typed first, where much is at stake
 * @param {() => Promise<unknown>} run
 */
export function confirmThen({ title, effect, label, name }, run) {
  const typed = name && field(`Type “${name}” to confirm`, h("input", { name: "typed", autocomplete: "off" }));
  const checked = async (/** @type {Record<string, string>} */ values) => {
    if (name && values.typed !== name.trim()) throw new Error("That is not the name.");
    await run();
  };
  openDialog({ title, content: [h("p", {}, effect), typed], action: { label, isGrave: true, run: checked } });
}
