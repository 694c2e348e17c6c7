// Files. A raster image is shown, and any other blob can only be downloaded.

import { send } from "../api/client.js";
import { h } from "../ui/dom.js";
import { hex } from "../ui/format.js";
import { icon, iconButton } from "../ui/icons.js";
import { createAlert } from "../ui/states.js";
import { download } from "./download.js";
import { jsonView } from "./json.js";
import { outsideLink } from "./links.js";

/** @import { Artifact } from "../api/types.js" */

/** How each type begins, in hex. The bytes decide, since a stated type is only its producer's word. */
const RASTERS = new Map([
  ["image/png", /^89504e470d0a1a0a/],
  ["image/jpeg", /^ffd8ff/],
  ["image/gif", /^474946383[79]61/],
  ["image/webp", /^52494646.{8}57454250/],
]);

/** @param {Artifact} artifact */
export function artifactView({ name, mediaType = "", blobId, uri, data }) {
  const alert = createAlert();
  const title = name || (RASTERS.has(mediaType) ? "Image" : "File");
  const fetchBytes = async () => (await send(`/v1/blobs/${encodeURIComponent(blobId ?? "")}`)).blob();
  const save = async () => download(title, [await fetchBytes()]);

  const caption = h(
    "figcaption",
    {},
    icon("file"),
    h("span", "clipped", uri ? outsideLink(uri, name || uri) : title),
    h("span", "muted", mediaType),
    blobId && iconButton("download", `Download ${title}`, () => alert.attempt(save)),
  );
  const image = blobId && RASTERS.has(mediaType) && picture(title, fetchBytes, alert.show);
  return h("figure", "artifact", image, caption, data && jsonView(data), alert.node);
}

/**
 * An image that is fetched when it comes into view, and that a click shows at its full size.
 * @param {string} title
 * @param {() => Promise<Blob>} fetchBytes
 * @param {(problem: unknown) => void} onProblem
 */
function picture(title, fetchBytes, onProblem) {
  const toggle = () => (frame.ariaExpanded = `${frame.ariaExpanded !== "true"}`);
  const frame = h("button", { class: "picture", "aria-expanded": "false", "aria-label": title, onclick: toggle });

  const observer = new IntersectionObserver(async (entries) => {
    if (!entries.some((entry) => entry.isIntersecting)) return;
    observer.disconnect();

    try {
      frame.append(await decode(await fetchBytes(), title));
    } catch (problem) {
      frame.remove();
      onProblem(problem);
    }
  });
  observer.observe(frame);
  return frame;
}

/**
 * @param {Blob} bytes
 * @param {string} alt
 */
async function decode(bytes, alt) {
  const head = hex(new Uint8Array(await bytes.slice(0, 12).arrayBuffer()));
  const type = [...RASTERS].find(([, beginning]) => beginning.test(head))?.[0];
  if (!type) throw new Error("This file is not the image that it claims to be.");

  const image = h("img", { alt, src: URL.createObjectURL(new Blob([bytes], { type })) });
  await image.decode().finally(() => URL.revokeObjectURL(image.src));
  return image;
}
