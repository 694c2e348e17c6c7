// The server's address, the credential, and calls that outlast an outage.

import { Backoff, TurnlogError, asOutage } from "./errors.js";
import { type CallOptions, Methods } from "./methods.js";

export type Settings = {
  /** The default is `TURNLOG_URL`. */
  url?: string;
  /** The default is `TURNLOG_API_KEY`. Never give a key to a browser. */
  apiKey?: string;
  /** Fetches a browser token from your own server, or a JWT from your identity provider, at first and whenever the last one has expired. */
  token?: () => Promise<string>;
  /** The tenant to act in, with the operator's key or a JWT. */
  tenant?: string;
  /** How long a call waits out an outage. The default is a minute. */
  patienceMs?: number;
};

const CALL_TIMEOUT_MS = 90_000;
/** A second call would make a second one of these. */
const UNREPEATABLE = /\/(CreateKey|CreateTenant|CreateWebhook|FinishSignIn|RotateWebhookSecret)$/;

export class Connection extends Methods {
  readonly url: string;
  protected readonly patienceMs: number;
  readonly #tenant?: string;
  readonly #fetchCredential: () => Promise<string>;
  #credential?: string;

  constructor({ url = variable("TURNLOG_URL"), apiKey, token, tenant, patienceMs = 60_000 }: Settings = {}) {
    super();
    if (!/^https?:\/\//.test(url))
      throw new TypeError(`the address must begin with http:// or https://, unlike ${url}`);
    const key = token ? "" : (apiKey ?? variable("TURNLOG_API_KEY")).trim();

    this.url = new URL(url).href.replace(/\/+$/, "");
    this.patienceMs = patienceMs;
    this.#tenant = tenant;
    this.#fetchCredential = token ?? (async () => key);
  }

  /** Calls a path once, with the credential. A failure is thrown. */
  async fetch(path: string, request: RequestInit = {}): Promise<Response> {
    const wasKnown = this.#credential !== undefined;
    const headers = new Headers(request.headers);
    headers.set("authorization", `Bearer ${(this.#credential ??= await this.#fetchCredential())}`);
    if (this.#tenant) headers.set("turnlog-tenant", encodeURIComponent(this.#tenant));

    const response = await fetch(this.url + path, { ...request, headers }).catch((failure) => {
      request.signal?.throwIfAborted();
      return asOutage(failure);
    });
    if (response.ok) return response;

    const error = await TurnlogError.of(response);
    if (error.reason !== "token_expired") throw error;
    this.#credential = undefined;
    if (wasKnown) return this.fetch(path, request);
    throw error;
  }

  protected async call<Answer>(path: string, request: object, { signal }: CallOptions = {}): Promise<Answer> {
    // With no run named, a second cancel could stop a later run.
    const isSafe = path.endsWith("/Cancel") ? "runId" in request && !!request.runId : !UNREPEATABLE.test(path);
    const body = JSON.stringify(request);

    return this.repeat(new Backoff(this.patienceMs, signal, isSafe), async () => {
      const limit = AbortSignal.any([AbortSignal.timeout(CALL_TIMEOUT_MS), ...(signal ? [signal] : [])]);
      const init = { method: "POST", headers: { "content-type": "application/json" }, body, signal: limit };
      return (await this.fetch(`/turnlog.v1.${path}`, init).catch(unlessTimedOut)).json().catch(asOutage);
    });
  }

  /** All of what a path gives. */
  protected get<Body>(
    path: string,
    read: (response: Response) => Promise<Body>,
    { signal }: CallOptions = {},
  ): Promise<Body> {
    return this.repeat(new Backoff(this.patienceMs, signal), async () =>
      read(await this.fetch(path, { signal })).catch(asOutage),
    );
  }

  protected async repeat<Answer>(backoff: Backoff, attempt: () => Promise<Answer>): Promise<Answer> {
    for (;;) {
      try {
        return await attempt();
      } catch (failure) {
        await backoff.pause(failure);
      }
    }
  }
}

/** The path of one of a session's routes. */
export function sessionPath(sessionId: string, route: string, query: Record<string, string>): string {
  return `/v1/sessions/${encodeURIComponent(sessionId)}/${route}?${new URLSearchParams(query)}`;
}

function unlessTimedOut(failure: unknown): never {
  if ((failure as Error).name !== "TimeoutError") throw failure;
  throw new TurnlogError("deadline_exceeded", "the server did not answer");
}

function variable(name: string): string {
  const value = (globalThis as { process?: { env: Record<string, string | undefined> } }).process?.env[name];
  if (!value) throw new TypeError(`the variable ${name} is not set`);
  return value;
}
