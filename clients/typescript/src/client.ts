// The client: what takes more than one call.

import { EventSourceParserStream } from "eventsource-parser/stream";

import { Connection, sessionPath } from "./connection.js";
import { Backoff, RunLost, TurnlogError, asOutage, sleep } from "./errors.js";
import { newId } from "./ids.js";
import type { CallOptions } from "./methods.js";
import { setPayload } from "./parts.js";
import { Run } from "./run.js";
import type * as v1 from "./v1.js";

export type RunOptions = CallOptions & {
  agent?: string;
  endUser?: string;
  labels?: Record<string, string>;
  idleTimeoutMs?: number;
};

const CLAIM_WAIT_MS = 30_000;
/** A browser cannot call a streaming method, so the feed is asked again after this long. */
const FEED_POLL_MS = 500;

/** A tenant's or an end user's connection, with a method for each of the API's. */
export class Turnlog extends Connection {
  /** Appends events. Those with no id get one, so that a retry cannot store them twice. */
  override append(request: v1.AppendRequest = {}, options?: CallOptions): Promise<v1.AppendResponse> {
    const events = request.events?.map((event) => ({ ...event, eventId: event.eventId || newId() }));
    return super.append({ ...request, events }, options);
  }

  /** Has `work` write a new run. It completes when that returns, fails if that throws, and is canceled by the signal. */
  run<Result>(
    sessionId: string,
    work: (run: Run) => Result | Promise<Result>,
    options: RunOptions = {},
  ): Promise<Result> {
    const { agent, endUser, labels, idleTimeoutMs, signal } = options;
    const run = new Run(this, { sessionId, assignment: { idleTimeoutMs } }, signal);

    if (endUser !== undefined || labels) run.add({ sessionUpdated: { endUser, setLabels: labels } });
    run.add({ runStarted: { agent, idleTimeoutMs } });
    return run.during(work);
  }

  /**
   * Has `answer` write each of the agent's runs, one at a time, and renews their leases. One that throws fails its run.
   * At the signal it hands its run on to another worker, and returns.
   */
  async serve(
    agent: string,
    answer: (run: Run) => unknown,
    {
      leasePeriodMs,
      signal,
      onError = console.error,
    }: CallOptions & { leasePeriodMs?: number; onError?(error: unknown): void } = {},
  ): Promise<void> {
    const request = { agent, holder: `typescript/${newId().slice(0, 8)}`, waitMs: CLAIM_WAIT_MS, leasePeriodMs };
    try {
      for (;;) {
        const { claimed } = await this.repeat(new Backoff(Infinity, signal), () => this.claimRun(request, { signal }));
        if (!claimed) continue;

        const work = async (run: Run) => {
          for (const part of claimed.parts ?? []) {
            if (part.overflow?.blobId) setPayload(part, await (await this.blob(part.overflow.blobId)).text());
          }
          return answer(run);
        };
        await new Run(this, claimed, signal).during(work).catch((error) => {
          if (!(error instanceof RunLost || signal?.aborted)) onError(error);
        });
      }
    } catch (error) {
      if (!signal?.aborted) throw error;
    }
  }

  /** Waits until what `run.ask` has asked is resolved. */
  async waitForAnswer(run: Run, interactionId: string): Promise<v1.InteractionResolved> {
    await run.flush();
    const { sessionId, runId, signal } = run;
    const afterSeq = (await this.getRun({ sessionId, runId })).run?.firstSeq;

    for await (const event of this.follow(sessionId, { afterSeq, runId, signal })) {
      if (event.interactionResolved?.interactionId === interactionId) return event.interactionResolved;
    }
    throw new RunLost("run_already_terminal", "the run ended before it had its answer");
  }

