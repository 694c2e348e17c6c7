// The server, the browser and the scripted agent that the console's tests share.

import assert from "node:assert/strict";
import { test } from "node:test";

import { Tab, startBrowser } from "../../support/browser.js";
import { Model } from "../../support/model.js";
import { startServer } from "../../support/server.js";

export const ANSWERS = ".words[data-role=assistant]";
export const QUESTIONS = ".words[data-role=user]";

export const [server, browser] = await Promise.all([startServer(), startBrowser()]);
export const model = new Model();

const spec = {
  provider: "openai-chat",
  baseUrl: await model.start(),
  model: "scripted",
  tools: ["ask", "remember", "edit", "shell"],
  policy: { remember: "TOOL_POLICY_ASK" },
};
await server.call("AdminService/ApplyAgent", { name: "another" });
await server.call("AdminService/ApplyAgent", { name: "helper", spec });

/**
 * A test in a tab of its own, which has signed in. It also fails if anything went wrong in the page.
 * @param {string} name
 * @param {(tab: Tab) => Promise<void>} run
 * @param {import("playwright-core").BrowserContextOptions} [options]
 */
export function consoleTest(name, run, options) {
  test(name, async (context) => {
    const tab = await Tab.open(browser, server, options);
    context.after(() => tab.page.context().close());

    try {
      await run(tab);
    } finally {
      assert.deepEqual(tab.faults, []);
    }
  });
}

/**
 * Sends the scripted agent a message, and opens its session.
 * @param {Tab} tab
 * @param {string} sessionId
 * @param {string} text
 */
export async function ask(tab, sessionId, text) {
  await server.call("ControlService/SendMessage", { sessionId, agent: "helper", parts: [{ text }] });
  await tab.go(`sessions/${sessionId}`);
}

/**
 * @param {string} sessionId
 * @param {object} sessionUpdated
 */
export function describeSession(sessionId, sessionUpdated) {
  return server.call("IngestService/Append", { sessionId, events: [{ eventId: "described", sessionUpdated }] });
}
