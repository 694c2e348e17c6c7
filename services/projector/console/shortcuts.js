// Single-key shortcuts. A control takes one with `data-key`, and a row joins the walk of j and k with `data-row`.

import { openDialog } from "./ui/dialog.js";
import { h } from "./ui/dom.js";

const FIELDS = "input, textarea, select";
const SHORTCUTS = [
  ["/", "Search"],
  ["s", "Sessions"],
  ["i", "Inbox"],
  ["u", "Usage"],
  ["n", "New session"],
  ["j k", "Next and previous row"],
  ["Enter", "Open the row, or send the message"],
  ["1 2 3", "Conversation, timeline, events"],
  ["m", "Write a message"],
  ["a", "Go to what waits for your answer"],
  ["Esc", "Leave a field, or close a dialog"],
  ["?", "This list"],
];

export function listenForShortcuts() {
  addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
    if (document.querySelector("dialog[open]")) return;

    if (event.target instanceof HTMLElement && event.target.matches(FIELDS)) {
      if (event.key === "Escape") event.target.blur();
    } else if (act(event.key)) {
      event.preventDefault();
    }
  });
}

export function showShortcuts() {
  const rows = SHORTCUTS.flatMap(([keys, meaning]) => [
    h("dt", {}, ...keys.split(" ").map((key) => h("kbd", {}, key))),
    h("dd", {}, meaning),
  ]);
  openDialog({ title: "Keyboard shortcuts", content: [h("dl", "shortcuts", ...rows)] });
}

/**
 * Says whether the key was a shortcut.
 * @param {string} key
 */
function act(key) {
  // A narrow window has the navigation's links in a menu.
  const controls = [...document.querySelectorAll("a"), ...visible("[data-key]")];
  const control = controls.findLast((element) => element.dataset.key === key);

  if (key === "?") showShortcuts();
  else if (key === "j" || key === "k") walk(key === "j" ? 1 : -1);
  else if (control?.matches("a, button")) control.click();
  else if (control) control.focus();
  else return false;
  return true;
}

/** @param {1 | -1} step */
function walk(step) {
  const rows = visible("[data-row]");
  const index = rows.findIndex((row) => row === document.activeElement);
  if (index >= 0) return rows[index + step]?.focus();

  const onScreen = rows.filter((row) => {
    const { top, bottom } = row.getBoundingClientRect();
    return top >= 0 && bottom <= innerHeight;
  });
  onScreen.at(step > 0 ? 0 : -1)?.focus();
}

/** @param {string} selector */
function visible(selector) {
  const elements = /** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll(selector));
  return [...elements].filter((element) => element.checkVisibility());
}
