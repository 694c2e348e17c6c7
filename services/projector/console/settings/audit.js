// Who changed what.

import { list } from "../api/lists.js";
import { timeLabel } from "../ui/format.js";
import { loaded, paging, sectionTitle } from "../ui/page.js";
import { badge } from "../ui/status.js";
import { table } from "../ui/table.js";

const PAGE_SIZE = 100;

/** @type {import("./page.js").Section} */
export function auditSection(signal, { place }) {
  const pages = paging(place, PAGE_SIZE);

  return loaded(async (reload) => {
    const options = { signal, count: pages.count };
    const { rows, hasMore } = await list("AdminService/ListAuditEntries", {}, (page) => page.entries, options);

    return [
      sectionTitle("Audit log", "Administrative acts, and all that the operator does in this tenant."),
      table("Audit log", rows, [
        ["Act", ({ act }) => act?.replace(/^\w+Service\//, "")],
        ["On", ({ target }) => target ?? "–"],
        ["By", ({ actor }) => actor],
        ["Outcome", ({ outcome }) => outcome && badge(outcome, outcome === "ok" ? "plain" : "warn")],
        ["When", ({ time = "" }) => timeLabel(time), "figure"],
      ]),
      hasMore && pages.button(reload),
    ];
  }).node;
}
