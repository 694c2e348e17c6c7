// The compose file's four services behind the edge's nginx, watched by Prometheus and an OTLP receiver.

import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { test } from "node:test";
import OpenAI from "openai";

import { allPaths, readAll, root, run } from "../support/compose.js";
import { Edge } from "../support/edge.js";
import { Model, gate } from "../support/model.js";
import { SERVICES, Stack } from "../support/stack.js";

const { stack, edge } = await Stack.start();

const dashboardFolder = join(root, "deploy/grafana/dashboards");
const dashboards = await readAll(dashboardFolder, ".json");
const targets = dashboards.flatMap((text) => JSON.parse(text).panels).flatMap((panel) => panel.targets);

test("gRPC passes: a stream in, a stream out, a query and reflection", async () => {
  await edge.run("import", join(root, "examples/opencode-session.sse"), "--session", "imported");
  assert.match(await edge.run("export", "imported", "--format", "markdown"), /High tide is at/);
  await stack.eventually(async () => assert.match(await edge.run("sessions", "list"), /imported/));

  const words = ["-cacert", edge.authority, "-H", `authorization: Bearer ${edge.key}`, edge.address];
  assert.match(await run("grpcurl", [...words, "list"]), /turnlog\.v1\.IngestService/);
});

test("the key that signs calls to tools is published", async () => {
  const words = ["-fsS", "--cacert", edge.authority, `${edge.url}/.well-known/jwks.json`];
  assert.equal(JSON.parse(await run("curl", words)).keys[0].alg, "ES256");
});

test("OpenAI's SDK resumes a stream with every token once, after ingest was killed in its midst", async () => {
  const [model, pause, words] = [new Model(), gate(), ["one ", "two ", "three ", "four"]];
  model.on("Count.", [...words.slice(0, 2), pause, ...words.slice(2)]);
  const spec = { provider: "openai-chat", model: "m", baseUrl: await model.start(), tools: ["ask"] };
  await edge.call("AdminService/ApplyAgent", { name: "counter", spec });
  assert.equal(
    JSON.parse(
      await run("curl", [
        "-fsS",
        "--cacert",
        edge.authority,
        "-H",
        `authorization: Bearer ${edge.key}`,
        `${edge.url}/v1/models/counter`,
      ]),
    ).id,
    "counter",
  );

  const openai = new OpenAI({ baseURL: `http://${stack.addressOf("ingest")}/v1`, apiKey: edge.key });
  let [id, cursor, text] = ["", 0, ""];
  const read = async (/** @type {AsyncIterable<OpenAI.Responses.ResponseStreamEvent>} */ events) => {
    for await (const event of events) {
      cursor = event.sequence_number;
      if (event.type === "response.created") id = event.response.id;
      if (event.type !== "response.output_text.delta") continue;
      if ((text += event.delta) === "one two ") await stack.crash("ingest");
    }
  };

  await assert.rejects(read(await openai.responses.create({ model: "counter", input: "Count.", stream: true })));
  pause.open();
  await read(await openai.responses.retrieve(id, { stream: true, starting_after: cursor }));
  assert.equal(text, words.join(""));
});

test("a live stream gets each event as it is committed, whatever the session's id", async () => {
  const id = "../../v1/import";
  const path = `/v1/sessions/${encodeURIComponent(id)}/stream?format=events`;
  const stream = await edge.open(path);
  let received = "";
  stream.on("data", (chunk) => (received += chunk));

  for (const runId of ["first", "second"]) {
    await append(id, runId, { runStarted: {} });
    await stack.eventually(() => assert.match(received, new RegExp(runId)));
  }
  stream.destroy();

  const words = ["-fsS", "--cacert", edge.authority, "-H", `authorization: Bearer ${edge.key}`];
  const asBrowser = await run("curl", [
    ...words,
    "--http2",
    "-w",
    "%{http_version}",
    `${edge.url}${path}&follow=false`,
  ]);
  assert.match(asBrowser, /first.*second.*\n2$/s);
});

test("an upload far over nginx's usual limit comes back whole", async () => {
  const content = randomBytes(16 << 20);
  const { blobId } = JSON.parse((await edge.fetch("/v1/blobs", { method: "POST", body: content })).body);
  assert.ok(content.equals(await buffer(await edge.open(`/v1/blobs/${blobId}`))));
});

