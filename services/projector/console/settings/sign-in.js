// The tenant's OpenID Connect provider, and who its people are here.

import { currentAccount } from "../api/account.js";
import { call } from "../api/client.js";
import { returnAddress } from "../api/sign-in.js";
import { codeBlock } from "../content/code.js";
import { confirmThen } from "../ui/dialog.js";
import { checkbox, field, formValues, h, textField } from "../ui/dom.js";
import { readList, word } from "../ui/format.js";
import { button, loaded, sectionTitle } from "../ui/page.js";
import { createAlert } from "../ui/states.js";
import { badge } from "../ui/status.js";
import { SCOPES } from "./keys.js";

/** @import { v1 } from "../api/types.js" */

const RIGHTS = ["READ", "SEND", "CANCEL", "ANSWER", "MANAGE"].map((name) => `TOKEN_RIGHT_${name}`);

/** @type {import("./page.js").Section} */
export function signInSection(signal) {
  return loaded(async (reload) => {
    const { provider } = await call("AdminService/GetIdentityProvider", {}, { signal });
    const set = (/** @type {object | undefined} */ next) =>
      call("AdminService/SetIdentityProvider", { provider: next }).then(reload);
    const turnOff = () =>
      confirmThen(
        { title: "Turn sign-in off?", effect: "Only keys and browser tokens will work.", label: "Turn off" },
        () => set(undefined),
      );

    const alert = createAlert();
    /** @type {HTMLFormElement} */
    const form = h(
      "form",
      { class: "card form", onsubmit: () => alert.attempt(async () => set(read(formValues(form)))) },
      ...providerFields(provider ?? {}),
      ...ruleFields(provider ?? {}),
      alert.node,
      h("div", "buttons", provider && button("Turn off", turnOff), h("button", "primary", "Save")),
    );
    const about = "People sign in at your OpenID Connect provider, and the API takes its tokens.";
    return [sectionTitle("Sign-in", about, provider ? badge("On", "good") : badge("Off")), form];
  }).node;
}

/** @param {v1.IdentityProvider} provider */
function providerFields({ issuer, clientId, clientSecretName, audiences, oauthScopes, nameClaim }) {
  return [
    h(
      "div",
      "full",
      h("p", "caption", "Register this redirect URI. It is also a link that signs in."),
      codeBlock(returnAddress(currentAccount()?.caller.tenant ?? "")),
    ),
    textField("Issuer", "issuer", { value: issuer, required: true, placeholder: "https://id.example.com" }),
    textField("Client id", "clientId", { value: clientId, hint: "The console's" }),
    textField("Client secret's name", "clientSecretName", {
      value: clientSecretName,
      hint: "A stored secret. A public client has none.",
    }),
    textField("Further audiences", "audiences", {
      value: audiences?.join(" "),
      hint: "Such as that of your app's access tokens",
    }),
    textField("Further OAuth scopes", "oauthScopes", {
      value: oauthScopes?.join(" "),
      placeholder: "groups offline_access",
    }),
    textField("Claim that names staff", "nameClaim", { value: nameClaim, placeholder: "email, or else sub" }),
  ];
}

/** @param {v1.IdentityProvider} provider */
function ruleFields({ staff = [], endUsers }) {
  const rulesOf = (/** @type {string} */ scope) =>
    staff.flatMap((rule) => (rule.scope === scope ? `${rule.claim}=${rule.value}` : [])).join("\n");
  const hasRight = (/** @type {string} */ right) => endUsers?.rights?.some((held) => held === right) ?? true;

  return [
    h("h3", "full", "Staff"),
    h(
      "div",
      "full thirds",
      ...SCOPES.map(([scope, label]) =>
        field(
          label,
          h("textarea", { name: scope, rows: 2, placeholder: "groups=NAME" }, rulesOf(scope)),
          "One claim=value on each line",
        ),
      ),
    ),
    h("h3", "full", "Everybody else"),
    textField("Claim that names an end user", "claim", {
      value: endUsers && (endUsers.claim ?? "sub"),
      hint: "Such as sub. With none, they are refused.",
    }),
    textField("Their agents", "agents", { value: endUsers?.agents?.join(", ") }),
    textField("Their pages' tools", "clientTools", { value: endUsers?.clientTools?.join(" ") }),
    textField("Claims for the prompt's context", "contextClaims", { value: endUsers?.contextClaims?.join(" ") }),
    h("div", "full choices", "They may", ...RIGHTS.map((right) => checkbox(word(right), right, hasRight(right)))),
  ];
}

/** @param {Record<string, string>} values */
function read(values) {
  const { issuer, clientId, clientSecretName, nameClaim, claim } = values;
  const staff = SCOPES.flatMap(([scope]) =>
    values[scope].split("\n").flatMap((line) => {
      const [claim, value = ""] = line.split(/=(.*)/, 2);
      return line.trim() ? { claim: claim.trim(), value: value.trim(), scope } : [];
    }),
  );
  const endUsers = {
    claim,
    rights: RIGHTS.filter((right) => values[right]),
    agents: values.agents
      .split(",")
      .map((name) => name.trim())
      .filter(Boolean),
    clientTools: readList(values.clientTools),
    contextClaims: readList(values.contextClaims),
  };

  const [audiences, oauthScopes] = [values.audiences, values.oauthScopes].map(readList);
  return {
    issuer,
    clientId,
    clientSecretName,
    nameClaim,
    audiences,
    oauthScopes,
    staff,
    endUsers: claim ? endUsers : undefined,
  };
}
