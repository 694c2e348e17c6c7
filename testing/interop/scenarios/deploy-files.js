// The deployment's files, as the programs that read them see them.

import assert from "node:assert/strict";
import { access, readFile, stat } from "node:fs/promises";
import { join } from "node:path";
import { test } from "node:test";

import { copyFiles, readCompose, root, run } from "../support/compose.js";

const [folder, bare] = [await copyFiles(), await copyFiles()];
const init = (/** @type {string} */ place, /** @type {string[]} */ ...names) => run(`${place}/deploy/init.sh`, names);
await init(folder, "turnlog.example", "192.0.2.1");
const compose = await readCompose(folder, "deploy/sandbox.yml");

test("there is no default secret: Compose refuses to start without its own, and each copy gets others", async () => {
  await assert.rejects(readCompose(bare), /run deploy\/init\.sh/);
  await init(bare);

  const secrets = (/** @type {typeof compose} */ { services }) =>
    Object.values(services)
      .flatMap((service) => Object.entries(service.environment ?? {}))
      .filter(([name]) => /PASSWORD|_KEY|(DATABASE|NATS)_URL/.test(name))
      .flatMap(([, value]) => value ?? []);
  const [ours, theirs] = [secrets(compose), secrets(await readCompose(bare))];

  assert.ok(ours.length > 10);
  for (const secret of ours) assert.ok(/[0-9a-f]{64}/.test(secret) && !theirs.includes(secret), secret);
});

test("the secrets are for their owner alone, and a second run keeps them", async () => {
  const read = () => Promise.all([".env", "deploy/tls/edge.key"].map((file) => readFile(join(folder, file), "utf8")));
  const before = await read();
  await init(folder);

  assert.deepEqual(await read(), before);
  for (const name of [".env", "deploy/tls"]) assert.equal((await stat(join(folder, name))).mode & 0o077, 0, name);
});

test("the certificate is for the names that were given, and what is no name is refused", async () => {
  const verify = (/** @type {string[]} */ ...check) =>
    run("openssl", ["verify", "-CAfile", "ca.crt", ...check, "edge.crt"], { cwd: join(folder, "deploy/tls") });

  await verify("-verify_hostname", "turnlog.example", "-verify_ip", "192.0.2.1");
  await assert.rejects(verify("-verify_hostname", "other.example"));
  await assert.rejects(init(folder, "https://turnlog.example"), /not a host name/);
});

test("images are pinned, ports are on loopback, and each file that is mounted exists", async () => {
  for (const [name, service] of Object.entries(compose.services)) {
    if (!service.build) assert.match(service.image, /:v?\d+\.\d+/, name);
    for (const port of service.ports ?? []) assert.equal(port.host_ip, "127.0.0.1", name);
    for (const volume of service.volumes ?? []) if (volume.type === "bind") await access(volume.source);
  }
  for (const secret of Object.values(compose.secrets)) await access(secret.file);
});

test("Prometheus accepts its settings, and the alerts pass their tests", async () => {
  const cwd = join(folder, "deploy/prometheus");
  await run("promtool", ["check", "config", "prometheus.yml"], { cwd });
  await run("promtool", ["test", "rules", "alerts.test.yml"], { cwd });
});

test("each alert has a test, and a row in the manual", async () => {
  const files = ["deploy/prometheus/alerts.yml", "deploy/prometheus/alerts.test.yml", "docs/operations/runbook.md"];
  const [alerts, ...others] = await Promise.all(
    files.map(async (file) => new Set((await readFile(join(root, file), "utf8")).match(/\bTurnlog[A-Z]\w+/g))),
  );

  assert.ok(alerts.size > 0);
  for (const named of others) assert.deepEqual(named, alerts);
});
