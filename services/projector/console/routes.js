// Addresses. They live in the fragment, so the server has one page to serve and sees none of them.

/**
 * @typedef {{ page: string, id: string, query: URLSearchParams, place: Place }} Route
 * @typedef {{ scrollTop?: number, rowCount?: number }} Place how far a page was read, for when Back returns to it
 * @typedef {(route: Route, signal: AbortSignal) => HTMLElement} Page the signal aborts when the page is left
 */

/** @type {Map<number, Place>} by the number that each entry of the tab's history is given */
const places = new Map();

/** @returns {Route} */
export function currentRoute() {
  const [, page = "", id = "", query = ""] = /^#\/([^/?]*)\/?([^?]*)\??(.*)$/.exec(location.hash) ?? [];
  if (!places.has(history.state)) {
    history.replaceState(Math.random(), "");
    places.set(history.state, {});
  }
  return { page, id: decode(id), query: new URLSearchParams(query), place: places.get(history.state) ?? {} };
}

/**
 * Goes to an address. If that is the present one, its page begins afresh.
 * @param {string} address
 */
export function go(address = location.hash) {
  if (address !== location.hash) return void (location.hash = address);

  places.delete(history.state);
  dispatchEvent(new HashChangeEvent("hashchange"));
}

/**
 * @param {string} path
 * @param {Record<string, string | undefined>} [query] empty values are left out
 */
export function link(path, query = {}) {
  const search = new URLSearchParams(Object.entries(query).flatMap(([name, value]) => (value ? [[name, value]] : [])));
  return `#/${path}${search.size > 0 ? `?${search}` : ""}`;
}

/**
 * @param {string} page
 * @param {string} id of the thing that it shows
 * @param {Record<string, string | undefined>} [query]
 */
export function linkTo(page, id, query) {
  return link(`${page}/${encodeURIComponent(id)}`, query);
}

/**
 * @param {string} sessionId
 * @param {{ tab?: string, seq?: string, mark?: string }} [query]
 */
export function sessionLink(sessionId, query) {
  return linkTo("sessions", sessionId, query);
}

/**
 * Has the address follow a page's own state, so that a reload or a copied link keeps it.
 * @param {string} address
 */
export function remember(address) {
  history.replaceState(history.state, "", address);
}

/** @param {string} title */
export function setTitle(title) {
  document.title = `${title} · Turnlog`;
}

/** @param {string} text */
function decode(text) {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}
