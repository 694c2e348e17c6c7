// A user's side of a session with an agent.

import assert from "node:assert/strict";
import { setTimeout } from "node:timers/promises";

/** @import { Server } from "./server.js" */

/** No condition takes this long unless it never comes. It is no measure of speed. */
const PATIENCE_MS = 90_000;

/**
 * Asks until there is an answer.
 * @template T
 * @param {string} what
 * @param {() => T | Promise<T>} ask
 */
export async function eventually(what, ask) {
  for (const start = Date.now(); Date.now() - start < PATIENCE_MS; await setTimeout(100)) {
    const answer = await ask();
    if (answer) return answer;
  }
  return assert.fail(`gave up waiting for ${what}`);
}

export class Conversation {
  runId = "";

  /**
   * @param {Server} server
   * @param {string} agent
   * @param {string} sessionId
   */
  constructor(server, agent, sessionId) {
    this.server = server;
    this.agent = agent;
    this.sessionId = sessionId;
  }

  /**
   * @param {string} method of `ControlService`
   * @param {object} [request]
   */
  control(method, request) {
    return this.server.call(`ControlService/${method}`, { sessionId: this.sessionId, ...request });
  }

  /**
   * Sends a message. The other methods then concern the run that takes it.
   * @param {string} text
   * @param {string} [policy]
   */
  async say(text, policy = "QUEUE") {
    const message = { agent: this.agent, parts: [{ text }], busyPolicy: `BUSY_POLICY_${policy}` };
    const sent = await this.control("SendMessage", message);
    this.runId = sent.steeredRunId || sent.runId;
  }

  async run() {
    return (await this.server.call("SessionService/GetRun", { sessionId: this.sessionId, runId: this.runId })).run;
  }

  /**
   * Waits for the run to end, and gives it.
   * @param {string} status how it must end
   */
  async ended(status = "COMPLETED") {
    const run = await eventually("the run's end", async () => {
      const run = await this.run();
      return run.status !== "RUN_STATUS_RUNNING" && run;
    });
    assert.equal(run.status, `RUN_STATUS_${status}`, JSON.stringify(run));
    return run;
  }

  /** Waits for the run to ask something. */
  asked() {
    return eventually("a request", async () => (await this.run()).pendingInteractions?.[0]);
  }

  /**
   * Waits for the run to ask something, and answers with the command line.
   * @param {string[]} words
   */
  async answer(...words) {
    await this.asked();
    assert.doesNotMatch((await this.server.run("sessions", "answer", this.sessionId, ...words)).stderr, /error/);
  }

  /** @param {string} line */
  shows(line) {
    return eventually(line, async () => (await this.lines()).includes(line));
  }

  /** The run's words, calls and results, a line each. A sub-agent's are indented. */
  async lines() {
    const messages = await this.server.export(this.sessionId, "messages");
    const line = (/** @type {any} */ { role, scopeId }, /** @type {any} */ { text, toolCall, toolResult }) => {
      const indent = scopeId ? "  " : "";
      if (toolCall) return `${indent}call: ${toolCall.name}`;
      if (toolResult) return `${indent}${toolResult.isError ? "error" : "result"}: ${toolResult.text.trim()}`;
      return `${indent}${role.replace("ROLE_", "").toLowerCase()}: ${text}`;
    };
    return messages
      .filter((message) => message.runId === this.runId)
      .flatMap((message) => (message.parts ?? []).map((/** @type {any} */ part) => line(message, part)));
  }
}
