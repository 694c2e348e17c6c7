// The example's receiver, which checks signatures with the Standard Webhooks library for Python.

import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";

import { eventually } from "../support/conversation.js";
import { examples, freePort } from "../support/examples.js";
import { Producer } from "../support/producer.js";
import { Program } from "../support/program.js";
import { startServer } from "../support/server.js";

const python = process.env.TURNLOG_PYTHON ?? assert.fail("run this through scripts/interop");
const [server, port] = [await startServer(), await freePort()];
const webhooks = async (/** @type {string[]} */ ...words) => (await server.run("webhooks", ...words)).stdout.trim();

test("deliveries verify, with both secrets after a rotation, and not with one that is revoked", async (context) => {
  const first = await webhooks("create", `http://127.0.0.1:${port}/hooks`, "--type", "run.started");
  const { webhookId } = JSON.parse(await webhooks("list", "--json"));

  /** Starts a run in a new session, and gives how its first delivery ends. */
  async function outcome(/** @type {string} */ sessionId, /** @type {string} */ secret) {
    const env = { WEBHOOK_SECRET: secret, PORT: port };
    const receiver = new Program(python, [join(examples, "webhooks/receiver.py")], { env });
    context.after(() => receiver.stop());
    await receiver.prints(/Listening/);
    await new Producer(server, sessionId, "r").send();

    const ended = await eventually("an attempt", async () => {
      const { deliveries } = await server.call("AdminService/ListDeliveries", { webhookId });
      return deliveries?.[0].change.sessionId === sessionId && deliveries[0].outcome;
    });
    await receiver.stop();
    assert.equal(receiver.stdout.includes("run.started"), ended === "HTTP 204");
    return ended;
  }

  assert.equal(await outcome("会话", first), "HTTP 204");
  const second = await webhooks("rotate", webhookId);
  assert.deepEqual([await outcome("b", first), await outcome("c", second)], ["HTTP 204", "HTTP 204"]);
  await webhooks("rotate", webhookId, "--revoke-old");
  assert.equal(await outcome("d", second), "HTTP 401");
});
