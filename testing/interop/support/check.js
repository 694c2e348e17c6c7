// The check that each stock client reads a session as its history has it, whole and resumed.

import assert from "node:assert/strict";

import { CLIENTS } from "./clients.js";

/** @import { Shown } from "./clients.js" */
/** @import { Server } from "./server.js" */

const DELTA = /"type":"(\w+_(CONTENT|ARGS)|[\w-]+-delta)"/;

/**
 * @param {Server} server
 * @param {string} session
 * @param {{ everyFrame?: boolean }} [options] whether to resume after every frame, and not just a few deltas
 */
export async function checkSession(server, session, { everyFrame = false } = {}) {
  const expected = await history(server, session);

  for (const { name, query, create } of CLIENTS) {
    const open = (lastId = "") => server.stream(session, `${query}&follow=false`, lastId);
    const whole = create();
    await whole.read(await open());
    assertShows(whole.shown(), expected, `${name}, whole`);

    const frames = (await (await open()).text()).split("\n\n").filter((frame) => frame.includes("id: "));
    for (const cut of everyFrame ? frames.keys() : cutsInMidMessage(frames)) {
      const lastId = /^id: (.*)$/m.exec(frames[cut])?.[1];
      const resumed = create();
      await resumed.read(asResponse(frames.slice(0, cut + 1)));
      await resumed.read(await open(lastId));
      assertShows(resumed.shown(), expected, `${name}, resumed after ${frames[cut]}`);

      // One that joins here, with nothing, must find nothing to refuse.
      await create().read(await open(lastId));
    }
  }
}

/**
 * @param {Server} server
 * @param {string} session
 * @returns {Promise<Shown>}
 */
export async function history(server, session) {
  // A stream has told of what was later taken back, and a page reloads when it hears of the rewind.
  const request = { sessionId: session, includeRewound: true, pageSize: 1_000 };
  const { messages = [], nextPageToken } = /** @type {{ messages?: any[], nextPageToken?: string }} */ (
    await server.call("SessionService/ListMessages", request)
  );
  assert.equal(nextPageToken, undefined);
  const answers = messages.filter(
    (message) => message.kind === "MESSAGE_KIND_MESSAGE" && message.role === "ROLE_ASSISTANT" && !message.scopeId,
  );
  const parts = (/** @type {any[]} */ from) => from.flatMap((message) => message.parts ?? []);

  return {
    texts: parts(answers).map((part) => part.text ?? ""),
    tools: parts(messages).flatMap((part) => (part.toolCall ? [part.toolCall.name ?? ""] : [])),
  };
}

/**
 * A resume may split a part in two, so the texts are compared as one.
 * @param {Shown} shown
 * @param {Shown} expected
 * @param {string} label
 */
export function assertShows(shown, expected, label) {
  const gist = (/** @type {Shown} */ { texts, tools }) => ({ text: texts.join(""), tools: tools.toSorted() });
  const message = `${label}: ${JSON.stringify(gist(shown))} is not ${JSON.stringify(gist(expected))}`;
  assert.deepEqual(gist(shown), gist(expected), message);
}

/**
 * The first, the middle and the last delta.
 * @param {string[]} frames
 */
function cutsInMidMessage(frames) {
  const deltas = [...frames.keys()].filter((index) => DELTA.test(frames[index]));
  return new Set(deltas.filter((_, place) => [0, deltas.length >> 1, deltas.length - 1].includes(place)));
}

/**
 * What a client had received when its connection dropped.
 * @param {string[]} frames
 */
function asResponse(frames) {
  return new Response(frames.join("\n\n") + "\n\n", { headers: { "content-type": "text/event-stream" } });
}