  /** A session's messages, with their large parts whole. Only the pages that are read are fetched. */
  async *history(
    sessionId: string,
    { newestFirst, signal }: CallOptions & { newestFirst?: boolean } = {},
  ): AsyncGenerator<v1.Message> {
    for await (const message of this.listMessages({ sessionId, newestFirst }, { signal })) {
      for (const part of message.parts?.filter((part) => part.overflow) ?? []) {
        setPayload(part, await this.#wholePart({ sessionId, seq: message.seq, partId: part.partId }, signal));
      }
      yield message;
    }
  }

  /**
   * Each event after the cursor, whole, once and in order, across outages, until the session or the named run ends.
   * A browser token cannot read events, so it names another live format, such as `ag-ui`.
   */
  async *follow<Frame = v1.Event>(
    sessionId: string,
    {
      afterSeq = 0,
      runId,
      format = "events",
      signal,
    }: CallOptions & { afterSeq?: v1.Int64; runId?: string; format?: string } = {},
  ): AsyncGenerator<Frame> {
    const query = { format, after_seq: String(afterSeq), reopen: "false", ...(runId && { run: runId }) };
    // A quiet stream cannot tell one long outage from many short ones, so it never gives up.
    let [lastId, backoff] = ["", new Backoff(Infinity, signal)];

    for (;;) {
      try {
        const request = { headers: { "last-event-id": lastId }, signal };
        const { body, status } = await this.fetch(sessionPath(sessionId, "stream", query), request);
        if (status === 204 || !body) return;

        let isBroken = false;
        const parser = new EventSourceParserStream({ onComment: (comment) => (isBroken = comment.trim() !== "") });
        const frames = body.pipeThrough(new TextDecoderStream()).pipeThrough(parser).getReader();
        try {
          for (let next; !(next = await frames.read().catch(asOutage)).done;) {
            [lastId, backoff] = [next.value.id ?? lastId, new Backoff(Infinity, signal)];
            if (next.value.data !== "[DONE]") yield JSON.parse(next.value.data);
          }
        } finally {
          await frames.cancel().catch(() => {});
        }
        if (!isBroken) return;
        // If its cause lasts, the next request is refused for it.
        throw new TurnlogError("unavailable", "the stream broke off");
      } catch (failure) {
        await backoff.pause(failure);
      }
    }
  }

  /** The tenant's changes in batches, across outages, for ever. Store each batch's cursor once it is dealt with. */
  async *changes(
    request: v1.ListChangesRequest = {},
    { signal }: CallOptions = {},
  ): AsyncGenerator<{ changes: v1.Change[]; cursor: string }> {
    for (let last = request.cursor; ;) {
      const ask = () => this.listChanges({ ...request, cursor: last }, { signal });
      const { changes = [], cursor = "", hasMore } = await this.repeat(new Backoff(Infinity, signal), ask);

      if (changes.length > 0 || !last) yield { changes, cursor };
      last = cursor;
      if (!hasMore) await sleep(FEED_POLL_MS, signal);
    }
  }

  /** All of a blob. A browser token names the session that shows it. */
  blob(blobId: string, options: CallOptions & { sessionId?: string } = {}): Promise<Blob> {
    const query = new URLSearchParams(options.sessionId ? { session: options.sessionId } : {});
    return this.get(`/v1/blobs/${encodeURIComponent(blobId)}?${query}`, (response) => response.blob(), options);
  }

  /** A session in one of the formats, such as `markdown`. */
  export(sessionId: string, format: string, options?: CallOptions): Promise<string> {
    return this.get(sessionPath(sessionId, "export", { format }), (response) => response.text(), options);
  }

  /** What to send a model next, as that provider takes it. */
  async modelHistory<History = unknown>(
    sessionId: string,
    provider: "openai-chat" | "openai-responses" | "anthropic",
  ): Promise<History> {
    return JSON.parse(await this.export(sessionId, provider));
  }

  /** The lines that `appendTranscript` has kept. */
  async transcript(sessionId: string, name = ""): Promise<string[]> {
    const text = await this.get(sessionPath(sessionId, "transcript", { name }), (response) => response.text());
    return text.split("\n").slice(0, -1);
  }

  /** Imports another agent's stream or transcript. If it fails, import the same again: nothing is stored twice. */
  async importStream(body: BodyInit, { sessionId = "", source = "" } = {}): Promise<v1.ImportSummary> {
    const request = { method: "POST", body, duplex: "half" };
    return (await this.fetch(`/v1/import?${new URLSearchParams({ session: sessionId, source })}`, request)).json();
  }

  async #wholePart(request: v1.ReadPartRequest, signal?: AbortSignal): Promise<string> {
    for (let [payload, offsetBytes] = ["", 0]; ;) {
      const { text = "", sizeBytes } = await this.readPart({ ...request, offsetBytes }, { signal });
      payload += text;
      offsetBytes += new TextEncoder().encode(text).length;
      if (!text || offsetBytes >= Number(sizeBytes)) return payload;
    }
  }
}
