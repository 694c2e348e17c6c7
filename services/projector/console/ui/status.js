// What a session is doing, in a word and a colour.

import { h } from "./dom.js";
import { capitalized, word } from "./format.js";

/** @import { Session } from "../api/types.js" */

/**
 * An idle session tells how its last run went, unless that was well.
 * @param {Session} session
 */
export function sessionStatus(session) {
  const [status, last] = [word(session.status), word(session.lastRunStatus)];
  const shown = status === "idle" && ["failed", "interrupted"].includes(last) ? last : status;
  return h("span", { class: "status", "data-status": shown }, capitalized(shown));
}

/**
 * @param {string} text
 * @param {"plain" | "good" | "warn" | "bad"} [tone]
 */
export function badge(text, tone = "plain") {
  return h("span", `badge ${tone}`, text);
}

/** @param {Session} session */
export function labels(session) {
  return Object.entries(session.labels ?? {})
    .sort()
    .map(([name, value]) => badge(`${name}=${value}`));
}

/** @param {import("../api/types.js").v1.Actor} [actor] */
export function actorName({ kind, id, person } = {}) {
  if (person) return person;
  if (kind === "ACTOR_KIND_TOKEN") return id ?? "the user";
  return kind === "ACTOR_KIND_OPERATOR" ? "the operator" : id ? `key ${id.slice(0, 8)}` : "staff";
}

/**
 * A session's title, or else its id, in quotes if that would not show.
 * @param {Pick<Session, "title" | "sessionId">} session
 */
export function sessionName({ title, sessionId }) {
  return title?.trim() || (sessionId.trim() ? sessionId : `“${sessionId}”`);
}

export function spinner() {
  return h("span", { class: "spinner", role: "img", "aria-label": "In progress" });
}
