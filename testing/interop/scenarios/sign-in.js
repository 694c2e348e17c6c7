// Sign-in by OpenID Connect against a real provider: its tokens at the API, and the code flow in the console.

import assert from "node:assert/strict";
import { test } from "node:test";
import { Turnlog } from "turnlog";

import { Tab, eventually, startBrowser } from "../support/browser.js";
import { CLIENT_SECRET, Issuer } from "../support/issuer.js";
import { Model } from "../support/model.js";
import { Producer } from "../support/producer.js";
import { Server, startServer } from "../support/server.js";

const [server, browser] = await Promise.all([startServer(), startBrowser()]);
const returnAddress = `${server.url}/console/sign-in/dev`;
const [issuer, foreign] = await Promise.all([new Issuer([returnAddress]).start(), new Issuer([returnAddress]).start()]);

const spec = { provider: "openai-chat", model: "m", baseUrl: await new Model().improvising().start() };
await server.call("AdminService/ApplyAgent", { name: "helper", spec });

/** @param {string[]} options */
async function setProvider(...options) {
  const rules = ["--admin", "groups=ops", "--write", "groups=support", "--end-users", "sub", "--agent", "helper"];
  const { stderr } = await server.run("sign-in", "set", issuer.url, "--oauth-scope", "groups", ...rules, ...options);
  assert.equal(stderr, "");
}
await setProvider("--client-id", "console");

/**
 * Who the API takes a token for, or why it does not.
 * @param {string} token
 */
async function whoIs(token, tenant = "dev") {
  const caller = new Turnlog({ url: server.url, apiKey: token, tenant }).getCaller({});
  return caller.then(
    ({ actor, scope, grant }) => (grant ? `end user ${grant.endUser}` : `${actor?.person} ${scope}`),
    (error) => `${error.reason}: ${error.message}`,
  );
}

/**
 * A test in a tab that begins signed out.
 * @param {string} name
 * @param {string} person
 * @param {(tab: Tab) => Promise<void>} run
 */
function personTest(name, person, run) {
  test(name, async (context) => {
    issuer.person = person;
    const tab = new Tab(server, await browser.newPage());
    context.after(() => tab.page.context().close());

    await run(tab);
    assert.deepEqual(
      tab.faults.filter((fault) => !fault.startsWith(issuer.url)),
      [],
    );
  });
}

test("claims decide between a scope and an end user", async () => {
  const people = await Promise.all(["ada", "bob", "eve"].map(async (person) => whoIs(await issuer.token(person))));
  assert.deepEqual(people, ["ada@acme.example KEY_SCOPE_ADMIN", "bob@acme.example KEY_SCOPE_WRITE", "end user eve"]);
});

