// The frame around every page: navigation, search, the theme, the account, and word of a slow server.

import { currentAccount, grant, isOperator, may, signOut } from "./api/account.js";
import { call, server } from "./api/client.js";
import { poll } from "./api/poll.js";
import { go, link } from "./routes.js";
import { showShortcuts } from "./shortcuts.js";
import { fill, h } from "./ui/dom.js";
import { icon, iconButton } from "./ui/icons.js";
import { spinner } from "./ui/status.js";
import { toggleTheme } from "./ui/theme.js";

/** @import { Route } from "./routes.js" */

const COUNT_POLL_MS = 10_000;
const MOST_COUNTED = 99;
/** The page that each of these counts as, in the navigation. */
const SECTIONS = new Map([
  ["sessions", ""],
  ["new", ""],
  ["runs", "statistics"],
]);

export function createShell() {
  const life = new AbortController();
  const main = h("main", { tabindex: -1 });
  const [nav, slow] = [createNavigation(life.signal), h("p", { class: "slow", "aria-live": "polite" })];
  const query = h("input", {
    type: "search",
    placeholder: "Search",
    "aria-label": "Search messages and sessions",
    "data-key": "/",
  });
  const search = () => go(link("search", { q: query.value.trim() }));
  const inTenant = [
    h("form", { class: "search", role: "search", onsubmit: search }, icon("search"), query, h("kbd", {}, "/")),
    h("a", { class: "button quiet square search-link", href: link("search"), "aria-label": "Search" }, icon("search")),
    h(
      "a",
      { class: "button", href: link("new"), "data-key": "n", "aria-label": "New session" },
      icon("plus"),
      h("span", "wide-only", "New session"),
    ),
  ];

  const bar = h(
    "header",
    "bar",
    h("button", { class: "skip", onclick: () => main.focus() }, "Skip to the content"),
    h("a", { class: "brand", href: link(""), "aria-label": "Turnlog" }, logo(), h("span", "wide-only", "Turnlog")),
    ...nav.nodes,
    ...(may("read") || grant() ? inTenant : []),
    h("span", "wide-only", iconButton("keyboard", "Keyboard shortcuts", showShortcuts)),
    iconButton("theme", "Switch between light and dark", toggleTheme),
    iconButton("leave", "Sign out", signOut),
  );
  const tellSlow = () => fill(slow, server.slowCount > 0 ? [spinner(), "Waiting for the server to answer"] : []);
  server.addEventListener("slow", tellSlow, { signal: life.signal });

  return {
    node: h("div", "shell", bar, main, slow),
    close: () => life.abort(),

    /**
     * @param {Route} route
     * @param {HTMLElement} page
     * @param {AbortSignal} signal
     */
    show(route, page, signal) {
      nav.mark(SECTIONS.get(route.page) ?? route.page);
      query.value = "";

      main.replaceChildren(page);
      main.scrollTop = 0;
      main.focus();
      keepPlace(main, page, route.place, signal);
    },
  };
}

export function logo() {
  return h("img", { src: "/console/icon.svg", alt: "", width: 24, height: 24 });
}

/** @param {AbortSignal} signal */
function createNavigation(signal) {
  const isStaff = may("read");
  const { tenant, actor } = currentAccount()?.caller ?? {};
  const waiting = h("span", "count");

  /** @type {[isShown: boolean, page: string, label: string, key?: string][]} */
  const all = [
    [isStaff || !!grant(), "", "Sessions", "s"],
    [isStaff, "inbox", "Inbox", "i"],
    [isStaff, "agents", "Agents"],
    [isStaff, "users", "End users"],
    [isStaff, "statistics", "Statistics"],
    [isStaff, "usage", "Usage", "u"],
    [isStaff, "settings", "Settings"],
    [isOperator(), "tenants", "Tenants"],
  ];
  const links = all.flatMap(([isShown, page, label, key]) =>
    isShown ? h("a", { href: link(page), "data-page": page, "data-key": key }, label, page === "inbox" && waiting) : [],
  );
  const who = [isOperator() ? "Operator" : actor?.person || grant()?.endUser, tenant].filter(Boolean).join(" · ");
  const nav = h("nav", { "aria-label": "Pages" }, ...links, h("span", { class: "who clipped", title: who }, who));

  const menu = iconButton("menu", "Menu", () => (menu.ariaExpanded = `${menu.ariaExpanded !== "true"}`));
  menu.classList.add("menu");
  nav.addEventListener("click", () => (menu.ariaExpanded = "false"));

  const count = async () => {
    const request = { filter: { awaitsPerson: true }, pageSize: MOST_COUNTED };
    const { runs, nextPageToken } = await call("SessionService/SearchRuns", request, { signal });
    waiting.textContent = runs ? `${runs.length}${nextPageToken ? "+" : ""}` : "";
  };
  if (isStaff && !isOperator()) void poll(signal, count, undefined, COUNT_POLL_MS);

  return {
    nodes: [menu, nav],

    /** @param {string} page */
    mark(page) {
      links.forEach((each) => (each.ariaCurrent = each.dataset.page === page ? "page" : null));
      menu.ariaExpanded = "false";
    },
  };
}

/**
 * Scrolls toward where a page was left as it grows, until the reader takes over, and notes where it is left this time.
 * @param {HTMLElement} main
 * @param {HTMLElement} page
 * @param {import("./routes.js").Place} place
 * @param {AbortSignal} signal
 */
function keepPlace(main, page, place, signal) {
  const { scrollTop = 0 } = place;
  const observer = new ResizeObserver(() => {
    main.scrollTop = scrollTop;
    if (Math.abs(main.scrollTop - scrollTop) < 1) observer.disconnect();
  });
  if (scrollTop > 0) observer.observe(page);
  for (const type of ["wheel", "pointerdown", "keydown"]) {
    addEventListener(type, () => observer.disconnect(), { signal, passive: true });
  }

  signal.addEventListener("abort", () => {
    observer.disconnect();
    place.scrollTop = main.scrollTop;
  });
}
