// Marks the words that a search found, in what is already drawn.

import { h } from "../ui/dom.js";
import { unabridged } from "./code.js";

const MOST_MARKS = 200;

/**
 * Gives the first mark outside of a row's heading, if there is one.
 * @param {Element} parent
 * @param {string[]} words
 */
export function markWords(parent, words) {
  const any = words.map((word) => word.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&")).join("|");
  const text = /** @type {HTMLElement} */ (unabridged(parent)).innerText;
  // A search matches the beginnings of words, in the scripts that have any.
  const atWord = new RegExp(`(?<![\\p{L}\\p{N}])(?:${any})`, "giu");
  const pattern = text.search(atWord) >= 0 ? atWord : new RegExp(any, "giu");

  const walker = document.createTreeWalker(parent, NodeFilter.SHOW_TEXT);
  /** @type {Range[]} */
  const ranges = [];
  while (any && walker.nextNode() && ranges.length < MOST_MARKS) {
    const node = walker.currentNode;
    if (node.parentElement?.closest("summary")) continue;

    for (const match of [...(node.textContent ?? "").matchAll(pattern)].slice(0, MOST_MARKS)) {
      const range = new Range();
      range.setStart(node, match.index);
      range.setEnd(node, match.index + match[0].length);
      ranges.push(range);
    }
  }

  ranges.reverse().forEach((range) => range.surroundContents(h("mark")));
  return parent.querySelector("mark");
}
