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
  const giveTitle = async () => {
    // The stored message has no secret in it. The one that was typed may, and a part of one would not be masked.
    const { messages } = await call("SessionService/ListMessages", { sessionId, pageSize: 1 });
    const title = titleOf(messages?.[0]?.parts?.[0]?.text ?? "");
    const events = [{ eventId: "first-message-title", sessionUpdated: { title } }];
    await call("IngestService/Append", { sessionId, events });
  };
  const onSent = async () => {
    // The message has been taken, and its answer matters more than a title.
    await giveTitle().catch(() => {});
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
