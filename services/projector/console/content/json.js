// JSON for people: an object as a list of its fields, in which a long string keeps its lines.

import { h } from "../ui/dom.js";
import { codeBlock, revealed } from "./code.js";

/** Where a browser has this, a number keeps its own digits, however many. */
const { rawJSON, isRawJSON } = /** @type {{ rawJSON?: (text: string) => object, isRawJSON?: Function }} */ (JSON);
/** The fields that say most about a call, first. */
const TELLING = ["command", "cmd", "path", "file_path", "filePath", "pattern", "query", "url", "description"];
const GIST_CHARACTERS = 200;

/**
 * The value, or `undefined` if the text is not JSON, as arguments that still stream are not.
 * @param {string} [text]
 * @returns {any}
 */
export function parse(text = "") {
  /** @type {(key: string, value: unknown, context?: { source: string }) => unknown} */
  const keepDigits = (_, value, context) =>
    typeof value === "number" && rawJSON && context ? rawJSON(context.source) : value;

  try {
    return JSON.parse(text, keepDigits);
  } catch {
    return undefined;
  }
}

/** @param {string} text */
export function jsonView(text) {
  const value = parse(text);
  if (value === undefined) return codeBlock(revealed(text));
  if (!isObject(value) || Object.keys(value).length === 0) return valueView(value);

  const rows = Object.entries(value).map(([name, inner]) =>
    h("div", {}, h("dt", {}, revealed(name)), h("dd", {}, valueView(inner))),
  );
  return h("dl", "fields", ...rows);
}

/**
 * One line that tells a value from others of its kind.
 * @param {unknown} value
 * @returns {string}
 */
export function gist(value) {
  if (!isObject(value)) return revealed(plain(value).slice(0, GIST_CHARACTERS));

  const telling = TELLING.find((name) => value[name]);
  const fields = Object.entries(value).map(([name, inner]) => `${name}: ${plain(inner)}`);
  return gist(telling ? value[telling] : fields.join(", "));
}

/**
 * @param {unknown} value
 * @returns {value is Record<string, any>}
 */
export function isObject(value) {
  return typeof value === "object" && value !== null && !Array.isArray(value) && !isRawJSON?.(value);
}

/** @param {unknown} value */
function plain(value) {
  if (Array.isArray(value) && value.every((element) => typeof element === "string")) return value.join(" ");
  return typeof value === "string" ? value : (JSON.stringify(value) ?? "");
}

/** @param {unknown} value */
function valueView(value) {
  if (typeof value === "string") return codeBlock(revealed(value.replaceAll("\r\n", "\n")));

  const line = JSON.stringify(value);
  return codeBlock(revealed(line.length > 80 ? JSON.stringify(value, null, 2) : line), "json");
}
