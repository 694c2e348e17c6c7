// The newest stretch of a session's history, kept current.
//
// The server has the one fold from events to messages, and it is not repeated here. Only a delta is applied in place.
// After any other event, the messages that it could have changed are fetched again. A message's `lastSeq` tells which
// deltas it already holds, so none is lost or doubled, whether the stream or the fetch comes first.

import { call } from "../api/client.js";

/** @import { LogEvent, Message, Part } from "../api/types.js" */

export const PAGE_SIZE = 100;
const LARGEST_PAGE_SIZE = 1000;
const ENDINGS = ["runCompleted", "runFailed", "runInterrupted", "scopeEnded"];
const SETTLED = ["MESSAGE_STATUS_COMPLETED", "MESSAGE_STATUS_FAILED"];

export class History {
  /**
   * Oldest first, with no gap.
   * @type {Message[]}
   */
  messages = [];
  /** Every message that began by this seq is held, or is older than those that are. */
  headSeq = 0;
  #olderToken = "";
  /** @type {Map<string, Message>} */
  #openItems = new Map();
  /** @type {Set<string | undefined>} */
  #runsWithErrors = new Set();
  /**
   * The deltas that have come since the fetch in flight began.
   * @type {LogEvent[] | undefined}
   */
  #overtaking;
  /** @type {Promise<unknown>} */
  #lastFetch = Promise.resolve();

  /**
   * @param {string} sessionId
   * @param {AbortSignal} signal
   */
  constructor(sessionId, signal) {
    this.sessionId = sessionId;
    this.signal = signal;
  }

  get hasOlder() {
    return this.#olderToken !== "";
  }

  get oldestSeq() {
    return Number(this.messages[0]?.seq ?? this.headSeq);
  }

  open() {
    return this.#fetch(async () => {
      const page = await this.#page(PAGE_SIZE, "");
      [this.messages, this.headSeq, this.#olderToken] = [page.messages, page.headSeq, page.token];
    });
  }

  /** @param {number} [seq] the message to reach, if more than the next page is wanted */
  async loadOlder(seq) {
    do {
      await this.#fetch(async () => {
        if (!this.hasOlder) return;
        const page = await this.#page(seq ? LARGEST_PAGE_SIZE : PAGE_SIZE, this.#olderToken);
        [this.messages, this.#olderToken] = [page.messages.concat(this.messages), page.token];
      });
    } while (seq && this.hasOlder && this.oldestSeq > seq);
  }

  /**
   * Applies an event if it is a delta, and says whether that was all it took. If not, pass it to `refresh`.
   * @param {LogEvent} event
   */
  apply(event) {
    const { itemId, append } = event.itemUpdated ?? {};
    if (!append) return false;
    this.#overtaking?.push(event);

    const message = this.#openItems.get(itemKey({ ...event, itemId }));
    if (!message) return false;
    if (Number(event.seq) <= Number(message.lastSeq)) return true;
    if (
      !extend(
        message.parts?.findLast((part) => part.partId === append.partId),
        append,
      )
    )
      return false;

    message.lastSeq = event.seq;
    // Content takes a noted error out of the history.
    return !this.#runsWithErrors.has(event.runId);
  }

  /**
   * Fetches the new messages, and those that some events could have changed.
   * @param {LogEvent[]} events
   */
  refresh(events) {
    return this.#fetch(async () => {
      const fromSeq = this.#oldestChangedBy(events);
      const isStale = (/** @type {Message} */ message) => Number(message.seq) >= fromSeq;
      const size = Math.min(this.messages.filter(isStale).length + events.length + 5, LARGEST_PAGE_SIZE);

      let page = await this.#page(size, "");
      let { messages } = page;
      const { headSeq } = page;
      while (page.token && messages.every(isStale)) {
        page = await this.#page(LARGEST_PAGE_SIZE, page.token);
        messages = page.messages.concat(messages);
      }

      this.messages = this.messages.filter((message) => !isStale(message)).concat(messages.filter(isStale));
      this.headSeq = headSeq;
    });
  }

  /** @param {LogEvent[]} events */
  #oldestChangedBy(events) {
    const runsWith = (/** @type {string[]} */ bodies) =>
      new Set(events.filter((event) => bodies.some((body) => body in event)).map((event) => event.runId));
    const [touched, ending, canceled] = [["runId"], ENDINGS, ["runCanceled"]].map(runsWith);

    const mayChange = (/** @type {Message} */ { runId, kind, status }) => {
      // A cancel may discard what was settled.
      if (canceled.has(runId)) return true;
      // A sub-agent is open all through its work, and none of that changes its own entry.
      if (kind === "MESSAGE_KIND_SUB_AGENT" && status === "MESSAGE_STATUS_OPEN") return ending.has(runId);
      return touched.has(runId) && (kind === "MESSAGE_KIND_ERROR" || !SETTLED.includes(status));
    };
    const rewound = events.flatMap(({ rewound }) => [
      rewound?.fromSeq,
      ...(rewound?.items ?? []).map(({ seq }) => seq),
    ]);
    const seqs = [this.messages.find(mayChange)?.seq, this.headSeq + 1, ...rewound];
    return Math.min(...seqs.filter((seq) => seq !== undefined).map(Number));
  }

  /**
   * Runs one fetch at a time, and then applies the deltas that overtook it.
   * @param {() => Promise<void>} task
   */
  #fetch(task) {
    const done = this.#lastFetch.then(async () => {
      /** @type {LogEvent[]} */
      const overtaking = (this.#overtaking = []);
      await task().finally(() => (this.#overtaking = undefined));

      const open = this.messages.filter((message) => message.status === "MESSAGE_STATUS_OPEN");
      const errors = this.messages.filter((message) => message.kind === "MESSAGE_KIND_ERROR");
      this.#openItems = new Map(open.map((message) => [itemKey(message), message]));
      this.#runsWithErrors = new Set(errors.map((message) => message.runId));
      overtaking.forEach((event) => this.apply(event));
    });
    this.#lastFetch = done.catch(() => {});
    return done;
  }

  /**
   * @param {number} pageSize
   * @param {string} pageToken
   */
  async #page(pageSize, pageToken) {
    const request = { sessionId: this.sessionId, newestFirst: true, pageSize, pageToken };
    const page = await call("SessionService/ListMessages", request, { signal: this.signal });
    return { messages: page.messages?.reverse() ?? [], headSeq: Number(page.headSeq), token: page.nextPageToken ?? "" };
  }
}

/** @param {{ runId?: string, scopeId?: string, itemId?: string }} item */
function itemKey({ runId, scopeId, itemId }) {
  return JSON.stringify([runId, scopeId, itemId]);
}

/**
 * Adds text to text, or a fragment to a call's arguments, and says whether it was one of those.
 * @param {Part | undefined} part
 * @param {Part} more
 */
function extend(part, more) {
  // The message has only the beginning of this part, to which the end adds nothing.
  if (part?.overflow) return true;

  if (part?.text !== undefined && more.text !== undefined) {
    part.text += more.text;
  } else if (part?.toolCall?.name && more.toolCall) {
    part.toolCall.arguments = (part.toolCall.arguments ?? "") + (more.toolCall.arguments ?? "");
  } else {
    return false;
  }
  return true;
}
