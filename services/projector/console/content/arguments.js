// A call's arguments. Those of an edit show as a diff.

import { diffView } from "./diff.js";
import { isObject, jsonView, parse } from "./json.js";
import { h } from "../ui/dom.js";

/** What the `edit` of Turnlog, Claude Code and opencode call the old and the new text. */
const REPLACEMENTS = [
  ["old_text", "new_text"],
  ["old_string", "new_string"],
  ["oldString", "newString"],
];

/** @param {string} text */
export function argumentsView(text) {
  const given = parse(text);
  const names = isObject(given) && REPLACEMENTS.find((names) => names.every((name) => typeof given[name] === "string"));
  if (!names) return jsonView(text);

  const others = Object.entries(given).filter(([name]) => !names.includes(name));
  const rest = others.length > 0 && jsonView(JSON.stringify(Object.fromEntries(others)));
  return h("div", "edit", rest, diffView(given[names[0]], given[names[1]]));
}
