// The top of a session's page: what it is, and what can be done to it.

import { grant, may } from "../api/account.js";
import { go, link, linkTo, sessionLink, setTitle } from "../routes.js";
import { fill, h } from "../ui/dom.js";
import { counted, facts, spending } from "../ui/format.js";
import { icon, iconButton } from "../ui/icons.js";
import { labels, sessionName, sessionStatus } from "../ui/status.js";
import { openDeletion, openDescription, openExport, openFork } from "./dialogs.js";

/** @param {import("./live.js").LiveSession} live */
export function createHeading(live) {
  const [name, about] = [h("div", "name"), h("div", "about")];
  const controls = h(
    "span",
    "controls",
    iconButton("edit", "Rename and label", () => openDescription(live.session)),
    iconButton("trash", "Delete this session", () => openDeletion(live.id)),
  );
  let shown = "";

  function update() {
    const session = live.isDeleted ? { ...live.session, status: "SESSION_STATUS_DELETED" } : live.session;
    const version = JSON.stringify({ ...session, headSeq: "", updateTime: "" });
    if (version === shown) return;
    shown = version;

    const { title, sessionId, forkedFrom, endUser } = session;
    const origin = forkedFrom && h("a", { href: sessionLink(forkedFrom.sessionId) }, `Fork of ${forkedFrom.sessionId}`);
    const line = facts(
      title && h("code", {}, sessionId),
      session.agent,
      session.framework !== session.agent && session.framework,
      endUser && !grant() && h("a", { href: linkTo("users", endUser) }, endUser),
      counted(Number(session.runCount ?? 0), "turn"),
      ...spending(session.usage),
      origin,
    );
    fill(name, [h("h1", "clipped", sessionName(session)), sessionStatus(session)]);
    fill(about, [line, ...labels(session)]);
    controls.hidden = !live.isChangeable;
    setTitle(sessionName(session));
  }
  return { node: h("div", "heading", h("div", "title", name, controls), about), update };
}

/** @param {string} sessionId */
export function actions(sessionId) {
  /** @type {(symbol: import("../ui/icons.js").IconName, label: string, act: () => unknown) => HTMLElement} */
  const action = (symbol, label, onclick) =>
    h("button", { class: "quiet", "aria-label": label, onclick }, icon(symbol), h("span", "wide-only", label));

  return h(
    "div",
    "actions",
    action("search", "Find", () => go(link("search", { session: sessionId }))),
    !grant() && action("download", "Export", () => openExport(sessionId)),
    may("write") && action("fork", "Fork", () => openFork(sessionId)),
  );
}
