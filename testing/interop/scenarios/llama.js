// A real model, served by llama.cpp, finishes a tool task through `turnlog run`.
// The model is tiny and copies the examples in its template, so this tests the protocol and the loop, not ability.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, readFile, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { setTimeout } from "node:timers/promises";
import { fileURLToPath } from "node:url";

import { startServer } from "../support/server.js";

const model = process.env.TURNLOG_LLAMA_MODEL ?? assert.fail("run this through scripts/interop");
const template = fileURLToPath(new URL("../llama/template.jinja", import.meta.url));

const workspace = await mkdtemp(join(tmpdir(), "turnlog-llama-"));
after(() => rm(workspace, { recursive: true, force: true }));
const [server, baseUrl] = await Promise.all([startServer(), startLlama()]);

test("a model writes a file with a tool, and answers once it has the result", { timeout: 600_000 }, async () => {
  const spec = {
    provider: "openai-chat",
    baseUrl,
    model: "smollm2",
    systemPrompt: "You are a helpful assistant.",
    tools: ["write"],
    toolPlace: "TOOL_PLACE_CLIENT",
    toolCalling: "TOOL_CALLING_NATIVE",
    limits: { maxSteps: 3, maxOutputTokens: 100 },
    modelOptions: JSON.stringify({ temperature: 0 }),
  };
  await server.call("AdminService/ApplyAgent", { name: "small", spec });

  const prompt = "Use the write tool to write the text hello to the file hello.txt. Then say done.";
  const options = ["--agent", "small", "--session", "task", "--workspace", workspace, "--yes"];
  const { stdout, stderr } = await server.run("run", prompt, ...options);

  assert.match(stdout, /done/i, stderr);
  assert.equal(await readFile(join(workspace, "hello.txt"), "utf8"), "hello");

  const { runs } = await server.call("SessionService/ListRuns", { sessionId: "task" });
  assert.equal(runs[0].status, "RUN_STATUS_COMPLETED");
  assert.ok(Number(runs[0].usage.outputTokens) > 0);
});

/** Starts llama-server on a free port, and gives its base URL once the model is loaded. */
async function startLlama() {
  const listening = ["--host", "127.0.0.1", "--port", "0", "--offline", "--no-ui"];
  const size = ["--threads", "1", "--parallel", "1", "--ctx-size", "2048"];
  const words = ["--model", model, "--alias", "smollm2", "--chat-template-file", template, ...listening, ...size];

  const child = spawn("llama-server", words, { env: { PATH: process.env.PATH, HOME: workspace } });
  const exit = once(child, "exit");
  let log = "";
  for (const output of [child.stdout, child.stderr]) output.on("data", (chunk) => (log += chunk));

  after(async () => {
    child.kill("SIGKILL");
    await exit;
  });

  for (;;) {
    const url = /listening on (http:\/\/127\.0\.0\.1:\d+)/.exec(log)?.[1];
    if (url && (await fetch(`${url}/health`)).ok) return `${url}/v1`;

    assert.equal(child.exitCode ?? child.signalCode, null, `llama-server stopped:\n${log}`);
    await setTimeout(100);
  }
}
