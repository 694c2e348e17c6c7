// Lists that come in pages.

import { call } from "./client.js";

/** @import { Responses } from "./types.js" */

/**
 * The first rows of a list, and whether there are more.
 * @template {keyof Responses} Method
 * @template Row
 * @param {Method} method
 * @param {object} request
 * @param {(page: Responses[Method]) => Row[] | undefined} rowsOf
 * @param {{ signal?: AbortSignal, count?: number }} [options] by default, all of them
 */
export async function list(method, request, rowsOf, { signal, count = Infinity } = {}) {
  /** @type {Row[]} */
  const rows = [];
  let pageToken = "";

  // A page may be short, or empty, though more follow.
  do {
    const pageSize = Math.min(count - rows.length, 1000);
    const page = await call(method, { ...request, pageSize, pageToken }, { signal });
    rows.push(...(rowsOf(page) ?? []));
    pageToken = /** @type {{ nextPageToken?: string }} */ (page).nextPageToken ?? "";
  } while (pageToken && rows.length < count);
  return { rows, hasMore: pageToken !== "" };
}

/** @param {AbortSignal} signal */
export async function listAgents(signal) {
  return (await list("AdminService/ListAgents", {}, (page) => page.agents, { signal })).rows;
}

/**
 * @param {string[]} dimensions such as `DAY`
 * @param {object} request
 * @param {AbortSignal} signal
 */
export async function listUsage(dimensions, request, signal) {
  const groupBy = dimensions.map((name) => `USAGE_DIMENSION_${name}`);
  return (await list("SessionService/ListUsage", { ...request, groupBy }, (page) => page.sums, { signal })).rows;
}
