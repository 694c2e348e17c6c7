// The list of sessions, which keeps itself current, and its filters.

import { grant, may } from "../api/account.js";
import { call } from "../api/client.js";
import { list, listAgents } from "../api/lists.js";
import { poll } from "../api/poll.js";
import { codeBlock } from "../content/code.js";
import { link, remember, sessionLink, setTitle } from "../routes.js";
import { fill, formValues, h, segments, select } from "../ui/dom.js";
import { DAY_MS, age, compact, cost, facts, readLabels, timeLabel, totalTokens } from "../ui/format.js";
import { keyedList, redrawn } from "../ui/list.js";
import { paging } from "../ui/page.js";
import { createAlert, emptyState, loadingState } from "../ui/states.js";
import { labels, sessionName, sessionStatus } from "../ui/status.js";

/** @import { Agent, Session } from "../api/types.js" */

const PAGE_SIZE = 50;
const COLUMNS = ["Session", "Status", "Turns", "Tokens", "Cost", "Updated"];
const STATUSES = [
  ["", "All"],
  ["busy", "Busy"],
  ["waiting", "Waiting"],
  ["idle", "Idle"],
  ["ended", "Ended"],
];
const AGES = [
  ["", "Any time"],
  ["1", "Last 24 hours"],
  ["7", "Last 7 days"],
  ["30", "Last 30 days"],
];

/** @type {import("../routes.js").Page} */
export function sessionsPage({ query, place }, signal) {
  const alert = createAlert();
  const form = filterForm(query, signal);
  const [rows, state] = [h("div"), h("div", {}, loadingState())];
  const table = h("div", { class: "card", hidden: true }, columnTitles(), rows);
  const pages = paging(place, PAGE_SIZE);
  const more = Object.assign(pages.button(reload), { hidden: true });
  let asking = new AbortController();

  const showRows = keyedList(rows, {
    key: (/** @type {Session} */ session) => session.sessionId,
    version: (session) => JSON.stringify(session) + age(session.updateTime),
    create: (session) => redrawn(rowLink(session), cells),
  });

  /**
   * @param {Record<string, string>} values
   * @param {AbortSignal} current aborts once other sessions are wanted
   */
  async function load(values, current) {
    const request = { filter: toFilter(values), orderBy: "SESSION_ORDER_UPDATED" };
    const options = { signal: current, count: pages.count };
    const { rows, hasMore } = await list("SessionService/ListSessions", request, (page) => page.sessions, options);

    showRows(rows);
    [table.hidden, more.hidden] = [rows.length === 0, !hasMore];
    if (rows.length > 0) fill(state, []);
    else if (!state.querySelector("h2")) fill(state, [nothing(Object.values(values).some(Boolean))]);
  }

  function reload() {
    asking.abort();
    asking = new AbortController();
    const [values, current] = [formValues(form), AbortSignal.any([signal, asking.signal])];

    /** @param {unknown} [problem] */
    const tell = (problem) => {
      if (problem) fill(state, []);
      alert.show(problem);
    };
    void poll(current, () => load(values, current), tell);
  }

  form.addEventListener("input", () => {
    remember(link("", formValues(form)));
    fill(state, []);
    place.rowCount = undefined;
    reload();
  });
  setTitle("Sessions");
  reload();
  return h("div", "column wide page", h("h1", {}, "Sessions"), form, alert.node, table, state, more);
}

/**
 * @param {URLSearchParams} query
 * @param {AbortSignal} signal
 */
function filterForm(query, signal) {
  const agents = h("datalist", { id: "agent-names" });
  const offer = (/** @type {Agent} */ { name }) => agents.append(h("option", { value: name }));
  // An end user may not list agents, and a name can still be typed.
  listAgents(signal).then(
    (stored) => stored.forEach(offer),
    () => {},
  );

  /** @type {(name: string, label: string, list?: string) => HTMLElement} */
  const text = (name, label, list) =>
    h("input", {
      name,
      list,
      value: query.get(name) ?? "",
      placeholder: label,
      "aria-label": label,
      autocapitalize: "off",
    });

  return h(
    "form",
    { class: "filters", "aria-label": "Filters" },
    segments("status", "Status", STATUSES, query.get("status") ?? ""),
    text("agent", "Agent", agents.id),
    agents,
    !grant() && text("user", "End user"),
    text("labels", "Label=value"),
    select({ name: "days", "aria-label": "Last active" }, AGES, query.get("days")),
  );
}

/** @param {Record<string, string>} values */
function toFilter({ status, agent, user, labels, days }) {
  return {
    status: status ? `SESSION_STATUS_${status.toUpperCase()}` : undefined,
    agent,
    endUser: user,
    labels: readLabels(labels, /,(?=[^,]*=)/),
    updated: days ? { startTime: new Date(Date.now() - Number(days) * DAY_MS) } : undefined,
  };
}

/**
 * The row of the session that has exactly this id. Most queries are no session's id, and are refused.
 * @param {string} query
 * @param {AbortSignal} signal
 */
export async function findSessions(query, signal) {
  const { session } = await call("SessionService/GetSession", { sessionId: query }, { signal });
  return [fill(rowLink(session), cells(session))];
}

export function columnTitles() {
  return h("div", "session-row titles", ...COLUMNS.map((title) => h("span", {}, title)));
}

/** @param {Session} session */
function rowLink({ sessionId }) {
  return h("a", { class: "session-row", href: sessionLink(sessionId), "data-row": true });
}

/** @param {Session} session */
function cells(session) {
  const { title, sessionId, agent, framework, endUser, usage } = session;
  const tokens = totalTokens(usage);
  const about = facts(title && sessionId, agent, framework !== agent && framework, endUser);

  return [
    h("span", "subject", h("strong", "clipped", sessionName(session)), h("span", "about", about, ...labels(session))),
    sessionStatus(session),
    h("span", "number", session.runCount ?? "0"),
    h("span", "number", tokens > 0 ? compact(tokens) : "–"),
    h("span", "number", cost(usage)),
    timeLabel(session.updateTime, age(session.updateTime)),
  ];
}

/** @param {boolean} isFiltered */
function nothing(isFiltered) {
  if (isFiltered) {
    const clear = h("a", { class: "button", href: link("") }, "Clear the filters");
    return emptyState("No session matches", "An agent, an end user or a label must match exactly.", clear);
  }
  if (!may("admin"))
    return emptyState("No sessions yet", h("a", { class: "button primary", href: link("new") }, "Start one"));
  return emptyState(
    "No sessions yet",
    "Create an agent and talk to it, right here.",
    h("a", { class: "button primary", href: link("agents") }, "Set up an agent"),
    "Or import what an agent has already written:",
    codeBlock("turnlog import ~/.claude/projects"),
  );
}
