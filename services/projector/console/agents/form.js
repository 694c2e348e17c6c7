// The form for an agent. What it has no field for is edited as JSON, so that nothing is lost.

import { may } from "../api/account.js";
import { call, randomId } from "../api/client.js";
import { isObject } from "../content/json.js";
import { field, formValues, h, select, textField } from "../ui/dom.js";
import { describe, createAlert } from "../ui/states.js";

/**
 * @import { v1 } from "../api/types.js"
 * @typedef {{ name: string, version: number, spec?: v1.AgentSpec }} Edited version 0 is an agent that is not stored yet
 * @typedef {(agent: Edited, prepare?: () => Promise<unknown>) => Promise<void>} Save
 */

const PROVIDERS = [
  ["openai-responses", "OpenAI (Responses)"],
  ["anthropic", "Anthropic (Messages)"],
  ["openai-chat", "OpenAI-compatible (Chat Completions)"],
  ["", "None: a worker of your own"],
];
const TOOLS = ["read", "list", "search", "write", "edit", "move", "shell", "exec", "ask", "remember"];
const POLICIES = [
  ["", "Off"],
  ["on", "On, by its default"],
  ["TOOL_POLICY_ALLOW", "Runs at once"],
  ["TOOL_POLICY_ASK", "Asks first"],
  ["TOOL_POLICY_ASK_STAFF", "Asks staff"],
  ["TOOL_POLICY_DENY", "Denied"],
];
/** No secret's name has a control character. */
const NEW_KEY = "\tnew";

/**
 * @param {Edited} agent
 * @param {Save} save
 * @param {AbortSignal} signal
 */
export async function agentForm({ name, version, spec = {} }, save, signal) {
  const { secrets = [] } = may("admin") ? await call("AdminService/ListSecrets", {}, { signal }) : {};
  const {
    description,
    provider = "",
    model,
    baseUrl,
    apiKeySecret = "",
    systemPrompt,
    tools = [],
    policy = {},
    ...rest
  } = spec;

  const stored = [...new Set([...secrets.map((secret) => secret.name ?? ""), apiKeySecret])].filter(Boolean);
  const keys = [[NEW_KEY, "Paste a new key"], ["", "None"], ...stored.map((name) => [name, `Secret: ${name}`])];
  const key = select({}, keys, version === 0 && provider && !baseUrl ? NEW_KEY : apiKeySecret);
  const pasted = textField("The provider's key", "key", {
    type: "password",
    autocomplete: "new-password",
    hint: "It is stored as a secret.",
  });
  const prompt = h("textarea", { rows: 6 }, systemPrompt);

  const otherPolicy = Object.entries(policy).filter(([tool]) => !tools.includes(tool));
  const others = { ...rest, policy: otherPolicy.length > 0 ? Object.fromEntries(otherPolicy) : undefined };
  const json = h("textarea", { rows: 8, class: "mono", spellcheck: "false" }, JSON.stringify(others, null, 2));
  const choices = [...new Set([...TOOLS, ...tools])].map((tool) => ({
    tool,
    control: select({}, POLICIES, tools.includes(tool) ? (policy[tool] ?? "on") : ""),
  }));

  async function submit() {
    const { name, key: value, ...plain } = formValues(form);
    const isNewKey = key.value === NEW_KEY;
    if (isNewKey && !value) throw new Error("Paste the provider's key, or choose None for a server that needs none.");

    // A new name replaces no secret that another agent or version uses.
    const apiKeySecret = isNewKey ? `${plain.provider || "key"}-${randomId(3)}` : key.value;
    const more = readJson(json.value);
    const spec = {
      ...more,
      ...plain,
      apiKeySecret,
      systemPrompt: prompt.value,
      ...readTools(choices, tools, more.policy),
    };
    await save({ name, version, spec }, async () => {
      if (!isNewKey) return;
      await call("AdminService/PutSecret", { name: apiKeySecret, value });
      key.append(h("option", { value: apiKeySecret, selected: true }, `Secret: ${apiKeySecret}`));
      pasted.hidden = true;
    });
  }

  const alert = createAlert();
  const showKey = () => void (pasted.hidden = key.value !== NEW_KEY);
  const fields = [
    textField("Name", "name", { value: name, required: true, readonly: version > 0 }),
    field("Description", h("textarea", { name: "description", rows: 1 }, description)),
    field("Provider", select({ name: "provider" }, PROVIDERS, provider)),
    textField("Model", "model", { value: model, autofocus: version === 0, hint: "Its id, as the provider lists it" }),
    textField("Base URL", "baseUrl", {
      value: baseUrl,
      placeholder: "The provider's own",
      hint: "As the server reaches it",
    }),
    h("div", "sections", field("Key", key), pasted),
    h("div", "full", field("System prompt", prompt)),
    h("h3", "full", "Built-in tools"),
    h("div", "full tool-choices", ...choices.map(({ tool, control }) => field(tool, control))),
    h(
      "details",
      "full",
      h("summary", {}, "Everything else: limits, MCP servers, HTTP tools, sub-agents"),
      field("Other fields, as JSON", json, "Those of AgentSpec, such as limits or mcpServers"),
    ),
  ];
  /** @type {HTMLFormElement} */
  const form = h(
    "form",
    { class: "card form", onsubmit: () => alert.attempt(submit), oninput: showKey },
    h("fieldset", { disabled: !may("admin") }, ...fields),
    alert.node,
    may("admin") &&
      h("div", "buttons", h("button", "primary", version > 0 ? `Save as version ${version + 1}` : "Create and try")),
  );
  showKey();
  return form;
}

/**
 * Tools keep their order, since a change of it would empty the provider's cache.
 * @param {{ tool: string, control: HTMLSelectElement }[]} choices
 * @param {string[]} before
 * @param {object} [otherPolicy]
 */
function readTools(choices, before, otherPolicy) {
  const on = choices.filter(({ control }) => control.value);
  const names = on.map(({ tool }) => tool);
  const rules = on.flatMap(({ tool, control }) => (control.value === "on" ? [] : [[tool, control.value]]));

  const tools = [...new Set([...before.filter((tool) => names.includes(tool)), ...names])];
  return { tools, policy: { ...otherPolicy, ...Object.fromEntries(rules) } };
}

/** @param {string} text */
function readJson(text) {
  try {
    const value = JSON.parse(text.trim() || "{}");
    if (isObject(value)) return value;
  } catch (problem) {
    throw new Error(`The other fields are not JSON: ${describe(problem)}`, { cause: problem });
  }
  throw new Error("The other fields must be a JSON object.");
}
