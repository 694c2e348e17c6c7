// All that waits for a person, in any session. It can be answered here.

import { call } from "../api/client.js";
import { list } from "../api/lists.js";
import { poll } from "../api/poll.js";
import { linkTo, sessionLink } from "../routes.js";
import { awaitedIn } from "../session/live.js";
import { createRequests, nameOf, requestsOf } from "../session/requests.js";
import { fill, h } from "../ui/dom.js";
import { ageLabel, facts } from "../ui/format.js";
import { keyedList } from "../ui/list.js";
import { page, paging } from "../ui/page.js";
import { createAlert, emptyState, loadingState } from "../ui/states.js";
import { titled } from "./titles.js";

/**
 * @import { FoundRun, Message } from "../api/types.js"
 * @import { Request } from "../session/requests.js"
 */

const PAGE_SIZE = 50;

/** @type {import("../routes.js").Page} */
export function inboxPage({ place }, signal) {
  const [alert, pages, title] = [createAlert(), paging(place, PAGE_SIZE), titled(signal)];
  const [cards, state] = [h("div", "sections"), h("div", {}, loadingState())];
  const more = Object.assign(
    pages.button(() => alert.attempt(load)),
    { hidden: true },
  );
  /** @type {FoundRun[]} */
  let shown = [];

  const nameOfRun = (/** @type {FoundRun} */ { sessionId, run }) => JSON.stringify([sessionId, run.runId]);
  const showRuns = keyedList(cards, {
    key: nameOfRun,
    version: ({ run }) => JSON.stringify(run.pendingInteractions),
    create: (found) => waitingRun(found, title(found.sessionId), signal),
  });

  async function load() {
    const request = { filter: { awaitsPerson: true } };
    const { rows, hasMore } = await list("SessionService/SearchRuns", request, (page) => page.runs, {
      signal,
      count: pages.count,
    });

    // What is new goes at the end, so that it never moves under a pointer that was about to approve something else.
    const order = shown.map(nameOfRun);
    const rank = (/** @type {FoundRun} */ found) =>
      order.includes(nameOfRun(found)) ? order.indexOf(nameOfRun(found)) : order.length;
    shown = rows.reverse().sort((one, other) => rank(one) - rank(other));

    showRuns(shown);
    more.hidden = !hasMore;
    fill(state, [
      rows.length === 0 && emptyState("Nothing waits for you", "Approvals and questions from every session show here."),
    ]);
  }

  void poll(signal, load, alert.show);
  return page("Inbox", [], alert.node, cards, state, more);
}

/**
 * @param {FoundRun} found
 * @param {HTMLElement} title
 * @param {AbortSignal} signal
 * @returns {import("../ui/list.js").View<FoundRun>}
 */
function waitingRun({ sessionId, endUser, run }, title, signal) {
  const alert = createAlert();
  /** @type {Request[]} */
  let current = [];

  const requests = createRequests({
    onAnswered: (done) => requests.show((current = current.filter((request) => nameOf(request) !== nameOf(done)))),
  });
  const about = facts(
    run.agent,
    endUser && h("a", { href: linkTo("users", endUser) }, endUser),
    ageLabel(run.wait?.sinceTime),
  );
  const heading = h(
    "div",
    "asker",
    h("a", { class: "clipped", href: sessionLink(sessionId), "data-row": true }, title),
    about,
  );

  return {
    node: h("section", "inbox-entry", heading, requests.node, alert.node),
    update: (found) => void fetchRequests(found, signal).then((all) => requests.show((current = all)), alert.show),
  };
}

/**
 * Reads back through a run until each of its requests is found.
 * @param {FoundRun} found
 * @param {AbortSignal} signal
 */
async function fetchRequests({ sessionId, run }, signal) {
  /** @type {Message[]} */
  let messages = [];
  const request = { sessionId, newestFirst: true, pageSize: 50, pageToken: "" };
  const isPartial = () =>
    awaitedIn(run, messages).some(({ message }) => !message) && Number(messages[0]?.seq) > Number(run.firstSeq);

  do {
    const page = await call("SessionService/ListMessages", request, { signal });
    messages = (page.messages ?? []).reverse().concat(messages);
    request.pageToken = page.nextPageToken ?? "";
  } while (request.pageToken && isPartial());

  const open = awaitedIn(run, messages).filter(({ message }) => !message?.resolution);
  return requestsOf(sessionId, open, messages);
}
