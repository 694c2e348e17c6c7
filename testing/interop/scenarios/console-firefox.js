// The console's main path in Firefox: from an empty server to an answer, an approval and a search.

import assert from "node:assert/strict";
import { test } from "node:test";

import { Tab, eventually, startFirefox } from "../support/browser.js";
import { Model, gate } from "../support/model.js";
import { startServer } from "../support/server.js";

const [server, browser] = await Promise.all([startServer(), startFirefox()]);

test("a new user makes an agent, gets a streamed answer, approves a call and finds it all again", async () => {
  const [model, rest] = [new Model(), gate()];
  model.on("Hello", ["Hel", rest, "lo, **puffin**"]);
  model.on("Note it", [{ tool: "remember", input: { note: "puffins" } }], ["Noted"]);
  const tab = new Tab(server, await browser.newPage());

  await tab.page.goto(server.consoleLink, { waitUntil: "commit" });
  await tab.page.getByRole("link", { name: "Set up an agent" }).click();
  await tab.page.getByRole("link", { name: "Local model" }).click();
  await tab.fill({ Model: "scripted", "Base URL": await model.start(), remember: "Asks first" });
  await tab.button("Create and try").click();

  await tab.say("Hello");
  await tab.shows(".words", ["Hello", "Hel"]);
  rest.open();
  await tab.shows(".words strong", ["puffin"]);
  await tab.say("Note it");
  await tab.button("Approve").click();
  await tab.shows(".words", ["Hello", "Hello, puffin", "Note it", "Noted"]);

  await eventually(
    async () => (await server.call("SessionService/SearchMessages", { query: "noted" })).hits?.length,
    1,
  );
  await tab.page.getByRole("searchbox").fill("noted");
  await tab.page.keyboard.press("Enter");
  await tab.page.locator(".hit").click();
  await tab.shows(".target mark", ["Noted"]);
  assert.deepEqual(tab.faults, []);
});
