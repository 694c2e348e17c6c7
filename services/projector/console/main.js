// The console's entry: it shows the page that the address names, or the sign-in form if there is no key.

import { currentKey, onKeyChange, takeKeyFromLink } from "./api/key.js";
import { newSessionPage } from "./pages/new-session.js";
import { searchPage } from "./pages/search.js";
import { sessionsPage } from "./pages/sessions.js";
import { signInPage } from "./pages/sign-in.js";
import { usagePage } from "./pages/usage.js";
import { currentRoute } from "./routes.js";
import { sessionPage } from "./session/page.js";
import { createShell } from "./shell.js";
import { listenForShortcuts } from "./shortcuts.js";
import { h } from "./ui/dom.js";
import { emptyState } from "./ui/states.js";
import { applyTheme } from "./ui/theme.js";

/** @import { Page } from "./routes.js" */

/** @type {Map<string, Page>} */
const PAGES = new Map([
  ["", sessionsPage],
  ["sessions", sessionPage],
  ["search", searchPage],
  ["usage", usagePage],
  ["new", newSessionPage],
]);

const shell = createShell();
/** Ends the streams, timers and requests of the page that is shown. */
let visit = new AbortController();

function show() {
  takeKeyFromLink();
  visit.abort();
  visit = new AbortController();
  document.querySelector("dialog")?.remove();

  if (currentKey()) {
    const route = currentRoute();
    if (!shell.node.isConnected) document.body.replaceChildren(shell.node);
    shell.show(route, (PAGES.get(route.page) ?? missingPage)(route, visit.signal));
  } else {
    document.body.replaceChildren(signInPage());
  }
  /** @type {HTMLElement | null} */ (document.querySelector("[autofocus]"))?.focus();
}

function missingPage() {
  return emptyState("There is no such page", h("a", { href: "#/" }, "Go to the sessions"));
}

applyTheme();
listenForShortcuts();
onKeyChange(show);
addEventListener("hashchange", show);
show();
