// A scripted model that speaks OpenAI's chat completions. A test gives the replies to each prompt.

import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";

/**
 * A reply is sent piece by piece: text, a call to a tool, or a promise at which it waits. A number is an HTTP status
 * that refuses the request, and `BREAK` drops the connection.
 * @typedef {string | number | typeof BREAK | { reasoning: string } | { tool: string, input: object } | Promise<unknown>} Piece
 * @typedef {{ said: string[], isDropped: boolean }} Request what the model was sent, but for the system prompt
 */

export const BREAK = Symbol("break");
const USAGE = { prompt_tokens: 100, completion_tokens: 10, total_tokens: 110 };

export class Model {
  /** @type {Map<string | RegExp, { replies: Piece[][], requests: Request[] }>} */
  #scripts = new Map();
  #callCount = 0;
  #improvises = false;
  #server = createServer((request, response) => {
    json(request).then(
      (body) => this.#answer(body, response),
      () => response.destroy(),
    );
  });

  /** Starts listening, and gives the base URL. */
  async start() {
    await once(this.#server.listen(0, "127.0.0.1").unref(), "listening");
    return `http://127.0.0.1:${/** @type {import("node:net").AddressInfo} */ (this.#server.address()).port}/v1`;
  }

  /**
   * Has it answer any prompt: one about the weather with a call to the tool `weather`, a tool's result by repeating it,
   * one that asks for JSON with some, and any other with all that the user has said, a word at a time.
   */
  improvising() {
    this.#improvises = true;
    return this;
  }

  /**
   * Sets the replies to the requests whose last words from the user are `prompt`, or match it, and gives those as they
   * come.
   * @param {string | RegExp} prompt
   * @param {Piece[][]} replies
   */
  on(prompt, ...replies) {
    /** @type {Request[]} */
    const requests = [];
    this.#scripts.set(prompt, { replies, requests });
    return requests;
  }

  /**
   * @param {any} body
   * @param {import("node:http").ServerResponse} response
   */
  async #answer(body, response) {
    const head = { id: `chatcmpl-${randomUUID()}`, object: "chat.completion.chunk", created: 1, model: body.model };
    const send = (/** @type {object} */ chunk) => response.write(`data: ${JSON.stringify({ ...head, ...chunk })}\n\n`);
    const scripted = () => (body.tools ? this.#reply(body.messages, response) : ["A scripted title"]);
    const pieces = this.#improvises ? improvise(body.messages) : scripted();
    let finish = "stop";
    if (!body.stream) return this.#answerAtOnce({ ...head, object: "chat.completion" }, pieces, response);

    for (const piece of pieces) {
      if (typeof piece === "number") return response.writeHead(piece).end('{"error": {"message": "No."}}');
      if (!response.headersSent) response.writeHead(200, { "content-type": "text/event-stream" });

      if (piece === BREAK) return response.socket?.end();
      if (piece instanceof Promise) {
        await piece;
      } else if (typeof piece === "object" && "reasoning" in piece) {
        send({ choices: [{ index: 0, delta: { role: "assistant", reasoning_content: piece.reasoning } }] });
      } else if (typeof piece === "string") {
        send({ choices: [{ index: 0, delta: { role: "assistant", content: piece } }] });
      } else {
        const calls = [{ index: 0, ...this.#call(piece) }];
        send({ choices: [{ index: 0, delta: { role: "assistant", tool_calls: calls } }] });
        finish = "tool_calls";
      }
    }
    send({ choices: [{ index: 0, delta: {}, finish_reason: finish }], usage: USAGE });
    response.end("data: [DONE]\n\n");
  }

  /**
   * @param {object} head
   * @param {any[]} pieces
   * @param {import("node:http").ServerResponse} response
   */
  #answerAtOnce(head, pieces, response) {
    const [first] = pieces;
    const message = {
      role: "assistant",
      ...(first.tool ? { tool_calls: [this.#call(first)] } : { content: pieces.join("") }),
    };
    const choices = [{ index: 0, message, finish_reason: first.tool ? "tool_calls" : "stop" }];
    response.writeHead(typeof first === "number" ? first : 200, { "content-type": "application/json" });
    response.end(JSON.stringify({ ...head, choices, usage: USAGE }));
  }

  /** @param {{ tool: string, input: object }} piece */
  #call({ tool, input }) {
    return {
      id: `call_${++this.#callCount}`,
      type: "function",
      function: { name: tool, arguments: JSON.stringify(input) },
    };
  }

  /**
   * @param {any[]} messages
   * @param {import("node:http").ServerResponse} response
   */
  #reply(messages, response) {
    const prompt = text(messages.findLast((message) => message.role === "user"));
    const script = [...this.#scripts].find(([key]) => (key instanceof RegExp ? key.test(prompt) : key === prompt))?.[1];

    const request = { said: messages.filter((message) => message.role !== "system").map(text), isDropped: false };
    response.on("close", () => (request.isDropped = !response.writableEnded));
    return script?.replies[script.requests.push(request) - 1] ?? [`No reply is scripted for: ${prompt}`];
  }
}

const text = (/** @type {any} */ { content }) =>
  Array.isArray(content) ? content.map((part) => part.text ?? `[${part.type}]`).join("") : (content ?? "");

/**
 * @param {any[]} messages
 * @returns {Piece[]}
 */
function improvise(messages) {
  const last = text(messages.at(-1));
  if (messages.at(-1).role === "tool") return ["It is ", last];
  if (last.includes("weather")) return [{ tool: "weather", input: { city: "Oslo" } }];
  if (last.includes("JSON")) return ['{"city": ', '"Oslo"}'];
  if (last.includes("refuse")) return [401];

  const said = messages.filter((message) => message.role === "user").map(text);
  return `You said: ${said.join(" | ")}`.split(/(?<= )/);
}

/** A place at which a reply waits until the test lets it go on. */
export function gate() {
  /** @type {(value?: unknown) => void} */
  let open = () => {};
  return Object.assign(new Promise((resolve) => (open = resolve)), { open });
}
