// All that the page knows of Turnlog: a transport for the AI SDK, a session's history, and a way to stop a run.

import { DefaultChatTransport, type UIMessage } from "ai";

/** What the app's server gives the page. */
type Access = { url: string; agent: string; token: string };

/** The fields of `turnlog.v1.Message` that are used here. JSON leaves out those that are empty. */
type Message = { seq: string; runId: string; scopeId?: string; kind: string; role?: string; parts?: Part[] };
type Part = { text?: string };

/** A token is cheap and soon expires, so each request gets a new one. */
async function access() {
  const response = await fetch("/access");
  if (!response.ok) throw new Error(await response.text());

  const { url, agent, token }: Access = await response.json();
  return { url, agent, headers: { authorization: `Bearer ${token}`, "content-type": "application/json" } };
}

/** Calls a unary method. A session does not exist until its first message, and until then gives nothing. */
async function call<Answer>(method: string, request: object): Promise<Answer | undefined> {
  const { url, headers } = await access();
  const response = await fetch(`${url}/turnlog.v1.${method}`, {
    method: "POST",
    headers,
    body: JSON.stringify(request),
  });
  const body = await response.json();

  if (response.ok) return body;
  if (body.reason !== "session_not_found") throw new Error(body.message);
}

/** A dropped connection cancels nothing, so stopping takes a call. The stream then ends by itself. */
export async function cancel(sessionId: string) {
  await call("ControlService/Cancel", { sessionId });
}

/**
 * Loads the newest hundred entries of a session, but for the last answer, which the transport resumes from its
 * start. So it does not matter whether that answer is still being written, or ends in between.
 */
export async function openSession(sessionId: string) {
  const page = await call<{ messages?: Message[] }>("SessionService/ListMessages", { sessionId, newestFirst: true });
  const said = (page?.messages ?? []).filter(({ kind, scopeId }) => kind === "MESSAGE_KIND_MESSAGE" && !scopeId);
  const lastRunId = said[0]?.runId;

  const messages = said.filter(({ runId, role }) => runId !== lastRunId || role === "ROLE_USER").map(toUiMessage);
  return { messages: messages.reverse(), transport: createTransport(lastRunId), resume: said.length > 0 };
}

function toUiMessage({ seq, role, parts = [] }: Message): UIMessage {
  return {
    id: seq,
    role: role === "ROLE_USER" ? "user" : "assistant",
    parts: parts.map(({ text = "" }) => ({ type: "text", text })),
  };
}

function createTransport(lastRunId = "") {
  return new DefaultChatTransport({
    // The log is the history, so only the new message is sent.
    async prepareSendMessagesRequest({ id, messages }) {
      const { url, agent, headers } = await access();
      const api = `${url}/v1/agents/${encodeURIComponent(agent)}/ai-sdk`;
      return { api, headers, body: { id, messages: messages.slice(-1) } };
    },

    async prepareReconnectToStreamRequest({ id }) {
      const { url, headers } = await access();
      const query = new URLSearchParams({ format: "ai-sdk", reset_step: "true", run: lastRunId });
      return { api: `${url}/v1/sessions/${encodeURIComponent(id)}/stream?${query}`, headers };
    },
  });
}
