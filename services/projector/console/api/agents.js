// The stored agents.

import { call } from "./client.js";

/** @import { Agent } from "./types.js" */

/** @param {AbortSignal} signal */
export async function listAgents(signal) {
  /** @type {Agent[]} */
  const agents = [];
  let pageToken = "";

  do {
    const page = await call("AdminService/ListAgents", { pageToken }, { signal });
    agents.push(...(page.agents ?? []));
    pageToken = page.nextPageToken ?? "";
  } while (pageToken);
  return agents;
}
