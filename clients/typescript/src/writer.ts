// What an agent does, as events.

import { newId } from "./ids.js";
import type * as v1 from "./v1.js";

/** As OpenAI counts them, input includes the cache's, and output the reasoning. */
export type Tokens = {
  inputTokens?: number;
  outputTokens?: number;
  cachedTokens?: number;
  cacheWriteTokens?: number;
  reasoningTokens?: number;
  costUsd?: number;
};

/** An answer or reasoning that is being written. It completes with its run, if not before. */
export type Text = {
  itemId: string;
  append(delta: string): void;
  /** `whole` wins over what was appended. */
  close(whole?: string): void;
};

/** Writes for a run's agent, or for one of its sub-agents. No method waits for the server. */
export class Writer {
  readonly #queue: (event: v1.Event) => void;
  readonly #scopeId?: string;
  readonly #open = new Set<Text | Writer>();
  #isClosed = false;

  constructor(queue: (event: v1.Event) => void, scopeId?: string) {
    this.#queue = queue;
    this.#scopeId = scopeId;
  }

  /** Adds any event. Its id, its run and its time are filled in. */
  add(event: v1.Event): void {
    this.#queue({ scopeId: this.#scopeId, ...event });
  }

  /** Adds a whole item, and gives its id. */
  item(kind: v1.ItemKind, role: v1.Role, parts: v1.Part[]): string {
    const itemId = newId();
    const named = parts.map((part, index) => (parts.length > 1 ? { partId: String(index), ...part } : part));
    this.add({ itemStarted: { itemId, kind, role, parts: named } });
    this.add({ itemCompleted: { itemId } });
    return itemId;
  }

  /** Adds a user's message. */
  user(...content: (string | v1.Part)[]): void {
    this.item(
      "ITEM_KIND_MESSAGE",
      "ROLE_USER",
      content.map((part) => (typeof part === "string" ? { text: part } : part)),
    );
  }

  /** Adds an answer, whole or as it comes. */
  async say(text: string | Iterable<string> | AsyncIterable<string>): Promise<void> {
    const answer = this.text();
    if (typeof text === "string") answer.append(text);
    else for await (const delta of text) answer.append(delta);
    answer.close();
  }

  /** Opens an answer to append to. `resume` is the item of one that an earlier worker left open. */
  text(resume?: string): Text {
    return this.#openText("ITEM_KIND_MESSAGE", resume);
  }

  /** Opens reasoning to append to. */
  reasoning(): Text {
    return this.#openText("ITEM_KIND_REASONING");
  }

  /** Adds a call, and gives its id. Arguments that are a string are JSON already. */
  toolCall(name: string, input: string | object, callId = newId()): string {
    const toolCall = { callId, name, arguments: typeof input === "string" ? input : JSON.stringify(input) };
    this.item("ITEM_KIND_TOOL_CALL", "ROLE_ASSISTANT", [{ toolCall: { ...toolCall, argumentsComplete: true } }]);
    return callId;
  }

  /** Adds what a tool returned: text, or else any value as JSON. */
  toolResult(callId: string, output: unknown, { isError = false } = {}): void {
    const value = typeof output === "string" ? { text: output } : { json: JSON.stringify(output) };
    this.item("ITEM_KIND_TOOL_RESULT", "ROLE_TOOL", [{ toolResult: { callId, isError, ...value } }]);
  }

  /** Adds what one request spent. */
  usage(model: string, tokens: Tokens): void {
    const { inputTokens = 0, outputTokens = 0, cachedTokens = 0, cacheWriteTokens = 0, reasoningTokens = 0 } = tokens;
    const usage = {
      inputTokens: Math.max(0, inputTokens - cachedTokens - cacheWriteTokens),
      cacheReadTokens: cachedTokens,
      cacheWriteTokens,
      outputTokens: Math.max(0, outputTokens - reasoningTokens),
      reasoningTokens,
      costUsd: tokens.costUsd,
    };
    this.add({ usageReported: { model, usage } });
  }

  /** Asks a person a question, or to approve a call. Give the id that it returns to `waitForAnswer`. */
  ask(prompt: string, { approveCall }: { approveCall?: string } = {}): string {
    const [interactionId, kind] = [
      newId(),
      approveCall ? "INTERACTION_KIND_APPROVAL" : "INTERACTION_KIND_QUESTION",
    ] as const;
    this.add({ interactionRequested: { interactionId, kind, prompt, callId: approveCall } });
    return interactionId;
  }

  /** Starts a sub-agent, whose items stay out of this agent's model history. It ends with `close`. */
  subAgent(name: string, callId?: string): Writer {
    const writer = new Writer(this.#queue, newId());
    writer.add({ scopeStarted: { parentScopeId: this.#scopeId, name, callId } });
    this.#open.add(writer);
    return writer;
  }

  /** Completes all that it has left open, and ends a sub-agent. */
  close(): void {
    this.#open.forEach((opened) => opened.close());
    if (this.#scopeId && !this.#isClosed) this.add({ scopeEnded: {} });
    this.#isClosed = true;
  }

  #openText(kind: v1.ItemKind, resume?: string): Text {
    const itemId = resume || newId();
    if (!resume) this.add({ itemStarted: { itemId, kind, role: "ROLE_ASSISTANT", parts: [{ text: "" }] } });

    // A string that was cut anywhere may end in the first half of a character.
    let half = "";
    const text: Text = {
      itemId,
      append: (delta) => {
        const joined = half + delta;
        half = /[\ud800-\udbff]$/.test(joined) ? joined.slice(-1) : "";
        if (joined !== half)
          this.add({ itemUpdated: { itemId, append: { text: half ? joined.slice(0, -1) : joined } } });
      },
      close: (whole) => {
        const snapshot = whole === undefined ? undefined : { parts: [{ text: whole }] };
        if (this.#open.delete(text)) this.add({ itemCompleted: { itemId, snapshot } });
      },
    };
    this.#open.add(text);
    return text;
  }
}
