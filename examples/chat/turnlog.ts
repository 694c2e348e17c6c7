// All that the page knows of Turnlog. Messages come and go in the AI SDK's own shape, so nothing here translates them.

import { DefaultChatTransport, type UIMessage } from "ai";

/** What the app's server gives the page. */
type Access = { url: string; agent: string; token: string };

type Status = "queued" | "running" | "waiting" | "completed" | "failed" | "blocked" | "canceled" | "interrupted";
type Interaction = { kind: string; prompt?: string; staffOnly?: boolean; decision?: string };
export type Message = UIMessage<
  { runId?: string; status?: Status; error?: { message: string } },
  { interaction: Interaction; status: { text?: string } }
>;
export type ChatSummary = { sessionId: string; title?: string };
export type HistoryPage = { messages: Message[]; olderToken: string | null };

export const isUnfinished = ({ metadata }: Message) =>
  ["queued", "running", "waiting"].includes(metadata?.status ?? "");

/** A token is cheap and soon expires, so each request gets a new one. */
async function access() {
  const response = await fetch("/access");
  if (!response.ok) throw new Error(await response.text());

  const { url, agent, token }: Access = await response.json();
  const chatUrl = `${url}/v1/agents/${encodeURIComponent(agent)}/ai-sdk`;
  return { url, chatUrl, headers: { authorization: `Bearer ${token}`, "content-type": "application/json" } };
}

/** A chat does not exist until its first message, and until then gives nothing. */
async function request(path: string, body?: object) {
  const { url, headers } = await access();
  const response = await fetch(
    url + path,
    body ? { method: "POST", headers, body: JSON.stringify(body) } : { headers },
  );
  if (response.ok) return response;

  const { reason, message } = await response.json();
  if (reason !== "session_not_found") throw new Error(message);
}

async function call<Answer>(method: string, body: object): Promise<Partial<Answer>> {
  return (await request(`/turnlog.v1.${method}`, body))?.json() ?? {};
}

export const transport = new DefaultChatTransport<Message>({
  // The log is the history, so only the last message is sent, and any earlier one that may hold an approval.
  async prepareSendMessagesRequest({ id, messages, trigger, messageId }) {
    const { chatUrl, headers } = await access();
    const sent = messages.filter((message) => message === messages.at(-1) || isUnfinished(message));
    return { api: chatUrl, headers, body: { id, messages: sent, trigger, messageId } };
  },

  // With its run named, an answer arrives whole even if it has ended since the page last saw it.
  async prepareReconnectToStreamRequest({ id, body }) {
    const { chatUrl, headers } = await access();
    return { api: `${chatUrl}/${encodeURIComponent(id)}/stream?${new URLSearchParams(body)}`, headers };
  },
});

/** The newest turns of a chat, or those before an earlier page. */
export async function loadHistory(id: string, pageToken = ""): Promise<HistoryPage> {
  const query = new URLSearchParams({ format: "ai-sdk-messages", page_size: "20", page_token: pageToken });
  const response = await request(`/v1/sessions/${encodeURIComponent(id)}/export?${query}`);
  return {
    messages: (await response?.json()) ?? [],
    olderToken: response?.headers.get("turnlog-next-page-token") ?? null,
  };
}

export async function listChats() {
  const order = { orderBy: "SESSION_ORDER_UPDATED" };
  return (await call<{ sessions: ChatSummary[] }>("SessionService/ListSessions", order)).sessions ?? [];
}

export const getChat = async (sessionId: string) =>
  (await call<{ session: ChatSummary }>("SessionService/GetSession", { sessionId })).session;

export const renameChat = (sessionId: string, title: string) =>
  call("ControlService/UpdateSession", { sessionId, title });

export const deleteChat = (sessionId: string) => call("ControlService/DeleteSession", { sessionId });

/** A dropped connection cancels nothing, so stopping takes a call. The stream then ends by itself. */
export const cancel = (sessionId: string) => call("ControlService/Cancel", { sessionId });

/** A thumb is 1 or 0. With no value, it is taken back. */
export const putThumb = (sessionId: string, runId: string, value?: number) =>
  call("ControlService/PutFeedback", { sessionId, runId, name: "thumbs", value });

/** The customer's thumbs, by run. */
export async function loadThumbs(sessionId: string) {
  type Run = { runId: string; feedback?: { value?: number }[] };
  const page = await call<{ runs: Run[] }>("SessionService/ListRuns", { sessionId, newestFirst: true, pageSize: 1000 });
  return Object.fromEntries((page.runs ?? []).map((run) => [run.runId, run.feedback?.[0]?.value]));
}
