// Keeps the sessions of the Claude Agent SDK.

import { Turnlog } from "./client.js";
import { TurnlogError } from "./errors.js";

type Key = { projectKey: string; sessionId: string; subpath?: string };
type Entry = { type: string; [field: string]: unknown };

const PROJECT_LABEL = "claude.project";
const SESSION_LABEL = "claude.session";
const MAX_BATCH_LENGTH = 4 << 20;

/** For the SDK's option `sessionStore`. Each of its sessions is the session `PROJECT:ID` in Turnlog. */
export class SessionStore {
  constructor(
    private readonly client = new Turnlog(),
    private readonly description: { endUser?: string; labels?: Record<string, string> } = {},
  ) {}

  /** Turnlog's id for one of the SDK's sessions. */
  static sessionId({ projectKey, sessionId }: Key): string {
    return [projectKey, sessionId].map(encodeURIComponent).join(":");
  }

  async append(key: Key, entries: Entry[]): Promise<void> {
    const [sessionId, { endUser }] = [SessionStore.sessionId(key), this.description];
    const labels = { ...this.description.labels, [PROJECT_LABEL]: key.projectKey, [SESSION_LABEL]: key.sessionId };

    for (const lines of batches(entries)) {
      const { problems = [] } = await this.client.appendTranscript({
        sessionId,
        transcript: key.subpath,
        lines,
        endUser,
        labels,
      });
      problems.forEach(({ message }) =>
        console.warn(`A line of ${sessionId} is kept, but is not in its history: ${message}`),
      );
    }
    // A list may lag behind a write, but not behind a read.
    if (entries.length > 0) await this.client.getSession({ sessionId });
  }

  async load(key: Key): Promise<Entry[] | null> {
    const lines = await this.client.transcript(SessionStore.sessionId(key), key.subpath).catch(unlessMissing);
    return lines?.map((line) => JSON.parse(line)) ?? null;
  }

  async listSessions(projectKey: string): Promise<{ sessionId: string; mtime: number }[]> {
    const listed = [];
    for await (const session of this.client.listSessions({ filter: { labels: { [PROJECT_LABEL]: projectKey } } })) {
      // A fork has its parent's labels, and is none of the SDK's sessions.
      const sessionId = session.labels?.[SESSION_LABEL];
      if (sessionId && !session.forkedFrom) listed.push({ sessionId, mtime: Date.parse(session.updateTime ?? "") });
    }
    return listed;
  }

  async listSubkeys(key: Key): Promise<string[]> {
    const listed = await this.client.listTranscripts({ sessionId: SessionStore.sessionId(key) }).catch(unlessMissing);
    return listed?.transcripts?.filter(Boolean) ?? [];
  }

  async delete(key: Key): Promise<void> {
    const sessionId = SessionStore.sessionId(key);
    if (key.subpath) await this.client.appendTranscript({ sessionId, transcript: key.subpath, clear: true });
    else await this.client.deleteSession({ sessionId }).catch(unlessMissing);
  }
}

function* batches(entries: Entry[]): Generator<string[]> {
  let [lines, length] = [[] as string[], 0];
  for (const line of entries.map((entry) => JSON.stringify(entry))) {
    if (lines.length > 0 && length + line.length > MAX_BATCH_LENGTH) {
      yield lines;
      [lines, length] = [[], 0];
    }
    lines.push(line);
    length += line.length;
  }
  if (lines.length > 0) yield lines;
}

function unlessMissing(error: unknown): undefined {
  if (!(error instanceof TurnlogError && ["session_not_found", "session_deleted", "not_found"].includes(error.reason)))
    throw error;
}
