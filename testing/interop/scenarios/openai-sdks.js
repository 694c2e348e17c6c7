// OpenAI's SDK for Node and the AI SDK's OpenAI provider, with only the address and the key changed.

import assert from "node:assert/strict";
import { test } from "node:test";
import { createOpenAI } from "@ai-sdk/openai";
import { Output, generateText, stepCountIs, streamText, tool } from "ai";
import OpenAI from "openai";
import { z } from "zod";

import { Model } from "../support/model.js";
import { startServer } from "../support/server.js";

const server = await startServer();
const spec = { provider: "openai-chat", model: "m", baseUrl: await new Model().improvising().start() };
await server.call("AdminService/ApplyAgent", { name: "helper", spec });

const settings = { baseURL: `${server.url}/v1`, apiKey: server.key };
const [openai, model] = [new OpenAI(settings), createOpenAI(settings)("helper")];

test("the SDK streams, goes on from a response, and lists its input", async () => {
  let streamed = "";
  const stream = openai.responses.stream({ model: "helper", input: "One" });
  const first = await stream.on("response.output_text.delta", ({ delta }) => (streamed += delta)).finalResponse();
  assert.deepEqual([streamed, first.usage?.total_tokens], ["You said: One", 110]);

  const second = await openai.responses.create({ model: "helper", input: "Two", previous_response_id: first.id });
  assert.equal(second.output_text, "You said: One | Two");
  assert.equal((await openai.responses.inputItems.list(second.id)).data.length, 1);

  await openai.responses.delete(second.id);
  await assert.rejects(openai.responses.retrieve(second.id), OpenAI.NotFoundError);
});

test("the SDK pages a conversation, and throws its usual errors", async () => {
  const items = Array.from({ length: 45 }, (_, index) => ({
    role: /** @type {const} */ ("user"),
    content: `${index}`,
  }));
  const { id } = await openai.conversations.create({ items });
  const listed = [];
  for await (const item of openai.conversations.items.list(id, { order: "asc" })) listed.push(item);
  assert.deepEqual(
    listed.map((/** @type {any} */ item) => item.content[0].text),
    items.map((item) => item.content),
  );

  const unstored = openai.responses.create({ model: "helper", input: "Hi", store: false });
  await assert.rejects(unstored, (error) => error instanceof OpenAI.BadRequestError && error.param === "store");
  await assert.rejects(new OpenAI({ ...settings, apiKey: "other" }).models.list(), OpenAI.AuthenticationError);
});

test("the AI SDK runs a tool, streams, and has one session for a conversation that it sends whole", async () => {
  const weather = tool({ inputSchema: z.object({ city: z.string() }), execute: ({ city }) => `cold in ${city}` });
  const stream = streamText({
    model,
    system: "Be brief.",
    prompt: "The weather?",
    tools: { weather },
    stopWhen: stepCountIs(3),
  });
  assert.deepEqual([await stream.text, (await stream.totalUsage).totalTokens], ["It is cold in Oslo", 220]);

  /** @type {import("ai").ModelMessage[]} */
  const messages = [{ role: "user", content: "One" }];
  const first = await generateText({ model, messages });
  const second = await generateText({
    model,
    messages: [...messages, ...first.response.messages, { role: "user", content: "Two" }],
  });
  assert.equal(second.text, "You said: One | Two");
  assert.equal(second.response.id.replace(/^resp_\d+/, ""), first.response.id.replace(/^resp_\d+/, ""));
});

test("the AI SDK gets an object, and an error for a run that fails", async () => {
  const output = Output.object({ schema: z.object({ city: z.string() }) });
  assert.deepEqual((await generateText({ model, prompt: "JSON", output })).output, { city: "Oslo" });
  await assert.rejects(generateText({ model, prompt: "Please refuse" }), /No\./);
});

test("the AI SDK tells of a stream that fails before any output, and does not send it again", async () => {
  const scripted = new Model();
  const requests = scripted.on("Pay", [401]);
  const payer = { ...spec, baseUrl: await scripted.start(), tools: ["ask"] };
  await server.call("AdminService/ApplyAgent", { name: "payer", spec: payer });

  const stream = streamText({ model: createOpenAI(settings)("payer"), prompt: "Pay", onError() {} });
  const errors = [];
  for await (const part of stream.fullStream) if (part.type === "error") errors.push(part.error);
  assert.match(JSON.stringify(errors), /No\./);
  assert.equal(requests.length, 1);
});
