// A session as it stands now: its description, runs, history and queue, following its log.

import { grant, may } from "../api/account.js";
import { call, fitsInPath, isMissingSession } from "../api/client.js";
import { poll } from "../api/poll.js";
import { follow } from "../api/stream.js";
import { pause } from "../ui/time.js";
import { History, PAGE_SIZE } from "./history.js";

/** @import { LogEvent, Message, Run, Session } from "../api/types.js" */

/** However fast events come, a viewer fetches no more often than this. */
const REFRESH_GAP_MS = 100;
const RETRY_MS = 2000;
const POLL_MS = 500;

export class LiveSession {
  /** @type {Map<string, Run>} */
  runs = new Map();
  /** @type {{ stream?: unknown, refresh?: unknown }} */
  problems = {};
  /** @type {() => void} */
  onChange = () => {};
  /** @type {(event: LogEvent) => void} */
  onEvent = () => {};

  /** @type {LogEvent[]} */
  #unreflected = [];
  #isRefreshing = false;
  #olderRunsToken = "";

  /**
   * @param {Session} session
   * @param {History} history
   */
  constructor(session, history) {
    this.id = session.sessionId;
    this.session = session;
    this.history = history;
    this.signal = history.signal;
    /** The last event that came before those that `onEvent` will get. */
    this.streamSeq = history.headSeq;
  }

  /**
   * @param {string} sessionId
   * @param {AbortSignal} signal
   */
  static async open(sessionId, signal) {
    // The history comes first: the stream begins at its head, so all else must be at least as new.
    const history = new History(sessionId, signal);
    await history.open();

    const live = new LiveSession((await call("SessionService/GetSession", { sessionId }, { signal })).session, history);
    live.#olderRunsToken = await live.#loadRuns(PAGE_SIZE, "");
    await live.#reachAwaited();
    // An end user may not read the log itself.
    void (grant() || !fitsInPath(sessionId) ? live.#poll() : live.#follow());
    return live;
  }

  /** Oldest first. */
  get orderedRuns() {
    return [...this.runs.values()].sort((one, other) => Number(one.firstSeq) - Number(other.firstSeq));
  }

  get isDeleted() {
    return Object.values(this.problems).some(isMissingSession);
  }

  /** Whether it is there, and whoever is signed in may do more than read it. */
  get isChangeable() {
    return !this.isDeleted && (may("write") || !!grant());
  }

  get takesMessages() {
    return this.isChangeable && this.session.status !== "SESSION_STATUS_ENDED";
  }

  get running() {
    return this.isDeleted ? [] : this.orderedRuns.filter((run) => run.status === "RUN_STATUS_RUNNING");
  }

  get awaited() {
    const unfinished = this.isDeleted ? [] : this.orderedRuns.filter((run) => !run.endTime);
    return unfinished.flatMap((run) => awaitedIn(run, this.history.messages));
  }

  /** @param {number} [seq] the message to reach, if more than the next page is wanted */
  async loadOlder(seq) {
    await this.history.loadOlder(seq);

    while (this.#olderRunsToken && Number(this.orderedRuns[0].firstSeq) > this.history.oldestSeq) {
      this.#olderRunsToken = await this.#loadRuns(seq ? 1000 : PAGE_SIZE, this.#olderRunsToken);
    }
  }

  /** Loads back to the start of a run that waits for something older than the messages that are held. */
  async #reachAwaited() {
    const firstSeq = Number(this.awaited.find(({ message }) => !message)?.run.firstSeq ?? Infinity);
    if (firstSeq < this.history.oldestSeq) await this.loadOlder(firstSeq);
  }

  #follow() {
    return follow(this.id, this.streamSeq, {
      signal: this.signal,
      onEvent: (event) => {
        this.#receive(event);
        this.onChange();
      },
      onState: (problem) => this.#onState(problem),
    });
  }

  /** Fetches all that is held again whenever the log has grown. */
  #poll() {
    const look = async () => {
      const { session } = await call("SessionService/GetSession", { sessionId: this.id }, { signal: this.signal });
      if (Number(session.headSeq) === this.streamSeq) return;

      const everything = { seq: session.headSeq, commitTime: "", rewound: { fromSeq: `${this.history.oldestSeq}` } };
      await Promise.all([this.history.refresh([everything]), this.#loadRuns(PAGE_SIZE, "")]);
      [this.session, this.streamSeq] = [session, Number(session.headSeq)];
    };
    return poll(this.signal, look, (problem) => this.#onState(problem), POLL_MS);
  }

  /** @param {unknown} [problem] */
  #onState(problem) {
    this.problems.stream = problem;
    this.onChange();
  }

  /** @param {LogEvent} event */
  #receive(event) {
    this.streamSeq = Number(event.seq);
    this.onEvent(event);
    if (this.history.apply(event)) return;

    this.#unreflected.push(event);
    if (!this.#isRefreshing) void this.#refresh();
  }

  async #refresh() {
    this.#isRefreshing = true;

    while (this.#unreflected.length > 0 && !this.signal.aborted && !this.isDeleted) {
      const events = this.#unreflected.splice(0);
      try {
        await Promise.all([this.history.refresh(events), this.#describe(events)]);
        this.problems.refresh = undefined;
      } catch (problem) {
        this.#unreflected = events.concat(this.#unreflected);
        this.problems.refresh = problem;
      }
      this.onChange();
      await pause(this.problems.refresh ? RETRY_MS : REFRESH_GAP_MS, this.signal);
    }
    this.#isRefreshing = false;
  }

  /**
   * Fetches the session's description, and the runs that some events belong to.
   * @param {LogEvent[]} events
   */
  async #describe(events) {
    const described = call("SessionService/GetSession", { sessionId: this.id }, { signal: this.signal });
    const runIds = [...new Set(events.flatMap((event) => event.runId ?? event.feedbackGiven?.runId ?? []))];
    const [{ session }] = await Promise.all([described, this.#reloadRuns(runIds)]);
    this.session = session;
  }

  /** @param {string[]} runIds */
  async #reloadRuns(runIds) {
    const stale = new Set(runIds);

    for (let token = ""; stale.size > 0;) {
      token = await this.#loadRuns(token ? 1000 : stale.size + 1, token, (run) => stale.delete(run.runId));
      if (!token) return;
    }
  }

  /**
   * Loads a page of runs, from the newest back, and gives the token of the next.
   * @param {number} pageSize
   * @param {string} pageToken
   * @param {(run: Run) => unknown} [onRun]
   */
  async #loadRuns(pageSize, pageToken, onRun) {
    const request = { sessionId: this.id, newestFirst: true, pageSize, pageToken };
    const page = await call("SessionService/ListRuns", request, { signal: this.signal });

    for (const run of page.runs ?? []) {
      this.runs.set(run.runId, run);
      onRun?.(run);
    }
    return page.nextPageToken ?? "";
  }
}

/**
 * A run's unresolved interactions, each with its message if that is among these.
 * @param {Run} run
 * @param {Message[]} messages
 */
export function awaitedIn(run, messages) {
  return (run.pendingInteractions ?? []).map(({ scopeId, interactionId }) => {
    const isIt = (/** @type {Message} */ held) =>
      held.runId === run.runId && held.scopeId === scopeId && held.request?.interactionId === interactionId;
    return { run, message: messages.findLast(isIt) };
  });
}
