// The tenant's agents, and the way to a new one.

import { may } from "../api/account.js";
import { listAgents } from "../api/lists.js";
import { link, linkTo } from "../routes.js";
import { h } from "../ui/dom.js";
import { ageLabel } from "../ui/format.js";
import { loaded, page, sectionTitle } from "../ui/page.js";
import { emptyState } from "../ui/states.js";
import { rowLink, table } from "../ui/table.js";
import { agentPage, newAgentPage } from "./page.js";
import { TEMPLATES } from "./templates.js";

/** @type {import("../routes.js").Page} */
export function agentsPage(route, signal) {
  const template = TEMPLATES.find(({ name }) => name === route.query.get("template"));
  if (route.id) return agentPage(route, signal);
  if (template) return newAgentPage(template, signal);

  const stored = loaded(async () => {
    const agents = await listAgents(signal);
    if (agents.length === 0)
      return [!may("admin") && emptyState("No agents yet", "Creating one takes the scope admin.")];

    return [
      table("Agents", agents, [
        ["Agent", ({ name, spec }) => [rowLink(linkTo("agents", name), name), h("p", "muted", spec?.description)]],
        ["Model", ({ spec }) => (spec?.provider ? spec.model : "A worker's")],
        ["Version", ({ version }) => `${version}`, "figure"],
        ["Changed", ({ createTime }) => ageLabel(createTime), "figure"],
        [
          "Actions",
          ({ name }) => h("a", { class: "button quiet", href: link("new", { agent: name }) }, "Try"),
          "controls",
        ],
      ]),
    ];
  });

  const choices = TEMPLATES.map(({ name, title, spec }) =>
    h(
      "a",
      { class: "card template", href: link("agents", { template: name }) },
      h("strong", {}, title),
      h("span", "muted", spec.description),
    ),
  );
  const creation = may("admin")
    ? [sectionTitle("New agent", "Begin with a template."), h("div", "templates", ...choices)]
    : [];
  return page("Agents", [], stored.node, ...creation);
}
