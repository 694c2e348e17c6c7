// A page that is reloaded, or loses its connection, while the answer is still being written.

import assert from "node:assert/strict";
import { test } from "node:test";

import { AgUiClient, createChat } from "../support/clients.js";
import { Producer } from "../support/producer.js";
import { startServer } from "../support/server.js";

const server = await startServer();

for (const version of /** @type {const} */ ([6, 7])) {
  const options = version === 7 ? "format=ai-sdk&reset_step=true" : "format=ai-sdk";

  test(`useChat of ai ${version} shows one Hello when it reconnects after He`, { timeout: 90_000 }, async () => {
    const session = `reload-${version}`;
    const run = await new Producer(server, session, "r").open("m", "MESSAGE", { text: "He" }).send();
    const queries = [`${options}&run=r&follow=false`, `${options}&run=r`];
    const { client, texts, shows } = createChat(version, {
      fetch: () => server.stream(session, queries.shift() ?? ""),
    });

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

    const whole = createChat(version, { fetch: () => server.stream(session, `${options}&follow=false`) });
    await whole.client.resumeStream();
    assert.deepEqual([whole.texts(), whole.client.status], [["One", "Three"], "ready"]);

    const failed = createChat(version, { fetch: () => server.stream(session, `${options}&run=2`) });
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
