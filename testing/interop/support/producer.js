// Writes one run's events, for the cases that no recording has.

/** @import { Server } from "./server.js" */

export class Producer {
  count = 0;
  scopeId = "";
  /** @type {object[]} */
  events = [];

  /**
   * @param {Server} server
   * @param {string} sessionId
   * @param {string} runId
   * @param {string} [leaseToken] a worker's, whose run has already started
   */
  constructor(server, sessionId, runId, leaseToken) {
    this.server = server;
    this.sessionId = sessionId;
    this.runId = runId;
    this.leaseToken = leaseToken;
    if (leaseToken) this.count = Number(leaseToken) * 1000;
    else this.add({ runStarted: {} });
  }

  /** @param {object} body */
  add(body) {
    this.events.push({ eventId: `e${++this.count}`, runId: this.runId, scopeId: this.scopeId, ...body });
    return this;
  }

  /** @param {string} scopeId */
  in(scopeId) {
    this.scopeId = scopeId;
    return this;
  }

  /**
   * Starts an item, and leaves it open.
   * @param {string} itemId
   * @param {string} kind
   * @param {object} part
   */
  open(itemId, kind, part) {
    return this.add({ itemStarted: { itemId, kind: `ITEM_KIND_${kind}`, parts: [part] } });
  }

  /**
   * @param {string} itemId
   * @param {object} part
   */
  append(itemId, part) {
    return this.add({ itemUpdated: { itemId, append: part } });
  }

  /**
   * @param {string} itemId
   * @param {object} [part] the snapshot's one part
   */
  close(itemId, part) {
    return this.add({ itemCompleted: { itemId, snapshot: part && { parts: [part] } } });
  }

  /** @param {string} text */
  say(text) {
    const itemId = `m${this.count}`;
    return this.open(itemId, "MESSAGE", { text }).close(itemId);
  }

  /**
   * Starts a call, in an item of the same id, and leaves it open.
   * @param {string} callId
   * @param {string} name
   * @param {string} fragment
   */
  call(callId, name, fragment) {
    return this.open(callId, "TOOL_CALL", { toolCall: { callId, name, arguments: fragment } });
  }

  /** @param {{ callId: string, text?: string, json?: string, isError?: boolean }} toolResult */
  result(toolResult) {
    const itemId = `r${this.count}`;
    return this.open(itemId, "TOOL_RESULT", { toolResult }).close(itemId);
  }

  complete() {
    return this.add({ runCompleted: {} });
  }

  /** Stores the events that have been added. */
  async send() {
    const { sessionId, leaseToken } = this;
    await this.server.call("IngestService/Append", { sessionId, leaseToken, events: this.events.splice(0) });
    return this;
  }
}
