// The operator's page: tenants, and what each may use.

import { currentAccount, isOperator } from "../api/account.js";
import { call } from "../api/client.js";
import { list } from "../api/lists.js";
import { enterTenant } from "../api/sign-in.js";
import { go, link } from "../routes.js";
import { openQuotas } from "../settings/quotas.js";
import { showOnce } from "../settings/secrets.js";
import { confirmThen, openDialog } from "../ui/dialog.js";
import { h, textField } from "../ui/dom.js";
import { ageLabel, cost } from "../ui/format.js";
import { button, loaded, page } from "../ui/page.js";
import { createAlert, emptyState } from "../ui/states.js";
import { badge } from "../ui/status.js";
import { table } from "../ui/table.js";
import { lastDays, timeRange } from "./period.js";

/**
 * @import { v1 } from "../api/types.js"
 * @import { Reload } from "../ui/page.js"
 */

/** @type {import("../routes.js").Page} */
export function tenantsPage(_, signal) {
  if (!isOperator()) return emptyState("This page is the operator's", "Sign in with TURNLOG_ADMIN_KEY.");
  const alert = createAlert();

  // The server does none of this inside a tenant.
  if (currentAccount()?.tenant) {
    void alert.attempt(() => enterTenant().then(() => go()));
    return page("Tenants", [], alert.node);
  }

  const content = loaded(async (reload) => {
    const [tenants, sums] = await Promise.all([
      list("AdminService/ListTenants", {}, (page) => page.tenants, { signal }),
      list("SessionService/ListTenantUsage", { spent: timeRange(lastDays(30)[0]) }, (page) => page.sums, { signal }),
    ]);
    const spent = new Map(sums.rows.map(({ tenant, usage }) => [tenant, usage]));
    if (tenants.rows.length === 0) return [emptyState("No tenants yet", "Each has its own sessions, agents and keys.")];

    const all = table("Tenants", tenants.rows, [
      ["Tenant", ({ name, suspendTime }) => [name, suspendTime && badge("Suspended", "warn")]],
      ["Created", ({ createTime }) => ageLabel(createTime)],
      ["Cost in 30 days", ({ name = "" }) => cost(spent.get(name)), "figure"],
      ["Actions", (tenant) => controls(tenant, alert.attempt, reload), "controls"],
    ]);
    return [all, h("p", "muted", "All that you do inside a tenant, reading too, is in its audit log.")];
  });
  return page("Tenants", [button("New tenant", () => openNew(content.reload), "primary")], alert.node, content.node);
}

/**
 * @param {v1.Tenant} tenant
 * @param {(task: () => Promise<unknown>) => unknown} attempt
 * @param {Reload} reload
 */
function controls({ name = "", suspendTime }, attempt, reload) {
  const enter = () => attempt(() => enterTenant(name).then(() => go(link(""))));
  const resume = () => attempt(() => call("AdminService/ResumeTenant", { name }).then(reload));
  const suspend = () =>
    confirmThen(
      {
        title: `Suspend ${name}?`,
        effect: "Its keys stop working, and its agents' runs are canceled. Its data stays.",
        label: "Suspend",
      },
      () => call("AdminService/SuspendTenant", { name }).then(reload),
    );
  const remove = () =>
    confirmThen(
      { title: `Delete ${name}?`, effect: "All that it has is erased for good.", label: "Delete for good", name },
      () => call("AdminService/DeleteTenant", { name }).then(reload),
    );

  return [
    button("Open", enter, "quiet"),
    button("Quotas", () => attempt(() => openQuotas(name)), "quiet"),
    suspendTime ? button("Resume", resume, "quiet") : button("Suspend", suspend, "quiet"),
    button("Delete", remove, "quiet"),
  ];
}

/** @param {Reload} reload */
function openNew(reload) {
  const run = async (/** @type {Record<string, string>} */ { name }) => {
    const { apiKey } = await call("AdminService/CreateTenant", { name });
    showOnce(`The first key of ${name}`, apiKey);
    await reload();
  };
  openDialog({
    title: "New tenant",
    content: [textField("Name", "name", { required: true })],
    action: { label: "Create", run },
  });
}
