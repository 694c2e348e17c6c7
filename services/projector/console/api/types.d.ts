// The fields of proto/turnlog/v1 that the console reads, as proto3 JSON has them: a 64-bit number is a string, and a
// field at its default is left out.
//
// Sessions are spelled out, with the fields that are always there. The rest is the TypeScript package's.

import type * as v1 from "../../../../clients/typescript/src/v1.js";

export type { v1 };
export type Caller = v1.GetCallerResponse;

export type Usage = {
  inputTokens?: string;
  cacheReadTokens?: string;
  cacheWriteTokens?: string;
  outputTokens?: string;
  reasoningTokens?: string;
  costUsd?: number;
  costEstimated?: boolean;
};

export type Problem = { code?: string; message?: string; detail?: string };
export type ToolCall = { callId?: string; name?: string; arguments?: string };
export type ToolResult = { callId?: string; text?: string; json?: string; isError?: boolean };
export type Artifact = { name?: string; mediaType?: string; blobId?: string; uri?: string; data?: string };

export type Part = {
  partId?: string;
  text?: string;
  json?: string;
  data?: string;
  toolCall?: ToolCall;
  toolResult?: ToolResult;
  artifact?: Artifact;
  overflow?: { sizeBytes?: string };
};

export type Interaction = {
  interactionId: string;
  kind: string;
  callId?: string;
  subject?: string;
  prompt?: string;
  detail?: string;
  schema?: string;
  staffOnly?: boolean;
};

export type Message = {
  seq: string;
  lastSeq: string;
  runId?: string;
  scopeId?: string;
  itemId?: string;
  kind: string;
  role: string;
  status: string;
  parts?: Part[];
  error?: Problem;
  startTime: string;
  endTime?: string;
  truncated?: boolean;
  request?: Interaction;
  resolution?: { decision: string; data?: string; actor?: v1.Actor };
  compaction?: { trigger?: string; summary?: string };
  scope?: { parentScopeId?: string; name?: string; callId?: string };
};

export type Session = {
  sessionId: string;
  title?: string;
  endUser?: string;
  agent?: string;
  labels?: Record<string, string>;
  framework?: string;
  status: string;
  lastRunStatus?: string;
  headSeq: string;
  createTime: string;
  updateTime: string;
  runCount?: string;
  usage?: Usage;
  forkedFrom?: { sessionId: string; seq: string };
  queue?: QueuedMessage[];
};

export type QueuedMessage = { inputId: string; seq: string; preview?: string; steeredRunId?: string };

export type PendingInteraction = Interaction & { scopeId?: string };

export type Run = {
  runId: string;
  agent?: string;
  status: string;
  firstSeq: string;
  lastSeq: string;
  startTime: string;
  endTime?: string;
  reason?: string;
  taskStatus?: string;
  discarded?: boolean;
  usage?: Usage;
  error?: Problem;
  feedback?: v1.Feedback[];
  wait?: { kind: string; sinceTime: string };
  pendingInteractions?: PendingInteraction[];
};

/** Of its bodies, only those that the console looks into are spelled out. */
export type LogEvent = {
  seq: string;
  runId?: string;
  scopeId?: string;
  time?: string;
  commitTime: string;
  rewound?: { fromSeq?: string; items?: { seq: string }[] };
  feedbackGiven?: { runId: string };
  inputQueued?: { parts?: Part[] };
  itemUpdated?: { itemId: string; append?: Part };
} & Record<string, unknown>;

export type SearchHit = {
  sessionId: string;
  seq: string;
  kind: string;
  role: string;
  startTime: string;
  snippet?: string;
  matches?: { startBytes?: number; endBytes?: number }[];
};

export type UsageSum = Omit<v1.UsageSum, "usage"> & { usage?: Usage };
export type Agent = { name: string; version: number; createTime: string; spec?: v1.AgentSpec };
export type FoundRun = { sessionId: string; endUser?: string; run: Run };

type Paged<Rows> = Partial<Rows> & { nextPageToken?: string };

