// The agents of the examples, moved to a scenario's own model and ports.

import assert from "node:assert/strict";
import { readFile, writeFile } from "node:fs/promises";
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
