// The fields of proto/turnlog/v1 that the console reads, as proto3 JSON has them: a 64-bit number is a string, and a
// field at its default is left out.

export type Usage = {
  inputTokens?: string;
  cacheReadTokens?: string;
  cacheWriteTokens?: string;
  outputTokens?: string;
  reasoningTokens?: string;
  costUsd?: number;
  costEstimated?: boolean;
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
  resolution?: { decision: string; data?: string };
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

export type QueuedMessage = { inputId: string; preview?: string };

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
  wait?: { kind: string };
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

export type UsageSum = { day: string; model?: string; usage?: Usage; requestCount?: string; unpricedCount?: string };
export type Agent = { name: string; spec?: { description?: string } };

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
  "ControlService/SendMessage": object;
  "ControlService/WithdrawMessage": object;
  "ControlService/Cancel": object;
  "ControlService/Answer": object;
  "ControlService/Fork": { sessionId: string };
  "IngestService/Append": object;
  "AdminService/ListAgents": Paged<{ agents: Agent[] }>;
};
