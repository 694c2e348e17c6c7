// The console's pages for running a tenant, from an empty server on. Each test builds on those before it.

import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { afterEach, test } from "node:test";

import { Tab, eventually, startBrowser } from "../support/browser.js";
import { Model } from "../support/model.js";
import { Producer } from "../support/producer.js";
import { Server, startServer } from "../support/server.js";

const [server, browser] = await Promise.all([startServer(), startBrowser()]);
const [model, tab] = [new Model(), await Tab.open(browser, server)];
const { page } = tab;
const baseUrl = await model.start();
afterEach(() => assert.deepEqual(tab.faults, []));

const NAMES = ".table tbody th";
const link = (/** @type {string} */ name) => page.getByRole("link", { name, exact: true });
const row = (/** @type {string} */ hasText) => page.locator(".table tbody tr", { hasText });
const shownOnce = async () => {
  const value = await page.locator("dialog code").textContent();
  await tab.button("Close").click();
  return value ?? "";
};

test("a new user gets to a first answer, and a page that was open meanwhile offers the agent", async () => {
  model.on("Hello", ["Hi there"]);
  const waiting = await page.context().newPage();
  await waiting.goto(`${server.url}/#/new`);
  await waiting.getByRole("link", { name: "Create one" }).waitFor();

  await link("Set up an agent").click();
  await page.getByRole("link", { name: "Assistant" }).click();
  await tab.fill({
    Provider: "OpenAI-compatible (Chat Completions)",
    "Base URL": baseUrl,
    "The provider's key": "sk-0123456789",
  });
  await tab.button("Create and try").click();
  await page.getByRole("alert").getByText(/model/i).waitFor();
  await tab.fill({ Model: "scripted" });
  await tab.button("Create and try").click();
  await tab.say("Hello");
  await tab.shows(".words", ["Hello", "Hi there"]);

  assert.equal((await server.call("AdminService/ListSecrets", {})).secrets.length, 1);
  await eventually(() => waiting.getByLabel("Agent", { exact: true }).inputValue(), "assistant");
  await waiting.close();
});

test("an agent is edited with nothing lost, compared and restored, and never over a newer version", async () => {
  const stored = async () => (await server.call("AdminService/GetAgent", { name: "assistant" })).agent;
  const limited = { ...(await stored()).spec, limits: { maxSteps: 7 }, policy: { "*": "TOOL_POLICY_ALLOW" } };
  await tab.go("agents/assistant");
  await tab.fill({ Description: "Stale" });
  await server.call("AdminService/ApplyAgent", { name: "assistant", spec: limited });
  await tab.button("Save as version 2").click();
  await page.getByText("Version 2 was saved meanwhile").waitFor();

  await page.reload();
  await tab.fill({ "System prompt": "Be brief.", remember: "Asks staff" });
  await tab.button("Save as version 3").click();
  await page.locator(".diff ins", { hasText: "systemPrompt: Be brief." }).waitFor();
  const policy = { ...limited.policy, remember: "TOOL_POLICY_ASK_STAFF" };
  assert.deepEqual((await stored()).spec, { ...limited, systemPrompt: "Be brief.", policy });

  await tab.button("Restore version 2").click();
  await tab.button("Restore version 3").click();
  await eventually(async () => (await stored()).version, 5);
});

test("the inbox has what waits in every session, and answers it", async () => {
  model.on("Remember me", [{ tool: "remember", input: { note: "Ada sails" } }], ["Noted"]);
  model.on("Ask me", [{ tool: "ask", input: { question: "Which boat?" } }], ["Fine"]);
  await tab.go("inbox");
  await tab.shows(".state h2", ["Nothing waits for you"]);

  for (const [endUser, text] of [
    ["ada", "Remember me"],
    ["bob", "Ask me"],
  ]) {
    await server.call("ControlService/SendMessage", {
      sessionId: endUser,
      endUser,
      agent: "assistant",
      parts: [{ text }],
    });
    await link(endUser).first().waitFor();
  }
  await tab.shows(".request :is(dd, legend), .count", ["2", "Ada sails", "Which boat?"]);

  await tab.button("Approve").click();
  await tab.fill({ "Your answer": "The Tern" });
  await tab.button("Answer").click();
  await tab.shows(".state h2", ["Nothing waits for you"]);
  await tab.go("sessions/bob");
  await page.getByText("Fine").waitFor();
});

test("a bar and a figure of the statistics lead to their runs, and a run to its turn", async () => {
  await new Producer(server, "broken", "r")
    .call("c", "deploy", "{}")
    .close("c")
    .result({ callId: "c", isError: true })
    .complete()
    .send();
  await eventually(
    async () => (await server.call("SessionService/SearchRuns", { filter: { toolFailed: true } })).runs?.length,
    1,
  );

  await tab.go("statistics");
  await tab.page.getByRole("radio", { name: "Tools" }).check();
  await row("deploy").getByRole("link", { name: "1 (100%)" }).click();
  await tab.shows(NAMES, ["broken"]);
  await link("broken").click();
  await tab.shows(".target .name", ["deploy"]);

  await tab.go("statistics?of=tools");
  await page.getByRole("region", { name: "Calls by day" }).getByRole("link", { name: "ask," }).click();
  await tab.shows('.table td[data-title="End user"]', ["bob"]);
});

