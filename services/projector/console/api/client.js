// Calls to the public API, on the origin that served the page.

import { capitalized, hex } from "../ui/format.js";
import { currentKey, signOut } from "./key.js";

/** @import { Responses } from "./types.js" */

/** A call that failed. Its message is for people. */
export class ApiError extends Error {
  /**
   * @param {string} reason the server's, or `unreachable`
   * @param {string} message
   */
  constructor(reason, message) {
    super(message);
    this.reason = reason;
  }
}

/** @param {unknown} problem */
export function isMissingSession(problem) {
  return problem instanceof ApiError && ["session_not_found", "session_deleted"].includes(problem.reason);
}

/**
 * Calls a unary method.
 * @template {keyof Responses} Method
 * @param {Method} method
 * @param {object} request
 * @param {{ signal?: AbortSignal, key?: string }} [options]
 * @returns {Promise<Responses[Method]>}
 */
export async function call(method, request, options) {
  return (await send(`/turnlog.v1.${method}`, { ...options, body: JSON.stringify(request) })).json();
}

/**
 * Sends a request with the key, which is a POST if it has a body. A key that the server does not know is dropped.
 * @param {string} path
 * @param {{ signal?: AbortSignal, key?: string, body?: string, lastEventId?: string }} [options]
 */
export async function send(path, { signal, key = currentKey(), body, lastEventId } = {}) {
  // Escaping leaves a real key as it is, and has the server refuse one that no header could carry.
  const headers = { authorization: `Bearer ${encodeURI(key)}`, "content-type": "application/json" };
  const cursor = lastEventId ? { "last-event-id": lastEventId } : undefined;
  const request = { method: body ? "POST" : "GET", headers: { ...headers, ...cursor }, body, signal };

  const response = await fetch(path, { ...request, cache: "no-store" }).catch(() => {
    signal?.throwIfAborted();
    throw new ApiError("unreachable", "The server cannot be reached.");
  });
  if (response.ok) return response;

  const error = await explain(response);
  if (response.status === 401 && key === currentKey()) signOut(error.message);
  throw error;
}

/**
 * @param {string} sessionId
 * @param {"stream" | "export"} route
 * @param {Record<string, string>} query
 */
export function sessionRoute(sessionId, route, query) {
  return `/v1/sessions/${encodeURIComponent(sessionId)}/${route}?${new URLSearchParams(query)}`;
}

/** Random hex, for ids and for the keys that make a retry safe. `randomUUID` would need HTTPS. */
export function randomId(bytes = 16) {
  return hex(crypto.getRandomValues(new Uint8Array(bytes)));
}

/** @param {Response} response */
async function explain(response) {
  const { reason = "unavailable", message = `the server answered ${response.status}` } = await response
    .json()
    .catch(() => ({}));

  if (response.status === 401) return new ApiError(reason, `The key was refused: ${message}.`);
  if (reason === "insufficient_scope") {
    return new ApiError(reason, "This key may only read. To change a session, sign in with one that may write.");
  }
  if (reason === "unknown_route" && response.url.includes("/turnlog.v1.")) {
    return new ApiError(reason, "This address does not lead to ingest. Serve ingest and the projector on one origin.");
  }
  return new ApiError(reason, `${capitalized(message)}.`);
}
