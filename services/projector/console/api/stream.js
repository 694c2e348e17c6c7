// Follows a session's log by server-sent events. `EventSource` cannot send a key, so they are read by `fetch`.

import { pause, untilVisible } from "../ui/time.js";
import { ApiError, isMissingSession, send, sessionRoute } from "./client.js";

/** @import { LogEvent } from "./types.js" */

const FIRST_RETRY_MS = 250;
const LAST_RETRY_MS = 5000;

/**
 * Gives each event after a seq once and in order, across any breaks, until the session ends or the signal aborts.
 * @param {string} sessionId
 * @param {number} afterSeq
 * @param {{ signal: AbortSignal, onEvent: (event: LogEvent) => void, onState: (problem?: unknown) => void }} watcher
 */
export async function follow(sessionId, afterSeq, { signal, onEvent, onState }) {
  let retryMs = FIRST_RETRY_MS;
  // Unlike a seq, an id tells the server if a database failover has lost its event.
  let lastEventId = "";

  while (!signal.aborted) {
    await untilVisible(signal);

    // A browser has six HTTP/1.1 connections to an origin for all its tabs, so a hidden tab gives its own back.
    const connection = new AbortController();
    document.addEventListener("visibilitychange", () => connection.abort(), { signal: connection.signal });
    const either = AbortSignal.any([signal, connection.signal]);

    try {
      const route = sessionRoute(sessionId, "stream", { after_seq: `${afterSeq}` });
      const response = await send(route, { signal: either, lastEventId });
      onState();
      if (response.status === 204 || !response.body) return;

      for await (const { id, event } of events(response.body)) {
        [lastEventId, retryMs] = [id, FIRST_RETRY_MS];
        onEvent(event);
      }
    } catch (problem) {
      // The page shows events that the log no longer has.
      if (problem instanceof ApiError && problem.reason === "cursor_past_head") return location.reload();
      if (!either.aborted) onState(problem);
      if (isMissingSession(problem)) return;
    } finally {
      connection.abort();
    }

    await pause(retryMs, signal);
    retryMs = Math.min(retryMs * 2, LAST_RETRY_MS);
  }
}

/**
 * In the `events` format, each event is an `id` line and one `data` line, in either order. A stream that ends for a
 * lost event is refused in the same way as one that resumes after it.
 * @param {NonNullable<Response["body"]>} body
 * @returns {AsyncGenerator<{ id: string, event: LogEvent }>}
 */
async function* events(body) {
  const reader = body.pipeThrough(new TextDecoderStream()).getReader();
  let [unfinished, id, data] = ["", "", ""];

  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    const lines = chunk.value.split("\n");
    lines[0] = unfinished + lines[0];
    unfinished = lines.pop() ?? "";

    for (const line of lines) {
      if (line.startsWith(": cursor_past_head")) throw new ApiError("cursor_past_head", line);
      if (line.startsWith("id:")) id = line.slice("id:".length).trim();
      if (line.startsWith("data:")) data = line.slice("data:".length);
      if (line || !data) continue;

      const event = JSON.parse(data);
      data = "";
      // An event that an older server cannot print has no seq.
      if (event.seq) yield { id, event };
    }
  }
}
