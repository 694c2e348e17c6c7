// A scripted model that speaks OpenAI's chat completions. A test gives the replies to each prompt.

import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";

/**
 * A reply is sent piece by piece: text, a call to a tool, or a promise at which it waits. A number is an HTTP status
 * that refuses the request.
 * @typedef {string | number | { tool: string, input: object } | Promise<unknown>} Piece
 * @typedef {{ said: string[], isDropped: boolean }} Request what the model was sent, but for the system prompt
 */

export class Model {
  /** @type {Map<string | RegExp, { replies: Piece[][], requests: Request[] }>} */
  #scripts = new Map();
  #callCount = 0;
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
    const send = (/** @type {object} */ chunk) => response.write(`data: ${JSON.stringify(chunk)}\n\n`);
    const pieces = body.tools ? this.#reply(body.messages, response) : ["A scripted title"];
    let finish = "stop";

    for (const piece of pieces) {
      if (typeof piece === "number") return response.writeHead(piece).end('{"error": {"message": "No."}}');
      if (!response.headersSent) response.writeHead(200, { "content-type": "text/event-stream" });

      if (piece instanceof Promise) {
        await piece;
      } else if (typeof piece === "string") {
        send({ choices: [{ index: 0, delta: { content: piece } }] });
      } else {
        const call = { name: piece.tool, arguments: JSON.stringify(piece.input) };
        const calls = [{ index: 0, id: `call_${++this.#callCount}`, type: "function", function: call }];
        send({ choices: [{ index: 0, delta: { tool_calls: calls } }] });
        finish = "tool_calls";
      }
    }
    const usage = { prompt_tokens: 100, completion_tokens: 10 };
    send({ choices: [{ index: 0, delta: {}, finish_reason: finish }], usage });
    response.end("data: [DONE]\n\n");
  }

  /**
   * @param {any[]} messages
   * @param {import("node:http").ServerResponse} response
   */
  #reply(messages, response) {
    const text = (/** @type {any} */ { content }) =>
      Array.isArray(content) ? content.map((part) => part.text ?? `[${part.type}]`).join("") : (content ?? "");
    const prompt = text(messages.findLast((message) => message.role === "user"));
    const script = [...this.#scripts].find(([key]) => (key instanceof RegExp ? key.test(prompt) : key === prompt))?.[1];

    const request = { said: messages.filter((message) => message.role !== "system").map(text), isDropped: false };
    response.on("close", () => (request.isDropped = !response.writableEnded));
    return script?.replies[script.requests.push(request) - 1] ?? [`No reply is scripted for: ${prompt}`];
  }
}

/** A place at which a reply waits until the test lets it go on. */
export function gate() {
  /** @type {(value?: unknown) => void} */
  let open = () => {};
  return Object.assign(new Promise((resolve) => (open = resolve)), { open });
}
