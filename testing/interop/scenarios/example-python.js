// The Python examples, through outages, takeovers and cancels. What they stored is read back from the server.

import assert from "node:assert/strict";
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { test } from "node:test";

import { Conversation, eventually } from "../support/conversation.js";
import { Producer } from "../support/producer.js";
import { Program } from "../support/program.js";
import { scratchFolder, startServer } from "../support/server.js";

/** @import { TestContext } from "node:test" */

const server = await startServer();
const python = process.env.TURNLOG_PYTHON ?? assert.fail("run this through scripts/interop");
const patience = { timeout: 180_000 };

/** As a producer's command, this answers with whatever the test writes. */
const CAT = ["sh", "-c", "exec cat"];

/**
 * @param {TestContext} context
 * @param {string[]} words
 * @param {NodeJS.ProcessEnv} [settings]
 */
function start(context, words, settings) {
  const env = { ...server.env, TURNLOG_URL: server.url, PATH: process.env.PATH, ...settings };
  const example = new Program(python, words, { env, cwd: join(import.meta.dirname, "../../../examples/python") });
  context.after(() => example.stop("SIGKILL"));
  return example;
}

/** A relay to the server that can lose its answers, so that a client cannot know what was stored. */
async function startRelay() {
  /** @type {import("node:net").Socket[]} */
  const clients = [];
  const relay = { url: "", losesAnswers: false, cut: () => clients.forEach((client) => client.destroy()) };

  const listener = createServer((client) => {
    if (relay.losesAnswers) return void client.destroy();

    clients.push(client);
    const upstream = connect(Number(new URL(server.url).port), "127.0.0.1");
    upstream.on("data", (bytes) => relay.losesAnswers || client.write(bytes));
    upstream.on("error", () => {}).on("close", () => client.destroy());
    client.on("error", () => {}).on("close", () => upstream.destroy());
    client.pipe(upstream);
  });

  await once(listener.listen(0, "127.0.0.1").unref(), "listening");
  relay.url = `http://127.0.0.1:${/** @type {import("node:net").AddressInfo} */ (listener.address()).port}`;
  return relay;
}

/**
 * Waits for a producer's first run.
 * @param {string} sessionId
 */
async function firstRun(sessionId) {
  const chat = new Conversation(server, "", sessionId);
  const runs = () => server.call("SessionService/ListRuns", { sessionId }).catch(() => ({}));
  chat.runId = await eventually("a run", async () => (await runs()).runs?.[0].runId);
  return chat;
}

test("the producer stores each delta once when the server restarts with its answer lost", patience, async (context) => {
  const relay = await startRelay();
  const producer = start(context, ["producer.py", "restart", "Count.", ...CAT], { TURNLOG_URL: relay.url });
  const chat = await firstRun("restart");
  producer.child.stdin.write("one ");
  await chat.shows("assistant: one ");

  relay.losesAnswers = true;
  producer.child.stdin.write("two ");
  await chat.shows("assistant: one two ");
  relay.cut();
  await server.stop();
  producer.child.stdin.end("three 😀");
  await producer.prints(/Trying again after unavailable/);

  relay.losesAnswers = false;
  await server.restart();
  await producer.exits();
  await chat.ended();
  assert.deepEqual(await chat.lines(), ["user: Count.", "assistant: one two three 😀"]);
});

test("the producer keeps a silent run alive past its idle limit", patience, async (context) => {
  const producer = start(context, ["producer.py", "--idle-timeout-ms", "3000", "silent", "Think.", ...CAT]);
  const chat = await firstRun("silent");
  await chat.shows("assistant: ");

  const silentSince = Date.now();
  await eventually("two idle limits", async () => {
    const run = await chat.run();
    assert.equal(run.status, "RUN_STATUS_RUNNING");
    return Date.parse(run.wait.deadlineTime) > silentSince + 7_000;
  });
  producer.child.stdin.end("Done.");
  await producer.exits();
  assert.deepEqual(await chat.lines(), ["user: Think.", "assistant: Done."]);
});

test("the producer fails its run with its command, and names a refusal's reason", patience, async (context) => {
  await start(context, ["producer.py", "broken", "Try.", "sh", "-c", "printf Half; exit 3"]).exits(1);
  const chat = await firstRun("broken");
  assert.match((await chat.ended("FAILED")).error.message, /exit status 3/);
  assert.deepEqual(await chat.lines(), ["user: Try.", "assistant: Half"]);

  const refused = start(context, ["producer.py", "x".repeat(300), "Try.", "echo"]);
  await refused.exits(1);
  assert.match(refused.output, /^error: limit_exceeded: .*max_id_bytes/);
});

