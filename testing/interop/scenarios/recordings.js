// Every recording that can be imported streams to each stock client as its history has it.

import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { test } from "node:test";
import { fileURLToPath } from "node:url";

import { checkSession } from "../support/check.js";
import { startServer } from "../support/server.js";

const RECORDINGS = fileURLToPath(new URL("../../recordings/", import.meta.url));
const STREAM = /\.(jsonl|sse|export\.json)$/;

const server = await startServer();
const files = readdirSync(RECORDINGS, { recursive: true, encoding: "utf8" }).filter((file) => STREAM.test(file));
assert.notDeepEqual(files, []);

for (const file of files.toSorted()) {
  test(file, async () => {
    // Some recordings break a rule on purpose. The import then says so, and what it stored must still stream.
    const session = file.replaceAll("/", "-");
    const { stdout, stderr } = await server.run("import", RECORDINGS + file, "--session", session);
    const sessions = stdout.split("\n").filter(Boolean);
    assert.notDeepEqual(sessions, [], stderr);

    for (const imported of sessions) {
      await checkSession(server, imported);
    }
  });
}
