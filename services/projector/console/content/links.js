// Links to addresses that came from a session.

import { h } from "../ui/dom.js";

/** @import { Child } from "../ui/dom.js" */

const PROTOCOLS = ["http:", "https:", "mailto:"];

/**
 * A link if the address is absolute and of a harmless kind, and else only its text.
 * @param {string} address
 * @param {Child[]} content
 */
export function outsideLink(address, ...content) {
  const url = URL.canParse(address) ? new URL(address) : undefined;
  if (!url || !PROTOCOLS.includes(url.protocol)) return h("span", { title: address }, ...content);

  return h("a", { href: url.href, title: url.href, target: "_blank", rel: "noopener noreferrer" }, ...content);
}
