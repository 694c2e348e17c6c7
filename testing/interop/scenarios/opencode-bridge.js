// The real opencode behind `turnlog bridge opencode`. Only the model is scripted.

import assert from "node:assert/strict";
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { after, test } from "node:test";

import { Conversation, eventually } from "../support/conversation.js";
import { Model, gate } from "../support/model.js";
import { startOpencode } from "../support/opencode.js";
import { startServer } from "../support/server.js";

const model = new Model();
const [server, opencode] = await Promise.all([startServer(), model.start().then(startOpencode)]);

const startBridge = (/** @type {string[]} */ ...more) =>
  server.start(
    "bridge",
    "opencode",
    "--opencode-url",
    opencode.relay.url,
    "--agent",
    "coder",
    "--lease-ms",
    "2000",
    ...more,
  );

await server.call("AdminService/ApplyAgent", { name: "coder", spec: {} });
let bridge = startBridge();
after(() => bridge.kill("SIGKILL"));

/** @param {NodeJS.Signals} signal */
async function stopBridge(signal) {
  bridge.kill(signal);
  return (await once(bridge, "exit"))[0];
}

const talk = (/** @type {string} */ sessionId) => new Conversation(server, "coder", sessionId);
const bash = (/** @type {string} */ command) => ({ tool: "bash", input: { command, description: "A command" } });
const read = (/** @type {string} */ name) => readFile(join(opencode.workspace, name), "utf8");

test("a prompt is answered, the next goes on from it, and clearing the context starts afresh", async () => {
  const user = talk("prompt");
  model.on("My boat is Marigold.", ["Noted: ", "Marigold."]);
  await user.say("My boat is Marigold.");
  assert.deepEqual((await user.ended()).usage, { inputTokens: "100", outputTokens: "10", costUsd: 0 });
  assert.deepEqual(await user.lines(), ["user: My boat is Marigold.", "assistant: Noted: Marigold."]);

  const requests = model.on("Which boat?", ["Marigold."], ["I do not know."]);
  await user.say("Which boat?");
  await user.ended();
  await user.control("ClearContext");
  await user.say("Which boat?");
  await user.ended();
  assert.deepEqual(
    requests.map((request) => request.said),
    [["My boat is Marigold.", "Noted: Marigold.", "Which boat?"], ["Which boat?"]],
  );
});

test("a permission is answered through Turnlog, and only an approved command runs", async () => {
  const user = talk("permission");
  model.on("Write no.", [bash("echo no | tee -a answers")]);
  await user.say("Write no.");
  await user.answer("--reject");
  await user.ended();
  assert.match((await user.lines())[2], /^error: The user rejected permission/);

  model.on("Write yes.", [bash("echo yes | tee -a answers")], ["Written."]);
  await user.say("Write yes.");
  assert.match((await user.asked()).prompt, /tee -a answers/);
  await user.answer("--approve");
  await user.ended();
  assert.deepEqual(await user.lines(), ["user: Write yes.", "call: bash", "result: yes", "assistant: Written."]);
  assert.equal(await read("answers"), "yes\n");
});

test("a question is answered through Turnlog", async () => {
  const user = talk("question");
  const options = ["Red", "Blue"].map((label) => ({ label, description: label }));
  const input = { questions: [{ question: "Which colour?", header: "Colour", options }] };
  const requests = model.on("Paint it.", [{ tool: "question", input }], ["Blue it is."]);

  await user.say("Paint it.");
  await user.answer("--text", "Blue");
  await user.ended();
  assert.match(requests[1].said.join("\n"), /"Which colour\?"="Blue"/);
});

test("a cancel stops the model and keeps the partial answer, and so does a message that interrupts", async () => {
  const user = talk("cancel");
  const requests = model.on("Tell a story.", ["Once", gate()], ["Long ago", gate()]);
  await user.say("Tell a story.");
  await user.shows("assistant: Once");
  await server.run("sessions", "cancel", "cancel");
  await user.ended("CANCELED");
  await eventually("opencode to drop its request", () => requests[0].isDropped);
  assert.deepEqual(await user.lines(), ["user: Tell a story.", "assistant: Once"]);

  model.on("Never mind.", ["Very well."]);
  await user.say("Tell a story.");
  await user.shows("assistant: Long ago");
  await user.say("Never mind.", "INTERRUPT");
  await user.ended();
  assert.deepEqual(await user.lines(), ["user: Never mind.", "assistant: Very well."]);
  assert.ok(requests[1].isDropped);
});

