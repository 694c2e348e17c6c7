// The agents of the examples, moved to a scenario's own model and ports.

import assert from "node:assert/strict";
import { once } from "node:events";
import { readFile, writeFile } from "node:fs/promises";
import { createServer } from "node:net";
import { basename, join } from "node:path";

import { scratchFolder } from "./server.js";

export const examples = join(import.meta.dirname, "../../../examples");

/**
 * @param {import("./server.js").Server} server
 * @param {string} file
 * @param {string} modelUrl
 * @param {string} origin of its tools
 */
export async function applyExample(server, file, modelUrl, origin, edit = (/** @type {string} */ text) => text) {
  const text = (await readFile(join(examples, file), "utf8"))
    .replaceAll(/http:\/\/127\.0\.0\.1:\d+/g, origin)
    .replace(/^provider = .*\n.*\n.*$/m, `provider = "openai-chat"\nmodel = "scripted"\nbase_url = "${modelUrl}"`);

  const path = join(await scratchFolder(), basename(file));
  await writeFile(path, edit(text));
  assert.doesNotMatch((await server.run("agents", "apply", path)).stderr, /error/);
}

/** For a server whose address must be known before it starts. */
export async function freePort() {
  const listener = createServer().listen(0, "127.0.0.1");
  await once(listener, "listening");
  const { port } = /** @type {import("node:net").AddressInfo} */ (listener.address());
  await once(listener.close(), "close");
  return String(port);
}
