// A page that is reloaded, or loses its connection, while the answer is still being written.

import assert from "node:assert/strict";
import { EventEmitter, once } from "node:events";
import { test } from "node:test";

import { AgUiClient, aiSdk, shownByAiSdk } from "../support/clients.js";
import { Producer } from "../support/producer.js";
import { startServer } from "../support/server.js";

/** @import { ChatState, UIMessage } from "ai" */

const server = await startServer();

/**
 * The class behind `useChat`, with its state in a plain object.
 * @param {6 | 7} version
 * @param {() => Promise<Response>} fetch
 */
function chat(version, fetch) {
  const changes = new EventEmitter();
  /** @type {ChatState<UIMessage>} */
  const state = {
    status: "ready",
    error: undefined,
    messages: [],
    pushMessage: (message) => state.replaceMessage(state.messages.length, message),
    popMessage: () => state.messages.pop(),
    replaceMessage(index, message) {
      state.messages[index] = structuredClone(message);
      changes.emit("change");
    },
    snapshot: structuredClone,
  };

  const { AbstractChat, DefaultChatTransport } = aiSdk[version];
  /** @extends {AbstractChat<UIMessage>} */
  class Chat extends AbstractChat {}
  const client = new Chat({ state, transport: new DefaultChatTransport({ fetch }) });
  const texts = () => shownByAiSdk(state.messages).texts;

  /** @param {string} text */
  async function shows(text) {
    while (texts().join("") !== text) await once(changes, "change");
  }
  return { client, texts, shows };
}

for (const version of /** @type {const} */ ([6, 7])) {
  const options = version === 7 ? "format=ai-sdk&reset_step=true" : "format=ai-sdk";

  test(`useChat of ai ${version} shows one Hello when it reconnects after He`, { timeout: 90_000 }, async () => {
    const session = `reload-${version}`;
    const run = await new Producer(server, session, "r").open("m", "MESSAGE", { text: "He" }).send();
    const queries = [`${options}&run=r&follow=false`, `${options}&run=r`];
    const { client, texts, shows } = chat(version, () => server.stream(session, queries.shift() ?? ""));

    await client.resumeStream();
    assert.deepEqual(texts(), ["He"]);

    const resumed = client.resumeStream();
    await run.append("m", { text: "l" }).send();
    await shows("Hel");
    await run.append("m", { text: "lo" }).close("m").complete().send();
    await resumed;
    assert.deepEqual([texts(), client.status], [["Hello"], "ready"]);
  });

  test(`useChat of ai ${version} loads the runs around a failed one, and shows no replaced text`, async () => {
    const session = `load-${version}`;
    await new Producer(server, session, "1")
      .open("m", "MESSAGE", { text: "Two" })
      .close("m", { text: "One" })
      .complete()
      .send();
    await new Producer(server, session, "2")
      .call("c1", "read", "{")
      .add({ runFailed: { error: { code: "boom" } } })
      .send();
    await new Producer(server, session, "3").say("Three").complete().send();

    const whole = chat(version, () => server.stream(session, `${options}&follow=false`));
    await whole.client.resumeStream();
    assert.deepEqual([whole.texts(), whole.client.status], [["One", "Three"], "ready"]);

    const failed = chat(version, () => server.stream(session, `${options}&run=2`));
    await failed.client.resumeStream();
    assert.equal(failed.client.error?.message, "boom");
  });
}

test("AG-UI's client shows one Hello after a reload, and is told when it rejoins that the run is over", async () => {
  const run = await new Producer(server, "reload", "r").open("m", "MESSAGE", { text: "He" }).send();
  const client = new AgUiClient();
  const response = await server.stream("reload", "format=ag-ui&run=r");
  const [bytes, reading] = [response.clone().text(), client.read(response)];

  await run.append("m", { text: "llo" }).close("m").complete().send();
  await reading;
  assert.deepEqual(client.shown().texts, ["Hello"]);

  let endings = 0;
  client.subscribe({ onRunFinishedEvent: () => void endings++ });
  const lastId = [...(await bytes).matchAll(/^id: (.*)$/gm)].at(-1)?.[1];
  await client.read(await server.stream("reload", "format=ag-ui&run=r", lastId));
  assert.deepEqual([client.shown().texts, endings], [["Hello"], 1]);
});
