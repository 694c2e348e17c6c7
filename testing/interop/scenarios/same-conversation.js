// Whatever a person does with a stock client, the page, the reloaded page and the model hold the same conversation.

import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { test } from "node:test";
import { HttpAgent } from "@ag-ui/client";

import { createChat } from "../support/clients.js";
import { eventually } from "../support/conversation.js";
import { Model, gate } from "../support/model.js";
import { startServer } from "../support/server.js";

/**
 * A stock client, behind what a person can do with it. Each act ends with its response.
 * @typedef {object} Page
 * @property {() => any[]} messages
 * @property {(text: string) => Promise<unknown>} send
 * @property {(id: string, text: string) => Promise<unknown>} edit
 * @property {(id: string) => Promise<unknown>} regenerate asks again for the answer to a user's message
 * @property {() => Promise<unknown>} drop closes the connection
 * @property {() => Promise<unknown>} [resume]
 * @property {() => boolean} [isStreaming]
 */

const SEEDS = Number(process.env.SEEDS ?? 6);
const STEPS = 14;
/** Few, so that a message is often edited back to what it was. */
const WORDS = ["alpha", "beta", "gamma"];
const ANY = /^/;

const server = await startServer();
const model = new Model();
const spec = { provider: "openai-chat", baseUrl: await model.start(), model: "scripted", tools: ["ask"] };
await server.call("AdminService/ApplyAgent", { name: "helper", spec });

const rights = ["READ", "SEND", "CANCEL"].map((right) => `TOKEN_RIGHT_${right}`);
const { token } = await server.call("AdminService/CreateToken", {
  grant: { endUser: "ada", agents: ["helper"], rights },
});
const headers = { authorization: `Bearer ${token}` };

/** @type {Record<string, { format: string, open(id: string, messages: any[]): Page }>} */
const CLIENTS = {
  "useChat of ai 6": { format: "ai-sdk-messages", open: (id, messages) => useChat(6, id, messages) },
  "useChat of ai 7": { format: "ai-sdk-messages", open: (id, messages) => useChat(7, id, messages) },
  "AG-UI's HttpAgent": { format: "ag-ui-messages", open: httpAgent },
};

/**
 * @param {6 | 7} version
 * @param {string} id
 * @param {any[]} messages
 * @returns {Page}
 */
function useChat(version, id, messages) {
  const { client } = createChat(version, { api: `${server.url}/v1/agents/helper/ai-sdk`, headers }, id);
  client.messages = messages;
  return {
    messages: () => client.messages,
    send: (text) => client.sendMessage({ text }),
    edit: (messageId, text) => client.sendMessage({ messageId, text }),
    regenerate: (messageId) => client.regenerate({ messageId }),
    drop: () => client.stop(),
    resume: () => client.resumeStream(),
    isStreaming: () => client.status === "streaming",
  };
}

/**
 * @param {string} threadId
 * @param {any[]} initialMessages
 * @returns {Page}
 */
function httpAgent(threadId, initialMessages) {
  const agent = new HttpAgent({ url: `${server.url}/v1/agents/helper/ag-ui`, headers, threadId, initialMessages });
  const place = (/** @type {string} */ id) => agent.messages.findIndex((message) => message.id === id);
  const run = (/** @type {any[]} */ messages) => (agent.setMessages(messages), agent.runAgent().catch(() => {}));
  return {
    messages: () => agent.messages,
    send: (content) => run([...agent.messages, { id: crypto.randomUUID(), role: "user", content }]),
    edit: (id, content) => run([...agent.messages.slice(0, place(id)), { id, role: "user", content }]),
    regenerate: (id) => run(agent.messages.slice(0, place(id) + 1)),
    drop: async () => agent.abortRun(),
  };
}

/** @param {any[]} messages */
function conversation(messages) {
  const text = (/** @type {any} */ { content, parts }) =>
    content ?? parts.map((/** @type {any} */ part) => part.text ?? "").join("");
  return messages
    .map((message) => ({ id: message.id, role: message.role, text: text(message) }))
    .filter(({ text }) => text);
}

/** @param {string} seed */
function chooser(seed) {
  let count = 0;
  return /** @type {<T>(choices: T[]) => T} */ (
    (choices) => choices[createHash("sha256").update(`${seed} ${count++}`).digest().readUInt32BE() % choices.length]
  );
}

/**
 * @param {string} id the session, and the seed
 * @param {(typeof CLIENTS)[string]} client
 */
async function play(id, { format, open }) {
  const choose = chooser(id);
  const load = async () => (await fetch(`${server.url}/v1/sessions/${id}/export?format=${format}`, { headers })).json();
  const texts = () => conversation(page.messages()).map(({ text }) => text);
  let page = open(id, []);
  const done = [];

  for (let step = 0; step < STEPS; step++) {
    const own = page.messages().filter((message) => message.role === "user");
    const [act, fate] = [
      choose(own.length ? ["send", "send", "edit", "regenerate"] : ["send"]),
      choose(["answer", "answer", "stop", "fail", "reload"]),
    ];
    const [target, word, rest] = [choose(own.length ? own : [{}]).id, choose(WORDS), gate()];
    done.push(`${act} ${own.findIndex((message) => message.id === target)} ${word}: ${fate}`);

    const beginning = `begun${step}`;
    const requests = model.on(
      ANY,
      fate === "fail" ? [401] : fate === "answer" ? [beginning] : [beginning, rest, "-ended"],
    );
    const acting =
      act === "send" ? page.send(word) : act === "edit" ? page.edit(target, word) : page.regenerate(target);

    if (fate === "stop" || fate === "reload")
      await eventually("the answer to begin", () => texts().at(-1) === beginning);
    if (fate === "stop") await server.call("ControlService/Cancel", { sessionId: id });
    if (fate === "reload") {
      await page.drop();
      page = open(id, await load());
      assert.equal(texts().at(-1), beginning, done.join("\n"));

      const resumed = page.resume?.();
      if (resumed) await eventually("the resumption", () => page.isStreaming?.());
      rest.open();
      await (resumed ?? eventually("the end", async () => JSON.stringify(await load()).includes(`${beginning}-ended`)));
      if (!resumed) page = open(id, await load());
    }
    await acting;

    const history = done.join("\n");
    assert.deepEqual(conversation(await load()), conversation(page.messages()), history);
    // The model gets a question once that was sent again for want of an answer.
    const shown = fate === "fail" ? texts() : texts().slice(0, -1);
    const isAskedAgain = (/** @type {string} */ text, /** @type {number} */ index) =>
      WORDS.includes(text) && shown.slice(index + 1).find((later) => later === text || !WORDS.includes(later)) === text;
    const asked = shown.filter((text, index) => !isAskedAgain(text, index));
    assert.deepEqual(
      requests.map(({ said }) => said.join(" ").split(/\s+/)),
      [asked],
      history,
    );
  }
}

for (const [name, client] of Object.entries(CLIENTS)) {
  for (let seed = 1; seed <= SEEDS; seed++) {
    test(`${name}, seed ${seed}`, { timeout: 120_000 }, async (context) => {
      // AG-UI's client prints each failure.
      context.mock.method(console, "error", () => {});
      await play(`${name.replace(/\W/g, "-")}-${seed}`, client);
    });
  }
}
