// Line icons, each one path on a grid of 16.

import { h } from "./dom.js";

const SVG = "http://www.w3.org/2000/svg";
const RING = "M8 2a6 6 0 1 0 0 12A6 6 0 0 0 8 2";

const PATHS = {
  action: "M4 2.5l8.5 5-3.8 1.2-1.7 3.8z",
  agent: "M4 2.5v5a3 3 0 0 0 3 3h6M10.5 8l2.5 2.5-2.5 2.5",
  alert: `${RING}M8 5v3.5M8 11v.01`,
  attach: "M12.5 7.5l-4.6 4.6a2.8 2.8 0 0 1-4-4l5-5a1.9 1.9 0 0 1 2.7 2.7l-5 5a.9.9 0 0 1-1.3-1.3L9.8 5",
  bad: "M5 9.5v-7H2.5v7zM5 9.5l2.5 4.5c1.5 0 2-1 1.5-4h3.5c1 0 1.3-.7 1-1.5l-1.2-5c-.2-.7-.6-1-1.3-1H5",
  chevron: "M6 4l4 4-4 4",
  close: "M4 4l8 8M12 4l-8 8",
  compact: "M2.5 8h11M6 3l2 2 2-2M6 13l2-2 2 2",
  copy: "M5.5 5.5h8v8h-8zM2.5 10.5v-8h8",
  data: "M6 3H4.5v4L3 8l1.5 1v4H6M10 3h1.5v4L13 8l-1.5 1v4H10",
  down: "M8 3v10M4 9l4 4 4-4",
  download: "M8 2.5v8M5 7.5l3 3 3-3M3 13.5h10",
  edit: "M3 13l.5-3L11 2.5 13.5 5 6 12.5zM9.5 4L12 6.5",
  file: "M4 2h5l3 3v9H4zM9 2v3h3",
  fork: "M8 14V9L4 5.5V2.5M8 9l4-3.5v-3",
  good: "M5 6.5v7H2.5v-7zM5 6.5L7.5 2c1.5 0 2 1 1.5 4h3.5c1 0 1.3.7 1 1.5l-1.2 5c-.2.7-.6 1-1.3 1H5",
  keyboard: "M1.5 4h13v8h-13zM4.5 6.5v.01M7 6.5v.01M9.3 6.5v.01M11.7 6.5v.01M5.5 9.5h5",
  leave: "M6.5 2.5H3v11h3.5M7 8h7M11.5 5.5L14 8l-2.5 2.5",
  menu: "M2.5 4h11M2.5 8h11M2.5 12h11",
  plus: "M8 3v10M3 8h10",
  question: `${RING}M6.3 6.5a1.7 1.7 0 1 1 2.5 1.5c-.5.3-.8.5-.8 1M8 11.2v.01`,
  reasoning: "M6 11.5C6 10 4 9 4 6.3a4 4 0 0 1 8 0C12 9 10 10 10 11.5zM6.5 14h3",
  retry: "M13 8a5 5 0 1 1-1.7-3.8M12 1.8v3H9",
  search: "M7 2.5a4.5 4.5 0 1 0 0 9 4.5 4.5 0 0 0 0-9M10.5 10.5l3 3",
  shield: "M8 2l5 1.8v4C13 11 10.5 13 8 14c-2.5-1-5-3-5-6.2v-4z",
  stop: "M4 4h8v8H4z",
  theme: "M13.5 9.5a6 6 0 1 1-7-7 5.2 5.2 0 0 0 7 7",
  tool: "M3 4.5L6.5 8 3 11.5M8.5 12H13",
  trash: "M3 4.5h10M6.5 4.5v-2h3v2M4.5 4.5l.5 9h6l.5-9",
};

/** @typedef {keyof typeof PATHS} IconName */

/** @param {IconName} name */
export function icon(name) {
  const [svg, path] = [document.createElementNS(SVG, "svg"), document.createElementNS(SVG, "path")];
  svg.setAttribute("class", `icon icon-${name}`);
  svg.setAttribute("viewBox", "0 0 16 16");
  svg.ariaHidden = "true";
  path.setAttribute("d", PATHS[name]);
  svg.append(path);
  return svg;
}

/**
 * @param {IconName} name
 * @param {string} label
 * @param {() => unknown} act
 */
export function iconButton(name, label, act) {
  const attributes = { type: "button", class: "quiet square", title: label, "aria-label": label };
  return h("button", { ...attributes, onclick: () => act() }, icon(name));
}
