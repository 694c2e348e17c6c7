// What the AI SDK's `useChat` needs. Messages come and go in its own shape, so nothing here translates them.

import { type ChatTransport, DefaultChatTransport, type UIMessage } from "ai";

import type { Turnlog } from "./client.js";
import { sessionPath } from "./connection.js";
import { TurnlogError } from "./errors.js";

export type Status = "queued" | "running" | "waiting" | "completed" | "failed" | "blocked" | "canceled" | "interrupted";
export type Interaction = { kind: string; prompt?: string; staffOnly?: boolean; decision?: string };
export type ChatMessage = UIMessage<
  { runId?: string; status?: Status; error?: { message: string } },
  { interaction: Interaction; status: { text?: string } }
>;
/** `olderToken` fetches the page before, if there is one. */
export type ChatHistory = { messages: ChatMessage[]; olderToken: string | null };

/** Whether an answer is yet to end. After a reload, resume it with `resumeStream({ body: { run } })`. */
export function isUnfinished({ metadata }: ChatMessage): boolean {
  return ["queued", "running", "waiting"].includes(metadata?.status ?? "");
}

/** A transport for `useChat`, whose `id` is the session. */
export function chatTransport(client: Turnlog, agent: string): ChatTransport<ChatMessage> {
  const api = `/v1/agents/${encodeURIComponent(agent)}/ai-sdk`;

  return new DefaultChatTransport<ChatMessage>({
    api,
    fetch: (path, request) => client.fetch(String(path), request),

    // The log is the history, so only the last message is sent, and any earlier one that may hold an approval.
    prepareSendMessagesRequest({ id, messages, trigger, messageId, body }) {
      const sent = messages.filter((message) => message === messages.at(-1) || isUnfinished(message));
      return { body: { ...body, id, messages: sent, trigger, messageId } };
    },

    // With its run named, an answer arrives whole even if it has ended since the page last saw it.
    prepareReconnectToStreamRequest: ({ id, body }) => ({
      api: `${api}/${encodeURIComponent(id)}/stream?${new URLSearchParams(body?.run ? { run: body.run } : {})}`,
    }),
  });
}

/** The newest turns of a chat, or those before an earlier page. A chat with no message yet has none. */
export async function chatHistory(
  client: Turnlog,
  id: string,
  { pageToken = "", pageSize = 20 } = {},
): Promise<ChatHistory> {
  const query = { format: "ai-sdk-messages", page_size: String(pageSize), page_token: pageToken };
  try {
    const response = await client.fetch(sessionPath(id, "export", query));
    return { messages: await response.json(), olderToken: response.headers.get("turnlog-next-page-token") };
  } catch (error) {
    if (error instanceof TurnlogError && error.reason === "session_not_found")
      return { messages: [], olderToken: null };
    throw error;
  }
}
