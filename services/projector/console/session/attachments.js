// The files of a message that is being written. Each is uploaded when it is chosen, dropped or pasted.

import { grant } from "../api/account.js";
import { send } from "../api/client.js";
import { fill, h } from "../ui/dom.js";
import { icon, iconButton } from "../ui/icons.js";
import { createAlert } from "../ui/states.js";
import { spinner } from "../ui/status.js";

/** @import { Part } from "../api/types.js" */

const SHOWN_TYPES = /^(text\/|image\/(?!svg)|application\/(json|pdf)$)/;

/**
 * @param {Part[]} parts those that it begins with
 * @param {HTMLElement} target what takes files that are dropped or pasted
 * @param {() => void} onChange
 */
export function createAttachments(parts, target, onChange) {
  const [alert, list] = [createAlert(), h("div", "attachments")];
  /** @type {HTMLInputElement} */
  const input = h("input", { type: "file", multiple: true, onchange: () => upload(input.files) });
  const button = iconButton("attach", "Attach a file", () => input.click());
  /** @type {Map<File, Promise<void>>} */
  const uploads = new Map();

  /** @param {FileList | null | undefined} files */
  function upload(files) {
    alert.show();
    for (const file of files ?? []) {
      const stored = store(file).then((part) => change([...parts, part]));
      uploads.set(file, stored);
      void stored
        .catch((problem) => alert.show(`${file.name} was not attached. ${problem.message}`))
        .then(() => uploads.delete(file) && draw());
    }
    input.value = "";
    draw();
  }

  /** @param {Part[]} next */
  function change(next) {
    parts = next;
    draw();
    onChange();
  }

  /** @param {Part[]} gone */
  const remove = (gone) => change(parts.filter((part) => !gone.includes(part)));

  function draw() {
    const attached = parts.map((part) => {
      const name = part.artifact?.name || "File";
      const drop = iconButton("close", `Remove ${name}`, () => remove([part]));
      return h("span", "attachment", icon("file"), h("span", "clipped", name), drop);
    });
    const coming = [...uploads.keys()].map(({ name }) =>
      h("span", "attachment", spinner(), h("span", "clipped", name)),
    );
    fill(list, [...attached, ...coming]);
  }

  /** @type {(event: Event, transfer: DataTransfer | null) => void} */
  const take = (event, transfer) => {
    // What a spreadsheet copies is text, and also a picture of that.
    if (button.hidden || !transfer?.files.length || transfer.types.includes("text/plain")) return;
    event.preventDefault();
    upload(transfer.files);
  };
  target.addEventListener("paste", (event) => take(event, event.clipboardData));
  target.addEventListener("drop", (event) => take(event, event.dataTransfer));
  // Only staff may upload.
  button.hidden = !!grant();
  draw();

  return {
    list,
    button,
    alert: alert.node,
    parts: () => parts,
    uploaded: () => Promise.all(uploads.values()),
    add: (/** @type {Part[]} */ more) => change([...parts, ...more]),
    remove,
  };
}

/**
 * @param {File} file
 * @returns {Promise<Part>}
 */
async function store(file) {
  const { blobId } = await (await send("/v1/blobs", { body: file })).json();
  // For most source files a browser knows no type, or one that does not say that it is text.
  const isText = !SHOWN_TYPES.test(file.type) && !(await file.slice(0, 4096).text()).includes("\0");
  const mediaType = isText ? "text/plain" : file.type || "application/octet-stream";
  return { artifact: { name: file.name, mediaType, blobId } };
}
