// The compose file's services as plain processes, with its commands, variables and files. Only addresses and paths
// are changed: each `NAME:PORT` becomes a port on loopback. Rotel stands in for the collector.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, closeSync, openSync, readFileSync } from "node:fs";
import { appendFile, readFile, writeFile } from "node:fs/promises";
import { createServer } from "node:net";
import { join } from "node:path";
import { after } from "node:test";
import { setTimeout } from "node:timers/promises";

import { bareEnvironment, copyFiles, readCompose, run } from "./compose.js";
import { Edge } from "./edge.js";
import { program, startServer } from "./server.js";

const rotel = process.env.TURNLOG_ROTEL ?? assert.fail("run this through scripts/interop");
const PATIENCE_MS = 90_000;

export const SERVICES = ["ingest", "reducer", "projector", "agent-runner"];

export class Stack {
  /** @type {Map<string, string>} each address in the compose file's networks, and the one that stands for it */
  #addresses = new Map();
  /** @type {Map<string, import("node:child_process").ChildProcess>} */
  #children = new Map();

  /**
   * @param {string} folder
   * @param {Awaited<ReturnType<typeof readCompose>>} compose
   */
  constructor(folder, compose) {
    this.folder = folder;
    this.compose = compose;
    this.authority = join(folder, "deploy/tls/ca.crt");
  }

  /** Starts all of it, and makes a tenant. It stops when the scenario's tests are done. */
  static async start() {
    /** @type {Stack | undefined} */
    let stack = undefined;
    // Hooks run in order, so this one comes before those that take away the folder and Postgres.
    after(() => stack?.stop());

    const folder = await copyFiles();
    await run(join(folder, "deploy/init.sh"), []);
    // The scripted model is on loopback.
    await appendFile(join(folder, ".env"), "TURNLOG_EGRESS_ALLOW=127.0.0.1\n");
    stack = new Stack(folder, await readCompose(folder));

    // `turnlog dev` is here only for its Postgres server, in which the deployment gets a database of its own.
    const dev = await startServer();
    try {
      await stack.#startAll(dev.databaseUrl);
      const operator = new Edge(stack, stack.compose.services.ingest.environment.TURNLOG_ADMIN_KEY);
      return { stack, edge: new Edge(stack, (await operator.run("tenants", "create", "acme")).trim()) };
    } catch (error) {
      // No hook runs after a failure before the first test.
      await stack.stop();
      await dev.stop();
      throw error;
    }
  }

