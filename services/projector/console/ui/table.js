// A table that becomes a list of cards on a phone, so that no figure is ever off the screen.

import { h } from "./dom.js";

/** @import { Child } from "./dom.js" */

/**
 * The first column names its row.
 * @template Row
 * @param {string} label
 * @param {Row[]} rows
 * @param {[title: string, cell: (row: Row) => Child | Child[], kind?: "figure" | "controls"][]} columns
 */
export function table(label, rows, columns) {
  const titles = columns.map(([title, , kind]) =>
    h("th", { scope: "col", class: kind }, h("span", { class: kind === "controls" && "unseen" }, title)),
  );
  const cells = (/** @type {Row} */ row) =>
    columns.map(([title, cell, kind], index) =>
      index === 0
        ? h("th", { scope: "row" }, ...[cell(row)].flat())
        : h("td", { class: kind, "data-title": title }, ...[cell(row)].flat()),
    );

  const body = h("tbody", {}, ...rows.map((row) => h("tr", {}, ...cells(row))));
  return h(
    "div",
    "card scrolls",
    h("table", { class: "table", "aria-label": label }, h("thead", {}, h("tr", {}, ...titles)), body),
  );
}

/**
 * A link in a table's first column, which j and k walk to.
 * @param {string} href
 * @param {Child[]} content
 */
export function rowLink(href, ...content) {
  return h("a", { href, "data-row": true }, ...content);
}

/**
 * Figures that head a page.
 * @param {string[][]} all the name and the value of each
 */
export function figures(all) {
  return h("dl", "figures", ...all.map(([name, value]) => h("div", "card", h("dt", {}, name), h("dd", {}, value))));
}

/**
 * How much of a limit is used.
 * @param {number} used
 * @param {number} most
 * @param {(value: number) => string} format
 */
export function meter(used, most, format) {
  const share = most > 0 ? Math.min(used / most, 1) : 1;
  const bar = h("span", { class: share === 1 ? "meter spent" : "meter", "--size": share });
  return h("span", "metered", bar, `${format(used)} of ${format(most)}`);
}
