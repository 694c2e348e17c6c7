// Search, in all sessions or in one. A hit leads to its message.

import { call } from "../api/client.js";
import { go, link, sessionLink, setTitle } from "../routes.js";
import { fill, h } from "../ui/dom.js";
import { age, capitalized, timeLabel, word } from "../ui/format.js";
import { createAlert, emptyState, loadingState } from "../ui/states.js";
import { columnTitles, findSessions } from "./sessions.js";

/** @import { SearchHit } from "../api/types.js" */

const PAGE_SIZE = 30;
const ADVICE = "Words match by their beginnings, in any order and any case. Put a phrase in double quotes.";

/** @type {import("../routes.js").Page} */
export function searchPage({ query, place }, signal) {
  const [words, sessionId] = [query.get("q") ?? "", query.get("session") ?? ""];
  const alert = createAlert();
  const [groups, state] = [h("div", "hit-groups"), h("div")];
  const more = h("button", { class: "pager", hidden: true, onclick: () => alert.attempt(load) }, "Show more");
  /** @type {Map<string, HTMLElement>} */
  const bySession = new Map();
  const wantedCount = place.rowCount ?? 0;
  let [pageToken, count] = ["", 0];

  /** @param {SearchHit} hit */
  function add(hit) {
    const group = bySession.get(hit.sessionId) ?? groups.appendChild(sessionGroup(hit.sessionId, signal));
    bySession.set(hit.sessionId, group);
    group.append(hitRow(hit));
  }

  async function load() {
    fill(state, [loadingState()]);
    try {
      /** @type {SearchHit[] | undefined} */
      let hits;
      // A page may be empty though more follow.
      do {
        const request = { query: words, sessionId, includeTitles: !sessionId, pageSize: PAGE_SIZE, pageToken };
        ({ hits, nextPageToken: pageToken = "" } = await call("SessionService/SearchMessages", request, { signal }));
      } while (!hits && pageToken);
      hits?.forEach(add);
      place.rowCount = count += hits?.length ?? 0;
    } finally {
      fill(state, []);
    }

    more.hidden = !pageToken;
    if (!groups.firstChild) fill(state, [emptyState("Nothing was found", ADVICE)]);
  }

  async function begin() {
    fill(state, [loadingState()]);
    // If the server has a problem, the search of messages tells it.
    const rows = sessionId ? [] : await findSessions(words, signal).catch(() => []);
    if (rows.length > 0)
      groups.append(h("section", { class: "card", "aria-label": "Sessions" }, columnTitles(), ...rows));
    do await load();
    while (pageToken && count < wantedCount);
  }

  if (words) void alert.attempt(begin);
  else fill(state, [emptyState("Search messages, reasoning, tool calls, and sessions by title or id", ADVICE)]);

  setTitle(words ? `${words} · Search` : "Search");
  return h(
    "div",
    "column wide page",
    h("h1", {}, "Search"),
    queryForm(words, sessionId),
    alert.node,
    groups,
    state,
    more,
  );
}

/**
 * @param {string} words
 * @param {string} session
 */
function queryForm(words, session) {
  const input = h("input", {
    type: "search",
    value: words,
    "aria-label": "Words to find",
    "data-key": "/",
    autofocus: !words,
  });
  const onsubmit = () => go(link("search", { q: input.value.trim(), session }));
  const scope = h(
    "p",
    "muted",
    "Only in ",
    h("a", { href: sessionLink(session) }, session),
    ". ",
    h("a", { href: link("search", { q: words }) }, "Search all sessions"),
  );
  return h("form", { class: "query", onsubmit }, input, h("button", "primary", "Search"), session && scope);
}

/**
 * @param {string} sessionId
 * @param {AbortSignal} signal
 */
function sessionGroup(sessionId, signal) {
  const [name, id] = [h("a", { href: sessionLink(sessionId) }, sessionId), h("span", "muted")];

  // A hit does not carry its session's title. Without one, the id serves.
  call("SessionService/GetSession", { sessionId }, { signal }).then(
    ({ session }) => session.title && ([name.textContent, id.textContent] = [session.title, sessionId]),
    () => {},
  );
  return h("section", "card", h("h2", "clipped", name, id));
}

/** @param {SearchHit} hit */
function hitRow(hit) {
  const speaker = hit.seq ? word(hit.kind === "MESSAGE_KIND_MESSAGE" ? hit.role : hit.kind) : "title";
  const pieces = marked(hit);
  const mark = [...new Set(pieces.flatMap((piece) => (typeof piece === "string" ? [] : piece.textContent)))].join(" ");

  return h(
    "a",
    { class: "hit", href: sessionLink(hit.sessionId, hit.seq ? { seq: hit.seq, mark } : {}), "data-row": true },
    h("span", "muted", capitalized(speaker)),
    h("span", "snippet", ...pieces),
    timeLabel(hit.startTime, age(hit.startTime)),
  );
}

/**
 * The snippet with its matches marked. Their ranges are in bytes of UTF-8.
 * @param {SearchHit} hit
 */
function marked({ snippet, matches = [] }) {
  const bytes = new TextEncoder().encode(snippet);
  const edges = [0, ...matches.flatMap(({ startBytes = 0, endBytes = 0 }) => [startBytes, endBytes])];

  return edges.map((start, index) => {
    const text = new TextDecoder().decode(bytes.subarray(start, edges[index + 1]));
    return index % 2 === 1 ? h("mark", {}, text) : text;
  });
}
