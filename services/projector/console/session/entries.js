// Arranges a history for reading: a result goes with its call, and a sub-agent's work inside the sub-agent.

import { isOfRetry } from "./retries.js";

/** @import { Message, Part } from "../api/types.js" */

/**
 * @typedef {object} Entry
 * @property {string} key
 * @property {Message} message the one that began it
 * @property {Part[]} parts those of its parts that are neither a call nor a result
 * @property {Part} [call]
 * @property {{ message: Message, part: Part }} [result]
 * @property {Message} [interaction] what a person was asked about its call
 * @property {Entry[]} [children] a sub-agent's work
 * @property {Message[]} [retries] what is left of requests in a row that were made again
 */

/** @param {Message[]} messages */
export function arrange(messages) {
  /** @type {Entry[]} */
  const top = [];
  /** @type {Map<string, Entry[]>} */
  const scopes = new Map();
  const calls = new Calls();

  /**
   * @param {Message} message
   * @param {string} [scopeId]
   * @returns {Entry[]}
   */
  const entriesOf = (message, scopeId) =>
    scopeId ? (scopes.get(`${message.runId}\n${scopeId}`) ?? nest(message)) : top;

  /**
   * Adds a sub-agent. If it began before the first of these messages, one of its own stands in for its start.
   * @param {Message} message
   */
  const nest = (message) => {
    const key = `${message.runId}\n${message.scopeId}`;
    const parent = scopes.get(`${message.runId}\n${message.scope?.parentScopeId}`) ?? top;
    /** @type {Entry[]} */
    const children = [];

    parent.push({ key, message, parts: [], children });
    scopes.set(key, children);
    return children;
  };

  for (const message of messages) {
    if (message.scope) nest(message);
    else if (isOfRetry(message)) addRetry(entriesOf(message, message.scopeId), message);
    else entriesOf(message, message.scopeId).push(...split(message, calls));
  }
  return top;
}

/**
 * Every message that shows in an entry.
 * @param {Entry} entry
 * @returns {Message[]}
 */
export function messagesIn({ message, result, interaction, children = [], retries = [] }) {
  return [message, result?.message ?? [], interaction ?? [], retries, children.flatMap(messagesIn)].flat();
}

/**
 * When a tool ran: from the end of its call, or of its approval, to the end of its result.
 * @param {Entry} entry
 */
export function toolTimes({ message, result, interaction }) {
  const called = result?.message === message ? message.startTime : message.endTime;
  return { start: interaction?.endTime ?? called, end: result?.message.endTime };
}

/**
 * @param {Entry[]} entries
 * @param {Message} message
 */
function addRetry(entries, message) {
  // Reasoning that was whole when its response broke off is given again by the next.
  const isOfAttempt = (/** @type {Message | undefined} */ other) =>
    other?.kind === "MESSAGE_KIND_REASONING" && other.runId === message.runId && !other.error;
  while (isOfAttempt(entries.at(-1)?.message)) entries.pop();

  const last = entries.at(-1);
  if (last?.retries && last.message.runId === message.runId) last.retries.push(message);
  else entries.push({ key: `retry ${message.seq}`, message, parts: [], retries: [message] });
}

/**
 * The entries that a message adds. A result whose call is known adds none.
 * @param {Message} message
 * @param {Calls} calls
 */
function split(message, calls) {
  /** @type {Entry[]} */
  const entries = [];
  /** @type {Entry | undefined} */
  let tool;
  const parts = message.parts ?? [];

  for (const [index, part] of parts.entries()) {
    if (!part.toolCall && !part.toolResult) continue;

    tool = part.toolResult && calls.unanswered(message, part.toolResult.callId);
    if (!tool) entries.push((tool = { key: `${message.seq}.${index}`, message, parts: [] }));

    if (part.toolCall) calls.add(Object.assign(tool, { call: part }));
    else tool.result = { message, part };
  }

  const asked = message.request?.callId && calls.unanswered(message, message.request.callId);
  if (asked) asked.interaction = message;

  const rest = parts.filter((part) => !part.toolCall && !part.toolResult);
  if (tool && message.kind.startsWith("MESSAGE_KIND_TOOL_")) tool.parts.push(...rest);
  else if (!tool || rest.length > 0) entries.unshift({ key: message.seq, message, parts: rest });
  return entries;
}

/** The calls so far. Ids may be used again, so a call of the asker's own run and scope comes first. */
class Calls {
  /** @type {Map<string | undefined, Entry[]>} */
  #byId = new Map();

  /** @param {Entry} entry */
  add(entry) {
    const id = entry.call?.toolCall?.callId;
    this.#byId.set(id, [entry, ...(this.#byId.get(id) ?? []).filter((earlier) => !earlier.result)]);
  }

  /**
   * @param {Message} asker
   * @param {string} [id]
   */
  unanswered(asker, id) {
    const open = this.#byId.get(id)?.filter((entry) => !entry.result) ?? [];
    return open.find(({ message }) => message.runId === asker.runId && message.scopeId === asker.scopeId) ?? open[0];
  }
}
