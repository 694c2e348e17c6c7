// Whatever a session holds, the console shows it and never runs it.

import assert from "node:assert/strict";

import { eventually } from "../../support/browser.js";
import { Producer } from "../../support/producer.js";
import { ANSWERS, consoleTest, describeSession, server } from "./setup.js";

const MARKUP = `"'><img class=planted src=x onerror=alert(1)><script class=planted>alert(2)</script>`;
const HTML = "<!doctype html><script>alert(3)</script>";
const SVG = '<svg xmlns="http://www.w3.org/2000/svg" onload="alert(4)"><script>alert(5)</script></svg>';
const PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";

consoleTest("markup in any stored text shows as text, on every page", async (tab) => {
  const { page } = tab;
  const json = JSON.stringify({ [MARKUP]: MARKUP, cmd: MARKUP, options: [MARKUP] });
  const error = { code: MARKUP, message: MARKUP, detail: json };
  const request = { subject: MARKUP, prompt: MARKUP, detail: json };

  await describeSession(MARKUP, {
    title: MARKUP,
    agent: MARKUP,
    endUser: MARKUP,
    labels: { values: { [MARKUP]: MARKUP } },
  });
  await new Producer(server, MARKUP, MARKUP)
    .add({ itemStarted: { itemId: "u", kind: "ITEM_KIND_MESSAGE", role: "ROLE_USER", parts: [{ text: MARKUP }] } })
    .say(MARKUP)
    .say(`<div class=planted>\n${MARKUP}\n</div>`)
    .open("r", "REASONING", { text: MARKUP })
    .call("c", MARKUP, json)
    .result({ callId: "c", text: MARKUP })
    .open("a", "ACTION", { data: json })
    .open("d", "DATA", { data: json })
    .open("f", "ARTIFACT", { artifact: { name: MARKUP, mediaType: MARKUP, uri: "javascript:alert(6)" } })
    .add({ compactionCompleted: { trigger: MARKUP, summary: MARKUP } })
    .add({ usageReported: { model: MARKUP, usage: { inputTokens: 1 } } })
    .add({ interactionRequested: { interactionId: "1", kind: "INTERACTION_KIND_APPROVAL", ...request } })
    .add({ interactionRequested: { interactionId: "2", kind: "INTERACTION_KIND_QUESTION", ...request } })
    .add({ errorNoted: { error } })
    .in(MARKUP)
    .add({ scopeStarted: { name: MARKUP } })
    .send();
  await eventually(async () => (await server.call("SessionService/ListUsage", { model: MARKUP })).sums?.length, 1);

  const session = `sessions/${encodeURIComponent(MARKUP)}`;
  for (const [route, place] of [
    ["", "a.session-row strong"],
    [session, ANSWERS],
    [`${session}?tab=timeline`, ".step strong"],
    [`${session}?tab=events`, ".event"],
    ["search?q=planted", ".hit"],
    ["usage", ".table th"],
    ["inbox", ".request"],
    ["runs", ".table"],
    ["statistics", ".table"],
    ["users", ".table"],
    [`users/${encodeURIComponent(MARKUP)}`, "h1"],
  ]) {
    await tab.go(route);
    await page.reload();
    await page.locator(place, { hasText: "<img class=planted" }).first().waitFor();

    await page.evaluate(`document.querySelectorAll("details:not([open]) > summary").forEach((row) => row.click())`);
    assert.equal(await page.locator(".planted, a[href^=javascript]").count(), 0, route);
  }
});

