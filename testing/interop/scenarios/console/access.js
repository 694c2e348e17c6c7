// How the console is served, and how a user signs in and out.

import assert from "node:assert/strict";
import { test } from "node:test";

import { Producer } from "../../support/producer.js";
import { ANSWERS, consoleTest, server } from "./setup.js";

test("the console's files need no key, and are not sent again while their tag holds", async () => {
  const page = await fetch(`${server.url}/`);
  assert.equal(page.headers.get("content-type"), "text/html; charset=utf-8");

  const script = `${server.url}/console/main.js`;
  const tag = (await fetch(script)).headers.get("etag");
  const status = async (/** @type {string} */ held) =>
    (await fetch(script, { headers: { "if-none-match": held } })).status;
  const held = [`${tag}`, `"other", W/${tag}`, `${page.headers.get("etag")}`];
  assert.deepEqual(await Promise.all(held.map(status)), [304, 304, 200]);

  for (const name of ["missing.js", "api/types.d.ts", "..%2FCargo.toml"]) {
    assert.equal((await fetch(`${server.url}/console/${name}`)).status, 404, name);
  }
});

consoleTest("the link's key leaves the address, signing out forgets it, and the form signs in", async (tab) => {
  const { page } = tab;
  assert.equal(page.url(), `${server.url}/#/`);
  await tab.shows(".state h2", ["No sessions yet"]);

  await tab.button("Sign out").click();
  assert.equal(await page.evaluate("localStorage.length + sessionStorage.length"), 0);

  await tab.go("usage");
  await page.getByLabel("API key").fill("not a kéy 🔑");
  await tab.button("Sign in").click();
  await page.getByRole("alert").getByText("The key was refused").waitFor();

  await page.getByLabel("API key").fill(server.key);
  await tab.button("Sign in").click();
  await tab.shows(".state h2", ["No usage in this period"]);

  await tab.go("sessions/absent");
  await tab.shows(".state h2", ["There is no such session"]);
});

consoleTest("a key that may only read is offered no writing, and is signed out once it is revoked", async (tab) => {
  const { key, apiKey } = await server.call("AdminService/CreateKey", { name: "reader", scope: "KEY_SCOPE_READ" });
  await new Producer(server, "read-only", "r").say("Stored").complete().send();
  await tab.page.goto(`${server.url}/#key=${apiKey}`);
  await tab.go("sessions/read-only");
  await tab.shows(ANSWERS, ["Stored"]);

  assert.equal(await tab.box.isVisible(), false);
  assert.equal(await tab.button("Fork").isVisible(), false);

  await server.call("AdminService/RevokeKey", { keyId: key.keyId });
  await tab.page
    .getByRole("alert")
    .getByText(/The key was refused.*revoked/)
    .waitFor();
});

consoleTest("the link, whole or cut off, costs neither a draft nor the key that works", async (tab) => {
  await new Producer(server, "drafted", "r").say("Stored").complete().send();
  await tab.go("sessions/drafted");
  await tab.box.fill("Half a thought");

  await tab.page.goto(server.consoleLink);
  await tab.heading("Sessions").waitFor();
  await tab.page.goto(server.consoleLink.slice(0, -9));
  await tab.heading("That link did not sign in").waitFor();

  await tab.go("sessions/drafted");
  assert.equal(await tab.box.inputValue(), "Half a thought");
});
