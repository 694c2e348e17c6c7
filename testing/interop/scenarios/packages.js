// Each package's first example, where scripts/interop has installed it as a user would.

import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { test } from "node:test";

import { Program } from "../support/program.js";
import { startServer } from "../support/server.js";

const installed = process.env.TURNLOG_INSTALLED ?? assert.fail("run this through scripts/interop");
const server = await startServer();

for (const origin of ["file", "git"]) {
  const cwd = join(installed, origin);
  const ways = { python: [join(cwd, "bin/python"), "-c"], typescript: [process.execPath, "--input-type=module", "-e"] };

  for (const [language, [command, ...words]] of Object.entries(ways)) {
    test(`the ${language} package, from its ${origin}`, async () => {
      const readme = await readFile(join(import.meta.dirname, "../../../clients", language, "README.md"), "utf8");
      const example = /```(?:python|js)\n(.*?)```/s.exec(readme)?.[1] ?? "";

      const program = new Program(command, [...words, example], { env: server.env, cwd });
      await program.exits();
      assert.match(program.stdout, /Which bird is that\?\nA heron\.\n$/);
    });
  }
}
