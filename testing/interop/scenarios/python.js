// The Python package, and the Python SDKs that call Turnlog or are recorded by it. The tests are in ../python.

import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";

import { Model } from "../support/model.js";
import { Program } from "../support/program.js";
import { startServer } from "../support/server.js";

const python = process.env.TURNLOG_PYTHON ?? assert.fail("run this through scripts/interop");
const [server, baseUrl] = [await startServer(), await new Model().improvising().start()];
await server.call("AdminService/ApplyAgent", {
  name: "helper",
  spec: { provider: "openai-chat", model: "m", baseUrl },
});

/** @param {string[]} words */
function run(...words) {
  const openai = { OPENAI_BASE_URL: baseUrl, OPENAI_API_KEY: "none", OPENAI_AGENTS_DISABLE_TRACING: "1" };
  const env = { ...server.env, ...openai, TURNLOG_ADMIN_KEY: server.adminKey };
  return new Program(python, ["-B", ...words], { env, cwd: join(import.meta.dirname, "../python") });
}

test("the tests in Python pass", { timeout: 600_000 }, async () => {
  await run("-m", "pytest", "-q", "--tb=short", "-p", "no:cacheprovider", "--rootdir=.").exits();
});

test("the Agents SDK goes on with a conversation after it and the server have restarted", async () => {
  const first = run("conversation_turn.py", "The weather?");
  await first.exits();
  const [id, answer] = first.stdout.trim().split("\n");
  assert.equal(answer, "It is cold in Oslo");

  await server.restart();
  const second = run("conversation_turn.py", "Thanks.", id);
  await second.exits();
  assert.equal(second.stdout, `${id}\nYou said: The weather? | Thanks.\n`);
  assert.match((await server.run("export", id, "--format", "markdown")).stdout, /weather[^]*cold in Oslo[^]*Thanks/);
});
