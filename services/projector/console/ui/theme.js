// Light or dark. It follows the system until the user chooses the other one.

const NAME = "turnlog-theme";

export function applyTheme() {
  document.documentElement.dataset.theme = localStorage.getItem(NAME) ?? "system";
}

export function toggleTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const next = (localStorage.getItem(NAME) ?? system) === "dark" ? "light" : "dark";

  if (next === system) localStorage.removeItem(NAME);
  else localStorage.setItem(NAME, next);
  applyTheme();
}
