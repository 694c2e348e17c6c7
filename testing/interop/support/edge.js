// Calls through the edge, over TLS, trusting only the authority that deploy/init.sh made.

import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { request } from "node:https";
import { text } from "node:stream/consumers";

import { run } from "./compose.js";
import { program } from "./server.js";

/** @typedef {{ method?: string, headers?: Record<string, string>, body?: string | Buffer }} Options */

export class Edge {
  /**
   * @param {import("./stack.js").Stack} stack
   * @param {string} key
   */
  constructor(stack, key) {
    this.address = stack.local("edge:8443");
    this.url = `https://${this.address}`;
    this.authority = stack.authority;
    this.key = key;
  }

  /**
   * Makes a call by HTTP/1.1, and gives the response as soon as it begins. The path is sent as it is.
   * @param {string} path
   * @param {Options} [options]
   * @returns {Promise<import("node:http").IncomingMessage>}
   */
  async open(path, { method = "GET", headers, body } = {}) {
    const all = { authorization: `Bearer ${this.key}`, ...headers };
    const call = request(this.url, { path, method, headers: all, ca: readFileSync(this.authority), agent: false });
    return (await once(call.end(body), "response"))[0];
  }

  /**
   * @param {string} path
   * @param {Options} [options]
   */
  async fetch(path, options) {
    const response = await this.open(path, options);
    return { status: response.statusCode, body: await text(response) };
  }

  /**
   * Calls a unary method with JSON.
   * @param {string} method such as `IngestService/Append`
   * @param {object} message
   * @param {Record<string, string>} [headers]
   * @returns {Promise<any>}
   */
  async call(method, message, headers) {
    const options = { method: "POST", headers, body: JSON.stringify(message) };
    const { status, body } = await this.fetch(`/turnlog.v1.${method}`, options);
    assert.equal(status, 200, `${method}: ${body}`);
    return JSON.parse(body);
  }

  /**
   * Runs the command line, which speaks gRPC.
   * @param {string[]} words
   */
  run(...words) {
    const keys = { TURNLOG_API_KEY: this.key, TURNLOG_ADMIN_KEY: this.key };
    return run(program, words, { env: { TURNLOG_URL: this.url, TURNLOG_CA_FILE: this.authority, ...keys } });
  }
}
