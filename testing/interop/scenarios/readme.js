// The README's commands, run as they are written: scripts/dev, the command line, curl, grpcurl and an agent.

import assert from "node:assert/strict";
import { mkdir, readFile, symlink, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { test } from "node:test";
import { marked } from "marked";

import { Model } from "../support/model.js";
import { Program } from "../support/program.js";
import { program, scratchFolder } from "../support/server.js";

const MODEL_URL = "http://localhost:11434/v1";

const root = join(import.meta.dirname, "../../..");
const readme = marked.lexer(await readFile(join(root, "README.md"), "utf8"));

/** @type {import("marked").Tokens.Generic[]} */
const tokens = [];
void marked.walkTokens(readme, (token) => void tokens.push(token));
// The scenario `python` runs the rest.
const blocks = tokens.filter((token) => token.type === "code" && token.lang !== "python");
const [opening, ...pasted] = blocks.map((block) => block.text);

/** A checkout in which the program is built, with a `cargo` that only says where. It is also the home folder. */
async function prepareCheckout(/** @type {string} */ folder) {
  await mkdir(join(folder, "target/debug"), { recursive: true });
  await mkdir(join(folder, "bin"));
  await symlink(program, join(folder, "target/debug/turnlog"));
  for (const name of ["examples", "scripts"]) await symlink(join(root, name), join(folder, name));

  const cargo = `#!/bin/sh\necho "{\\"executable\\":\\"$PWD/target/debug/turnlog\\"}"\n`;
  await writeFile(join(folder, "bin/cargo"), cargo, { mode: 0o755 });
  return { cwd: folder, env: { PATH: `${join(folder, "bin")}:${process.env.PATH}`, HOME: folder } };
}

test("the README has no command that nothing runs", async () => {
  assert.deepEqual(opening.replace(/ *#.*/g, "").split("\n"), ["./scripts/dev", "./scripts/test"]);
  assert.match(await readFile(join(root, ".ci/run"), "utf8"), /^[^#]*\bscripts\/test\b/m);

  const isCommand = /^(\S*scripts\/|\S*\.ci\/|(turnlog|cargo|curl|grpcurl|docker|git|npm|pip|python3?|sudo)\S* )/;
  const inProse = tokens.filter((token) => token.type === "codespan" && isCommand.test(token.text));
  const unrun = [...inProse, ...blocks.filter((block) => block.lang !== "sh")].map((token) => token.text);
  assert.deepEqual(unrun, [], "put each command in a `sh` block, all of which are run");
});

test("scripts/dev starts, and all the other commands work as pasted", { timeout: 300_000 }, async () => {
  const options = await prepareCheckout(await scratchFolder(() => dev.stop()));
  const dev = new Program("./scripts/dev", ["--listen", "127.0.0.1:0"], options);
  await dev.prints(/run {2}completed[^]*Its console is at http:/);

  const model = new Model();
  const requests = model.on("What is in this folder?", [{ tool: "list", input: {} }], ["Some examples."]);
  const script = pasted.join("\n");
  assert.deepEqual(script.match(/https?:\/\/\w\S*/g), [MODEL_URL], "only the model's address may be written out");

  const terminal = new Program("bash", ["-euc", script.replace(MODEL_URL, await model.start())], options);
  terminal.child.stdin.end();
  await terminal.exits();

  for (const expected of [
    /^demo$/m,
    /^## Turn 1$/m,
    /"type": ?"tool_use"/,
    /RECEIPT_STATUS_STORED/,
    /"text": ?"Hello, world\."/,
    /^turnlog\.v1\.IngestService$/m,
    /^turnlog\.v1\.SessionService$/m,
    /"headSeq": "6"/,
    /^assistant {2}Hello, world\.$/m,
    /^Some examples\.$/m,
  ]) {
    assert.match(terminal.stdout, expected);
  }
  assert.match(requests[1].said.at(-1) ?? "", /examples/);
});
