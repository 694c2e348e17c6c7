// Saves bytes as a file.

import { h } from "../ui/dom.js";

/** Long enough for the browser to have begun the download. */
const URL_LIFE_MS = 60_000;

/**
 * A `blob:` address has the console's origin. Were it typed as HTML or SVG, opening it would run it beside the key,
 * so the bytes never keep their own type.
 * @param {string} name
 * @param {BlobPart[]} content
 */
export function download(name, content) {
  const href = URL.createObjectURL(new Blob(content, { type: "application/octet-stream" }));
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), URL_LIFE_MS);
}
