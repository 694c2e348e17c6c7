// The guides' shell commands, run as they are written, each guide on a server of its own. Only addresses and the model change.

import assert from "node:assert/strict";
import { cp, mkdir, readFile, readdir, symlink, writeFile } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { after, test } from "node:test";

import { eventually } from "../support/conversation.js";
import { examples, freePort } from "../support/examples.js";
import { Issuer } from "../support/issuer.js";
import { Program } from "../support/program.js";
import { program, scratchFolder, startServer } from "../support/server.js";

const python = process.env.TURNLOG_PYTHON ?? assert.fail("run this through scripts/interop");
const guides = join(examples, "../docs/guides");

/** What each guide must print. @type {Record<string, RegExp[]>} */
const SHOWN = {
  "write-events.md": [
    /Rain in Oslo/,
    /call +forecast/,
    /assistant {2}Yes, lightly\./,
    /"tool_call_id": ?"c1"/,
    /"ada"/,
  ],
  "first-agent.md": [/approved/, /assistant {2}The tool said: Saved/, /The tool said: A-17: a blue teapot/],
  "erase-a-person.md": [/Change of address/],
  "own-tools.md": [/call +orders/, /run {2}completed/],
  "customer-chat.md": [/each end user +day +\$0\.50/],
  "openai.md": [/helper is now at version 1/],
  "changes.md": [/"type": ?"run\.completed"/, /127\.0\.0\.1:\d+\/hooks/],
  "statistics.md": [/\bbash\b/],
  "sign-in.md": [/groups=ops/, /\bshop\b/],
};
/** The guides that other tests cover. */
const ELSEWHERE = ["install", "openai-agents", "langgraph", "claude-agent-sdk"];
const ISSUER = "https://id.example.com";
/** Installing, and the servers that the `example-` scenarios start. */
const SKIPPED = /^(\.\/scripts\/dev|python3 -m venv|pip install|python examples\/webhooks|\(?cd examples\/chat).*$/gm;

test("every guide is run, here or elsewhere", async () => {
  const known = [...Object.keys(SHOWN), ...ELSEWHERE.map((name) => `${name}.md`)];
  assert.deepEqual((await readdir(guides)).toSorted(), known.toSorted());
});

for (const [name, shown] of Object.entries(SHOWN)) {
  test(name, { timeout: 180_000 }, async () => {
    const [server, folder, port] = [await startServer(), await scratchFolder(), await freePort()];
    const local = (/** @type {string} */ text) => text.replace(/127\.0\.0\.1:(5173|8100|8200)/g, `127.0.0.1:${port}`);
    await prepare(folder, server.url, local);
    if (name !== "erase-a-person.md") await fillWithSample(server);

    const blocks = [...(await readFile(join(guides, name), "utf8")).matchAll(/^```sh\n(.*?)^```$/gms)];
    let script = local(blocks.map(([, block]) => block).join("\n")).replace(SKIPPED, "");
    if (script.includes(ISSUER)) script = script.replaceAll(ISSUER, (await new Issuer([server.url]).start()).url);

    const PATH = [join(folder, "bin"), dirname(python), process.env.PATH].join(":");
    const env = { ...server.env, PATH, HOME: folder, PORT: port, ANTHROPIC_API_KEY: "not-a-key" };
    const terminal = new Program("bash", ["-euc", `trap 'jobs -p | xargs -r kill' EXIT\n${script}`], {
      cwd: folder,
      env,
    });
    after(() => terminal.stop());
    terminal.child.stdin.end();

    await terminal.exits();
    for (const pattern of shown) assert.match(terminal.output, pattern);
    if (name === "erase-a-person.md") assert.equal((await server.run("sessions", "list", "--json")).stdout, "");
  });
}

/**
 * A copy of the examples whose agents use the scripted model.
 * @param {string} folder
 * @param {string} url
 * @param {(text: string) => string} local
 */
async function prepare(folder, url, local) {
  await cp(examples, join(folder, "examples"), {
    recursive: true,
    filter: (path) => basename(path) !== "node_modules",
  });
  await mkdir(join(folder, "bin"));
  await symlink(program, join(folder, "bin/turnlog"));

  for (const file of ["chat/support.toml", "tools/orders.toml"].map((name) => join(folder, "examples", name))) {
    const scripted = `provider = "openai-chat"\nmodel = "scripted"\nbase_url = "${url}/scripted-model"`;
    const agent = local(await readFile(file, "utf8")).replace(/^provider = .*\n.*\n.*$/m, scripted);
    // The script calls the first tool, and nobody is there to be asked.
    await writeFile(file, agent.replace('tools = ["ask"]', ""));
  }
}

/**
 * Gives the end user `ada` a session, and waits until the statistics have it.
 * @param {import("../support/server.js").Server} server
 */
async function fillWithSample(server) {
  await server.run("import", join(examples, "opencode-session.sse"), "--session", "sample");
  const events = [{ eventId: "owner", sessionUpdated: { endUser: "ada" } }];
  await server.call("IngestService/Append", { sessionId: "sample", events });
  await eventually("statistics", async () => (await server.run("stats", "tools")).stdout.includes("bash"));
}
