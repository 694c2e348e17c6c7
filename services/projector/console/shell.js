// The frame around every page: navigation, search, the theme and sign-out.

import { signOut } from "./api/key.js";
import { link } from "./routes.js";
import { showShortcuts } from "./shortcuts.js";
import { h } from "./ui/dom.js";
import { icon, iconButton } from "./ui/icons.js";
import { toggleTheme } from "./ui/theme.js";

/** @import { Route } from "./routes.js" */

export function createShell() {
  const main = h("main", { tabindex: -1 });
  const sessions = h("a", { href: link(""), "data-key": "s" }, "Sessions");
  const usage = h("a", { href: link("usage"), "data-key": "u" }, "Usage");
  const query = h("input", {
    type: "search",
    placeholder: "Search",
    "aria-label": "Search messages and sessions",
    "data-key": "/",
  });
  const search = () => (location.hash = link("search", { q: query.value.trim() }));

  const bar = h(
    "header",
    "bar",
    h("button", { class: "skip", onclick: () => main.focus() }, "Skip to the content"),
    h("a", { class: "brand", href: link(""), "aria-label": "Turnlog" }, logo(), h("span", "wide-only", "Turnlog")),
    h("nav", { "aria-label": "Pages" }, sessions, usage),
    h("form", { class: "search", role: "search", onsubmit: search }, icon("search"), query, h("kbd", {}, "/")),
    h("a", { class: "button quiet narrow-only", href: link("search"), "aria-label": "Search" }, icon("search")),
    h(
      "a",
      { class: "button", href: link("new"), "data-key": "n", "aria-label": "New session" },
      icon("plus"),
      h("span", "wide-only", "New session"),
    ),
    h("span", "wide-only", iconButton("keyboard", "Keyboard shortcuts", showShortcuts)),
    iconButton("theme", "Switch between light and dark", toggleTheme),
    iconButton("leave", "Sign out", signOut),
  );

  return {
    node: h("div", "shell", bar, main),

    /**
     * @param {Route} route
     * @param {HTMLElement} page
     */
    show(route, page) {
      sessions.ariaCurrent = ["", "sessions"].includes(route.page) ? "page" : null;
      usage.ariaCurrent = route.page === "usage" ? "page" : null;
      query.value = "";

      main.replaceChildren(page);
      main.scrollTop = 0;
      main.focus();
    },
  };
}

export function logo() {
  return h("img", { src: "/console/icon.svg", alt: "", width: 24, height: 24 });
}
