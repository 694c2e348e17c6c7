// A tenant's settings, a section at a time.

import { may } from "../api/account.js";
import { linkTo } from "../routes.js";
import { h } from "../ui/dom.js";
import { page } from "../ui/page.js";
import { auditSection } from "./audit.js";
import { budgetsSection } from "./budgets.js";
import { keysSection } from "./keys.js";
import { quotasSection } from "./quotas.js";
import { retentionSection } from "./retention.js";
import { secretsSection } from "./secrets.js";
import { signInSection } from "./sign-in.js";
import { webhooksSection } from "./webhooks.js";

/** @typedef {(signal: AbortSignal, route: import("../routes.js").Route) => HTMLElement} Section */

/** @type {[id: string, label: string, scope: "read" | "admin", section: Section][]} */
const SECTIONS = [
  ["secrets", "Secrets", "admin", secretsSection],
  ["keys", "Keys", "admin", keysSection],
  ["sign-in", "Sign-in", "admin", signInSection],
  ["webhooks", "Webhooks", "admin", webhooksSection],
  ["budgets", "Budgets", "read", (signal) => budgetsSection(signal)],
  ["quotas", "Quotas", "read", quotasSection],
  ["retention", "Retention", "read", retentionSection],
  ["audit", "Audit log", "admin", auditSection],
];

/** @type {import("../routes.js").Page} */
export function settingsPage(route, signal) {
  const offered = SECTIONS.filter(([, , scope]) => may(scope));
  // One that is asked for and not offered has the server say why.
  const [chosen, , , section] = SECTIONS.find(([id]) => id === route.id) ?? offered[0] ?? SECTIONS[0];

  const tabs = offered.map(([id, label]) =>
    h("a", { href: linkTo("settings", id), "aria-current": id === chosen && "page" }, label),
  );
  return page("Settings", [], h("nav", { class: "tabs", "aria-label": "Settings" }, ...tabs), section(signal, route));
}
