// The example chat page in Chromium. It is served from another origin than Turnlog's, and holds only tokens.

import assert from "node:assert/strict";
import { join } from "node:path";
import { after, test } from "node:test";

import { eventually, startBrowser } from "../support/browser.js";
import { Model, gate } from "../support/model.js";
import { Program } from "../support/program.js";
import { startServer } from "../support/server.js";

const [server, browser] = await Promise.all([startServer(), startBrowser()]);
const model = new Model();
const spec = { provider: "openai-chat", baseUrl: await model.start(), model: "scripted", tools: ["ask"] };
await server.call("AdminService/ApplyAgent", { name: "helper", spec });

const app = new Program(process.execPath, [join(import.meta.dirname, "../../../examples/chat/server.js")], {
  env: { ...server.env, AGENT: "helper", PORT: "0" },
});
after(() => app.stop());
const [, origin] = await app.prints(/^(http:\S+)\n/);

const page = await browser.newPage();
page.setDefaultTimeout(60_000);

/** @param {string[]} texts */
const shows = (...texts) => eventually(() => page.locator("p").allTextContents(), texts);

/** @param {string} text */
async function send(text) {
  await page.getByLabel("Message").fill(text);
  await page.getByRole("button", { name: "Send" }).click();
}

test("the page is shut out, and says so, until its origin is allowed", async () => {
  await page.goto(origin);
  await page.getByText(`Is ${origin} in TURNLOG_CORS_ORIGINS?`).waitFor();

  await server.restart("--cors-origins", origin);
  await page.reload();
  await page.getByLabel("Message").waitFor();
});

test("the page chats, takes up an answer after a reload, stops one, and never has the key", async () => {
  /** @type {Promise<string>[]} */
  const traffic = [];
  /** @type {Error[]} */
  const errors = [];
  page.on("pageerror", (error) => errors.push(error));
  page.on("request", (request) => traffic.push(Promise.resolve(JSON.stringify([request.url(), request.headers()]))));
  page.on("response", (response) => response.url().startsWith(origin) && traffic.push(response.text().catch(() => "")));

  const rest = gate();
  model.on("Hi", ["<b>Hello</b>"]);
  model.on("When do I sow?", ["In ", rest, "May."]);
  model.on("And reap?", ["In the", gate()]);
  const last = model.on("Thanks", ["Welcome"]);
  const before = ["Hi", "<b>Hello</b>", "When do I sow?"];

  await send("Hi");
  await send("When do I sow?");
  await shows(...before, "In ");
  await page.reload();
  await shows(...before, "In ");
  rest.open();
  await shows(...before, "In May.");

  await send("And reap?");
  await shows(...before, "In May.", "And reap?", "In the");
  await page.getByRole("button", { name: "Stop" }).click();
  await send("Thanks");
  const all = [...before, "In May.", "And reap?", "In the", "Thanks", "Welcome"];
  await shows(...all);
  await page.reload();
  await shows(...all);

  const sessionId = new URL(page.url()).hash.slice(1);
  const { session } = await server.call("SessionService/GetSession", { sessionId });
  const stored = await server.export(sessionId, "messages");
  assert.deepEqual([session.endUser, stored.map((message) => message.parts[0].text)], ["demo", all]);
  assert.deepEqual([stored[5].status, last.length], ["MESSAGE_STATUS_INTERRUPTED", 1]);
  assert.deepEqual([errors, await page.getByRole("alert").textContent()], [[], ""]);

  const seen = (await Promise.all(traffic)).join("\n");
  assert.deepEqual([seen.includes("Bearer tlt_"), seen.includes(server.key)], [true, false]);
});
