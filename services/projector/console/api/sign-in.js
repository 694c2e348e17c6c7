// The ways in: a key, a link that holds one, and OpenID Connect's code flow with PKCE.

import { currentAccount, keepAccount, updateAccount } from "./account.js";
import { call, randomId } from "./client.js";

/** @import { Credential } from "./account.js" */

const RETURN_PATH = "/console/sign-in/";
const PENDING = "turnlog-signing-in";
const LAST_TENANT = "turnlog-tenant";

/**
 * Keeps a credential once the server has taken it. Until then, the one that is kept stays.
 * @param {Credential} credential
 * @param {boolean} isLasting
 */
export async function signIn(credential, isLasting) {
  keepAccount({ ...credential, caller: await call("AdminService/GetCaller", {}, { credential }) }, isLasting);
}

/**
 * Has the operator act inside a tenant, or outside any.
 * @param {string} [tenant]
 */
export async function enterTenant(tenant) {
  const credential = { key: currentAccount()?.key ?? "", tenant };
  updateAccount({ tenant, caller: await call("AdminService/GetCaller", {}, { credential }) });
}

/** Acts on an address that signs in, and leaves its secrets in neither the address nor the tab's history. */
export async function signInByAddress() {
  const key = new URLSearchParams(location.hash.slice(1)).get("key");
  if (key !== null) {
    history.replaceState(null, "", "/#/");
    await signIn({ key }, true);
  } else if (location.pathname.startsWith(RETURN_PATH)) {
    const [path, answer] = [location.pathname, new URLSearchParams(location.search)];
    history.replaceState(null, "", "/#/");

    if (answer.has("state")) await returnFromProvider(path, answer);
    else await goToProvider(decodeURIComponent(path.slice(RETURN_PATH.length)), false);
  }
}

export function lastTenant() {
  return localStorage.getItem(LAST_TENANT) ?? "";
}

/**
 * Each tenant has its own, so that one tenant's provider cannot have another's code redeemed with it.
 * @param {string} tenant
 */
export function returnAddress(tenant) {
  return location.origin + RETURN_PATH + encodeURIComponent(tenant);
}

/**
 * @param {string} tenant
 * @param {boolean} isLasting
 */
export async function goToProvider(tenant, isLasting) {
  if (!isSecureContext) throw new Error("Single sign-on needs the console to be served by HTTPS.");
  const begun = await call("AdminService/BeginSignIn", { tenant }, { credential: { key: "" } });
  const pending = { tenant, isLasting, state: randomId(), verifier: randomId(32), route: location.hash };
  const hash = await crypto.subtle.digest("SHA-256", new TextEncoder().encode(pending.verifier));

  const url = new URL(begun.authorizationUrl ?? "");
  const query = {
    response_type: "code",
    client_id: begun.clientId ?? "",
    scope: begun.oauthScope ?? "",
    redirect_uri: returnAddress(tenant),
    state: pending.state,
    code_challenge: base64Url(new Uint8Array(hash)),
    code_challenge_method: "S256",
  };
  Object.entries(query).forEach(([name, value]) => url.searchParams.set(name, value));
  // The standard gives no refresh token without it.
  if (query.scope.split(" ").includes("offline_access")) url.searchParams.set("prompt", "consent");

  sessionStorage.setItem(PENDING, JSON.stringify(pending));
  location.assign(url);
}

/**
 * @param {string} path
 * @param {URLSearchParams} answer
 */
async function returnFromProvider(path, answer) {
  const { tenant, isLasting, state, verifier, route } = JSON.parse(sessionStorage.getItem(PENDING) ?? "{}");
  sessionStorage.removeItem(PENDING);

  const redirectUri = location.origin + path;
  if (state !== answer.get("state") || redirectUri !== returnAddress(tenant)) {
    throw new Error("This sign-in did not begin in this tab. Try again.");
  }
  history.replaceState(null, "", `/${route}`);
  if (answer.has("error")) {
    throw new Error(`The identity provider refused: ${answer.get("error_description") ?? answer.get("error")}`);
  }

  const request = { tenant, redirectUri, code: answer.get("code"), codeVerifier: verifier };
  const { idToken = "", refreshToken } = await call("AdminService/FinishSignIn", request, { credential: { key: "" } });
  await signIn({ key: idToken, tenant, refreshToken }, isLasting);
  localStorage.setItem(LAST_TENANT, tenant);
}

/** @param {Uint8Array} bytes */
function base64Url(bytes) {
  return btoa(String.fromCharCode(...bytes))
    .replaceAll("+", "-")
    .replaceAll("/", "_")
    .replaceAll("=", "");
}
