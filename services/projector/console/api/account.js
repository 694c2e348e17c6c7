// Who is signed in, where that is kept, and how it is dropped.

/**
 * @import { Caller } from "./types.js"
 * @typedef {object} Credential
 * @property {string} key an API key, or an ID token
 * @property {string} [tenant] the name that goes with an ID token, or with the operator's key
 * @property {string} [refreshToken]
 * @typedef {Credential & { caller: Caller }} Account
 */

const NAME = "turnlog-account";
const SCOPES = ["KEY_SCOPE_READ", "KEY_SCOPE_WRITE", "KEY_SCOPE_ADMIN"];

let changed = () => {};
/** Why the last credential was dropped, if it was not by choice. */
let refusal = "";

/** @returns {Account | undefined} */
export function currentAccount() {
  return JSON.parse(home().getItem(NAME) ?? "null") ?? undefined;
}

export function lastRefusal() {
  return refusal;
}

/** What tells one account from another. It stays the same when a token is renewed. */
export function accountName() {
  const { tenant, actor } = currentAccount()?.caller ?? {};
  return actor ? JSON.stringify([tenant, actor.kind, actor.id]) : "";
}

/**
 * Whether the account is staff with at least this scope, inside a tenant.
 * @param {"read" | "write" | "admin"} scope
 */
export function may(scope) {
  const { tenant, scope: held = "" } = currentAccount()?.caller ?? {};
  return !!tenant && SCOPES.indexOf(held) >= SCOPES.indexOf(`KEY_SCOPE_${scope.toUpperCase()}`);
}

export function isOperator() {
  return currentAccount()?.caller.actor?.kind === "ACTOR_KIND_OPERATOR";
}

/** What an end user is held to. Staff have none. */
export function grant() {
  return currentAccount()?.caller.grant;
}

/**
 * @param {Account} account
 * @param {boolean} isLasting whether it outlives the tab
 */
export function keepAccount(account, isLasting) {
  sessionStorage.removeItem(NAME);
  (isLasting ? localStorage : sessionStorage).setItem(NAME, JSON.stringify(account));
  refusal = "";
}

/** @param {Partial<Account>} change */
export function updateAccount(change) {
  const account = currentAccount();
  if (account) home().setItem(NAME, JSON.stringify({ ...account, ...change }));
}

/** @param {string} [reason] for the sign-in form to show. With one, drafts stay for when the same person is back. */
export function signOut(reason = "") {
  const leaving = currentAccount()?.key;
  if (reason) sessionStorage.removeItem(NAME);
  else sessionStorage.clear();
  if (!reason || currentAccount()?.key === leaving) localStorage.removeItem(NAME);

  refusal = reason;
  changed();
}

/** @param {() => void} listener called at a sign-out, and when another tab signs in or out */
export function onAccountChange(listener) {
  changed = listener;
  addEventListener("storage", ({ key, oldValue, newValue }) => {
    const [before, after] = [oldValue, newValue].map((text) =>
      JSON.stringify(key === NAME && JSON.parse(text ?? "{}").caller),
    );
    if (before !== after) listener();
  });
}

function home() {
  return sessionStorage.getItem(NAME) ? sessionStorage : localStorage;
}
