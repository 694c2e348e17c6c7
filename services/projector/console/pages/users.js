// End users: what each spends, what agents have noted of them, and erasing one.

import { may } from "../api/account.js";
import { call } from "../api/client.js";
import { list, listUsage } from "../api/lists.js";
import { go, link, linkTo } from "../routes.js";
import { budgetsSection } from "../settings/budgets.js";
import { confirmThen, openDialog } from "../ui/dialog.js";
import { formValues, h } from "../ui/dom.js";
import { ageLabel, compact, cost, counted, totalTokens, whole } from "../ui/format.js";
import { button, loaded, page, paging, sectionTitle } from "../ui/page.js";
import { emptyState } from "../ui/states.js";
import { rowLink, table } from "../ui/table.js";
import { lastDays, periodForm, timeRange } from "./period.js";
import { usageReport } from "./usage.js";

/** @import { Page } from "../routes.js" */

const PAGE_SIZE = 100;
/** Those who have spent nothing are known only by their sessions, of which this many are looked through. */
const RECENT_SESSIONS = 1000;

/** @type {Page} */
export function usersPage(route, signal) {
  return (route.id ? userPage : listPage)(route, signal);
}

/** @type {Page} */
function listPage({ query, place }, signal) {
  const pages = paging(place, PAGE_SIZE);
  const form = periodForm("users", query, () => content.reload());
  const name = h("input", { placeholder: "An end user's exact name", "aria-label": "End user", required: true });
  const lookUp = h(
    "form",
    { class: "query", onsubmit: () => go(linkTo("users", name.value.trim())) },
    name,
    h("button", {}, "Open"),
  );

  /** @type {ReturnType<typeof loaded>} */
  const content = loaded(async (reload) => {
    const users = await activeUsers(Number(formValues(form).days), signal);
    if (users.length === 0)
      return [
        emptyState("No end users in this period", "A session has one if its token or its first message names one."),
      ];

    const found = table("End users", users.slice(0, pages.count), [
      ["End user", ({ endUser = "" }) => rowLink(linkTo("users", endUser), endUser)],
      ["Cost", ({ usage }) => cost(usage), "figure"],
      ["Tokens", ({ usage }) => compact(totalTokens(usage)), "figure"],
      ["Requests", ({ requestCount }) => whole(requestCount), "figure"],
    ]);
    return [found, users.length > pages.count && pages.button(reload)];
  });
  return page("End users", [form], lookUp, content.node);
}

/**
 * Those who spent most come first.
 * @param {number} dayCount
 * @param {AbortSignal} signal
 */
async function activeUsers(dayCount, signal) {
  const period = timeRange(lastDays(dayCount)[0]);
  const recent = { filter: { updated: period }, orderBy: "SESSION_ORDER_UPDATED" };
  const [sums, sessions] = await Promise.all([
    listUsage(["END_USER"], { spent: period }, signal),
    list("SessionService/ListSessions", recent, (page) => page.sessions, { signal, count: RECENT_SESSIONS }),
  ]);

  /** @type {import("../api/types.js").UsageSum[]} */
  const all = [...sessions.rows.map(({ endUser }) => ({ endUser })), ...sums];
  const users = [...new Map(all.map((sum) => [sum.endUser, sum])).values()].filter((sum) => sum.endUser);
  return users.sort(
    ({ usage: one }, { usage: other }) =>
      (other?.costUsd ?? 0) - (one?.costUsd ?? 0) || totalTokens(other) - totalTokens(one),
  );
}

/** @type {Page} */
function userPage({ id: endUser, query }, signal) {
  const form = periodForm(`users/${encodeURIComponent(endUser)}`, query, () => spending.reload());
  /** @type {ReturnType<typeof loaded>} */
  const spending = loaded(() => usageReport(Number(formValues(form).days), endUser, signal));

  const controls = [
    h("a", { class: "button", href: link("", { user: endUser }) }, "Sessions"),
    h("a", { class: "button", href: link("runs", { user: endUser }) }, "Runs"),
    may("write") && button("Erase", () => openErasure(endUser)),
  ];
  return page(
    endUser,
    controls,
    sectionTitle("Spending", "", form),
    spending.node,
    budgetsSection(signal, endUser),
    notesSection(endUser, signal),
  );
}

/**
 * @param {string} endUser
 * @param {AbortSignal} signal
 */
function notesSection(endUser, signal) {
  return loaded(async (reload) => {
    const { rows } = await list("AdminService/ListNotes", { filter: { endUser } }, (page) => page.notes, { signal });
    const remove = (/** @type {string} */ noteId) =>
      confirmThen({ title: "Delete this note?", effect: "No later run is told of it.", label: "Delete" }, () =>
        call("AdminService/DeleteNotes", { filter: { noteIds: [noteId] } }).then(reload),
      );

    const notes = table("Notes", rows, [
      ["Note", ({ text }) => h("span", "verbatim", text)],
      ["Agent", ({ agent }) => agent ?? "–"],
      ["Saved", ({ createTime }) => ageLabel(createTime)],
      ["Actions", ({ noteId = "" }) => may("write") && button("Delete", () => remove(noteId), "quiet"), "controls"],
    ]);
    return [
      sectionTitle("Notes", rows.length > 0 ? "What agents remember of this person." : "No agent has saved one."),
      rows.length > 0 && notes,
    ];
  }).node;
}

/** @param {string} endUser */
function openErasure(endUser) {
  const effect =
    "Their sessions, the forks of those, and their notes, secrets, feedback and budgets are erased for good. " +
    "What they spent stays in the totals, without their name.";

  confirmThen({ title: "Erase this end user?", effect, label: "Erase for good", name: endUser }, async () => {
    const { sessionCount = 0, erased } = await call("AdminService/DeleteEndUser", { endUser });
    const outcome = `${counted(Number(sessionCount), "session")} ${erased ? "erased" : "deleted, and still being erased"}.`;
    openDialog({ title: "Erased", content: [h("p", {}, outcome)], onClose: () => go(link("users")) });
  });
}