test("a wrong issuer, audience or signature, and an expired token, are each refused by name", async () => {
  const [head, claims] = (await issuer.token("ada")).split(".");
  const signature = (await issuer.token("eve")).split(".")[2];
  const unsigned = Buffer.from('{"alg":"none"}').toString("base64url");

  for (const [token, refusal] of /** @type {[string, RegExp][]} */ ([
    [await foreign.token("ada"), /^invalid_key: .*none of its issuer's keys/],
    [await issuer.token("ada", { clientId: "confidential" }), /^invalid_key: .*another audience/],
    [`${head}.${claims}.${signature}`, /^invalid_key: .*none of its issuer's keys/],
    [`${unsigned}.${claims}.`, /^invalid_key: .*not a signed JWT/],
    [await issuer.token("ada", { expiresAt: Math.floor(Date.now() / 1000) - 1 }), /^token_expired/],
    [issuer.resign(await issuer.token("ada"), { iss: foreign.url }), /^invalid_key: .*another issuer/],
  ])) {
    assert.match(await whoIs(token), refusal);
  }
});

test("a token opens no other tenant, and one that copies the issuer draws nobody in", async () => {
  const { apiKey } = await new Server(server.url, server.adminKey).call("AdminService/CreateTenant", { name: "other" });
  const other = new Server(server.url, apiKey);
  const token = await issuer.token("ada");
  assert.equal(await whoIs(token, "other"), await whoIs(token, "no such tenant"));

  await other.run("sign-in", "set", foreign.url, "--client-id", "console", "--admin", "groups=ops");
  assert.match(await whoIs(await foreign.token("ada"), "other"), /ADMIN$/);
  assert.match(await whoIs(token, "other"), /^invalid_key/);

  await other.run("sign-in", "set", issuer.url, "--client-id", "console", "--admin", "groups=ops");
  assert.equal((await new Turnlog({ url: server.url, apiKey: token, tenant: "dev" }).getCaller({})).tenant, "dev");
});

test("a new key is taken at once, and a withdrawn one is dropped", async () => {
  const first = await issuer.token("ada");
  issuer.rotate(true);
  assert.match(await whoIs(await issuer.token("ada")), /ADMIN$/);
  assert.match(await whoIs(first), /ADMIN$/);

  issuer.rotate(false);
  assert.match(await whoIs(await issuer.token("ada")), /ADMIN$/);
  assert.match(await whoIs(first), /^invalid_key/);
});

personTest("staff sign in by the form, come back to their page, and are named by what they do", "ada", async (tab) => {
  const interactionRequested = {
    interactionId: "i",
    kind: "INTERACTION_KIND_APPROVAL",
    subject: "refund",
    staffOnly: true,
  };
  await new Producer(server, "refund", "r").add({ interactionRequested }).send();

  await tab.go("sessions/refund");
  await tab.page.getByLabel("Tenant").fill("dev");
  await tab.button("Continue with single sign-on").click();
  await tab.button("Approve").click();
  await tab.shows(".interaction .marks > .clipped", ["ada@acme.example"]);
  assert.equal(tab.page.url(), `${server.url}/#/sessions/refund`);

  await tab.go("settings/sign-in");
  await tab.page.getByLabel("Read", { exact: true }).fill("groups = auditors");
  await tab.button("Save").click();
  await eventually(async () => /Scope read +groups=auditors/.test((await server.run("sign-in", "show")).stdout), true);
  await tab.go("settings/audit");
  await tab.shows(".table tbody tr:first-child td:nth-child(3)", ["person ada@acme.example"]);
});

personTest("an end user comes in by the link, chats, and sees only her own", "eve", async (tab) => {
  await tab.page.goto(returnAddress, { waitUntil: "commit" });
  await tab.heading("Sessions").waitFor();
  await tab.shows(".state h2", ["No sessions yet"]);
  await tab.shows(".bar nav a", ["Sessions"]);

  await tab.go("new");
  for (const words of ["One", "Two"]) {
    await tab.say(words);
    await tab.page.getByText(new RegExp(`You said: .*${words}`)).waitFor();
  }
  await tab.go("sessions/refund");
  await tab.shows(".state h2", ["There is no such session"]);
});

personTest(
  "an answer that this tab did not ask for, or that comes to another tenant's address, is not redeemed",
  "ada",
  async (tab) => {
    /** @type {string[]} */
    const redeemed = [];
    tab.page.on("request", (request) => request.url().endsWith("/FinishSignIn") && redeemed.push(request.url()));
    await tab.page.goto(`${returnAddress}?code=stolen&state=guessed`);
    await tab.page.getByText("did not begin in this tab").waitFor();

    await tab.page.route(`${issuer.url}/auth?*`, (route) => {
      const state = new URL(route.request().url()).searchParams.get("state");
      return route.fulfill({
        status: 302,
        headers: { location: `${server.url}/console/sign-in/other?code=c&state=${state}` },
      });
    });
    await tab.page.goto(returnAddress, { waitUntil: "commit" });
    await tab.page.getByText("did not begin in this tab").waitFor();
    assert.deepEqual(redeemed, []);
  },
);

personTest("a confidential client's token is renewed under an open session, which stays live", "bob", async (tab) => {
  await server.call("AdminService/PutSecret", { name: "oidc", value: CLIENT_SECRET });
  await setProvider("--client-id", "confidential", "--client-secret-name", "oidc", "--oauth-scope", "offline_access");
  const token = await issuer.token("bob", { clientId: "confidential" });
  await eventually(() => whoIs(token), "bob@acme.example KEY_SCOPE_WRITE");
  issuer.tokenSeconds = 4;

  const run = await new Producer(server, "lasting", "r").say("Before").send();
  await tab.page.goto(returnAddress, { waitUntil: "commit" });
  await tab.heading("Sessions").waitFor();
  await tab.go("sessions/lasting");
  await eventually(async () => issuer.renewalCount >= 2, true);

  await run.say("After").send();
  await tab.shows(".words", ["Before", "After"]);
});