test("an end user's page has her spending, budget and notes, and erases her", async () => {
  await tab.go("users");
  await eventually(async () => (await page.locator(NAMES).allTextContents()).sort(), ["ada", "bob"]);
  await link("ada").click();
  await page.locator(".figures").getByText("Tokens").waitFor();

  await tab.button("Set a budget").click();
  await tab.submit("Save", { Per: "Day", Tokens: "1000" });
  await page.locator(".metered", { hasText: /^\d+ of 1K$/ }).waitFor();
  await row("Ada sails").getByRole("button", { name: "Delete" }).click();
  await tab.submit("Delete");
  await page.getByText("No agent has saved one.").waitFor();

  await tab.button("Erase").click();
  await tab.submit("Erase for good", { "Type “ada” to confirm": "bob" });
  await tab.shows("dialog .alert", ["That is not the name."]);
  await tab.submit("Erase for good", { "Type “ada” to confirm": "ada" });
  await page.getByText("1 session erased.").waitFor();
  await tab.button("Close").click();
  await tab.shows(NAMES, ["bob"]);
});

test("secrets, keys, budgets and retention are set, and the audit log has it", async () => {
  await tab.go("settings/secrets");
  await tab.button("New secret").click();
  await tab.submit("Save", { Name: "stripe", Value: "sk_live_0123456789" });
  await row("stripe").getByRole("button", { name: "Delete" }).click();
  await tab.submit("Delete");
  await row("stripe").waitFor({ state: "detached" });

  await link("Keys").click();
  await tab.button("New key").click();
  await tab.submit("Create", { Name: "ci", Scope: "Write", Expires: "In 30 days" });
  assert.equal(
    (await new Server(server.url, await shownOnce()).call("AdminService/GetCaller", {})).scope,
    "KEY_SCOPE_WRITE",
  );
  await row("Write").getByRole("button", { name: "Revoke" }).click();
  await tab.submit("Revoke");
  await row("Write").getByText("Revoked").waitFor();

  await link("Budgets").click();
  await tab.button("Set a budget").click();
  await tab.submit("Save", { Covers: "Each end user", "US dollars": "2.5" });
  await row("Each end user").getByText("$2.50").waitFor();
  await tab.button("Change").click();
  await tab.submit("Save", { "US dollars": "" });
  await tab.shows(NAMES, []);

  await link("Retention").click();
  await tab.button("Change").click();
  await tab.submit("Apply", { "Days of idleness": "30" });
  await page.getByText("once it has been idle for 30 days").waitFor();

  await link("Audit log").click();
  await tab.shows(".table tbody tr:nth-child(-n + 4) th", ["SetRetention", "SetBudget", "SetBudget", "RevokeKey"]);
});

test("a webhook's deliveries show as they go, and one is sent again", async () => {
  let count = 0;
  const receiver = createServer((_, response) => response.end(`${++count}`));
  await once(receiver.listen(0, "127.0.0.1").unref(), "listening");
  const url = `http://127.0.0.1:${/** @type {import("node:net").AddressInfo} */ (receiver.address()).port}/`;

  await tab.go("settings/webhooks");
  await tab.button("New webhook").click();
  await page.getByLabel("run.completed").check();
  await tab.submit("Create", { Address: url });
  const secret = await shownOnce();
  await link(url).click();

  await new Producer(server, "hooked", "r").complete().send();
  await row("run.completed").getByText("Delivered").waitFor();
  await tab.button("Send again").click();
  await eventually(async () => count, 2);

  await tab.button("Rotate the secret").click();
  await tab.submit("Rotate");
  assert.equal(new Set([secret, await shownOnce()].filter((value) => value.startsWith("whsec_"))).size, 2);
  await tab.button("Delete").click();
  await tab.submit("Delete");
  await tab.shows(".state h2", ["No webhooks yet"]);
});

test("the operator makes a tenant, limits it, looks inside, suspends it and deletes it", async () => {
  await tab.button("Sign out").click();
  await tab.fill({ "API key": server.adminKey });
  await tab.button("Sign in").click();
  await tab.button("New tenant").click();
  await tab.submit("Create", { Name: "acme & co" });
  const acme = new Server(server.url, await shownOnce());
  const act = (/** @type {string} */ name) => row("acme & co").getByRole("button", { name }).click();

  await act("Quotas");
  await tab.submit("Save", { "Runs at once": "5" });
  await act("Open");
  await link("Settings").click();
  await link("Quotas").click();
  await row("Runs at once").getByText("0 of 5").waitFor();

  await link("Tenants").click();
  await act("Suspend");
  await tab.submit("Suspend");
  await eventually(
    () => acme.call("AdminService/GetCaller", {}).catch(({ message }) => /suspended/.test(message)),
    true,
  );
  await act("Resume");
  await act("Delete");
  await tab.submit("Delete for good", { "Type “acme & co” to confirm": "acme & co" });
  await tab.shows(NAMES, ["dev"]);
});