/** What each method answers. */
export type Responses = {
  "SessionService/GetSession": { session: Session };
  "SessionService/ListSessions": Paged<{ sessions: Session[] }>;
  "SessionService/ListMessages": Paged<{ messages: Message[]; headSeq: string }>;
  "SessionService/ListRuns": Paged<{ runs: Run[] }>;
  "SessionService/ListEvents": Paged<{ events: LogEvent[]; headSeq: string }>;
  "SessionService/ListUsage": Paged<{ sums: UsageSum[] }>;
  "SessionService/SearchMessages": Paged<{ hits: SearchHit[] }>;
  "SessionService/ReadPart": { text?: string; sizeBytes?: string };
  "SessionService/GetEvent": { event: LogEvent };
  "SessionService/SearchRuns": Paged<{ runs: FoundRun[] }>;
  "SessionService/GetStatistics": v1.GetStatisticsResponse;
  "SessionService/ListTenantUsage": Paged<{ sums: { tenant: string; usage?: Usage }[] }>;
  "ControlService/SendMessage": { inputId: string; runId: string };
  "ControlService/UpdateSession": object;
  "ControlService/DeleteSession": object;
  "ControlService/PutFeedback": object;
  "ControlService/WithdrawMessage": object;
  "ControlService/Cancel": { runs: Run[] };
  "ControlService/Answer": object;
  "ControlService/Fork": { sessionId: string };
  "AdminService/ListAgents": Paged<{ agents: Agent[] }>;
  "AdminService/GetAgent": { agent: Agent };
  "AdminService/ApplyAgent": { agent: Agent; changed?: boolean };
  "AdminService/GetCaller": v1.GetCallerResponse;
  "AdminService/BeginSignIn": v1.BeginSignInResponse;
  "AdminService/FinishSignIn": v1.FinishSignInResponse;
  "AdminService/GetIdentityProvider": v1.GetIdentityProviderResponse;
  "AdminService/SetIdentityProvider": v1.SetIdentityProviderResponse;
  "AdminService/ListSecrets": v1.ListSecretsResponse;
  "AdminService/PutSecret": v1.PutSecretResponse;
  "AdminService/DeleteSecret": v1.DeleteSecretResponse;
  "AdminService/ListKeys": v1.ListKeysResponse;
  "AdminService/CreateKey": v1.CreateKeyResponse;
  "AdminService/RevokeKey": v1.RevokeKeyResponse;
  "AdminService/ListWebhooks": v1.ListWebhooksResponse;
  "AdminService/CreateWebhook": v1.CreateWebhookResponse;
  "AdminService/DeleteWebhook": v1.DeleteWebhookResponse;
  "AdminService/RotateWebhookSecret": v1.RotateWebhookSecretResponse;
  "AdminService/ListDeliveries": v1.ListDeliveriesResponse;
  "AdminService/Redeliver": v1.RedeliverResponse;
  "AdminService/ListBudgets": v1.ListBudgetsResponse;
  "AdminService/SetBudget": v1.SetBudgetResponse;
  "AdminService/GetQuotas": v1.GetQuotasResponse;
  "AdminService/SetQuotas": v1.SetQuotasResponse;
  "AdminService/GetRetention": v1.GetRetentionResponse;
  "AdminService/SetRetention": v1.SetRetentionResponse;
  "AdminService/ListAuditEntries": v1.ListAuditEntriesResponse;
  "AdminService/ListNotes": v1.ListNotesResponse;
  "AdminService/DeleteNotes": v1.DeleteNotesResponse;
  "AdminService/DeleteEndUser": v1.DeleteEndUserResponse;
  "AdminService/ListEndUserSessions": v1.ListEndUserSessionsResponse;
  "AdminService/ListTenants": v1.ListTenantsResponse;
  "AdminService/CreateTenant": v1.CreateTenantResponse;
  "AdminService/SuspendTenant": v1.SuspendTenantResponse;
  "AdminService/ResumeTenant": v1.ResumeTenantResponse;
  "AdminService/DeleteTenant": v1.DeleteTenantResponse;
};
