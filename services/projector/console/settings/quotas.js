// What a tenant may use, which the operator sets.

import { currentAccount } from "../api/account.js";
import { call } from "../api/client.js";
import { openDialog } from "../ui/dialog.js";
import { h, textField } from "../ui/dom.js";
import { bytes, whole } from "../ui/format.js";
import { loaded, sectionTitle } from "../ui/page.js";
import { meter, table } from "../ui/table.js";

/** @type {[name: keyof import("../api/types.js").v1.Quotas, label: string, format: (count: number) => string][]} */
const QUOTAS = [
  ["storedBytes", "Stored bytes", bytes],
  ["concurrentRuns", "Runs at once", whole],
  ["openStreams", "Open streams", whole],
  ["eventsPerSecond", "Events a second", whole],
  ["bytesPerSecond", "Bytes a second", bytes],
];

/** @type {import("./page.js").Section} */
export function quotasSection(signal) {
  return loaded(async () => {
    const { limits = {}, used = {} } = (await call("AdminService/GetQuotas", {}, { signal })).report ?? {};

    /** @param {(typeof QUOTAS)[number]} quota */
    const use = ([name, , format]) => {
      if (limits[name]) return meter(Number(used[name] ?? 0), Number(limits[name]), format);
      return [used[name] !== undefined && `${format(Number(used[name]))} `, h("span", "muted", "No limit")];
    };
    return [
      sectionTitle("Quotas", "The server's operator sets these."),
      table("Quotas", QUOTAS, [
        ["Quota", ([, label]) => label],
        ["Used", use],
      ]),
    ];
  }).node;
}

/**
 * The operator's form for a tenant's quotas.
 * @param {string} tenant
 */
export async function openQuotas(tenant) {
  const credential = { key: currentAccount()?.key ?? "", tenant };
  const { limits = {} } = (await call("AdminService/GetQuotas", {}, { credential })).report ?? {};

  const content = QUOTAS.map(([name, label]) =>
    textField(label, name, { type: "number", min: 1, value: limits[name], placeholder: "No limit" }),
  );
  const run = (/** @type {Record<string, string>} */ values) =>
    call("AdminService/SetQuotas", {
      tenant,
      limits: Object.fromEntries(QUOTAS.map(([name]) => [name, values[name] || "0"])),
    });
  openDialog({ title: `Quotas of ${tenant}`, content, action: { label: "Save", run } });
}
