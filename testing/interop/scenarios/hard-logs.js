// Logs that neither protocol has words for, read by each stock client and resumed after every frame.

import assert from "node:assert/strict";
import { test } from "node:test";

import { checkSession } from "../support/check.js";
import { AgUiClient } from "../support/clients.js";
import { Producer } from "../support/producer.js";
import { startServer } from "../support/server.js";

const server = await startServer();
const error = { code: "overloaded", message: "try later" };

/**
 * @param {string} name
 * @param {(run: (runId: string) => Producer) => Promise<unknown>} write
 * @param {(client: AgUiClient) => void} [inspect] further checks on what AG-UI's client holds
 */
function scenario(name, write, inspect) {
  test(name, async () => {
    await write((runId) => new Producer(server, name, runId));
    await checkSession(server, name, { everyFrame: true });

    const client = new AgUiClient();
    await client.read(await server.stream(name, "format=ag-ui&follow=false"));
    inspect?.(client);
  });
}

/** @param {AgUiClient} client */
function argumentsOf(client) {
  const calls = client.messages.flatMap((message) => (message.role === "assistant" && message.toolCalls) || []);
  return calls.map((call) => call.function.arguments);
}

scenario("three runs, of which the second fails with a call open", async (run) => {
  await run("1").say("One.").complete().send();
  await run("2").open("m", "MESSAGE", { text: "Tw" }).call("c1", "read", '{"pa').add({ runFailed: { error } }).send();
  await run("3").say("Three.").complete().send();
});

scenario("two runs at once", async (run) => {
  const first = await run("1").open("m", "MESSAGE", { text: "Fir" }).send();
  const second = await run("2").open("m", "MESSAGE", { text: "Sec" }).send();
  await first.append("m", { text: "st." }).send();
  await second.append("m", { text: "ond." }).close("m").complete().send();
  await first.close("m").complete().send();
});

scenario(
  "snapshots that replace streamed words, reasoning and arguments",
  (run) => {
    const producer = run("1").say("Kept. ").open("t", "REASONING", { text: "Hm" }).close("t", { text: "Aha" });
    producer.call("c1", "read", '{"path":').append("c1", { toolCall: { arguments: '"a"}' } });
    producer.close("c1", { toolCall: { callId: "c1", name: "read", arguments: '{"path":"b"}' } });
    return producer.open("m", "MESSAGE", { text: "Wrong" }).close("m", { text: "Right." }).complete().send();
  },
  (client) => {
    assert.deepEqual(argumentsOf(client), ['{"path":"b"}']);
    assert.deepEqual(
      client.messages.filter(({ role }) => role === "reasoning").map(({ content }) => content),
      ["Aha"],
    );
  },
);

scenario("a cancel that keeps its answer, and one that discards it", async (run) => {
  await run("1")
    .open("m", "MESSAGE", { text: "Hel" })
    .add({ runCanceled: { reason: "enough" } })
    .send();

  const second = run("2").say("Secret.").call("c1", "shell", "{}").close("c1").result({ callId: "c1", text: "ran" });
  await second
    .call("c2", "write", "{")
    .open("m", "MESSAGE", { text: "More" })
    .add({ runCanceled: { discard: true } })
    .send();
});

scenario(
  "an approval inside a sub-agent of a sub-agent, and a question that is still open",
  (run) => {
    const producer = run("1").call("c1", "task", "{}").close("c1");
    producer
      .in("a")
      .add({ scopeStarted: { name: "planner", callId: "c1" } })
      .open("m", "MESSAGE", { text: "Inner" });
    producer
      .in("b")
      .add({ scopeStarted: { name: "worker", parentScopeId: "a" } })
      .call("c1", "shell", "{}");
    producer.add({ interactionRequested: { interactionId: "i1", kind: "INTERACTION_KIND_APPROVAL", callId: "c1" } });
    producer.add({ interactionResolved: { interactionId: "i1", decision: "DECISION_APPROVED" } }).close("c1");
    producer.result({ callId: "c1", text: "no such file", isError: true }).add({ scopeEnded: { error } });
    producer.in("a").append("m", { text: " words" }).close("m").add({ scopeEnded: {} });

    const question = { interactionId: "i2", kind: "INTERACTION_KIND_QUESTION", prompt: "Which?", schema: "{}" };
    return producer
      .in("")
      .result({ callId: "c1", json: "null" })
      .say("Outer.")
      .add({ interactionRequested: question })
      .send();
  },
  (client) => {
    assert.deepEqual(
      client.pendingInterrupts.map(({ id, message }) => [id, message]),
      [["i2", "Which?"]],
    );
    assert.equal(client.messages.find(({ subagentRunId }) => subagentRunId === "a")?.content, "Inner words");
  },
);

scenario(
  "a run that is interrupted in mid-call and resumes after another",
  async (run) => {
    const first = run("1").open("m", "MESSAGE", { text: "Hel" }).call("c1", "read", "[1");
    await first.add({ runInterrupted: {} }).send();
    await run("2").call("c1", "read", "[3]").close("c1").say("Meanwhile.").complete().send();

    first
      .add({ runProgress: {} })
      .append("m", { text: "lo. " })
      .append("c1", { toolCall: { arguments: ",2]" } });
    await first.close("m").close("c1").complete().send();
  },
  (client) => assert.deepEqual(argumentsOf(client), ["[1,2]", "[3]"]),
);

scenario("values that a JavaScript client is wary of", (run) => {
  const producer = run("1").call("c1", "edit", '{"__proto__":{"a":1}}').close("c1");
  producer.result({ callId: "c1", json: '{"constructor":{"prototype":1},"half":"\\ud83d"}' });
  producer.add({ usageReported: { usage: { inputTokens: "18446744073709551615" } } });
  return producer.add({ errorNoted: { error } }).say("a\u0000b\r\n\ndata: \u2028😀").complete().send();
});
