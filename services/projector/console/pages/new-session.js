// The page on which a first message starts a session.

import { go, remember, sessionLink, setTitle } from "../routes.js";
import { createComposer } from "../session/composer.js";
import { LiveSession } from "../session/live.js";
import { showSession } from "../session/page.js";
import { h } from "../ui/dom.js";

/** @type {import("../routes.js").Page} */
export function newSessionPage({ query }, signal) {
  const composer = createComposer({ agent: query.get("agent") ?? undefined, signal });
  const intro = h("p", "muted", "Choose an agent, and tell it what to do.");
  const page = h("div", {}, h("div", "column new-session", h("h1", {}, "New session"), intro, composer.node));

  /**
   * The session takes this page's place with the same box, so that whoever goes on typing loses no letter.
   * @param {LiveSession} live
   */
  function become(live) {
    const hadFocus = composer.node.contains(document.activeElement);
    page.className = "session";
    showSession(page, { live, composer });
    if (hadFocus) composer.focus();
  }

  composer.onSent = (sessionId) => {
    composer.onSent = () => {};
    if (signal.aborted) return;
    remember(sessionLink(sessionId));
    LiveSession.open(sessionId, signal).then(become, () => signal.aborted || go());
  };
  setTitle("New session");
  return page;
}
