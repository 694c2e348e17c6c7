// The form that asks for a key, and tries it before it is kept.

import { call } from "../api/client.js";
import { lastRefusal, signIn } from "../api/key.js";
import { setTitle } from "../routes.js";
import { logo } from "../shell.js";
import { field, h } from "../ui/dom.js";
import { createAlert } from "../ui/states.js";

export function signInPage() {
  const alert = createAlert();
  const input = h("input", { type: "password", required: true, autofocus: true, autocomplete: "current-password" });
  const lasting = h("input", { type: "checkbox" });

  const submit = async () => {
    const key = input.value.trim();
    await call("SessionService/ListSessions", { pageSize: 1 }, { key });
    signIn(key, lasting.checked);
  };

  setTitle("Sign in");
  alert.show(lastRefusal());
  const form = h(
    "form",
    { class: "card", onsubmit: () => alert.attempt(submit) },
    h("h1", {}, logo(), "Sign in to Turnlog"),
    field("API key", input),
    h("label", "choice", lasting, "Stay signed in on this browser"),
    alert.node,
    h("button", "primary", "Sign in"),
    h("p", "muted", "Use a tenant's key. ", h("code", {}, "turnlog dev"), " prints one, and a link that signs in."),
  );
  return h("main", "sign-in", form);
}
