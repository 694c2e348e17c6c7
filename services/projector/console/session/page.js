// A session's page: its heading, the three views of it, and what can be done to it.

import { ApiError, isMissingSession } from "../api/client.js";
import { link, remember, sessionLink, setTitle } from "../routes.js";
import { fill, h } from "../ui/dom.js";
import { counted, facts, spending } from "../ui/format.js";
import { icon } from "../ui/icons.js";
import { emptyState, errorState, loadingState } from "../ui/states.js";
import { labels, sessionStatus, spinner } from "../ui/status.js";
import { oncePerFrame } from "../ui/time.js";
import { createComposer } from "./composer.js";
import { openExport, openFork } from "./dialogs.js";
import { createEvents } from "./events.js";
import { LiveSession } from "./live.js";
import { createRequests } from "./requests.js";
import { createTimeline } from "./timeline.js";
import { createTranscript } from "./transcript.js";

/** @typedef {{ node: HTMLElement, update: () => void }} Panel */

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
      show(page, live, query.get("tab") ?? "", targetSeq);
    } catch (problem) {
      const missing = emptyState("There is no such session", `This key's tenant has none with the id “${id}”.`);
      missing.append(h("a", { class: "button", href: link("") }, "See all sessions"));
      fill(page, [isMissingSession(problem) ? missing : errorState("The session could not be opened", problem, load)]);
    }
  }

  void load();
  return page;
}

/**
 * @param {HTMLElement} page
 * @param {LiveSession} live
 * @param {string} firstTab
 * @param {string} [targetSeq]
 */
function show(page, live, firstTab, targetSeq) {
  const transcript = createTranscript(live, targetSeq);
  const [heading, notice, dock] = [createHeading(live), createNotice(live), createDock(live, transcript.toLatest)];
  const conversation = {
    node: h("div", "stack", transcript.node, dock.node),
    update: () => [dock, transcript].forEach((part) => part.update()),
  };
  const tabs = createTabs(live, [
    ["", "Conversation", () => conversation],
    ["timeline", "Timeline", () => createTimeline(live)],
    ["events", "Events", () => createEvents(live)],
  ]);

  const header = h("header", {}, h("div", "column", heading.node, h("div", "tab-row", tabs.list, actions(live.id))));
  fill(page, [header, notice.node, tabs.panels]);
  heading.update();
  tabs.choose(firstTab);
  live.onChange = oncePerFrame(() => live.signal.aborted || [heading, notice, tabs].forEach((part) => part.update()));
}

/**
 * @param {LiveSession} live
 * @returns {Panel}
 */
function createHeading(live) {
  const node = h("div", "heading");
  let shown = "";

  function update() {
    const { session } = live;
    const version = JSON.stringify({ ...session, headSeq: "", updateTime: "" });
    if (version === shown) return;
    shown = version;

    const { title, sessionId, forkedFrom } = session;
    const origin = forkedFrom && h("a", { href: sessionLink(forkedFrom.sessionId) }, `Fork of ${forkedFrom.sessionId}`);
    const about = facts(
      title && h("code", {}, sessionId),
      session.agent,
      session.framework !== session.agent && session.framework,
      session.endUser,
      counted(Number(session.runCount ?? 0), "turn"),
      ...spending(session.usage),
      origin,
    );
    fill(node, [
      h("div", "title", h("h1", "clipped", title || sessionId), sessionStatus(session)),
      h("div", "about", about, ...labels(session)),
    ]);
    setTitle(title || sessionId);
  }
  return { node, update };
}

/** @param {string} sessionId */
function actions(sessionId) {
  /** @type {(symbol: import("../ui/icons.js").IconName, label: string, act: () => unknown) => HTMLElement} */
  const action = (symbol, label, onclick) =>
    h("button", { class: "quiet", "aria-label": label, onclick }, icon(symbol), h("span", "wide-only", label));

  return h(
    "div",
    "actions",
    action("search", "Find", () => (location.hash = link("search", { session: sessionId }))),
    action("download", "Export", () => openExport(sessionId)),
    action("fork", "Fork", () => openFork(sessionId)),
  );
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

    if (isMissingSession(problem)) fill(node, ["This session has been deleted."]);
    else fill(node, problem ? [spinner(), `${cause} Reconnecting.`] : []);
  }
  return { node, update };
}

/**
 * The foot of the conversation: what waits, and the composer.
 * @param {LiveSession} live
 * @param {() => void} onSent
 * @returns {Panel}
 */
function createDock(live, onSent) {
  const requests = createRequests(live);
  const composer = createComposer({ sessionId: live.id, agent: live.session.agent, signal: live.signal, onSent });
  const ended = h("p", "notice", "This session has ended. Fork it to go on.");

  return {
    node: h("div", "column dock", requests.node, composer.node, ended),
    update() {
      composer.node.hidden = live.session.status === "SESSION_STATUS_ENDED";
      ended.hidden = !composer.node.hidden;
      composer.update(live.running);
      requests.update();
    },
  };
}
