// Writing one run: batching, signs of life, the lease and the ending.

import { RunLost, TurnlogError, sleep } from "./errors.js";
import { newId } from "./ids.js";
import type { Methods } from "./methods.js";
import { textOf } from "./parts.js";
import type * as v1 from "./v1.js";
import { Writer } from "./writer.js";

const DEFAULT_IDLE_TIMEOUT_MS = 600_000;
const BEATS_PER_PERIOD = 3;
const MAX_BATCH_LENGTH = 1 << 20;
const MAX_BATCH_EVENTS = 5_000;
const OF_SESSION = ["sessionUpdated", "contextCleared", "sessionEnded", "rewound", "feedbackGiven", "linesKept"];
const ENDINGS = ["runCompleted", "runFailed", "runCanceled", "runInterrupted"];

/**
 * A run that this process writes. One batch is in flight at a time, and what has gathered meanwhile is the next. Once a
 * write has failed for good, each later one throws that failure.
 */
export class Run extends Writer {
  readonly sessionId: string;
  readonly runId: string;
  /** What a worker is asked to do. */
  readonly claimed: v1.ClaimedRun;
  /** Aborted once there is no point in going on. Pass it to your model's client. */
  readonly signal: AbortSignal;

  readonly #client: Methods;
  readonly #fence: { sessionId: string; runId: string; leaseToken?: v1.Int64 };
  readonly #failed = new AbortController();
  readonly #stop?: AbortSignal;
  #unsent: v1.Event[] = [];
  #sending?: Promise<void>;
  #hasEnding = false;

  /** @internal */
  constructor(client: Methods, claimed: v1.ClaimedRun, stop?: AbortSignal) {
    super((event) => {
      this.signal.throwIfAborted();
      this.#enqueue(event);
    });
    this.sessionId = claimed.sessionId ?? "";
    this.runId = claimed.run?.runId ?? newId();
    this.claimed = claimed;
    this.signal = AbortSignal.any([this.#failed.signal, ...(stop ? [stop] : [])]);

    this.#client = client;
    this.#fence = { sessionId: this.sessionId, runId: this.runId, leaseToken: claimed.lease?.token };
    this.#stop = stop;
  }

  /** The words that a worker is to answer. */
  get message(): string {
    return textOf(this.claimed);
  }

  /** Waits until all that was added is stored. */
  async flush(): Promise<void> {
    while (this.#sending) await this.#sending;
    // A heartbeat can be refused for this writer's own ending, so only unsent events make a failure count.
    if (this.#unsent.length > 0) this.#failed.signal.throwIfAborted();
  }

  /** Sends signs of life during work that may be silent for long. Elsewhere, a hang rightly fails the run. */
  keptAlive<Result>(work: () => Promise<Result>): Promise<Result> {
    const periodMs = this.claimed.assignment?.idleTimeoutMs || DEFAULT_IDLE_TIMEOUT_MS;
    return this.#beating(periodMs, () => this.#client.keepAlive(this.#fence), work);
  }

  /** @internal */
  during<Result>(work: (run: Run) => Result | Promise<Result>): Promise<Result> {
    const whole = async () => {
      try {
        const result = await work(this);
        if (!this.#hasEnding) {
          this.close();
          this.add({ runCompleted: {} });
        }
        await this.flush();
        return result;
      } catch (error) {
        // If this cannot be written either, one of the server's deadlines ends the run.
        await this.#breakOff(error).catch(() => {});
        throw this.#failed.signal.reason ?? error;
      }
    };
    const { leasePeriodMs } = this.claimed;
    return leasePeriodMs ? this.#beating(leasePeriodMs, () => this.#client.renewLease(this.#fence), whole) : whole();
  }

  async #breakOff(error: unknown): Promise<void> {
    await this.flush().catch(() => {});
    const failure: unknown = this.#failed.signal.reason;
    if (failure instanceof RunLost || (failure instanceof TurnlogError && failure.isPassing)) return;
    if (this.#stop?.aborted && this.#fence.leaseToken) return void (await this.#client.releaseLease(this.#fence));

    const { name: code, message } = error instanceof Error ? error : new Error(String(error));
    const ending = this.#stop?.aborted
      ? { runCanceled: {} }
      : { runFailed: { error: { code, message: message.slice(0, 4_000) } } };
    await this.#append([{ runId: this.runId, ...ending }]);
  }

  #enqueue(event: v1.Event): void {
    const isOne = (bodies: string[]) => bodies.some((body) => body in event);
    this.#hasEnding ||= isOne(ENDINGS);
    this.#unsent.push({ time: new Date().toISOString(), ...event, runId: isOne(OF_SESSION) ? "" : this.runId });
    this.#sending ??= this.#send();
  }

  async #send(): Promise<void> {
    try {
      // What is added in the same tick goes together.
      for (await null; this.#unsent.length > 0;) {
        let length = 0;
        const isPast = (event: v1.Event, index: number) =>
          index === MAX_BATCH_EVENTS || ((length += JSON.stringify(event).length) > MAX_BATCH_LENGTH && index > 0);
        const end = this.#unsent.findIndex(isPast);

        const batch = this.#unsent.slice(0, end < 0 ? undefined : end);
        await this.#append(batch);
        this.#unsent = this.#unsent.slice(batch.length);
      }
    } catch (failure) {
      this.#failed.abort(RunLost.from(failure));
    }
    this.#sending = undefined;
  }

  #append(events: v1.Event[]): Promise<unknown> {
    return this.#client.append({ sessionId: this.sessionId, events, leaseToken: this.#fence.leaseToken });
  }

  async #beating<Result>(periodMs: number, beat: () => Promise<unknown>, work: () => Promise<Result>): Promise<Result> {
    const done = new AbortController();
    const keepBeating = async () => {
      while ((await sleep(periodMs / BEATS_PER_PERIOD, done.signal), !done.signal.aborted)) {
        const failure = await beat().then(() => null, RunLost.from);
        if (failure instanceof RunLost) return this.#failed.abort(failure);
      }
    };

    void keepBeating();
    try {
      return await work();
    } finally {
      done.abort();
    }
  }
}