test("a steering message joins the run", async () => {
  const [user, rest] = [talk("steer"), gate()];
  model.on("Count.", ["One", rest, ", two."]);
  model.on("In French.", ["Un, deux."]);
  await user.say("Count.");
  await user.shows("assistant: One");
  await user.say("In French.", "STEER");
  await user.shows("user: In French.");
  rest.open();

  await user.ended();
  const expected = ["user: Count.", "assistant: One, two.", "user: In French.", "assistant: Un, deux."];
  assert.deepEqual(await user.lines(), expected);
});

test("a bridge that is killed in mid-answer is followed by one that does not prompt again", async () => {
  const [user, rest] = [talk("restart"), gate()];
  const requests = model.on("Recite.", [bash("echo ran >> runs; echo ok")], ["Monday, ", rest, "Tuesday."]);
  await user.say("Recite.");
  await user.shows("assistant: Monday, ");

  await stopBridge("SIGKILL");
  bridge = startBridge();
  await eventually("the takeover", async () => (await user.run()).leaseHolder?.endsWith(` ${bridge.pid}`));
  rest.open();

  assert.equal((await user.ended()).usage.inputTokens, "200");
  assert.deepEqual(await user.lines(), ["user: Recite.", "call: bash", "result: ok", "assistant: Monday, Tuesday."]);
  assert.equal(requests.length, 2);
  assert.equal(await read("runs"), "ran\n");
});

test("an approval that is given while no bridge runs reaches opencode from the next", async () => {
  const user = talk("away");
  model.on("Write later.", [bash("echo later | tee -a later")], ["Written."]);
  await user.say("Write later.");
  await user.asked();

  assert.equal(await stopBridge("SIGTERM"), 0);
  await user.answer("--approve");
  bridge = startBridge();
  await user.ended();
  assert.equal(await read("later"), "later\n");
});

test("what opencode and its sub-agent do while the connection is broken is read from its history", async () => {
  const [user, rest] = [talk("repair"), gate()];
  const input = { description: "Look", prompt: "Look around.", subagent_type: "general" };
  model.on("Delegate.", [{ tool: "task", input }], ["All done."]);
  model.on("Look around.", ["Looking", rest, " now.", bash("echo seen")], ["I saw it."]);
  await user.say("Delegate.");
  await user.shows("  assistant: Looking");

  opencode.relay.cut();
  rest.open();
  await eventually("opencode to finish", opencode.isIdle);
  opencode.relay.mend();

  await user.ended();
  const lines = await user.lines();
  assert.deepEqual(
    lines.filter((line) => line.startsWith("  ")).map((line) => line.trim()),
    ["user: Look around.", "assistant: Looking now.", "call: bash", "result: seen", "assistant: I saw it."],
  );
  assert.equal(lines.at(-1), "assistant: All done.");
});

test("a run fails when opencode stays out of reach, and the next one stops what is left of it", async () => {
  const user = talk("unreachable");
  await stopBridge("SIGTERM");
  bridge = startBridge("--stall-timeout-ms", "8000");
  const requests = model.on("Go on and on.", ["On and", gate()]);
  await user.say("Go on and on.");
  await user.shows("assistant: On and");

  opencode.relay.cut();
  assert.equal((await user.ended("FAILED")).error.code, "backend_unreachable");
  opencode.relay.mend();

  model.on("Enough.", ["Stopped."]);
  await user.say("Enough.");
  await user.ended();
  assert.deepEqual(await user.lines(), ["user: Enough.", "assistant: Stopped."]);
  assert.ok(requests[0].isDropped);

  await stopBridge("SIGTERM");
  bridge = startBridge();
});

test("a model that opencode does not know fails the run in opencode's words", async () => {
  const user = talk("unknown-model");
  await server.call("AdminService/ApplyAgent", { name: "coder", spec: { model: "scripted/absent" } });
  await user.say("Hello?");
  assert.match((await user.ended("FAILED")).error.message, /scripted\/absent/);
});

test("a silent turn outlives its idle limit while opencode is busy, and keeps its parts when it dies", async () => {
  const user = talk("silence");
  await server.call("AdminService/ApplyAgent", { name: "coder", spec: { limits: { idleTimeoutMs: 5_000 } } });
  model.on("Think hard.", ["Hmm", gate()]);
  await user.say("Think hard.");
  await user.shows("assistant: Hmm");

  const outlivedAt = Date.now() + 7_000;
  await eventually("the limit to pass", () => Date.now() > outlivedAt);
  assert.equal((await user.run()).status, "RUN_STATUS_RUNNING");

  await opencode.kill();
  assert.equal((await user.ended("FAILED")).error.code, "idle_timeout");
  assert.deepEqual(await user.lines(), ["user: Think hard.", "assistant: Hmm"]);
});
