// The client of Turnlog, a backend for AI-agent sessions, for Node and browsers.

export { Turnlog, type RunOptions } from "./client.js";
export type { Settings } from "./connection.js";
export { RunLost, TurnlogError } from "./errors.js";
export type { CallOptions } from "./methods.js";
export { reasoningOf, textOf, toolCallsOf, toolResultsOf } from "./parts.js";
export type { Run } from "./run.js";
export type * as v1 from "./v1.js";
export type { Text, Tokens, Writer } from "./writer.js";
