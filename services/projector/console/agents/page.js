// One agent: its form, and what changed between its versions.

import { may } from "../api/account.js";
import { ApiError, call } from "../api/client.js";
import { diffView } from "../content/diff.js";
import { go, link, linkTo } from "../routes.js";
import { field, h, select } from "../ui/dom.js";
import { moment } from "../ui/format.js";
import { button, loaded, page } from "../ui/page.js";
import { createAlert } from "../ui/states.js";
import { agentForm } from "./form.js";

/** @import { Agent, v1 } from "../api/types.js" */

const CONTEXT_LINES = 3;

/**
 * @param {{ name: string, spec: v1.AgentSpec }} template
 * @param {AbortSignal} signal
 */
export function newAgentPage(template, signal) {
  const form = loaded(async () => [await agentForm({ ...template, version: 0 }, apply, signal)]);
  return page("New agent", [], form.node);
}

/** @type {import("../routes.js").Page} */
export function agentPage({ id: name, query }, signal) {
  const isVersions = query.get("tab") === "versions";
  const tab = (/** @type {string} */ label, isOfVersions = false) =>
    h(
      "a",
      {
        href: linkTo("agents", name, { tab: isOfVersions ? "versions" : "" }),
        "aria-current": isOfVersions === isVersions && "page",
      },
      label,
    );

  const content = loaded(async () => {
    const agent = await getAgent(name, 0, signal);
    return isVersions ? versions(agent, signal) : [await agentForm(agent, apply, signal)];
  });
  const controls = [
    h("a", { class: "button", href: link("runs", { agent: name }) }, "Runs"),
    h("a", { class: "button", href: link("new", { agent: name }) }, "Try"),
  ];
  return page(
    name,
    controls,
    h("nav", { class: "tabs", "aria-label": "Views" }, tab("Settings"), tab("Versions", true)),
    content.node,
  );
}

/**
 * Stores the next version, unless somebody else has since this one was read.
 * @type {import("./form.js").Save}
 */
async function apply({ name, version, spec }, prepare) {
  const newest = await getAgent(name, 0).then(
    (agent) => agent.version,
    (problem) => (problem instanceof ApiError && problem.reason === "agent_not_found" ? 0 : Promise.reject(problem)),
  );
  if (newest !== version) {
    throw new Error(
      version === 0
        ? "There is already an agent of this name."
        : `Version ${newest} was saved meanwhile. Reload to see it.`,
    );
  }

  await prepare?.();
  await call("AdminService/ApplyAgent", { name, spec });
  go(version === 0 ? link("new", { agent: name }) : linkTo("agents", name, { tab: "versions" }));
}

/**
 * @param {Agent} newest
 * @param {AbortSignal} signal
 */
function versions({ name, version }, signal) {
  const options = Array.from({ length: version }, (_, index) => [`${version - index}`, `Version ${version - index}`]);
  const [from, to] = [Math.max(version - 1, 1), version].map((first) => select({}, options, `${first}`));
  const alert = createAlert();

  const changes = loaded(async () => {
    const [before, after] = await Promise.all([from, to].map(({ value }) => getAgent(name, Number(value), signal)));
    const restore = () => alert.attempt(() => apply({ name, version, spec: before.spec }));
    const dates = h(
      "p",
      "muted",
      [...new Set([before, after].map((one) => `Version ${one.version} is from ${moment(one.createTime)}.`))].join(" "),
    );
    const restoring = may("admin") && before.version < version && button(`Restore version ${before.version}`, restore);

    const context = before.version === after.version ? Infinity : CONTEXT_LINES;
    return [diffView(outline(before.spec), outline(after.spec), context), h("div", "page-title", dates, restoring)];
  });
  return [
    h("form", { class: "choices", oninput: changes.reload }, field("Compare", from), field("With", to)),
    changes.node,
    alert.node,
  ];
}

/** @type {(name: string, version: number, signal?: AbortSignal) => Promise<Agent>} */
async function getAgent(name, version, signal) {
  return (await call("AdminService/GetAgent", { name, version }, { signal })).agent;
}

/**
 * A value on many lines, with those of a prompt as they are, so that a diff shows which of them changed.
 * @param {unknown} value
 * @returns {string}
 */
function outline(value = {}, indent = "") {
  const lines = Object.entries(value ?? {}).map(([name, inner]) => {
    const label = indent + (Array.isArray(value) ? "•" : `${name}:`);
    if (typeof inner === "object") return `${label}\n${outline(inner, `${indent}  `)}`;
    return `${inner}`.includes("\n") ? `${label}\n${`${inner}`.replace(/^/gm, `${indent}  `)}` : `${label} ${inner}`;
  });
  return lines.join("\n");
}
