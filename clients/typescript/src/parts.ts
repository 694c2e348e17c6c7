// Reading what is in messages.

import type * as v1 from "./v1.js";

const words = ({ parts = [] }: { parts?: v1.Part[] }) => parts.map((part) => part.text ?? part.json ?? "").join("");

/** The words of a message, or of the one that a worker is to answer. Reasoning has none. */
export function textOf(message: v1.Message | v1.ClaimedRun): string {
  return "kind" in message && message.kind !== "MESSAGE_KIND_MESSAGE" ? "" : words(message);
}

export function reasoningOf(message: v1.Message): string {
  return message.kind === "MESSAGE_KIND_REASONING" ? words(message) : "";
}

export function toolCallsOf({ parts = [] }: v1.Message): v1.ToolCall[] {
  return parts.flatMap((part) => part.toolCall ?? []);
}

export function toolResultsOf({ parts = [] }: v1.Message): v1.ToolResult[] {
  return parts.flatMap((part) => part.toolResult ?? []);
}

/** Puts a part's one long string in the place of its stand-in. */
export function setPayload(part: v1.Part, payload: string): void {
  if (part.toolCall) part.toolCall.arguments = payload;
  else if (part.toolResult) part.toolResult["json" in part.toolResult ? "json" : "text"] = payload;
  else if (part.artifact) part.artifact.data = payload;
  else part["json" in part ? "json" : "data" in part ? "data" : "text"] = payload;
  delete part.overflow;
}
