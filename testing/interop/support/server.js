// A private `turnlog dev` for one scenario, and the calls that scenarios make to it.

import assert from "node:assert/strict";
import { execFile, spawn } from "node:child_process";
import { chmod, mkdtemp, readFile, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after } from "node:test";

import { eventually } from "./conversation.js";
import { Program } from "./program.js";

export const program = process.env.TURNLOG_PROGRAM ?? assert.fail("run this through scripts/interop");

/** Makes a folder that is removed when the scenario's tests are done, after `close` has been called. */
export async function scratchFolder(close = async () => {}) {
  const folder = await mkdtemp(join(tmpdir(), "turnlog-interop-"));
  // Under root, Postgres runs as another user, who must be able to reach its data.
  await chmod(folder, 0o755);

  after(async () => {
    await close();
    await rm(folder, { recursive: true, force: true });
  });
  return folder;
}

/** Starts a server, which stops when the scenario's tests are done. */
export async function startServer() {
  const folder = await scratchFolder(() => running.stop());
  let running = launch(folder, "--listen", "127.0.0.1:0");
  const { url, key, adminKey, databaseUrl, consoleLink } = await running.ready;

  return Object.assign(new Server(url, key, consoleLink), {
    adminKey,
    databaseUrl,
    stop: () => running.stop(),
    /**
     * Stops it, and starts it again at the same address with the same data.
     * @param {string[]} options
     */
    async restart(...options) {
      await running.stop();
      running = launch(folder, "--listen", new URL(url).host, ...options);
      await running.ready;
    },
  });
}

/**
 * @param {string} folder
 * @param {string[]} options
 */
function launch(folder, ...options) {
  // No key or address of the caller's reaches the server.
  const env = { PATH: process.env.PATH, HOME: folder };
  const data = join(folder, "data");
  const server = new Program(program, ["dev", "--data-dir", data, ...options], { env });

  const ready = server.prints(/console: +(\S+)\n/).then(async ([, consoleLink]) => {
    const settings = await eventually("the settings", () => readFile(join(data, "env"), "utf8").catch(() => ""));
    const setting = (/** @type {string} */ name) => new RegExp(`^${name}=(.*)$`, "m").exec(settings)?.[1] ?? "";
    const [url, key, databaseUrl] = ["TURNLOG_URL", "TURNLOG_API_KEY", "DATABASE_URL"].map(setting);
    return { url, key, adminKey: setting("TURNLOG_ADMIN_KEY"), databaseUrl, consoleLink };
  });
  return { ready, stop: async () => void (await server.stop()) };
}

export class Server {
  /**
   * @param {string} url
   * @param {string} key
   * @param {string} [consoleLink] the link that signs in, as it was printed
   */
  constructor(url, key, consoleLink = "") {
    this.url = url;
    this.key = key;
    this.consoleLink = consoleLink;
    /** What a client needs in its environment. */
    this.env = { TURNLOG_URL: url, TURNLOG_API_KEY: key };
  }

  /**
   * Calls the server with this tenant's key.
   * @param {string} path
   * @param {RequestInit & { headers?: Record<string, string> }} [request]
   */
  async fetch(path, request = {}) {
    const headers = { authorization: `Bearer ${this.key}`, ...request.headers };
    const response = await fetch(this.url + path, { ...request, headers });
    if (!response.ok) assert.fail(`${path}: ${response.status} ${await response.text()}`);
    return response;
  }

  /**
   * Calls a unary method with JSON.
   * @param {string} method such as `IngestService/Append`
   * @param {object} request
   * @returns {Promise<any>}
   */
  async call(method, request) {
    const headers = { "content-type": "application/json" };
    return (
      await this.fetch(`/turnlog.v1.${method}`, { method: "POST", headers, body: JSON.stringify(request) })
    ).json();
  }

  /**
   * Runs the command line. Its exit status is the caller's to judge.
   * @param {string[]} words
   * @returns {Promise<{ stdout: string, stderr: string }>}
   */
  run(...words) {
    return new Promise((resolve) =>
      execFile(program, words, { env: this.env }, (_, stdout, stderr) => resolve({ stdout, stderr })),
    );
  }

  /**
   * Starts a command that goes on until it is stopped.
   * @param {string[]} words
   */
  start(...words) {
    return spawn(program, words, { env: this.env, stdio: ["ignore", "inherit", "inherit"] });
  }

  /**
   * The values of an export in JSON Lines.
   * @param {string} session
   * @param {string} format
   * @returns {Promise<any[]>}
   */
  async export(session, format) {
    const response = await this.fetch(`/v1/sessions/${encodeURIComponent(session)}/export?format=${format}`);
    return (await response.text())
      .split("\n")
      .filter(Boolean)
      .map((line) => JSON.parse(line));
  }

  /**
   * Opens a live stream.
   * @param {string} session
   * @param {string} query
   * @param {string} [lastId]
   */
  stream(session, query, lastId = "") {
    const path = `/v1/sessions/${encodeURIComponent(session)}/stream?${query}`;
    return this.fetch(path, { headers: { "last-event-id": lastId } });
  }
}
