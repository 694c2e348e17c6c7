// The list of sessions, which keeps itself current, and its filters.

import { listAgents } from "../api/agents.js";
import { call } from "../api/client.js";
import { codeBlock } from "../content/code.js";
import { link, remember, sessionLink, setTitle } from "../routes.js";
import { fill, formValues, h, segments, select } from "../ui/dom.js";
import { DAY_MS, age, compact, facts, money, timeLabel, totalTokens } from "../ui/format.js";
import { keyedList, redrawn } from "../ui/list.js";
import { createAlert, emptyState, loadingState } from "../ui/states.js";
import { labels, sessionStatus } from "../ui/status.js";
import { pause, untilVisible } from "../ui/time.js";

/** @import { Agent, Session } from "../api/types.js" */

const PAGE_SIZE = 50;
/** The API has no stream of sessions, and its list lags by up to a second anyway. */
const POLL_MS = 2000;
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
export function sessionsPage({ query }, signal) {
  const alert = createAlert();
  const form = filterForm(query, signal);
  const [rows, state] = [h("div"), h("div", {}, loadingState())];
  const table = h("div", { class: "card", hidden: true }, columnTitles(), rows);
  const more = h("button", { class: "pager", hidden: true, onclick: () => reload(wanted + PAGE_SIZE) }, "Show more");
  let [wanted, asking] = [PAGE_SIZE, new AbortController()];

  const showRows = keyedList(rows, {
    key: (/** @type {Session} */ session) => session.sessionId,
    version: (session) => JSON.stringify(session) + age(session.updateTime),
    create: (session) => redrawn(rowLink(session), cells),
  });

  /**
   * @param {Record<string, string>} values
   * @param {AbortSignal} current aborts once other sessions are wanted
   */
  async function poll(values, current) {
    while (!current.aborted) {
      try {
        const { sessions, hasMore } = await list(toFilter(values), wanted, current);
        showRows(sessions);
        [table.hidden, more.hidden] = [sessions.length === 0, !hasMore];
        if (sessions.length > 0) fill(state, []);
        else if (!state.querySelector("h2")) fill(state, [nothing(Object.values(values).some(Boolean))]);
        alert.show();
      } catch (problem) {
        if (current.aborted) return;
        fill(state, []);
        alert.show(problem);
      }
      await pause(POLL_MS, current);
      await untilVisible(current);
    }
  }

  /** @param {number} count */
  function reload(count) {
    asking.abort();
    [wanted, asking] = [count, new AbortController()];
    void poll(formValues(form), AbortSignal.any([signal, asking.signal]));
  }

  form.addEventListener("input", () => {
    remember(link("", formValues(form)));
    fill(state, []);
    reload(PAGE_SIZE);
  });
  setTitle("Sessions");
  reload(PAGE_SIZE);
  return h("div", "column wide page", h("h1", {}, "Sessions"), form, alert.node, table, state, more);
}

/**
 * @param {URLSearchParams} query
 * @param {AbortSignal} signal
 */
function filterForm(query, signal) {
  const agents = h("datalist", { id: "agent-names" });
  const offer = (/** @type {Agent} */ { name }) => agents.append(h("option", { value: name }));
  // A key may not be allowed to list agents, and a name can still be typed.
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
    text("user", "End user"),
    text("labels", "Label=value"),
    select({ name: "days", "aria-label": "Created" }, AGES, query.get("days")),
  );
}

/** @param {Record<string, string>} values */
function toFilter({ status, agent, user, labels, days }) {
  const pairs = labels.split(",").flatMap((pair) => (pair.trim() ? [pair.trim().split(/=(.*)/, 2)] : []));

  return {
    status: status ? `SESSION_STATUS_${status.toUpperCase()}` : undefined,
    agent,
    endUser: user,
    labels: Object.fromEntries(pairs.map(([name, value = ""]) => [name, value])),
    created: days ? { startTime: new Date(Date.now() - Number(days) * DAY_MS) } : undefined,
  };
}

/**
 * @param {object} filter
 * @param {number} count
 * @param {AbortSignal} signal
 */
async function list(filter, count, signal) {
  /** @type {Session[]} */
  const sessions = [];
  let pageToken = "";

  do {
    const request = { filter, pageToken, pageSize: count - sessions.length };
    const page = await call("SessionService/ListSessions", request, { signal });
    sessions.push(...(page.sessions ?? []));
    pageToken = page.nextPageToken ?? "";
  } while (pageToken && sessions.length < count);
  return { sessions, hasMore: pageToken !== "" };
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
    h("span", "subject", h("strong", "clipped", title || sessionId), h("span", "about", about, ...labels(session))),
    sessionStatus(session),
    h("span", "number", session.runCount ?? "0"),
    h("span", "number", tokens > 0 ? compact(tokens) : "–"),
    h("span", "number", usage?.costUsd ? money(usage.costUsd, usage.costEstimated) : "–"),
    timeLabel(session.updateTime, age(session.updateTime)),
  ];
}

/** @param {boolean} isFiltered */
function nothing(isFiltered) {
  if (isFiltered) {
    const clear = h("a", { class: "button", href: link("") }, "Clear the filters");
    return emptyState("No session matches", "An agent, an end user or a label must match exactly.", clear);
  }
  return emptyState(
    "No sessions yet",
    "Import what an agent has written, and it shows here at once.",
    codeBlock("turnlog import ~/.claude/projects"),
    h("a", { class: "button primary", href: link("new") }, "Or start a session"),
  );
}
