// The examples' tool servers: one on the official Python SDK for MCP, and one that is plain HTTP.

import assert from "node:assert/strict";
import { join } from "node:path";
import { after, test } from "node:test";

import { Conversation } from "../support/conversation.js";
import { applyExample, examples, freePort } from "../support/examples.js";
import { Model } from "../support/model.js";
import { Program } from "../support/program.js";
import { startServer } from "../support/server.js";

const python = process.env.TURNLOG_PYTHON ?? assert.fail("run this through scripts/interop");
const [server, model] = [await startServer(), new Model()];
const modelUrl = await model.start();

/**
 * Starts an example's server, and applies the agent that uses it.
 * @param {string} command
 * @param {string} file
 * @param {string} agent
 */
async function serve(command, file, agent, settings = {}) {
  const env = { ...server.env, PORT: await freePort(), ...settings };
  const program = new Program(command, [join(examples, file)], { env });
  after(() => program.stop("SIGKILL"));

  const [origin] = await program.prints(/http:\/\/127\.0\.0\.1:\d+/);
  await applyExample(server, agent, modelUrl, origin);
  return origin;
}

/**
 * What the model is told when it makes this call for this end user.
 * @param {string} agent
 * @param {string} endUser
 * @param {string} tool
 */
async function result(agent, endUser, tool, input = {}) {
  const chat = new Conversation(server, agent, crypto.randomUUID());
  const requests = model.on(chat.sessionId, [{ tool, input }], ["Done."]);

  chat.runId = (await chat.control("SendMessage", { agent, endUser, parts: [{ text: chat.sessionId }] })).runId;
  if (tool === "refund") await chat.answer("--approve");
  await chat.ended();
  return requests[1].said.at(-1) ?? "";
}

test("the MCP server gives each of two end users their own orders, and nobody else any", async () => {
  await serve(python, "tools/orders.py", "tools/orders.toml");
  const orders = (/** @type {string} */ endUser) => result("orders", endUser, "shop__list_orders", { sub: "ada" });

  const [ada, bob, nobody] = await Promise.all(["ada", "bob", ""].map(orders));
  assert.ok(ada.includes("teapot") && !ada.includes("mugs"), ada);
  assert.ok(bob.includes("mugs") && !bob.includes("teapot"), bob);
  assert.match(nobody, /The caller is not known/);

  await serve(python, "tools/orders.py", "tools/orders.toml", { TENANT: "another" });
  assert.match(await orders("ada"), /The caller is not known: Invalid issuer/);
});

test("the HTTP backend does the same, and refunds only a customer's own order", async () => {
  const origin = await serve(process.execPath, "chat/server.js", "chat/support.toml");
  const ids = async (/** @type {string} */ endUser) =>
    JSON.parse(await result("support", endUser, "orders")).map((/** @type {any} */ { id }) => id);

  assert.deepEqual(await Promise.all(["demo", "bob"].map(ids)), [["A-17"], ["B-4"]]);
  assert.match(await result("support", "bob", "refund", { order: "A-17" }), /^HTTP 404/);
  assert.match(await result("support", "bob", "refund", { order: "B-4" }), /"status":"refunded"/);
  assert.equal((await fetch(`${origin}/tools/orders`, { method: "POST" })).status, 401);
});
