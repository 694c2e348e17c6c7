// The console's entry: it shows the page that the address names, or the sign-in form if nobody is signed in.

import { agentsPage } from "./agents/list.js";
import { accountName, currentAccount, isOperator, onAccountChange, updateAccount } from "./api/account.js";
import { call } from "./api/client.js";
import { signInByAddress } from "./api/sign-in.js";
import { inboxPage } from "./pages/inbox.js";
import { newSessionPage } from "./pages/new-session.js";
import { runsPage } from "./pages/runs.js";
import { searchPage } from "./pages/search.js";
import { sessionsPage } from "./pages/sessions.js";
import { signInPage } from "./pages/sign-in.js";
import { statisticsPage } from "./pages/statistics.js";
import { tenantsPage } from "./pages/tenants.js";
import { usagePage } from "./pages/usage.js";
import { usersPage } from "./pages/users.js";
import { currentRoute } from "./routes.js";
import { sessionPage } from "./session/page.js";
import { settingsPage } from "./settings/page.js";
import { createShell } from "./shell.js";
import { listenForShortcuts } from "./shortcuts.js";
import { openDialog } from "./ui/dialog.js";
import { h } from "./ui/dom.js";
import { describe, emptyState } from "./ui/states.js";
import { applyTheme } from "./ui/theme.js";

/** @import { Page } from "./routes.js" */

/** @type {Map<string, Page>} */
const PAGES = new Map([
  ["", sessionsPage],
  ["sessions", sessionPage],
  ["new", newSessionPage],
  ["search", searchPage],
  ["inbox", inboxPage],
  ["agents", agentsPage],
  ["users", usersPage],
  ["statistics", statisticsPage],
  ["runs", runsPage],
  ["usage", usagePage],
  ["settings", settingsPage],
  ["tenants", tenantsPage],
]);

/** @type {{ of: string, shell: ReturnType<typeof createShell> } | undefined} */
let frame;
/** Ends the streams, timers and requests of the page that is shown. */
let visit = new AbortController();

async function show() {
  visit.abort();
  const { signal } = (visit = new AbortController());
  const problem = await signInByAddress().catch((problem) => problem);
  if (signal.aborted) return;
  document.querySelector("dialog")?.remove();

  const caller = currentAccount()?.caller;
  const of = accountName() + caller?.scope;
  if (frame?.of !== of) {
    frame?.shell.close();
    frame = caller && { of, shell: createShell() };
  }

  if (frame) {
    const route = currentRoute();
    const page = isOperator() && !caller?.tenant ? tenantsPage : (PAGES.get(route.page) ?? missingPage);
    if (!frame.shell.node.isConnected) document.body.replaceChildren(frame.shell.node);
    frame.shell.show(route, page(route, signal), signal);
  } else {
    document.body.replaceChildren(signInPage(problem));
  }
  /** @type {HTMLElement | null} */ (document.querySelector("[autofocus]"))?.focus();

  if (frame && problem) {
    const content = [h("p", {}, describe(problem)), h("p", "muted", "You are still signed in as before.")];
    openDialog({ title: "That link did not sign in", content });
  }
}

function missingPage() {
  return emptyState("There is no such page", h("a", { href: "#/" }, "Go to the sessions"));
}

/** A person's scope may have changed since they signed in. Without ingest, the pages that only read still work. */
async function refreshCaller() {
  const before = currentAccount();
  const caller = before && (await call("AdminService/GetCaller", {}).catch(() => undefined));
  if (!caller || currentAccount()?.key !== before.key || JSON.stringify(caller) === JSON.stringify(before.caller))
    return;

  updateAccount({ caller });
  await show();
}

applyTheme();
listenForShortcuts();
onAccountChange(show);
addEventListener("hashchange", show);
void show().then(refreshCaller);