  /**
   * Stops one process, or all.
   * @param {string} [only]
   * @param {NodeJS.Signals} [signal]
   */
  async stop(only, signal = "SIGTERM") {
    for (const [name, child] of [...this.#children].reverse()) {
      if (only && name !== only) continue;
      this.#children.delete(name);
      if (child.kill(signal)) await once(child, "exit");
    }
  }

  /**
   * Kills a service, and starts it again.
   * @param {string} name
   */
  async crash(name) {
    await this.stop(name, "SIGKILL");
    this.#startService(name);
    await this.eventually(() => this.#checkHealth(name));
  }

  /**
   * A text with its addresses changed to those on loopback.
   * @param {string} text
   */
  local(text) {
    return text.replace(/\b[a-z][a-z-]*:\d{4}\b/g, (address) => this.#addresses.get(address) ?? address);
  }

  /**
   * Where a service of Turnlog listens.
   * @param {string} name
   */
  addressOf(name) {
    return this.local(this.#nameAndPort(name));
  }

  /**
   * All that a process has printed.
   * @param {string} name
   */
  output(name) {
    return readFileSync(join(this.folder, `${name}.log`), "utf8");
  }

  /**
   * Asks until there is an answer. A check that throws has no answer yet.
   * @template T
   * @param {() => T | Promise<T>} ask
   * @returns {Promise<T>}
   */
  async eventually(ask) {
    for (const giveUpAt = Date.now() + PATIENCE_MS; ; await setTimeout(100)) {
      for (const [name, child] of this.#children) {
        if ((child.exitCode ?? child.signalCode) !== null) assert.fail(`${name} stopped:\n${this.output(name)}`);
      }
      try {
        return await ask();
      } catch (error) {
        if (Date.now() > giveUpAt) throw error;
      }
    }
  }

  /** @param {string} superuserUrl */
  async #startAll(superuserUrl) {
    const { postgres, nats } = this.compose.services;
    const others = ["nats:4222", "collector:4317", "collector:4318", "edge:8443", "prometheus:9090"];
    await this.#reservePorts([...others, ...SERVICES.map((name) => this.#nameAndPort(name))]);
    this.#addresses.set("postgres:5432", new URL(superuserUrl).host);

    const roles = this.#mounted("postgres", "/docker-entrypoint-initdb.d/roles.sql");
    await run("psql", ["-X", "--set=ON_ERROR_STOP=1", "--file", roles, superuserUrl], { env: postgres.environment });

    const [host, port] = this.local("nats:4222").split(":");
    this.#spawn("nats", "nats-server", [...nats.command, "--addr", host, "--port", port]);
    this.#startReceiver();
    for (const name of SERVICES) this.#startService(name);
    await Promise.all([this.#startEdge(), this.#startPrometheus()]);

    for (const name of SERVICES) await this.eventually(() => this.#checkHealth(name));
    await this.eventually(() =>
      run("curl", ["-fsS", "--cacert", this.authority, this.local("https://edge:8443/readyz")]),
    );
  }

  /** @param {string[]} addresses */
  async #reservePorts(addresses) {
    const servers = addresses.map(() => createServer().listen(0, "127.0.0.1"));
    await Promise.all(servers.map((server) => once(server, "listening")));

    for (const [index, server] of servers.entries()) {
      const { port } = /** @type {import("node:net").AddressInfo} */ (server.address());
      this.#addresses.set(addresses[index], `127.0.0.1:${port}`);
      await once(server.close(), "close");
    }
  }

  #startReceiver() {
    const grpc = ["--otlp-grpc-endpoint", this.local("collector:4317")];
    const http = ["--otlp-http-endpoint", this.local("collector:4318")];
    const printing = ["--exporter", "blackhole", "--debug-log", "traces", "--debug-log-verbosity", "detailed"];
    const env = { LD_LIBRARY_PATH: process.env.TURNLOG_ROTEL_LIBRARIES ?? "" };
    this.#spawn("collector", rotel, ["start", ...grpc, ...http, ...printing], env);
  }

  /** @param {string} name */
  #startService(name) {
    const { command, environment } = this.compose.services[name];
    const moved = (/** @type {string} */ value) => this.local(value).replace("/var/lib/turnlog", this.folder);
    const given = Object.entries(environment).filter(([, value]) => value !== null);
    const env = Object.fromEntries(given.map(([key, value]) => [key, moved(value)]));

    this.#spawn(name, program, command, {
      ...env,
      TURNLOG_LISTEN: this.addressOf(name),
      OTEL_BSP_SCHEDULE_DELAY: "100",
    });
  }

  /** @param {string} name */
  async #checkHealth(name) {
    const command = this.compose.services[name].healthcheck.test[1].replaceAll("$$", "$");
    await run("sh", ["-c", command], { env: { TURNLOG_LISTEN: this.addressOf(name) } });
  }

  async #startEdge() {
    const file = this.#mounted("edge", "/etc/nginx/nginx.conf");
    const text = this.local((await readFile(file, "utf8")).replaceAll("/tmp/", `${this.folder}/`))
      .replace("listen 8443", `listen ${this.local("edge:8443")}`)
      .replace(/\/run\/secrets\/([\w.]+)/g, (_, name) => this.compose.secrets[name].file)
      // There is no name left to resolve.
      .replaceAll(" resolve ", " ")
      .replace(/^ *resolver .*$/m, "");

    await writeFile(file, text);
    // Under root, its workers run as another user.
    chmodSync(this.folder, 0o711);
    this.#spawn("edge", "nginx", ["-e", "stderr", "-c", file, "-g", "daemon off;"]);
  }

  async #startPrometheus() {
    const file = join(this.#mounted("prometheus", "/etc/prometheus"), "prometheus.yml");
    const text = (await readFile(file, "utf8"))
      .replaceAll("interval: 15s", "interval: 1s")
      .replace("dns_sd_configs", "static_configs")
      .replace(/names: \[(.+)\], port: (\d+), type: A/g, 'targets: ["$1:$2"], labels: { __meta_dns_name: $1 }');

    await writeFile(file, this.local(text));
    const places = [`--storage.tsdb.path=${this.folder}/metrics`, this.local("--web.listen-address=prometheus:9090")];
    this.#spawn("prometheus", "prometheus", [`--config.file=${file}`, ...places]);
  }

  /**
   * @param {string} name
   * @param {string} program
   * @param {string[]} words
   * @param {Record<string, string>} [env]
   */
  #spawn(name, program, words, env) {
    const log = openSync(join(this.folder, `${name}.log`), "a");
    const options = { cwd: this.folder, env: { ...bareEnvironment, ...env } };
    this.#children.set(name, spawn(program, words, { ...options, stdio: ["ignore", log, log] }));
    closeSync(log);
  }

  /** @param {string} name */
  #nameAndPort(name) {
    return this.compose.services[name].environment.TURNLOG_LISTEN.replace("0.0.0.0", name);
  }

  /**
   * The file that a container sees at `target`.
   * @param {string} name
   * @param {string} target
   * @returns {string}
   */
  #mounted(name, target) {
    return this.compose.services[name].volumes.find((/** @type {any} */ volume) => volume.target === target).source;
  }
}
