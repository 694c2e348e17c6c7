// The stock clients chat with an agent through its own routes, while a worker does the agent's part.

import assert from "node:assert/strict";
import { test } from "node:test";
import { HttpAgent } from "@ag-ui/client";

import { aiSdk, createChat, shownByAiSdk } from "../support/clients.js";
import { Producer } from "../support/producer.js";
import { startServer } from "../support/server.js";

const server = await startServer();
const headers = { authorization: `Bearer ${server.key}` };
const patience = { timeout: 120_000 };

/**
 * Claims the agent's next run, writes what `work` adds, and lets the run go.
 * @param {string} agent
 * @param {(run: Producer, claimed: any) => unknown} work
 */
async function serve(agent, work) {
  const { claimed } = await server.call("WorkerService/ClaimRun", { agent, waitMs: 60_000 });
  const run = new Producer(server, claimed.sessionId, claimed.run.runId, claimed.lease.token);
  await work(run, claimed);
  await run.send();
  await server.call("IngestService/ReleaseLease", {
    sessionId: run.sessionId,
    runId: run.runId,
    leaseToken: run.leaseToken,
  });
}

/**
 * A worker's part that calls a tool, and waits for an approval or for the client to run it.
 * @param {string} callId
 * @param {"APPROVAL" | "CLIENT_TOOL"} kind
 */
function ask(callId, kind) {
  const interactionRequested = { interactionId: `ask-${callId}`, callId, kind: `INTERACTION_KIND_${kind}` };
  return (/** @type {Producer} */ run) => run.call(callId, "locate", "{}").close(callId).add({ interactionRequested });
}

/**
 * What the log has of the user's side: their words, and their answers.
 * @param {string} session
 */
async function heard(session) {
  return (await server.export(session, "messages")).flatMap((message) => {
    if (message.resolution) return [`${message.resolution.decision} ${message.resolution.data ?? ""}`.trim()];
    return message.role === "ROLE_USER" ? [message.parts[0].text] : [];
  });
}

test("AG-UI's HttpAgent chats, approves a call and runs a tool of its own", patience, async (context) => {
  const name = "ag-ui";
  const warnings = context.mock.method(console, "warn");
  await server.call("AdminService/ApplyAgent", { name });
  const agent = new HttpAgent({ url: `${server.url}/v1/agents/${name}/ag-ui`, headers, threadId: name });
  const tools = [{ name: "locate", description: "Where the user is", parameters: { type: "object" } }];

  agent.addMessage({ id: "1", role: "user", content: "Hi" });
  await Promise.all([agent.runAgent(), serve(name, (run) => run.say("Hello").complete())]);

  agent.addMessage({ id: "2", role: "user", content: "Where am I?" });
  await Promise.all([
    agent.runAgent({ tools }),
    serve(name, (run, claimed) => {
      assert.equal(claimed.assignment.options.clientTools[0].name, "locate");
      ask("c1", "APPROVAL")(run);
    }),
  ]);
  await Promise.all([
    agent.runAgent({ tools, resume: [{ interruptId: "ask-c1", status: "resolved", payload: { approved: true } }] }),
    serve(name, (run) => ask("c2", "CLIENT_TOOL")(run.result({ callId: "c1", text: "Europe" }))),
  ]);

  agent.addMessage({ id: "3", role: "tool", toolCallId: "c2", content: "Oslo" });
  await Promise.all([
    agent.runAgent({ tools }),
    serve(name, (run) => run.result({ callId: "c2", text: "Oslo" }).say("In Oslo").complete()),
  ]);

  const shown = agent.messages.filter((message) => message.content).map(({ role, content }) => [role, content]);
  assert.deepEqual(shown, [
    ["user", "Hi"],
    ["assistant", "Hello"],
    ["user", "Where am I?"],
    ["tool", "Europe"],
    ["tool", "Oslo"],
    ["assistant", "In Oslo"],
  ]);
  assert.deepEqual(await heard(name), ["Hi", "Where am I?", "DECISION_APPROVED", 'DECISION_ANSWERED "Oslo"']);
  assert.equal(warnings.mock.callCount(), 0);
});

for (const version of /** @type {const} */ ([6, 7])) {
  /** @param {string} name the agent and the session */
  const open = (name) => createChat(version, { api: `${server.url}/v1/agents/${name}/ai-sdk`, headers }, name);

  test(`useChat of ai ${version} chats, denies a call, runs a tool and regenerates`, patience, async () => {
    const name = `chat-${version}`;
    await server.call("AdminService/ApplyAgent", { name });
    const { client, texts } = open(name);

    await Promise.all([client.sendMessage({ text: "Where am I?" }), serve(name, ask("c1", "APPROVAL"))]);
    await client.addToolApprovalResponse({ id: "ask-c1", approved: false, reason: "Ask me" });
    await Promise.all([client.sendMessage(), serve(name, ask("c2", "CLIENT_TOOL"))]);
    await client.addToolOutput({ tool: "locate", toolCallId: "c2", output: { city: "Oslo" } });
    await Promise.all([
      client.sendMessage(),
      serve(name, (run) => run.result({ callId: "c2", json: '{"city":"Oslo"}' }).say("In Oslo").complete()),
    ]);

    const states = client.messages[1].parts.filter(aiSdk[6].isToolUIPart).map((part) => part.state);
    assert.deepEqual([client.error, states], [undefined, ["output-denied", "output-available"]]);

    await Promise.all([client.sendMessage({ text: "Thanks" }), serve(name, (run) => run.say("Hm").complete())]);
    await Promise.all([client.regenerate(), serve(name, (run) => run.say("Welcome").complete())]);

    assert.deepEqual([texts(), client.status], [["Where am I?", "In Oslo", "Thanks", "Welcome"], "ready"]);
    assert.deepEqual(await heard(name), [
      "Where am I?",
      'DECISION_REJECTED "Ask me"',
      'DECISION_ANSWERED {"city":"Oslo"}',
      "Thanks",
    ]);
  });

  test(`useChat of ai ${version} takes up an answer that another page dropped`, patience, async () => {
    const name = `dropped-${version}`;
    await server.call("AdminService/ApplyAgent", { name });
    const [before, after] = [open(name), open(name)];
    const sent = before.client.sendMessage({ text: "Hi" });
    let resumed = sent;

    await serve(name, async (run) => {
      await run.open("m", "MESSAGE", { text: "He" }).send();
      await before.shows("HiHe");
      await Promise.all([before.client.stop(), sent]);

      resumed = after.client.resumeStream();
      await after.shows("He");
      run.append("m", { text: "llo" }).close("m").complete();
    });
    await resumed;
    await after.client.resumeStream();

    assert.deepEqual([shownByAiSdk(after.client.messages).texts, after.client.status], [["Hello"], "ready"]);
  });
}
