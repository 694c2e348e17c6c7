// The difference between two texts, line by line.

import { h } from "../ui/dom.js";
import { counted } from "../ui/format.js";
import { revealed } from "./code.js";

/** @typedef {[sign: " " | "-" | "+", line: string]} Line */

/** With more pairs of lines to compare, the changed stretch shows as removed and added whole. */
const MAX_PAIRS = 4_000_000;

/**
 * @param {string} before
 * @param {string} after
 * @param {number} [context] how many unchanged lines show around a change
 */
export function diffView(before, after, context = Infinity) {
  const lines = compare(before.split("\n"), after.split("\n"));
  const isShown = (/** @type {number} */ index) =>
    context === Infinity ||
    lines.slice(Math.max(0, index - context), index + context + 1).some(([sign]) => sign !== " ");

  const node = h("pre", { class: "diff", role: "group", "aria-label": "Changes" });
  let skippedCount = 0;
  for (const [index, [sign, line]] of lines.entries()) {
    if (isShown(index))
      node.append(h(sign === " " ? "span" : sign === "-" ? "del" : "ins", {}, `${sign} ${revealed(line)}`));
    else skippedCount++;

    if (skippedCount > 0 && (index + 1 === lines.length || isShown(index + 1))) {
      node.append(h("span", "muted", `  … ${counted(skippedCount, "unchanged line")}`));
      skippedCount = 0;
    }
  }
  return node;
}

/**
 * @param {string[]} old
 * @param {string[]} now
 * @returns {Line[]}
 */
function compare(old, now) {
  const most = Math.min(old.length, now.length);
  let [start, end] = [0, 0];
  while (start < most && old[start] === now[start]) start++;
  while (start + end < most && old.at(-1 - end) === now.at(-1 - end)) end++;

  const [removed, added] = [old, now].map((lines) => lines.slice(start, lines.length - end));
  const isSmall = removed.length * added.length <= MAX_PAIRS;
  const middle = isSmall ? align(removed, added) : [...signed("-", removed), ...signed("+", added)];
  return [...signed(" ", old.slice(0, start)), ...middle, ...signed(" ", old.slice(old.length - end))];
}

/**
 * Keeps a longest common subsequence.
 * @param {string[]} old
 * @param {string[]} now
 */
function align(old, now) {
  /** How many lines `old` from the first index on, and `now` from the second on, have in common. */
  const common = Array.from({ length: old.length + 1 }, () => new Uint16Array(now.length + 1));
  for (let from = old.length - 1; from >= 0; from--) {
    for (let to = now.length - 1; to >= 0; to--) {
      const withoutOne = Math.max(common[from + 1][to], common[from][to + 1]);
      common[from][to] = old[from] === now[to] ? common[from + 1][to + 1] + 1 : withoutOne;
    }
  }

  /** @type {Line[]} */
  const lines = [];
  let [from, to] = [0, 0];
  while (from < old.length && to < now.length) {
    const sign = old[from] === now[to] ? " " : common[from + 1][to] >= common[from][to + 1] ? "-" : "+";
    lines.push([sign, sign === "+" ? now[to] : old[from]]);
    from += Number(sign !== "+");
    to += Number(sign !== "-");
  }
  return [...lines, ...signed("-", old.slice(from)), ...signed("+", now.slice(to))];
}

/** @type {(sign: Line[0], lines: string[]) => Line[]} */
function signed(sign, lines) {
  return lines.map((line) => [sign, line]);
}
