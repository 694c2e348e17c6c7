// The tenant's secrets, whose values are never given back.

import { call } from "../api/client.js";
import { codeBlock } from "../content/code.js";
import { confirmThen, openDialog } from "../ui/dialog.js";
import { h, textField } from "../ui/dom.js";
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
  openDialog({
    title: name ? "Replace a secret" : "New secret",
    content: [
      textField("Name", "name", { value: name, readonly: !!name, required: true }),
      textField("Value", "value", {
        type: "password",
        autocomplete: "new-password",
        required: true,
        autofocus: !!name,
      }),
    ],
    action: { label: "Save", run: (values) => call("AdminService/PutSecret", values).then(reload) },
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