test("workers finish one answer between them, after a stall and after a shutdown", patience, async (context) => {
  await server.call("AdminService/ApplyAgent", { name: "echo" });
  const chat = new Conversation(server, "echo", "takeover");
  const question = Array.from({ length: 3_000 }, (_, number) => number).join(" ");
  await chat.say(question);

  const stalled = start(context, ["worker.py", "echo", "--lease-ms", "1500"]);
  const expiry = await eventually("a lease", async () => (await chat.run()).leaseExpireTime);
  await eventually("a renewal", async () => (await chat.run()).leaseExpireTime > expiry);
  await eventually("some words", async () => (await chat.lines())[1]?.startsWith("assistant: You said: 0"));
  stalled.child.kill("SIGSTOP");

  // Its lease outlasts the test, so only a release lets the last worker in.
  const second = start(context, ["worker.py", "echo", "--lease-ms", "600000"]);
  await second.prints(/Claimed \S+ with the token 2/);
  stalled.child.kill("SIGCONT");
  await stalled.prints(/Lost \S+: stale_fence/);
  await stalled.stop("SIGKILL");
  await second.stop();

  start(context, ["worker.py", "echo", "--delay-ms", "0"]);
  await chat.ended();
  assert.deepEqual(await chat.lines(), [`user: ${question}`, `assistant: You said: ${question}`]);

  const deltas = (await server.export("takeover", "events")).filter((event) => event.itemUpdated);
  assert.ok(new Set(deltas.map((event) => event.commitTime)).size < deltas.length / 2, "deltas share commits");
});

test("a worker drops a canceled run, and answers the next message", patience, async (context) => {
  await server.call("AdminService/ApplyAgent", { name: "patient" });
  const worker = start(context, ["worker.py", "patient"]);
  const chat = new Conversation(server, "patient", "cancel");
  await chat.say("word ".repeat(3_000));
  await worker.prints(/Claimed/);

  await chat.say("Hello", "INTERRUPT");
  await chat.ended();
  await worker.prints(/Lost \S+: run_already_terminal/);
  assert.deepEqual(await chat.lines(), ["user: Hello", "assistant: You said: Hello"]);
});

test("the follower prints the log once, across its own restart and the server's", patience, async (context) => {
  const cursor = join(await scratchFolder(), "cursor");
  const follow = () => start(context, ["follower.py", "followed", cursor]);
  const reaches = (/** @type {number} */ seq) =>
    eventually(`the cursor ${seq}`, async () => (await readFile(cursor, "utf8").catch(() => "")).startsWith(`${seq} `));

  const first = follow();
  const run = await new Producer(server, "followed", "r").open("m", "MESSAGE", { text: "a" }).send();
  await reaches(2);
  await first.stop("SIGKILL");

  await run.append("m", { text: "b" }).send();
  const second = follow();
  await reaches(3);
  await server.restart();
  await run.close("m").complete().add({ runId: "", sessionEnded: {} }).send();
  await second.exits();

  const lines = (first.stdout + second.stdout).trim().split("\n");
  const brief = (/** @type {any} */ { seq, eventId, itemUpdated }) => [seq, eventId, itemUpdated];
  assert.deepEqual(
    lines.map((line) => JSON.parse(line)).map(brief),
    (await server.export("followed", "events")).map(brief),
  );
});

test("each example names a bad or missing setting in one line", patience, async (context) => {
  for (const words of [
    ["producer.py", "s", "Hi.", "echo"],
    ["worker.py", "echo"],
    ["follower.py", "s", "cursor"],
  ]) {
    const misled = start(context, words, { TURNLOG_URL: "nowhere" });
    const keyless = start(context, words, { TURNLOG_API_KEY: undefined });
    await Promise.all([misled.exits(1), keyless.exits(1)]);

    assert.match(misled.output, /^error: the address must begin with .*\n$/);
    assert.equal(keyless.output, "error: the variable 'TURNLOG_API_KEY' is not set\n");
  }
});

test("the follower keeps its cursor before an event that its reader never got", patience, async (context) => {
  const cursor = join(await scratchFolder(), "cursor");
  const follower = start(context, ["follower.py", "unread", cursor]);
  follower.child.stdout.destroy();
  await new Producer(server, "unread", "r").send();
  await follower.closed;

  assert.doesNotMatch(follower.output, /Traceback/);
  await assert.rejects(readFile(cursor), { code: "ENOENT" });
});
