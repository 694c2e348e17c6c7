// A real OpenID Connect provider, `oidc-provider`. Whoever `person` names is let in with no form.

import { createPrivateKey, generateKeyPairSync, randomUUID, sign } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import Provider from "oidc-provider";

/** @type {Record<string, object>} */
const PEOPLE = {
  ada: { email: "ada@acme.example", email_verified: true, groups: ["ops"] },
  bob: { email: "bob@acme.example", email_verified: true, groups: ["support"] },
  eve: { email: "ada@acme.example", email_verified: false },
};

export const CLIENT_SECRET = "a secret with spaces & signs: 100%";

export class Issuer {
  url = "";
  person = "ada";
  tokenSeconds = 600;
  /** How many refresh tokens have been redeemed. */
  renewalCount = 0;

  #keys = [newKey()];
  #provider = /** @type {Provider} */ (/** @type {unknown} */ (undefined));
  #server = createServer((request, response) => void this.#answer(request, response));

  /** @param {string[]} redirectUris */
  constructor(redirectUris) {
    this.redirectUris = redirectUris;
  }

  async start() {
    await once(this.#server.listen(0, "127.0.0.1").unref(), "listening");
    this.url = `http://127.0.0.1:${/** @type {import("node:net").AddressInfo} */ (this.#server.address()).port}`;
    this.#configure();
    return this;
  }

  /**
   * Signs with a new key from now on.
   * @param {boolean} keepsOld whether the earlier ones are still published
   */
  rotate(keepsOld) {
    this.#keys = [newKey(), ...(keepsOld ? this.#keys : [])];
    this.#configure();
  }

  /**
   * An ID token, as the token endpoint would give it.
   * @param {string} person
   * @param {{ clientId?: string, expiresAt?: number }} [options]
   */
  async token(person, { clientId = "console", expiresAt } = {}) {
    const client = await this.#provider.Client.find(clientId);
    const token = Object.assign(new this.#provider.IdToken({ sub: person, ...PEOPLE[person] }, { client }), {
      scope: "openid email groups",
    });
    return token.issue({ use: "idtoken", expiresAt });
  }

  /**
   * A token with other claims under the same key, as a provider with several realms would sign it.
   * @param {string} token
   * @param {object} changes
   */
  resign(token, changes) {
    const [head, claims] = token.split(".");
    const changed = JSON.stringify({ ...JSON.parse(Buffer.from(claims, "base64url").toString()), ...changes });
    const signed = `${head}.${Buffer.from(changed).toString("base64url")}`;
    const key = createPrivateKey({ key: this.#keys[0], format: "jwk" });
    return `${signed}.${sign("sha256", Buffer.from(signed), key).toString("base64url")}`;
  }

  #configure() {
    const client = { redirect_uris: this.redirectUris, grant_types: ["authorization_code", "refresh_token"] };

    this.#provider = new Provider(this.url, {
      clients: [
        { ...client, client_id: "console", token_endpoint_auth_method: "none" },
        { ...client, client_id: "confidential", client_secret: CLIENT_SECRET },
      ],
      jwks: { keys: this.#keys },
      cookies: { keys: [randomUUID()] },
      claims: { email: ["email", "email_verified"], groups: ["groups"] },
      conformIdTokenClaims: false,
      features: { devInteractions: { enabled: false } },
      pkce: { required: () => true },
      ttl: {
        IdToken: () => this.tokenSeconds,
        AccessToken: 600,
        RefreshToken: 600,
        Interaction: 600,
        Session: 600,
        Grant: 600,
      },
      findAccount: (_, sub) => ({ accountId: sub, claims: () => ({ sub, ...PEOPLE[sub] }) }),
    });
    this.#provider.on("grant.success", ({ oidc }) => (this.renewalCount += Number(!!oidc.params?.refresh_token)));
  }

  /** @type {(...exchange: Parameters<import("node:http").RequestListener>) => Promise<void>} */
  async #answer(request, response) {
    const provider = this.#provider;
    if (!request.url?.startsWith("/interaction/")) return provider.callback()(request, response);

    const { params } = await provider.interactionDetails(request, response);
    const grant = new provider.Grant({ accountId: this.person, clientId: `${params.client_id}` });
    grant.addOIDCScope(`${params.scope}`);
    const result = { login: { accountId: this.person }, consent: { grantId: await grant.save() } };
    await provider.interactionFinished(request, response, result);
  }
}

function newKey() {
  const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
  return { ...privateKey.export({ format: "jwk" }), kid: randomUUID() };
}
