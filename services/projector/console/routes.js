// Addresses. They live in the fragment, so the server has one page to serve and sees none of them.

/**
 * @typedef {{ page: string, id: string, query: URLSearchParams }} Route
 * @typedef {(route: Route, signal: AbortSignal) => HTMLElement} Page the signal aborts when the page is left
 */

/** @returns {Route} */
export function currentRoute() {
  const [, page = "", id = "", query = ""] = /^#\/([^/?]*)\/?([^?]*)\??(.*)$/.exec(location.hash) ?? [];
  return { page, id: decode(id), query: new URLSearchParams(query) };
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
 * @param {string} sessionId
 * @param {{ tab?: string, seq?: string }} [query]
 */
export function sessionLink(sessionId, query) {
  return link(`sessions/${encodeURIComponent(sessionId)}`, query);
}

/**
 * Has the address follow a page's own state, so that a reload or a copied link keeps it.
 * @param {string} address
 */
export function remember(address) {
  history.replaceState(null, "", address);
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
