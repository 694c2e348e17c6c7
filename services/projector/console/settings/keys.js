// The tenant's API keys.

import { currentAccount } from "../api/account.js";
import { call } from "../api/client.js";
import { list } from "../api/lists.js";
import { confirmThen, openDialog } from "../ui/dialog.js";
import { field, h, select, textField } from "../ui/dom.js";
import { DAY_MS, ageLabel, capitalized, word } from "../ui/format.js";
import { button, loaded, sectionTitle } from "../ui/page.js";
import { badge } from "../ui/status.js";
import { table } from "../ui/table.js";
import { showOnce } from "./secrets.js";

/**
 * @import { v1 } from "../api/types.js"
 * @import { Reload } from "../ui/page.js"
 */

export const SCOPES = [
  ["KEY_SCOPE_READ", "Read"],
  ["KEY_SCOPE_WRITE", "Write"],
  ["KEY_SCOPE_ADMIN", "Admin"],
];
const LIFETIMES = [
  ["", "Never"],
  ...["1", "30", "90", "365"].map((days) => [days, days === "1" ? "In a day" : `In ${days} days`]),
];

/** @type {import("./page.js").Section} */
export function keysSection(signal) {
  return loaded(async (reload) => {
    const { rows } = await list("AdminService/ListKeys", {}, (page) => page.keys, { signal });

    return [
      sectionTitle(
        "Keys",
        "For your servers and scripts. Your customers' browsers get tokens instead.",
        button("New key", () => openNew(reload), "primary"),
      ),
      table("Keys", rows, [
        ["Name", (key) => [key.name, isOwn(key) && badge("Yours"), ending(key) && badge(ending(key), "warn")]],
        ["Id", ({ keyId }) => h("code", {}, keyId)],
        ["Scope", ({ scope }) => capitalized(word(scope))],
        ["Created", ({ createTime }) => ageLabel(createTime)],
        ["Expires", ({ expireTime }) => ageLabel(expireTime)],
        ["Actions", (key) => !ending(key) && button("Revoke", () => openRevocation(key, reload), "quiet"), "controls"],
      ]),
    ];
  }).node;
}

/** @param {v1.Key} key */
function isOwn({ keyId }) {
  return keyId === currentAccount()?.caller.actor?.id;
}

/** @param {v1.Key} key */
function ending({ revokeTime, expireTime = "" }) {
  return revokeTime ? "Revoked" : Date.parse(expireTime) < Date.now() ? "Expired" : "";
}

/** @param {Reload} reload */
function openNew(reload) {
  const run = async (/** @type {Record<string, string>} */ { name, scope, days }) => {
    const expireTime = days ? new Date(Date.now() + Number(days) * DAY_MS) : undefined;
    showOnce(`The key ${name}`, (await call("AdminService/CreateKey", { name, scope, expireTime })).apiKey);
    await reload();
  };
  const content = [
    textField("Name", "name", { required: true }),
    field(
      "Scope",
      select({ name: "scope" }, SCOPES),
      "Write also sends messages. Admin also changes agents and settings.",
    ),
    field("Expires", select({ name: "days" }, LIFETIMES)),
  ];
  openDialog({ title: "New key", content, action: { label: "Create", run } });
}

/**
 * @param {v1.Key} key
 * @param {Reload} reload
 */
function openRevocation(key, reload) {
  const effect = `It and its browser tokens stop working within 5 seconds.${isOwn(key) ? " You are signed in with it." : ""}`;
  confirmThen({ title: `Revoke ${key.name}?`, effect, label: "Revoke" }, () =>
    call("AdminService/RevokeKey", { keyId: key.keyId }).then(reload),
  );
}