test("the console's page passes, with its scripts and styles", async () => {
  const page = await edge.fetch("/");
  const files = [...page.body.matchAll(/(?:src|href)="([^"#]*console\/[^"]+)"/g)].map(([, link]) => link);
  assert.ok(page.status === 200 && files.length > 0, page.body);

  for (const link of files) assert.equal((await edge.fetch(new URL(link, edge.url).pathname)).status, 200, link);
});

test("every method and route reaches the service that has it", async () => {
  // Only a service that has the route asks for a key or, for signing in, looks for the tenant.
  const stranger = new Edge(stack, "unknown");
  for (const path of await allPaths()) {
    const answers = await Promise.all(["GET", "POST"].map((method) => stranger.fetch(path, { method })));
    assert.match(
      answers.map(({ body }) => body).join(),
      path.endsWith("SignIn") ? /invalid_request|not_found|invalid_id/ : /invalid_key/,
      path,
    );
  }
});

test("the metrics are not served, however the path is spelled", async () => {
  for (const path of ["/metrics", "/metrics?a", "//metrics", "/%6detrics", "/v1/../metrics", "/metrics#a"]) {
    assert.equal((await edge.fetch(path)).status, 404, path);
  }
});

test("the receiver gets one connected trace from all four processes", async () => {
  const model = new Model();
  const spec = { provider: "openai-chat", baseUrl: await model.start(), model: "m", tools: ["remember"] };
  model.on("Go.", [{ tool: "remember", input: { note: "A note." } }], ["Do", "ne."]);
  await edge.call("AdminService/ApplyAgent", { name: "a", spec: { ...spec, policy: { "*": "TOOL_POLICY_ALLOW" } } });

  const [traceId, callerId] = [randomBytes(16).toString("hex"), randomBytes(8).toString("hex")];
  const message = { sessionId: "traced", agent: "a", parts: [{ text: "Go." }] };
  await edge.call("ControlService/SendMessage", message, { traceparent: `00-${traceId}-${callerId}-01` });

  await stack.eventually(() => {
    const spans = receivedSpans().filter((span) => span.traceId === traceId);
    const ids = new Set([callerId, ...spans.map((span) => span.id)]);
    for (const span of spans) assert.ok(ids.has(span.parentId), `${span.name} has no parent`);

    assert.deepEqual(
      new Set(spans.map((span) => `${span.service}: ${span.name}`)),
      new Set([
        "ingest: turnlog.v1.ControlService/SendMessage",
        ...["commit", "wait worker", "claim", "wait producer", "wait tool", "stop"].map((name) => `reducer: ${name}`),
        ...["invoke_agent a", "chat m", "execute_tool remember"].map((name) => `agent-runner: ${name}`),
        "projector: project",
      ]),
    );
  });
});

test("Grafana's role reads the dashboards' tables and nothing else, and an open run leads to its trace", async () => {
  const password = stack.compose.services.grafana.environment.MONITOR_PASSWORD;
  const url = stack.local(`postgres://turnlog_monitor:${password}@postgres:5432/turnlog`);
  const ask = (/** @type {string} */ sql) => run("psql", ["-X", "--csv", "--command", sql, url]);
  await append("stuck", "r", { runStarted: {} }, { interactionRequested: { interactionId: "i", kind: 1 } });

  const tables = await Promise.all(targets.filter((target) => target.rawSql).map((target) => ask(target.rawSql)));
  const traceId = /^acme,stuck,r,.*,interaction,.*,(\w{32})$/m.exec(tables.join("\n"))?.[1];
  const isItsWait = (/** @type {Span} */ span) => span.traceId === traceId && span.name === "wait interaction";
  await stack.eventually(() => assert.ok(receivedSpans().some(isItsWait), tables.join("\n")));

  for (const table of ["log", "runs", "messages", "secrets", "api_keys"]) {
    await assert.rejects(ask(`SELECT FROM ${table}`), /permission denied/);
  }
});

test("every metric that an alert or a dashboard names is scraped, and every panel has something to show", async () => {
  const item = { itemId: "m", kind: "ITEM_KIND_MESSAGE" };
  const unlike = { itemId: "m", snapshot: { parts: [{ text: "b" }] } };
  const delta = { itemUpdated: { itemId: "m", append: { text: "a" } } };
  await append("faulty", "r", { runStarted: {} }, { itemStarted: item }, delta, { itemCompleted: unlike }, delta);

  const alerts = await readFile(join(root, "deploy/prometheus/alerts.yml"), "utf8");
  const queries = targets.flatMap((target) => target.expr?.replaceAll("$__rate_interval", "1m") ?? []);
  const names = new Set([alerts, ...queries].join().match(/\b(turnlog|stream|gen_ai_client)_\w+/g));
  assert.ok(names.size > 20);

  for (const query of [...names, ...queries]) {
    await stack.eventually(async () => {
      const response = await fetch(
        stack.local("http://prometheus:9090/api/v1/query?") + new URLSearchParams({ query }),
      );
      const answer = /** @type {any} */ (await response.json());
      assert.ok(answer.data?.result.length > 0, `${query}: ${JSON.stringify(answer)}`);
    });
  }
});

// This comes last, as it takes a service away.
test("no log or span holds a query, not even when nginx cannot reach the service", async () => {
  const call = () =>
    edge.fetch("/v1/blobs/b?access_token=hush", { headers: { referer: `${edge.url}/?access_token=hush` } });
  await call();
  await stack.stop("projector");
  await call();

  await stack.eventually(() => assert.match(stack.output("edge"), /"path":"\/v1\/blobs\/b","status":502/));
  for (const name of ["edge", "collector", ...SERVICES]) assert.doesNotMatch(stack.output(name), /hush/, name);
});

/**
 * @param {string} sessionId
 * @param {string} runId
 * @param {object[]} bodies
 */
function append(sessionId, runId, ...bodies) {
  const events = bodies.map((body, index) => ({ eventId: `e${index}`, runId, ...body }));
  return edge.call("IngestService/Append", { sessionId, events, receiptsOnFailure: true });
}

/** @typedef {{ service?: string, traceId: string, parentId: string, id: string, name: string }} Span */

/**
 * The spans that the receiver has printed.
 * @returns {Span[]}
 */
function receivedSpans() {
  const printed = /Trace ID +: (\w+)\n +Parent ID +: (\w*)\n +ID +: (\w+)\n +Name +: (.*)/g;
  const batches = stack.output("collector").split("ResourceSpans #");

  return batches.flatMap((batch) => {
    const service = /service\.name: Str\(turnlog-(.*)\)/.exec(batch)?.[1];
    const spans = [...batch.matchAll(printed)];
    return spans.map(([, traceId, parentId, id, name]) => ({ service, traceId, parentId, id, name }));
  });
}
