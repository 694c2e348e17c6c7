// The page on which a first message starts a session.

import { call, randomId } from "../api/client.js";
import { withoutTerminalSequences } from "../content/code.js";
import { sessionLink, setTitle } from "../routes.js";
import { createComposer } from "../session/composer.js";
import { h } from "../ui/dom.js";

const TITLE_CHARACTERS = 60;

/** @type {import("../routes.js").Page} */
export function newSessionPage(_, signal) {
  const sessionId = `console-${randomId(6)}`;
  const onSent = async (/** @type {string} */ words) => {
    const events = [{ eventId: "first-message-title", sessionUpdated: { title: titleOf(words) } }];
    // The message has been taken, and its answer matters more than a title.
    await call("IngestService/Append", { sessionId, events }).catch(() => {});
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

/** @param {string} words */
function titleOf(words) {
  const line = withoutTerminalSequences(words).replace(/[\s\p{Cc}]+/gu, " ");
  const characters = [...line.trim()];
  const isLong = characters.length > TITLE_CHARACTERS;
  return isLong ? `${characters.slice(0, TITLE_CHARACTERS - 1).join("")}…` : characters.join("");
}
