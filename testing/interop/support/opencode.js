// The real `opencode serve`, with a scratch home, behind a relay that a test can cut.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdir, mkdtemp, rm, writeFile } from "node:fs/promises";
import { connect, createServer } from "node:net";
import { networkInterfaces, tmpdir } from "node:os";
import { join } from "node:path";
import { after } from "node:test";

import { eventually } from "./conversation.js";

/** @import { AddressInfo, Socket } from "node:net" */

const build = process.arch === "x64" ? "x64-baseline" : process.arch;
const program = join(import.meta.dirname, `../agents/node_modules/opencode-linux-${build}/bin/opencode`);
const DISABLED = ["AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD", "CLAUDE_CODE"];

/**
 * Starts opencode, which stops when the scenario's tests are done.
 * @param {string} modelUrl
 */
export async function startOpencode(modelUrl) {
  assert.deepEqual(Object.keys(networkInterfaces()), ["lo"], "run this through scripts/interop");

  const home = await mkdtemp(join(tmpdir(), "turnlog-opencode-"));
  const workspace = join(home, "project");
  await mkdir(workspace);
  await mkdir(join(home, ".config/opencode"), { recursive: true });
  await writeFile(join(home, ".config/opencode/opencode.json"), JSON.stringify(settings(modelUrl)));

  const switches = Object.fromEntries(DISABLED.map((name) => [`OPENCODE_DISABLE_${name}`, "1"]));
  const env = { PATH: process.env.PATH, HOME: home, npm_config_offline: "true", ...switches };
  const child = spawn(program, ["serve", "--pure", "--port", "0"], { env, cwd: workspace });
  const exit = once(child, "exit");
  let log = "";
  for (const output of [child.stdout, child.stderr]) output.on("data", (chunk) => (log += chunk));

  const kill = async () => void (child.kill("SIGKILL"), await exit);
  after(async () => {
    await kill();
    await rm(home, { recursive: true, force: true });
  });

  const port = await eventually("opencode to listen", () => {
    assert.equal(child.exitCode ?? child.signalCode, null, `opencode stopped:\n${log}`);
    return Number(/listening on http:\S+:(\d+)\s/.exec(log)?.[1]);
  });
  const isIdle = async () => (await (await fetch(`http://127.0.0.1:${port}/session/status`)).text()) === "{}";
  return { workspace, kill, isIdle, relay: await startRelay(port) };
}

/** @param {string} baseURL */
function settings(baseURL) {
  const models = { model: { tool_call: true, limit: { context: 100_000, output: 4_000 } } };
  return {
    share: "disabled",
    lsp: false,
    formatter: false,
    enabled_providers: ["scripted"],
    model: "scripted/model",
    small_model: "scripted/model",
    provider: { scripted: { npm: "@ai-sdk/openai-compatible", options: { baseURL, apiKey: "none" }, models } },
    permission: { bash: { "*": "allow", "tee *": "ask" } },
  };
}

/** @param {number} port */
async function startRelay(port) {
  /** @type {Set<Socket>} */
  const sockets = new Set();
  let isCut = false;

  const server = createServer((near) => {
    if (isCut) return void near.destroy();
    const far = connect(port, "127.0.0.1");
    for (const [from, to] of [
      [near, far],
      [far, near],
    ]) {
      sockets.add(from);
      from.on("error", () => {}).on("close", () => (sockets.delete(from), to.destroy()));
      from.pipe(to);
    }
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");

  return {
    url: `http://127.0.0.1:${/** @type {AddressInfo} */ (server.address()).port}`,
    cut() {
      isCut = true;
      for (const socket of sockets) socket.destroy();
    },
    mend: () => void (isCut = false),
  };
}
