// A session's page: its heading, the three views of it, and what can be done to it.

import { grant } from "../api/account.js";
import { ApiError, isMissingSession } from "../api/client.js";
import { link, remember, sessionLink, setTitle } from "../routes.js";
import { fill, h, isTouched } from "../ui/dom.js";
import { emptyState, errorState, loadingState } from "../ui/states.js";
import { spinner } from "../ui/status.js";
import { oncePerFrame } from "../ui/time.js";
import { createComposer } from "./composer.js";
import { createEvents } from "./events.js";
import { actions, createHeading } from "./heading.js";
import { LiveSession } from "./live.js";
import { createQueue } from "./queue.js";
import { createRequests, requestsOf } from "./requests.js";
import { createTimeline } from "./timeline.js";
import { createTranscript } from "./transcript.js";

/**
 * @import { Reading } from "./rows.js"
 * @typedef {{ node: HTMLElement, update: () => void }} Panel
 */

/** @type {import("../routes.js").Page} */
export function sessionPage({ id, query }, signal) {
  const page = h("div", "session");
  const targetSeq = /^\d+$/.exec(query.get("seq") ?? "")?.[0];
  setTitle(id);

  async function load() {
    fill(page, [loadingState()]);
    try {
      const live = await LiveSession.open(id, signal);
      if (targetSeq && Number(targetSeq) < live.history.oldestSeq) await live.loadOlder(Number(targetSeq));
      const composer = createComposer({ sessionId: id, agent: live.session.agent, signal });
      showSession(page, { live, composer, targetSeq }, query);
    } catch (problem) {
      const missing = emptyState("There is no such session", `You have none with the id “${id}”.`);
      missing.append(h("a", { class: "button", href: link("") }, "See all sessions"));
      fill(page, [isMissingSession(problem) ? missing : errorState("The session could not be opened", problem, load)]);
    }
  }

  void load();
  return page;
}

/**
 * @param {HTMLElement} page
 * @param {Reading} reading
 * @param {URLSearchParams} [query]
 */
export function showSession(page, reading, query) {
  const { live, composer } = reading;
  const transcript = createTranscript(reading, query?.get("mark")?.split(" "));
  const [heading, notice, dock] = [createHeading(live), createNotice(live), createDock(reading)];
  composer.onSent = transcript.toLatest;

  const conversation = {
    node: h("div", "stack", transcript.node, dock.node),
    update: () => [dock, transcript].forEach((part) => part.update()),
  };
  /** @type {[name: string, label: string, create: () => Panel][]} */
  const views = [
    ["", "Conversation", () => conversation],
    ["timeline", "Timeline", () => createTimeline(live)],
  ];
  if (!grant()) views.push(["events", "Events", () => createEvents(live)]);
  const tabs = createTabs(live, views);

  const header = h("header", {}, h("div", "column", heading.node, h("div", "tab-row", tabs.list, actions(live.id))));
  fill(page, [header, notice.node, tabs.panels]);
  heading.update();
  tabs.choose(query?.get("tab") ?? "");
  live.onChange = oncePerFrame(() => live.signal.aborted || [heading, notice, tabs].forEach((part) => part.update()));
}

/**
 * A tab's panel is made when it is first chosen, and is updated only while it shows.
 * @param {LiveSession} live
 * @param {[name: string, label: string, create: () => Panel][]} tabs
 */
function createTabs(live, tabs) {
  const panels = h("div", "stack");
  /** @type {Panel[]} */
  const made = [];
  let chosen = 0;

  const buttons = tabs.map(([tab, label], index) => {
    const onclick = () => {
      remember(sessionLink(live.id, { tab }));
      choose(tab);
    };
    return h("button", { class: "tab", "data-key": index + 1, onclick }, label);
  });

  /** @param {string} name */
  function choose(name) {
    chosen = Math.max(
      0,
      tabs.findIndex(([tab]) => tab === name),
    );
    const wasReading = panels.contains(document.activeElement) || document.activeElement?.contains(panels);
    if (!made[chosen]) panels.append((made[chosen] = tabs[chosen][2]()).node);

    buttons.forEach((button, index) => (button.ariaCurrent = index === chosen ? "page" : null));
    made.forEach((panel, index) => (panel.node.hidden = index !== chosen));
    made[chosen].update();

    // The arrow and page keys scroll what has the focus.
    const { node } = made[chosen];
    if (wasReading) /** @type {HTMLElement} */ (node.querySelector(".pane") ?? node).focus({ preventScroll: true });
  }

  return { list: h("nav", { "aria-label": "Views" }, ...buttons), panels, choose, update: () => made[chosen].update() };
}

/**
 * Says so while what is shown may be out of date.
 * @param {LiveSession} live
 * @returns {Panel}
 */
function createNotice(live) {
  const node = h("p", { class: "notice", role: "status" });

  function update() {
    const problem = live.problems.refresh ?? live.problems.stream;
    const cause = problem instanceof ApiError ? problem.message : "The connection broke.";

    if (live.isDeleted) fill(node, ["This session has been deleted, or is no longer yours to see."]);
    else fill(node, problem ? [spinner(), `${cause} Reconnecting.`] : []);
  }
  return { node, update };
}

/**
 * The foot of the conversation: what waits, and the composer.
 * @param {Reading} reading
 * @returns {Panel}
 */
function createDock({ live, composer }) {
  // On a phone the focus would bring up the keyboard, over the answer that follows.
  const requests = createRequests({ onAnswering: () => isTouched() || composer.focus() });
  const queue = createQueue(live, composer);
  const waiting = h("div", "waiting", requests.node, queue.node);
  const ended = h("p", "notice", "This session has ended. Fork it to go on.");

  return {
    node: h("div", "column dock", waiting, composer.node, ended),
    update() {
      // What was being written stays within reach, even if the session is deleted under it.
      ended.hidden = live.session.status !== "SESSION_STATUS_ENDED";
      composer.node.hidden = !ended.hidden || !(live.isChangeable || live.isDeleted);
      waiting.inert = !live.isChangeable;
      composer.update(live.session, live.running);
      requests.show(requestsOf(live.id, live.awaited, live.history.messages));
      queue.update();
    },
  };
}
