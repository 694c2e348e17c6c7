// Numbers, times and names, as people read them.

import { h } from "./dom.js";

/** @import { Usage } from "../api/types.js" */

const COMPACT = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });
const DAY = new Intl.DateTimeFormat(undefined, { dateStyle: "medium" });
const MOMENT = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium" });
const [SECOND, MINUTE, HOUR] = [1000, 60_000, 3_600_000];

export const DAY_MS = 24 * HOUR;
/** The buckets of usage are disjoint, so their sum is the total. */
export const BUCKETS = /** @type {const} */ ([
  ["inputTokens", "Input"],
  ["cacheReadTokens", "Cache read"],
  ["cacheWriteTokens", "Cache write"],
  ["outputTokens", "Output"],
  ["reasoningTokens", "Reasoning"],
]);

/** @param {number} value */
export function compact(value) {
  return COMPACT.format(value);
}

/**
 * @param {number} count
 * @param {string} noun
 */
export function counted(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

/** @param {Uint8Array} bytes */
export function hex(bytes) {
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

/** @param {number} usd */
export function money(usd, isEstimated = false) {
  const digits = usd > 0 && usd < 0.01 ? { maximumSignificantDigits: 2 } : {};
  return (isEstimated ? "~" : "") + usd.toLocaleString("en", { style: "currency", currency: "USD", ...digits });
}

/**
 * A cost, or a dash if there is none.
 * @param {Usage} [usage]
 */
export function cost(usage) {
  return usage?.costUsd ? money(usage.costUsd, usage.costEstimated) : "–";
}

/**
 * A whole number, which proto3 JSON may give as a string or leave out.
 * @param {string | number} [count]
 */
export function whole(count = 0) {
  return Number(count).toLocaleString("en");
}

/** @param {number} count */
export function bytes(count) {
  const power = Math.min(Math.floor(Math.log2(count || 1) / 10), 4);
  return `${Number((count / 1024 ** power).toPrecision(4))} ${["B", "KiB", "MiB", "GiB", "TiB"][power]}`;
}

/** @param {Usage} [usage] */
export function totalTokens(usage = {}) {
  return BUCKETS.reduce((total, [bucket]) => total + Number(usage[bucket] ?? 0), 0);
}

/**
 * The tokens and the cost, as far as they are known.
 * @param {Usage} [usage]
 */
export function spending(usage) {
  const tokens = totalTokens(usage);
  return [tokens > 0 && `${compact(tokens)} tokens`, !!usage?.costUsd && money(usage.costUsd, usage.costEstimated)];
}

/** @param {number} ms */
export function duration(ms) {
  const { floor } = Math;
  if (ms < SECOND) return `${Math.max(0, Math.round(ms))} ms`;
  if (ms < MINUTE) return `${(floor(ms / 100) / 10).toFixed(1)} s`;
  if (ms < HOUR) return `${floor(ms / MINUTE)} min ${floor((ms % MINUTE) / SECOND)} s`;
  return `${floor(ms / HOUR)} h ${floor((ms % HOUR) / MINUTE)} min`;
}

/**
 * The time between two moments, or nothing if one is not known or no time passed.
 * @param {string} [start]
 * @param {string} [end]
 */
export function elapsed(start = "", end = "") {
  const ms = Date.parse(end) - Date.parse(start);
  return ms > 0 ? duration(ms) : "";
}

/** @param {string} time */
export function age(time) {
  const ms = Date.now() - Date.parse(time);
  if (ms < MINUTE) return "just now";
  if (ms < HOUR) return `${Math.floor(ms / MINUTE)} min ago`;
  if (ms < DAY_MS) return `${Math.floor(ms / HOUR)} h ago`;
  return ms < 7 * DAY_MS ? `${Math.floor(ms / DAY_MS)} d ago` : DAY.format(new Date(time));
}

/**
 * How long ago something was, or a dash if it has not been.
 * @param {string} [time]
 */
export function ageLabel(time) {
  return time ? timeLabel(time, Date.parse(time) > Date.now() + MINUTE ? DAY.format(new Date(time)) : age(time)) : "–";
}

/** @param {string} time */
export function moment(time) {
  return MOMENT.format(new Date(time));
}

/**
 * A time that shows in full under the pointer.
 * @param {string} time
 * @param {string} [text]
 */
export function timeLabel(time, text = moment(time)) {
  return h("time", { datetime: time, title: moment(time) }, text);
}

/**
 * An enum's value without its prefix: `MESSAGE_KIND_TOOL_CALL` is `tool call`.
 * @param {string} [value]
 */
export function word(value = "") {
  return value
    .replace(/^(\w+?_(KIND|STATUS|SCOPE|PERIOD|RIGHT)|ROLE|DECISION)_/, "")
    .replaceAll("_", " ")
    .toLowerCase();
}

/**
 * Pairs from text such as `env = prod, team=a`.
 * @param {string} text
 * @param {string | RegExp} separator
 * @returns {Record<string, string>}
 */
export function readLabels(text, separator) {
  const pairs = text.split(separator).flatMap((pair) => (pair.trim() ? [pair.split(/=(.*)/, 2)] : []));
  return Object.fromEntries(pairs.map(([name, value = ""]) => [name.trim(), value.trim()]));
}

/**
 * Names from text that has commas or spaces between them.
 * @param {string} text
 */
export function readList(text) {
  return text.split(/[\s,]+/).filter(Boolean);
}

/** @param {string} text */
export function capitalized(text) {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/**
 * Small facts in a line. Those that are empty are left out.
 * @param {import("./dom.js").Child[]} all
 */
export function facts(...all) {
  return h("span", "facts", ...all.map((fact) => fact && h("span", {}, fact)));
}
