// The parts of a page that shows what it has fetched.

import { setTitle } from "../routes.js";
import { fill, h } from "./dom.js";
import { errorState, loadingState } from "./states.js";

/**
 * @import { Child } from "./dom.js"
 * @typedef {() => Promise<void>} Reload
 */

/**
 * @param {string} title
 * @param {Child[]} controls beside the title
 * @param {Child[]} content
 */
export function page(title, controls, ...content) {
  setTitle(title);
  return h("div", "column wide page sections", h("div", "page-title", h("h1", {}, title), ...controls), ...content);
}

/**
 * A heading within a page, with what it is about, and its controls.
 * @param {string} title
 * @param {string} about
 * @param {Child[]} controls
 */
export function sectionTitle(title, about, ...controls) {
  return h("div", "page-title", h("div", {}, h("h2", {}, title), about && h("p", "muted", about)), ...controls);
}

/**
 * Shows what `draw` gives once it has fetched it, and again at each reload. Only the newest answer counts.
 * @param {(reload: Reload) => Promise<Child[]>} draw
 */
export function loaded(draw) {
  const node = h("div", "sections", loadingState());
  let count = 0;

  async function reload() {
    const own = ++count;
    const content = await draw(reload).catch((problem) => [errorState("This could not be loaded", problem, reload)]);
    if (own === count) fill(node, content);
  }
  void reload();
  return { node, reload };
}

/**
 * @param {string} label
 * @param {() => unknown} act
 * @param {"" | "primary" | "quiet"} [style]
 */
export function button(label, act, style = "") {
  return h("button", { type: "button", class: style, onclick: () => act() }, label);
}

/**
 * How many rows a list shows, which Back keeps, and the button that asks for more.
 * @param {import("../routes.js").Place} place
 * @param {number} pageSize
 */
export function paging(place, pageSize) {
  return {
    get count() {
      return place.rowCount ?? pageSize;
    },

    /** @param {() => unknown} reload */
    button(reload) {
      const onclick = () => {
        place.rowCount = this.count + pageSize;
        reload();
      };
      return h("button", { class: "pager", onclick }, "Show more");
    },
  };
}
