// The README's commands, run as they are written: the command line, curl with JSON, and grpcurl by reflection.

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { readFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { promisify } from "node:util";

import { startServer } from "../support/server.js";

const root = join(import.meta.dirname, "../..");

test("the commands under 'Try it' work as pasted", async () => {
  const server = await startServer();
  const readme = await readFile(join(root, "README.md"), "utf8");
  const section = readme.split("\n## ").find((text) => text.startsWith("Try it")) ?? "";

  // The first block loads the default folder's settings, for which this server's stand in.
  const blocks = [...section.matchAll(/^```sh\n(.*?)^```/gms)].slice(1).map((match) => match[1]);
  const path = `${dirname(process.env.TURNLOG_PROGRAM ?? "")}:${process.env.PATH}`;
  const env = { PATH: path, TURNLOG_URL: server.url, TURNLOG_API_KEY: server.key };
  const { stdout } = await promisify(execFile)("bash", ["-euc", blocks.join("\n")], { cwd: root, env });

  for (const expected of [
    /^demo$/m,
    /^## Turn 1$/m,
    /"type": ?"tool_use"/,
    /RECEIPT_STATUS_STORED/,
    /"text": ?"Hello, world\."/,
    /^turnlog\.v1\.IngestService$/m,
    /^turnlog\.v1\.SessionService$/m,
    /"headSeq": "6"/,
  ]) {
    assert.match(stdout, expected);
  }
});
