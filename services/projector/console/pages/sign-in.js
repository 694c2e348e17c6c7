// The forms that sign in: by a key, or at a tenant's identity provider.

import { lastRefusal } from "../api/account.js";
import { goToProvider, lastTenant, signIn } from "../api/sign-in.js";
import { go, link, setTitle } from "../routes.js";
import { logo } from "../shell.js";
import { field, formValues, h, textField } from "../ui/dom.js";
import { createAlert } from "../ui/states.js";

/** @param {unknown} [problem] why the address did not sign in */
export function signInPage(problem) {
  const [alert, tenant] = [createAlert(), lastTenant()];
  const key = h("input", { type: "password", required: true, autofocus: !tenant, autocomplete: "current-password" });
  const lasting = h("input", { type: "checkbox" });

  const byKey = async () => {
    await signIn({ key: key.value.trim() }, lasting.checked);
    go(location.hash || link(""));
  };
  const byProvider = () => goToProvider(formValues(providerForm).tenant, lasting.checked);

  /** @type {HTMLFormElement} */
  const providerForm = h(
    "form",
    { onsubmit: () => alert.attempt(byProvider) },
    textField("Tenant", "tenant", { value: tenant, required: true, autofocus: !!tenant }),
    h("button", tenant && "primary", "Continue with single sign-on"),
  );
  const keyForm = h(
    "form",
    { onsubmit: () => alert.attempt(byKey) },
    field("API key", key),
    h("button", tenant ? "" : "primary", "Sign in"),
  );
  const [first, second] = tenant ? [providerForm, keyForm] : [keyForm, providerForm];

  setTitle("Sign in");
  alert.show(problem ?? lastRefusal());
  const card = h(
    "div",
    "card",
    h("h1", {}, logo(), "Sign in to Turnlog"),
    alert.node,
    first,
    h("div", "divider", "or"),
    second,
    h("label", "choice", lasting, "Stay signed in on this browser"),
    h(
      "p",
      "muted",
      "Use a tenant's key, or the operator's. ",
      h("code", {}, "turnlog dev"),
      " prints a link that signs in.",
    ),
  );
  return h("main", "sign-in", card);
}
