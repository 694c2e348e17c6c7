// The page on which a first message starts a session.

import { randomId } from "../api/client.js";
import { sessionLink, setTitle } from "../routes.js";
import { createComposer } from "../session/composer.js";
import { h } from "../ui/dom.js";

/** @type {import("../routes.js").Page} */
export function newSessionPage(_, signal) {
  const sessionId = `console-${randomId(6)}`;
  const onSent = () => {
    if (!signal.aborted) location.replace(sessionLink(sessionId));
  };
  setTitle("New session");

  return h(
    "div",
    "column new-session",
    h("h1", {}, "New session"),
    h("p", "muted", "Choose an agent, and tell it what to do."),
    createComposer({ sessionId, isNew: true, signal, onSent }).node,
  );
}
