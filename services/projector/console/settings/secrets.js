// The tenant's secrets, whose values are never given back.

import { call } from "../api/client.js";
import { codeBlock } from "../content/code.js";
import { confirmThen, openDialog } from "../ui/dialog.js";
import { field, h, textField } from "../ui/dom.js";
import { ageLabel } from "../ui/format.js";
import { button, loaded, sectionTitle } from "../ui/page.js";
import { emptyState } from "../ui/states.js";
import { table } from "../ui/table.js";

/** @import { Reload } from "../ui/page.js" */

/** @type {import("./page.js").Section} */
export function secretsSection(signal) {
  return loaded(async (reload) => {
    const { secrets = [] } = await call("AdminService/ListSecrets", {}, { signal });
    const controls = (/** @type {string} */ name) => [
      button("Replace", () => openSecret(reload, name), "quiet"),
      button("Delete", () => openDeletion(name, reload), "quiet"),
    ];

    const all = table("Secrets", secrets, [
      ["Name", ({ name }) => name],
      ["Set", ({ updateTime }) => ageLabel(updateTime)],
      ["Actions", ({ name = "" }) => controls(name), "controls"],
    ]);
    const about = "Keys for models and tools. They are encrypted, and masked wherever they turn up in a session.";
    return [
      sectionTitle(
        "Secrets",
        about,
        button("New secret", () => openSecret(reload), "primary"),
      ),
      secrets.length > 0 ? all : emptyState("No secrets yet"),
    ];
  }).node;
}

/**
 * Shows a key or a signing secret that the server has just made.
 * @param {string} title
 * @param {string} [value]
 */
export function showOnce(title, value = "") {
  openDialog({ title, content: [h("p", {}, "Copy it now. It cannot be shown again."), codeBlock(value)] });
}

/**
 * @param {Reload} reload
 * @param {string} [name]
 */
function openSecret(reload, name) {
  // A password field would join the lines of a private key.
  const value = h("textarea", { class: "masked", rows: 2, spellcheck: "false", required: true, autofocus: !!name });

  async function run(/** @type {Record<string, string>} */ values) {
    const { secrets = [] } = name ? {} : await call("AdminService/ListSecrets", {});
    if (secrets.some((secret) => secret.name === values.name)) {
      throw new Error("There is a secret of that name already. Use Replace beside it.");
    }
    await call("AdminService/PutSecret", { name: values.name, value: value.value.trim() }).then(reload);
  }
  openDialog({
    title: name ? "Replace a secret" : "New secret",
    content: [textField("Name", "name", { value: name, readonly: !!name, required: true }), field("Value", value)],
    action: { label: "Save", run },
  });
}

/**
 * @param {string} name
 * @param {Reload} reload
 */
function openDeletion(name, reload) {
  confirmThen({ title: `Delete ${name}?`, effect: "Agents and tools that use it will fail.", label: "Delete" }, () =>
    call("AdminService/DeleteSecret", { name }).then(reload),
  );
}