consoleTest(
  "Markdown links only to the web and to mail, loads no image, and survives what would stall it",
  async (tab) => {
    const links = "[a](https://example.com/?b=1&amp;c=2) [b](mailto:a@example.com) [c](javascript:alert(1)) ";
    const others = "[d](data:text/html,x) [e](/v1/blobs/x) <vbscript:f> ![g](http://example.com/g.png)";
    const [stalling, deep] = ["_a*".repeat(16_000), `${"> ".repeat(20_000)}a`];
    await new Producer(server, "links", "r")
      .say(links + others)
      .say(stalling)
      .say(deep)
      .complete()
      .send();

    await tab.go("sessions/links");
    await tab.shows(ANSWERS, ["a b c d e vbscript:f Image: g", stalling, deep]);
    assert.deepEqual(
      await tab.page.evaluate(`[...document.querySelectorAll(".words :is(a, img)")].map((a) => a.href)`),
      ["https://example.com/?b=1&c=2", "mailto:a@example.com", "http://example.com/g.png"],
    );
  },
);

consoleTest("the page's policy refuses markup from a string, inline style, and any other origin", async (tab) => {
  const { page } = tab;
  await assert.rejects(page.evaluate(`document.body.innerHTML = "<b>"`), /TrustedHTML/);
  await assert.rejects(page.evaluate(`trustedTypes.createPolicy("any", {})`), /disallowed/);

  await page.evaluate(`document.body.setAttribute("style", "display: none")`);
  assert.ok(await page.locator("body").isVisible());

  // This is the same server by another name, so only the policy stands in the way.
  const refused = page.waitForEvent("console", (line) => line.text().includes("connect-src"));
  await assert.rejects(page.evaluate(`fetch("${server.url.replace("127.0.0.1", "localhost")}/healthz")`));
  await refused;
  tab.faults.length = 0;
});

consoleTest("an image shows, and an HTML or SVG blob never runs, even when it is opened directly", async (tab) => {
  const { page } = tab;
  const upload = async (/** @type {string} */ type, /** @type {string | Uint8Array<ArrayBuffer>} */ body) => {
    const response = await server.fetch("/v1/blobs", { method: "POST", headers: { "content-type": type }, body });
    return /** @type {{ blobId: string }} */ (await response.json()).blobId;
  };
  const [html, svg] = [await upload("text/html", HTML), await upload("image/svg+xml", SVG)];
  const pixel = await upload("image/png", Uint8Array.from(Buffer.from(PIXEL, "base64")));

  const run = new Producer(server, "blobs", "r");
  for (const [name, mediaType, blobId] of [
    ["page.html", "text/html", html],
    ["drawing.svg", "image/svg+xml", svg],
    ["disguised.png", "image/png", svg],
    ["pixel.png", "image/png", pixel],
  ]) {
    run.open(name, "ARTIFACT", { artifact: { name, mediaType, blobId } }).close(name);
  }
  await run.complete().send();

  await tab.go("sessions/blobs");
  await page.getByText("This file is not the image that it claims to be.").waitFor();
  await eventually(
    () => page.evaluate(`[...document.querySelectorAll(".pane img")].map((it) => it.alt + it.naturalWidth)`),
    ["pixel.png1"],
  );

  // What a browser would show, it shows. What it only saves can never run.
  const opened = await page.context().newPage();
  const assertOnlySaved = (/** @type {string} */ url) => assert.rejects(opened.goto(url), /Download is starting/);

  for (const [name, content] of [
    ["page.html", HTML],
    ["drawing.svg", SVG],
  ]) {
    const { file, text } = await tab.download(tab.button(`Download ${name}`));
    assert.deepEqual([file.suggestedFilename(), text], [name, content]);
    await assertOnlySaved(file.url());
  }

  await opened.setExtraHTTPHeaders({ authorization: `Bearer ${server.key}` });
  for (const blobId of [html, svg]) {
    await assertOnlySaved(`${server.url}/v1/blobs/${blobId}`);
    const { headers } = await server.fetch(`/v1/blobs/${blobId}`);
    assert.deepEqual(
      ["content-type", "x-content-type-options", "content-security-policy"].map((name) => headers.get(name)),
      ["application/octet-stream", "nosniff", "sandbox; default-src 'none'"],
    );
  }
});
