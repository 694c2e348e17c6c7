// Calls to the public API, on the origin that served the page.

import { capitalized, hex } from "../ui/format.js";
import { currentAccount, signOut, updateAccount } from "./account.js";

/**
 * @import { Credential } from "./account.js"
 * @import { Responses } from "./types.js"
 * @typedef {{ signal?: AbortSignal, credential?: Credential }} Options the credential is the account's by default
 */

/** A call that takes longer is told of. */
const SLOW_MS = 3000;

/** It dispatches `answered` after any success, and `slow` whenever `slowCount` changes. */
export const server = Object.assign(new EventTarget(), { slowCount: 0 });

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
 * Whether a call may have taken effect though it failed, and may succeed later.
 * @param {unknown} problem
 */
export function isOutage(problem) {
  return problem instanceof ApiError && ["unreachable", "unavailable"].includes(problem.reason);
}

/**
 * Calls a unary method.
 * @template {keyof Responses} Method
 * @param {Method} method
 * @param {object} request
 * @param {Options} [options]
 * @returns {Promise<Responses[Method]>}
 */
export async function call(method, request, options) {
  let isSlow = false;
  const timer = setTimeout(() => countSlow(Number((isSlow = true))), SLOW_MS);

  try {
    return await (await send(`/turnlog.v1.${method}`, { ...options, body: JSON.stringify(request) })).json();
  } finally {
    clearTimeout(timer);
    if (isSlow) countSlow(-1);
  }
}

/**
 * Sends a request, which is a POST if it has a body. An account whose token has expired is renewed, and one that the
 * server does not know is dropped.
 * @param {string} path
 * @param {Options & { body?: string | Blob, lastEventId?: string }} [options]
 * @returns {Promise<Response>}
 */
export async function send(path, options = {}, mayRenew = true) {
  const { signal, body, lastEventId, credential = currentAccount() ?? { key: "" } } = options;
  // Escaping leaves a real key as it is, and has the server refuse one that no header could carry.
  const headers = new Headers({ authorization: `Bearer ${encodeURI(credential.key)}` });
  if (typeof body === "string") headers.set("content-type", "application/json");
  if (credential.tenant) headers.set("turnlog-tenant", encodeURIComponent(credential.tenant));
  if (lastEventId) headers.set("last-event-id", lastEventId);

  const request = { method: body ? "POST" : "GET", headers, body, signal };
  const response = await fetch(path, { ...request, cache: "no-store" }).catch(() => {
    signal?.throwIfAborted();
    throw new ApiError("unreachable", "The server cannot be reached.");
  });
  if (response.ok) {
    server.dispatchEvent(new Event("answered"));
    return response;
  }

  const error = await explain(response, credential);
  if (response.status !== 401 || options.credential) throw error;
  if (mayRenew && credential.refreshToken && (await renew(credential))) return send(path, options, false);
  if (credential.key === currentAccount()?.key) signOut(error.message);
  throw error;
}

/**
 * Says whether the account now has a newer token than this one. A refresh token may be good only once, so all tabs
 * take turns.
 * @param {Credential} expired
 * @returns {Promise<boolean>}
 */
async function renew({ key, tenant, refreshToken }) {
  return await navigator.locks.request("turnlog-renewal", async () => {
    if (currentAccount()?.key !== key) return !!currentAccount();
    try {
      const renewed = await call("AdminService/FinishSignIn", { tenant, refreshToken }, { credential: { key: "" } });
      updateAccount({ key: renewed.idToken, refreshToken: renewed.refreshToken ?? refreshToken });
      return true;
    } catch (problem) {
      if (isOutage(problem)) throw problem;
      return false;
    }
  });
}

/** @param {number} step */
function countSlow(step) {
  server.slowCount += step;
  server.dispatchEvent(new Event("slow"));
}

/**
 * @param {string} sessionId
 * @param {"stream" | "export"} route
 * @param {Record<string, string>} query
 */
export function sessionRoute(sessionId, route, query) {
  return `/v1/sessions/${encodeURIComponent(sessionId)}/${route}?${new URLSearchParams(query)}`;
}

/**
 * Whether an id can be part of a path. A browser takes dots there for the folder itself and the one above.
 * @param {string} id
 */
export function fitsInPath(id) {
  return !["", ".", ".."].includes(id);
}

/** Random hex, for ids and for the keys that make a retry safe. `randomUUID` would need HTTPS. */
export function randomId(bytes = 16) {
  return hex(crypto.getRandomValues(new Uint8Array(bytes)));
}

/**
 * @param {Response} response
 * @param {Credential} credential
 */
async function explain(response, { key }) {
  const { reason = "unavailable", message = `the server answered ${response.status}` } = await response
    .json()
    .catch(() => ({}));

  const isKey = key && !key.startsWith("eyJ");
  if (response.status === 401 && isKey) return new ApiError(reason, `The key was refused: ${message}.`);
  if (reason === "token_expired") return new ApiError(reason, "Your sign-in has expired.");
  if (reason === "unknown_route" && response.url.includes("/turnlog.v1.")) {
    return new ApiError(reason, "This address does not lead to ingest. Serve ingest and the projector on one origin.");
  }
  return new ApiError(reason, `${capitalized(message)}.`);
}
