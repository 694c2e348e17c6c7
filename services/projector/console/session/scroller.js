// A pane that stays at its end as it grows, until the reader scrolls away.

import { h } from "../ui/dom.js";
import { icon } from "../ui/icons.js";

const NEAR_PX = 32;

/**
 * @param {HTMLElement} content
 * @param {AbortSignal} signal
 * @param {() => void} [onLatest] called when the reader asks for the end
 */
export function createScroller(content, signal, onLatest) {
  const pane = h("div", { class: "pane", tabindex: -1, onscroll: onScroll, onclick: onClick }, content);
  const latest = h("button", { class: "latest", hidden: true, onclick: toLatest }, icon("down"), "Latest");
  const distanceToEnd = () => pane.scrollHeight - pane.scrollTop - pane.clientHeight;
  let [isFollowing, hasEnd, lastTop] = [true, true, 0];

  function onScroll() {
    // Growth moves the end away too, so only a move upward counts as leaving it.
    if (distanceToEnd() < NEAR_PX) isFollowing = hasEnd;
    else if (pane.scrollTop < lastTop) isFollowing = false;
    lastTop = pane.scrollTop;
    latest.hidden = isFollowing;
  }

  /** @param {MouseEvent} event */
  function onClick({ target }) {
    // What the reader opens must not be scrolled away from under them.
    if (target instanceof Element && target.closest("summary, .picture")) isFollowing = false;
  }

  function settle() {
    if (isFollowing) pane.scrollTop = pane.scrollHeight;
    onScroll();
  }

  function toLatest() {
    [isFollowing, hasEnd] = [true, true];
    onLatest?.();
    settle();
  }

  const observer = new ResizeObserver(() => pane.clientHeight > 0 && settle());
  [pane, content].forEach((element) => observer.observe(element));
  signal.addEventListener("abort", () => observer.disconnect());

  return {
    node: h("div", "scroller", pane, latest),
    toLatest,
    isFollowing: () => isFollowing,

    /** @param {boolean} isShown whether the content goes on to the newest, without which there is nothing to follow */
    setHasEnd(isShown) {
      hasEnd = isShown;
      isFollowing &&= isShown;
    },

    /**
     * Makes a change above what is in view, which stays where it is.
     * @param {() => void} change
     */
    keepingPlace(change) {
      const distance = pane.scrollHeight - pane.scrollTop;
      change();
      pane.scrollTop = pane.scrollHeight - distance;
    },
  };
}
