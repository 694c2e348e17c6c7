// How the console is served, and how a user signs in and out.

import assert from "node:assert/strict";
import { test } from "node:test";

import { consoleTest, server } from "./setup.js";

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
