// The example folder of tasks, done by a scripted model with real tools.

import assert from "node:assert/strict";
import { cp, mkdir, readdir } from "node:fs/promises";
import { join } from "node:path";
import { test } from "node:test";

import { Model } from "../support/model.js";
import { Program } from "../support/program.js";
import { program, scratchFolder, startServer } from "../support/server.js";

const DONE = ["TASK_STATUS: DONE"];
const COUNT = "wc -w <\"$1\" | tr -d ' '\n";
const GUARD = `[ -f "$1" ] || { echo "no such file" >&2; exit 2; }\n`;
const TEST = 'echo a b c >three; sh count.sh three; sh count.sh missing; echo "status $?"\n';

/**
 * @param {string} path
 * @param {string} content
 */
const write = (path, content) => [{ tool: "write", input: { path, content } }];

test("the tasks are done in order in one session, and are skipped the second time", async () => {
  const [server, folder] = await Promise.all([startServer(), scratchFolder()]);
  await cp(join(import.meta.dirname, "../../../examples/tasks"), join(folder, "tasks"), {
    recursive: true,
    filter: (path) => !path.endsWith(".json"),
  });
  await mkdir(join(folder, "scratch"));

  const model = new Model();
  model.on(/Write `count\.sh`/, write("count.sh", COUNT), DONE);
  model.on(/exit with status 2/, write("count.sh", GUARD + COUNT), DONE);
  model.on(/Write `test\.sh`/, write("test.sh", TEST), [{ tool: "shell", input: { command: "sh test.sh" } }], DONE);

  const options = ["--workspace", "scratch", "--yes", "--base-url", await model.start(), "--model", "scripted"];
  async function doTasks() {
    const env = { ...server.env, PATH: process.env.PATH, HOME: folder };
    const tasks = new Program(program, ["tasks", "tasks", "--session", "tasks", ...options], { cwd: folder, env });
    await tasks.exits();
    return tasks.stdout;
  }

  assert.equal((await doTasks()).match(/^\d-\S+\.md +DONE/gm)?.length, 3);
  assert.deepEqual((await readdir(join(folder, "scratch"))).sort(), ["count.sh", "test.sh", "three"]);
  const stored = await server.export("tasks", "messages");
  const results = stored.flatMap((message) => message.parts?.[0].toolResult?.text ?? []);
  assert.equal(results.at(-1)?.trim(), "3\nno such file\nstatus 2");

  assert.equal((await doTasks()).match(/DONE +skipped: unchanged/g)?.length, 3);
  assert.deepEqual(await server.export("tasks", "messages"), stored);
});
