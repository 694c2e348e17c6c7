// The TypeScript package, in Node. The chat example runs it in a browser.

import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { test } from "node:test";
import { RunLost, Turnlog, reasoningOf, textOf, toolCallsOf, toolResultsOf } from "turnlog";
import { SessionStore } from "turnlog/claude-agent-sdk";

import { eventually } from "../support/conversation.js";
import { gate } from "../support/model.js";
import { startServer } from "../support/server.js";

const server = await startServer();
const turnlog = new Turnlog({ url: server.url, apiKey: server.key });
const LARGE = "é".repeat(3 << 19);

/**
 * @template T
 * @param {AsyncIterable<T>} entries
 */
async function all(entries) {
  const list = [];
  for await (const entry of entries) list.push(entry);
  return list;
}

/** @param {string} sessionId */
async function lines(sessionId) {
  return (await all(turnlog.history(sessionId))).map((message) => {
    const [calls, results] = [toolCallsOf(message), toolResultsOf(message)];
    return textOf(message) + reasoningOf(message) + (calls[0]?.arguments ?? "") + (results[0]?.text ?? "");
  });
}

test("a producer and a follower lose and double nothing across a restart, and large parts come whole", async () => {
  const following = all(turnlog.follow("a/é"));
  await turnlog.run("a/é", async (run) => {
    run.user("Read it.");
    run.reasoning().append("Hm.");
    run.toolResult(run.toolCall("read", { path: "a" }), LARGE);
    await run.flush();

    await server.stop();
    await run.say("Done 😀".split(""));
    run.usage("m", { inputTokens: 10, cachedTokens: 4 });
    await server.restart();
  });
  await turnlog.append({ sessionId: "a/é", events: [{ sessionEnded: {} }] });

  assert.ok((await lines("a/é")).join("|") === ["Read it.", "Hm.", '{"path":"a"}', LARGE, "Done 😀"].join("|"));
  const seqs = (/** @type {import("turnlog").v1.Event[]} */ events) => events.map((event) => event.seq);
  assert.deepEqual(seqs(await following), seqs(await all(turnlog.listEvents({ sessionId: "a/é", pageSize: 3 }))));
  assert.equal((await turnlog.getSession({ sessionId: "a/é" })).session?.usage?.inputTokens, "6");
});

test("a run fails with its work, and one that is canceled is lost", async () => {
  await assert.rejects(
    turnlog.run("failed", () => assert.fail("broken")),
    /broken/,
  );
  assert.equal((await all(turnlog.listRuns({ sessionId: "failed" })))[0].error?.message, "broken");

  const canceled = turnlog.run("canceled", async (run) => {
    await run.flush();
    await turnlog.cancel({ sessionId: "canceled" });
    await run.say("Too late.");
  });
  await assert.rejects(canceled, RunLost);
});

test("a worker keeps its lease, hands its run on when it is stopped, and waits for an approval that the feed tells of", async () => {
  await turnlog.applyAgent({ name: "payer" });
  const { cursor } = await turnlog.listChanges({ fromNow: true });
  const { runId } = await turnlog.sendMessage({ sessionId: "paid", agent: "payer", parts: [{ text: LARGE }] });

  const [first, second, stopped] = [new AbortController(), new AbortController(), gate()];
  const stalling = turnlog.serve("payer", (run) => stopped.then(() => run.say("No")), {
    leasePeriodMs: 1_500,
    signal: first.signal,
  });
  const expiry = async () => (await turnlog.getRun({ sessionId: "paid", runId })).run?.leaseExpireTime ?? "";
  const granted = await eventually("a lease", expiry);
  await eventually("a renewal", async () => (await expiry()) > granted);
  first.abort();
  stopped.open();
  await stalling;

  const answer = async (/** @type {import("turnlog").Run} */ run) => {
    const { decision } = await turnlog.waitForAnswer(run, run.ask("May I?", { approveCall: run.toolCall("pay", {}) }));
    await run.say(`${run.message.length} ${decision}`);
  };
  const serving = turnlog.serve("payer", answer, { signal: second.signal });

  for await (const { changes } of turnlog.changes({ cursor, filter: { agent: "payer" } })) {
    for (const { seq } of changes.filter((change) => change.type === "interaction.requested")) {
      const interactionId = (await turnlog.getEvent({ sessionId: "paid", seq })).event?.interactionRequested
        ?.interactionId;
      await turnlog.answer({ sessionId: "paid", runId, interactionId, decision: "DECISION_APPROVED" });
    }
    if (changes.some((change) => change.type === "run.completed")) break;
  }
  second.abort();
  await serving;
  assert.equal((await lines("paid")).at(-1), `${LARGE.length} DECISION_APPROVED`);
});

test("a token is fetched anew once it has expired, and a refusal has its reason", async () => {
  await turnlog.run("hers", (run) => run.say("Hello."), { endUser: "ada" });
  let count = 0;
  const grant = { endUser: "ada", rights: [/** @type {const} */ ("TOKEN_RIGHT_READ")] };
  const token = async () => (await turnlog.createToken({ grant, lifetimeMs: ++count === 1 ? 2_000 : 0 })).token ?? "";
  const page = new Turnlog({ url: server.url, token });

  await eventually("a second token", async () => (await page.export("hers", "markdown")) && count === 2);
  await assert.rejects(page.getSession({ sessionId: "paid" }), { name: "TurnlogError", reason: "session_not_found" });
  await assert.rejects(all(page.follow("hers")), { reason: "insufficient_rights" });
});

test("the session store gives back what it was given, lists it at once, and deletes it", async () => {
  const file = await readFile(join(import.meta.dirname, "../../recordings/claude-code/tool.transcript.jsonl"), "utf8");
  const entries = [
    ...file
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line)),
    { type: "odd", text: "\ud83d \u2028" },
  ];
  const [store, key] = [new SessionStore(turnlog), { projectKey: "-home/é", sessionId: "s" }];
  const child = { ...key, subpath: "subagents/agent-1" };

  assert.equal(await store.load(key), null);
  await store.append(key, entries);
  await store.append(child, [{ type: "x" }]);
  assert.deepEqual([await store.load(key), await store.listSubkeys(key)], [entries, [child.subpath]]);
  assert.deepEqual(
    (await store.listSessions(key.projectKey)).map((session) => session.sessionId),
    ["s"],
  );
  assert.ok((await lines(SessionStore.sessionId(key))).length > 2);

  await store.delete(child);
  assert.deepEqual([await store.load(child), await store.listSubkeys(key)], [null, []]);
  await store.delete(key);
  assert.deepEqual([await store.load(key), await store.listSessions(key.projectKey)], [null, []]);
});
