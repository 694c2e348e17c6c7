// All that the page knows of Turnlog.

import { Turnlog, TurnlogError, type v1 } from "turnlog";
import { chatHistory, chatTransport } from "turnlog/ai-sdk";

export { type ChatHistory as HistoryPage, type ChatMessage as Message, isUnfinished } from "turnlog/ai-sdk";
export type ChatSummary = v1.Session & { sessionId: string };

/** What the app's server gives the page. */
async function access(): Promise<{ url: string; agent: string; token: string }> {
  const response = await fetch("/access");
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

const { url, agent } = await access();
const turnlog = new Turnlog({ url, token: async () => (await access()).token, patienceMs: 3_000 });

/** A chat does not exist until its first message, and until then gives nothing. */
function unlessNew(error: unknown): undefined {
  if (!(error instanceof TurnlogError && error.reason === "session_not_found")) throw error;
}

export const transport = chatTransport(turnlog, agent);

export const loadHistory = (id: string, pageToken = "") => chatHistory(turnlog, id, { pageToken });

export const listChats = async () =>
  ((await turnlog.listSessionsPage({ orderBy: "SESSION_ORDER_UPDATED" })).sessions ?? []) as ChatSummary[];

export const getChat = async (sessionId: string) =>
  (await turnlog.getSession({ sessionId }).catch(unlessNew))?.session as ChatSummary | undefined;

export const renameChat = (sessionId: string, title: string) => turnlog.updateSession({ sessionId, title });

export const deleteChat = (sessionId: string) => turnlog.deleteSession({ sessionId }).catch(unlessNew);

/** A dropped connection cancels nothing, so stopping takes a call. The stream then ends by itself. */
export const cancel = (sessionId: string) => turnlog.cancel({ sessionId }).catch(unlessNew);

/** A thumb is 1 or 0. With no value, it is taken back. */
export const putThumb = (sessionId: string, runId: string, value?: number) =>
  turnlog.putFeedback({ sessionId, runId, name: "thumbs", value });

/** The customer's thumbs, by run. */
export async function loadThumbs(sessionId: string) {
  const page = await turnlog.listRunsPage({ sessionId, newestFirst: true, pageSize: 1000 }).catch(unlessNew);
  return Object.fromEntries((page?.runs ?? []).map((run) => [run.runId, run.feedback?.[0]?.value]));
}
