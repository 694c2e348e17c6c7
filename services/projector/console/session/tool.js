// The rows of a tool call and of a recorded action: a line that opens to its arguments and result, above its files.

import { gist, jsonView, parse } from "../content/json.js";
import { drawPart, partList } from "../content/parts.js";
import { fill, h } from "../ui/dom.js";
import { createFold } from "../ui/fold.js";
import { elapsed, word } from "../ui/format.js";
import { badge, spinner } from "../ui/status.js";
import { toolTimes } from "./entries.js";
import { failure, heading, progress } from "./marks.js";

/**
 * @import { Run } from "../api/types.js"
 * @import { Entry } from "./entries.js"
 * @import { Place } from "./rows.js"
 * @import { Child } from "../ui/dom.js"
 * @import { View } from "../ui/list.js"
 */

/** How the runner and the terminal word a call that a policy or a person did not allow. */
const DENIAL = /^Not executed: (the policy denies|this run is read-only|the user did not allow|\w+( user)? denied)/;

/** @type {(place: Place) => View<Entry>} */
export function toolRow({ live, origin, isOpen }) {
  const [fold, files] = [createFold("tool", isOpen), h("div", "files")];
  const showFiles = partList(files, origin, "verbatim");

  /** @param {Entry} entry */
  const details = ({ message, call, result, parts }) => {
    const resultOrigin = { ...origin, seq: result?.message.seq ?? origin.seq };
    const others = parts.filter((part) => !part.artifact).flatMap((part) => drawPart(part, resultOrigin));
    const error = message.error ?? result?.message.error;

    return [
      section("Arguments", call ? drawPart(call, origin) : []),
      section("Result", [...(result ? drawPart(result.part, resultOrigin) : []), ...others]),
      error && failure(error),
    ];
  };

  return {
    node: h("div", {}, fold.node, files),
    update(entry) {
      const run = live.runs.get(entry.message.runId ?? "");
      const { start, end } = toolTimes(entry);

      fold.update(heading("tool", toolName(entry), toolLine(entry), outcome(entry, run), elapsed(start, end)), () =>
        fill(fold.body, details(entry)),
      );
      showFiles(entry.parts.filter((part) => part.artifact));
    },
  };
}

/** @type {(place: Place) => View<Entry>} */
export function actionRow({ origin, isOpen }) {
  const [fold, files] = [createFold("action", isOpen), h("div", "files")];
  const showFiles = partList(files, origin, "verbatim");
  const value = (/** @type {unknown} */ given) => (given === undefined ? [] : [jsonView(JSON.stringify(given))]);

  return {
    node: h("div", {}, fold.node, files),
    update(entry) {
      const { part, name, args, result } = recordedAction(entry);
      const exitCode = gist(result?.exit_code ?? 0);
      const failed = exitCode !== "0" && badge(`Exit ${exitCode}`, "bad");
      const others = entry.parts.filter((other) => other !== part && !other.artifact);

      fold.update(
        heading("action", name, gist(args), failed, new Date(entry.message.startTime).toLocaleTimeString()),
        () =>
          fill(fold.body, [
            section("Arguments", value(args)),
            section("Result", value(result)),
            ...others.flatMap((other) => drawPart(other, origin)),
          ]),
      );
      showFiles(entry.parts.filter((other) => other.artifact));
    },
  };
}

/**
 * What the recorder stores of an action, and the part that has it. Another producer's action may have no such part.
 * @param {Entry} entry
 */
export function recordedAction({ parts }) {
  const part = parts.find(({ data }) => parse(data)?.cmd);
  const { cmd = "Action", args, result } = parse(part?.data) ?? {};
  return { part, name: gist(cmd), args, result };
}

/** @param {Entry} entry */
export function toolName({ call }) {
  return call ? call.toolCall?.name || "Tool" : "Result";
}

/** @param {Entry} entry */
export function toolLine({ call, result }) {
  const text = call ? call.toolCall?.arguments : (result?.part.toolResult?.text ?? result?.part.toolResult?.json);
  return gist(parse(text) ?? text);
}

/**
 * @param {Entry} entry
 * @param {Run} [run]
 */
function outcome({ message, result, interaction }, run) {
  const { isError, text = "" } = result?.part.toolResult ?? {};
  const isRefused =
    word(interaction?.request?.kind) === "approval" && word(interaction?.resolution?.decision) === "rejected";
  if (isRefused || (isError && DENIAL.test(text))) return badge("Denied", "warn");

  if (result) return isError ? badge("Error", "bad") : progress(result.message);
  if (interaction?.status === "MESSAGE_STATUS_OPEN") return badge("Waiting", "warn");
  if (run?.status !== "RUN_STATUS_RUNNING") return progress(message) || badge("No result");

  const isHeldUp = run.pendingInteractions?.some(({ scopeId }) => scopeId === message.scopeId);
  return progress(message) || (!isHeldUp && spinner());
}

/**
 * @param {string} title
 * @param {Child[]} content
 */
function section(title, content) {
  return content.some(Boolean) && h("section", {}, h("h3", "caption", title), ...content);
}
