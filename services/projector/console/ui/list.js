// Keeps an element's children in step with a list, and leaves alone those that have not changed. So focus, a
// selection and an open fold all survive while a session streams.

import { fill } from "./dom.js";

/** @import { Child } from "./dom.js" */

/**
 * @template Item
 * @typedef {{ node: HTMLElement, update: (item: Item) => void }} View
 */

/**
 * @template Item
 * @param {HTMLElement} parent
 * @param {object} kind
 * @param {(item: Item, index: number) => string} kind.key what tells an item from the others
 * @param {(item: Item) => string} kind.version what changes whenever its view must
 * @param {(item: Item) => View<Item>} kind.create
 * @returns {(items: Item[]) => void}
 */
export function keyedList(parent, { key, version, create }) {
  /** @type {Map<string, { view: View<Item>, version?: string }>} */
  let shown = new Map();

  return (items) => {
    const before = shown;
    shown = new Map();

    items.forEach((item, index) => {
      const [name, current] = [key(item, index), version(item)];
      const row = before.get(name) ?? { view: create(item), version: undefined };
      if (row.version !== current) row.view.update(item);
      shown.set(name, { view: row.view, version: current });
    });
    for (const [name, { view }] of before) if (!shown.has(name)) view.node.remove();

    let next = parent.firstChild;
    for (const { view } of shown.values()) {
      if (view.node === next) next = next.nextSibling;
      else parent.insertBefore(view.node, next);
    }
  };
}

/**
 * A view that keeps its element, and draws the inside anew.
 * @template Item
 * @param {HTMLElement} node
 * @param {(item: Item) => Child[]} draw
 * @returns {View<Item>}
 */
export function redrawn(node, draw) {
  return { node, update: (item) => void fill(node, draw(item)) };
}
