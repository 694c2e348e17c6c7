// The Helm chart: its checks, its routes, and the services as it would start them.

import assert from "node:assert/strict";
import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { after, test } from "node:test";

import { parseAllDocuments } from "yaml";

import { allPaths, bareEnvironment, root, run } from "../support/compose.js";
import { Program } from "../support/program.js";
import { Server, program, scratchFolder, startServer } from "../support/server.js";

const python = process.env.TURNLOG_PYTHON ?? assert.fail("run this through scripts/interop");
const chart = join(root, "deploy/helm/turnlog");
const REQUIRED = ["image.repository=registry.example/turnlog", "existingSecret=keys"];
const EVERYTHING = [
  ...REQUIRED,
  ...["enabled=true", "host=turnlog.example", "tlsSecret=tls"].map((value) => `ingress.${value}`),
  ...["sandbox.enabled=true", "sandbox.existingClaim=workspaces", "blobStore.url=s3://files/turnlog"],
  ...["blobStore.endpoint=https://seaweed.internal:8333", "env.SWITCH=true", "services.ingest.env.SWITCH=false"],
  ...[
    "volumes[0].name=ca",
    "volumes[0].secret.secretName=ca",
    "volumeMounts[0].name=ca",
    "volumeMounts[0].mountPath=/ca",
  ],
  ...["services.reducer.maxReplicas=0", "networkPolicy.scrapers[0].podSelector.matchLabels.app=prometheus"],
];

const folder = await scratchFolder();
/** @type {(command: string[], values: string[]) => Promise<string>} */
const helm = (command, values) =>
  run("helm", [...command, chart, "--kube-version=1.33.0", ...values.flatMap((value) => ["--set", value])], {
    env: { HOME: folder },
  });

/** @type {(values: string[], kind: string) => Promise<any[]>} */
const render = async (values, kind) =>
  parseAllDocuments(await helm(["template", "prod"], values))
    .map((document) => document.toJS())
    .filter((object) => object?.kind === kind);

test("it passes Helm's lint and Kubernetes's strict schemas, plain and with everything on", async () => {
  for (const values of [REQUIRED, EVERYTHING]) {
    await helm(["lint", "--strict"], values);
    const file = join(folder, "rendered.yaml");
    await writeFile(file, await helm(["template", "prod"], values));
    const said = await run(python, ["-m", "kubernetes_validate", "--strict", "--kubernetes-version=1.37", file]);
    assert.ok(
      said.match(/ passed for resource /g)?.length === (await readFile(file, "utf8")).match(/^kind:/gm)?.length,
      said,
    );
  }
});

test("it has no secret of its own, and refuses what is missing or misspelled", async () => {
  assert.deepEqual(await render(EVERYTHING, "Secret"), []);
  await assert.rejects(render(REQUIRED.slice(0, 1), ""), /existingSecret must name/);
  await assert.rejects(render([...REQUIRED, "sandbox.enabled=true"], ""), /ReadWriteMany/);
  await assert.rejects(render([...REQUIRED, "services.ingest.replica=3"], ""), /replica/);
});

test("a service's own variable wins, every pod gets the volumes, and the bucket's port is open", async () => {
  const pods = (await render(EVERYTHING, "Deployment")).map(({ spec }) => spec.template.spec);
  const variables = pods.map(({ containers }) =>
    containers[0].env.find((/** @type {any} */ { name }) => name === "SWITCH"),
  );
  assert.deepEqual(
    variables.map(({ value }) => value),
    ["true", "false", "true", "true"],
  );
  assert.deepEqual(
    pods.map(({ volumes }) => volumes.length),
    [2, 1, 1, 1],
  );

  const [policy] = await render(EVERYTHING, "NetworkPolicy");
  assert.deepEqual(policy.spec.egress[0].ports.at(-1), { port: 8333 });
});

test("the services start with its commands and variables, answer each path of its ingress, and stop cleanly", async () => {
  // `turnlog dev` is here for its Postgres and NATS.
  const dev = await startServer();
  await run("psql", ["-X", "--command=CREATE DATABASE chart", dev.databaseUrl]);
  /** @type {Record<string, string>} */
  const secret = {
    DATABASE_URL: dev.databaseUrl.replace(/postgres$/, "chart"),
    NATS_URL: await startNats(),
    TURNLOG_ADMIN_KEY: "a".repeat(32),
    TURNLOG_SECRET_KEY: "s".repeat(32),
  };
  /** @type {Record<string, { url: string, running: Program }>} */
  const services = {};
  after(() => Promise.all(Object.values(services).map(({ running }) => running.stop())));

  for (const { metadata, spec } of await render([...REQUIRED, "env.TURNLOG_LEASE_MS=3600000"], "Deployment")) {
    const [{ args, env, ports, startupProbe, readinessProbe }] = spec.template.spec.containers;
    const variables = Object.fromEntries(
      env.map((/** @type {any} */ { name, value, valueFrom }) => [name, value ?? secret[valueFrom.secretKeyRef.key]]),
    );
    assert.equal(variables.TURNLOG_LISTEN, `0.0.0.0:${ports[0].containerPort}`);

    const options = { cwd: folder, env: { ...bareEnvironment, ...variables, TURNLOG_LISTEN: "127.0.0.1:0" } };
    const running = new Program(program, args, options);
    const [, url] = await running.prints(/listening on (\S+)\n/);
    services[metadata.name] = { url, running };
    for (const { httpGet } of [startupProbe, readinessProbe]) {
      await run("curl", ["--fail", "--silent", "--retry", "20", "--retry-delay", "1", url + httpGet.path]);
    }
  }

  const [, http] = (await render(EVERYTHING, "Ingress")).map(({ spec }) => spec.rules[0].http.paths);
  const serviceOf = (/** @type {string} */ path) => {
    const matches = (/** @type {any} */ rule) =>
      rule.pathType === "Exact" ? path === rule.path : path.startsWith(rule.path);
    const longest = http
      .filter(matches)
      .toSorted((/** @type {any} */ a, /** @type {any} */ b) => b.path.length - a.path.length);
    return services[longest[0]?.backend.service.name]?.url;
  };
  assert.equal(serviceOf("/metrics"), undefined);

  // Only a service that lacks the route says so for both verbs.
  for (const path of [...(await allPaths()), "/", "/console/main.js", "/.well-known/jwks.json"]) {
    const answers = await Promise.all(["GET", "POST"].map((method) => fetch(serviceOf(path) + path, { method })));
    const texts = await Promise.all(answers.map((answer) => answer.text()));
    assert.ok(!texts.every((text) => text.includes("unknown_route")), path);
  }

  const [ingest, projector] = ["ingest", "projector"].map((name) => services[`prod-turnlog-${name}`].url);
  const { apiKey } = await new Server(ingest, secret.TURNLOG_ADMIN_KEY).call("AdminService/CreateTenant", {
    name: "a",
  });
  const events = [{ eventId: "e", sessionUpdated: { title: "From the chart" } }];
  await new Server(ingest, apiKey).call("IngestService/Append", { sessionId: "s", events });
  const { session } = await new Server(projector, apiKey).call("SessionService/GetSession", { sessionId: "s" });
  assert.equal(session.title, "From the chart");

  for (const { running } of Object.values(services)) await running.stop().then(() => running.exits(0));
});

async function startNats() {
  const nats = new Program("nats-server", ["--addr", "127.0.0.1", "--port", "-1"], { env: bareEnvironment });
  after(() => nats.stop());
  return `nats://${(await nats.prints(/client connections on (\S+)\n/))[1]}`;
}
