// The stock clients, each behind the same two methods. They parse and check the server's own bytes.

import assert from "node:assert/strict";
import { EventEmitter, once } from "node:events";
import { AbstractAgent, runHttpRequest, transformHttpEventStream } from "@ag-ui/client";
import * as ai6 from "ai";
import * as ai7 from "ai-7";

/** @import { ChatState, UIMessage } from "ai" */

/**
 * What a person sees of a session: the agent's own words, and the names of the tools that were called.
 * @typedef {{ texts: string[], tools: string[] }} Shown
 */

/**
 * A client keeps its messages from one response to the next.
 * @typedef {{ read(response: Response): Promise<void>, shown(): Shown }} Client
 */

/** @implements {Client} */
export class AgUiClient extends AbstractAgent {
  /** @type {Response | undefined} */
  response;

  /** @returns {never} */
  run() {
    assert.fail("a viewer starts no run");
  }

  connect() {
    return transformHttpEventStream(runHttpRequest(async () => this.response ?? assert.fail("no response")));
  }

  /** @param {Response} response */
  async read(response) {
    // The client drops what it does not understand with no more than a warning.
    const warn = console.warn;
    /** @type {unknown[]} */
    const warnings = [];
    console.warn = (...words) => warnings.push(words);

    this.response = response;
    await this.connectAgent().finally(() => (console.warn = warn));
    assert.deepEqual(warnings, []);
  }

  shown() {
    const messages = this.messages.filter((message) => message.role === "assistant");
    return {
      texts: messages.filter((message) => !message.subagentRunId).map((message) => message.content ?? ""),
      tools: messages.flatMap((message) => message.toolCalls ?? []).map((call) => call.function.name),
    };
  }
}

/** @implements {Client} */
export class AiSdkClient {
  /** @type {Map<string, ai6.UIMessage>} */
  messages = new Map();
  /** @type {ai6.UIMessage | undefined} */
  last;

  /** @param {typeof ai6} ai */
  constructor(ai) {
    this.ai = ai;
  }

  /** @param {Response} response */
  async read(response) {
    const transport = new this.ai.DefaultChatTransport({ fetch: async () => response });
    const stream = await transport.reconnectToStream({ chatId: "session" });
    if (!stream) return;

    for await (const message of this.ai.readUIMessageStream({ stream, message: this.last, terminateOnError: true })) {
      this.messages.set(message.id, (this.last = message));
    }
  }

  shown() {
    return shownByAiSdk([...this.messages.values()]);
  }
}

/**
 * @param {ai6.UIMessage[]} messages
 * @returns {Shown}
 */
export function shownByAiSdk(messages) {
  const parts = messages.flatMap((message) => message.parts);
  return {
    texts: parts.filter(ai6.isTextUIPart).map((part) => part.text),
    tools: parts.filter(ai6.isToolUIPart).map(ai6.getToolName),
  };
}

/** The two versions agree in all that is used of them here. */
export const aiSdk = { 6: ai6, 7: /** @type {typeof ai6} */ (/** @type {unknown} */ (ai7)) };

/** @type {{ name: string, query: string, create(): Client }[]} */
export const CLIENTS = [
  { name: "@ag-ui/client", query: "format=ag-ui", create: () => new AgUiClient() },
  { name: "ai 6", query: "format=ai-sdk", create: () => new AiSdkClient(aiSdk[6]) },
  { name: "ai 7", query: "format=ai-sdk&reset_step=true", create: () => new AiSdkClient(aiSdk[7]) },
];

/**
 * The class behind `useChat`, with its state in a plain object.
 * @param {6 | 7} version
 * @param {ai6.HttpChatTransportInitOptions<UIMessage>} options
 * @param {string} [id]
 */
export function createChat(version, options, id) {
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
  const client = new Chat({ id, state, transport: new DefaultChatTransport(options) });
  const texts = () => shownByAiSdk(state.messages).texts;

  /** @param {string} text */
  async function shows(text) {
    while (texts().join("") !== text) await once(changes, "change");
  }
  return { client, texts, shows };
}
