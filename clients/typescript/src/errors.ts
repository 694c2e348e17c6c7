// Failures, and when to try again after one.

const PASSING = ["unavailable", "deadline_exceeded", "rate_limited", "storage_full", "blob_store_unavailable"];
const LOST = ["stale_fence", "run_already_terminal", "session_ended", "session_deleted"];
const LONGEST_PAUSE_MS = 2_000;

/** A failed call. Its `reason` is one of the API's, such as `session_not_found`. */
export class TurnlogError extends Error {
  override name = "TurnlogError";

  constructor(
    readonly reason: string,
    message: string,
    readonly metadata: Record<string, string> = {},
  ) {
    super(message);
  }

  /** Whether the same call may yet succeed. */
  get isPassing(): boolean {
    return PASSING.includes(this.reason);
  }

  static async of(response: Response): Promise<TurnlogError> {
    const body = await response.json().catch(() => null);
    if (body?.code && body.message) {
      return new TurnlogError(body.reason ?? body.code, body.message, body.details?.[0]?.debug?.metadata);
    }
    // A proxy has answered.
    const reason = [502, 503, 504].includes(response.status) ? "unavailable" : "unknown";
    return new TurnlogError(reason, `HTTP ${response.status} from ${new URL(response.url).host}`);
  }
}

/** The run is no longer this writer's: it was taken over, canceled or deleted. Stop working on it. */
export class RunLost extends TurnlogError {
  override name = "RunLost";

  /** The failure as a loss, if it is one. */
  static from(failure: unknown): unknown {
    const isLoss = failure instanceof TurnlogError && LOST.includes(failure.reason);
    return isLoss ? new RunLost(failure.reason, failure.message, failure.metadata) : failure;
  }
}

/** Takes a failure of the network for an outage. */
export function asOutage(failure: unknown): never {
  if (failure instanceof TurnlogError || failure instanceof SyntaxError) throw failure;
  const { message, cause } = failure as Error;
  throw new TurnlogError("unavailable", cause instanceof Error ? `${message}: ${cause.message}` : message);
}

/** The pauses between the tries of one call. */
export class Backoff {
  #giveUpAt?: number;
  #pauseMs = 50;

  constructor(
    private readonly patienceMs: number,
    private readonly signal?: AbortSignal | null,
    private readonly isSafeToRepeat = true,
  ) {}

  /** Waits until the next try is due, or throws the failure if there should be none. */
  async pause(failure: unknown): Promise<void> {
    this.signal?.throwIfAborted();
    this.#giveUpAt ??= Date.now() + this.patienceMs;

    // A rate limit refuses a call before it has any effect.
    const isPassing = failure instanceof TurnlogError && failure.isPassing;
    if (!isPassing || !(this.isSafeToRepeat || failure.reason === "rate_limited") || Date.now() >= this.#giveUpAt) {
      throw failure;
    }
    this.#pauseMs = Math.min(2 * this.#pauseMs, LONGEST_PAUSE_MS);
    await sleep(Number(failure.metadata.retry_after_ms ?? 0) + (0.5 + Math.random() / 2) * this.#pauseMs, this.signal);
    this.signal?.throwIfAborted();
  }
}

/** Ends early, with no error, at the signal. */
export function sleep(ms: number, signal?: AbortSignal | null): Promise<void> {
  return new Promise((resolve) => {
    const wake = () => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", wake);
      resolve();
    };
    const timer = setTimeout(wake, signal?.aborted ? 0 : ms);
    signal?.addEventListener("abort", wake);
  });
}
