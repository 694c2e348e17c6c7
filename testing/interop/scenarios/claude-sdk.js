// The real Claude Agent SDK, which resumes a session from Turnlog on a machine that has never seen it.

import assert from "node:assert/strict";
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { test } from "node:test";

import { Program } from "../support/program.js";
import { scratchFolder, startServer } from "../support/server.js";

const python = process.env.TURNLOG_PYTHON ?? assert.fail("run this through scripts/interop");
const server = await startServer();

/** It speaks Anthropic's protocol, and says whether it has been told of a heron. */
const model = createServer(async (request, response) => {
  const body = /** @type {any} */ (await json(request).catch(() => ({})));
  const text = JSON.stringify(body.messages ?? "").includes("heron") ? "You saw a heron." : "No idea.";
  const message = { id: `msg_${Date.now()}`, type: "message", role: "assistant", model: body.model, content: [] };

  response.writeHead(200, { "content-type": "text/event-stream" });
  for (const event of [
    { type: "message_start", message: { ...message, usage: { input_tokens: 100, output_tokens: 1 } } },
    { type: "content_block_start", index: 0, content_block: { type: "text", text: "" } },
    { type: "content_block_delta", index: 0, delta: { type: "text_delta", text } },
    { type: "content_block_stop", index: 0 },
    { type: "message_delta", delta: { stop_reason: "end_turn" }, usage: { output_tokens: 10 } },
    { type: "message_stop" },
  ]) {
    response.write(`event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`);
  }
  response.end();
});
await once(model.listen(0, "127.0.0.1").unref(), "listening");

test("the guide's program goes on from Turnlog with an empty home", { timeout: 300_000 }, async () => {
  const guide = await readFile(join(import.meta.dirname, "../../../docs/guides/claude-agent-sdk.md"), "utf8");
  const [source, cwd] = [/```python\n(.*?)```/s.exec(guide)?.[1] ?? "", await scratchFolder()];
  const { port } = /** @type {import("node:net").AddressInfo} */ (model.address());

  const ask = async (/** @type {string[]} */ ...words) => {
    const anthropic = { ANTHROPIC_BASE_URL: `http://127.0.0.1:${port}`, ANTHROPIC_API_KEY: "none" };
    const env = {
      ...server.env,
      ...anthropic,
      HOME: await scratchFolder(),
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
    };
    const program = new Program(python, ["-B", "-c", source, ...words], { env, cwd });
    await program.exits();
    return program.stdout.trim().split("\n");
  };

  const [id] = await ask("I saw a heron.");
  assert.deepEqual(await ask("What did I see?", id), [id, "You saw a heron."]);

  const { sessions } = await server.call("SessionService/ListSessions", {});
  const { runs } = await server.call("SessionService/ListRuns", { sessionId: sessions[0].sessionId });
  assert.deepEqual(
    runs.map((/** @type {any} */ run) => [run.status, run.usage.outputTokens]),
    Array(2).fill(["RUN_STATUS_COMPLETED", "10"]),
  );
});
