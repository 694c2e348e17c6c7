// The example chat page in Chromium. It is served from another origin than Turnlog's, and holds only tokens.

import assert from "node:assert/strict";
import { join } from "node:path";
import { after, test } from "node:test";

import { eventually, startBrowser } from "../support/browser.js";
import { applyExample, examples } from "../support/examples.js";
import { Model, gate } from "../support/model.js";
import { Program } from "../support/program.js";
import { startServer } from "../support/server.js";

const [server, browser] = await Promise.all([startServer(), startBrowser()]);
const model = new Model();

const app = new Program(process.execPath, [join(examples, "chat/server.js")], {
  env: { ...server.env, AGENT: "support", PORT: "0" },
});
after(() => app.stop());
const [, origin] = await app.prints(/^(http:\S+)\n/);

// `edit` stands for a call that is the customer's own to approve.
await applyExample(server, "chat/support.toml", await model.start(), origin, (text) =>
  text.replace('["ask"]', '["ask", "edit"]').replace("writes_title = true", ""),
);

const page = await browser.newPage();
page.setDefaultTimeout(60_000);

/** @param {string[]} texts */
const shows = (...texts) => eventually(() => page.locator("p").allTextContents(), texts);

/** @param {string} name */
const button = (name) => page.getByRole("button", { name, exact: true });
const sessionId = () => new URL(page.url()).hash.slice(1);

/** @param {string} text */
async function send(text) {
  await page.getByLabel("Message", { exact: true }).fill(text);
  await button("Send").click();
}

/** @param {string[]} texts */
async function showsAlsoAfterReload(...texts) {
  await shows(...texts);
  await page.reload();
  await shows(...texts);
}

test("the page is shut out, and says so, until its origin is allowed", async () => {
  await page.goto(origin);
  await page.getByText(`Is ${origin} in TURNLOG_CORS_ORIGINS?`).waitFor();

  await server.restart("--cors-origins", origin);
  await page.reload();
  await page.getByLabel("Message").waitFor();
});

test("the page chats, takes up an answer after a reload, stops one, and never has the key", async () => {
  /** @type {Promise<string>[]} */
  const traffic = [];
  /** @type {Error[]} */
  const errors = [];
  page.on("pageerror", (error) => errors.push(error));
  page.on("request", (request) => traffic.push(Promise.resolve(JSON.stringify([request.url(), request.headers()]))));
  page.on("response", (response) => response.url().startsWith(origin) && traffic.push(response.text().catch(() => "")));

  const rest = gate();
  model.on("Hi", ["<b>Hello</b>"]);
  model.on("When do I sow?", ["In ", rest, "May."]);
  model.on("And reap?", ["In the", gate()]);
  const last = model.on("Thanks", ["Welcome"]);
  const before = ["Hi", "<b>Hello</b>", "When do I sow?"];

  await send("Hi");
  await shows("Hi", "<b>Hello</b>");
  await send("When do I sow?");
  await shows(...before, "In ");
  await page.reload();
  await shows(...before, "In ");
  rest.open();
  await shows(...before, "In May.");

  await send("And reap?");
  await shows(...before, "In May.", "And reap?", "In the");
  await button("Stop").click();
  await send("Thanks");
  const all = [...before, "In May.", "And reap?", "In the", "Thanks", "Welcome"];
  await showsAlsoAfterReload(...all);

  const { session } = await server.call("SessionService/GetSession", { sessionId: sessionId() });
  const stored = await server.export(sessionId(), "messages");
  assert.deepEqual([session.endUser, stored.map((message) => message.parts[0].text)], ["demo", all]);
  assert.deepEqual([stored[5].status, last[0].said], ["MESSAGE_STATUS_INTERRUPTED", all.slice(0, -1)]);
  assert.deepEqual([errors, await page.getByRole("alert").textContent()], [[], ""]);

  const seen = (await Promise.all(traffic)).join("\n");
  assert.deepEqual([seen.includes("Bearer tlt_"), seen.includes(server.key)], [true, false]);
});

test("after an edit and a regeneration the model gets what the page shows, image included", async () => {
  const pixel = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8DwHwAFBQIAX8jx0gAAAABJRU5ErkJggg==";
  model.on("[image_url]Is it broken?", ["Yes."]);
  const edited = model.on("[image_url]Can it be mended?", ["No."], ["With glue."]);
  await page.goto(origin);

  await page
    .getByLabel("File")
    .setInputFiles({ name: "cup.png", mimeType: "image/png", buffer: Buffer.from(pixel, "base64") });
  await send("Is it broken?");
  await showsAlsoAfterReload("Is it broken?", "Yes.");
  await button("Edit").click();
  await page.getByLabel("Edited message").fill("Can it be mended?");
  await button("Save").click();
  await shows("Can it be mended?", "No.");
  await button("Regenerate").click();
  await showsAlsoAfterReload("Can it be mended?", "With glue.");

  assert.deepEqual(
    edited.map(({ said }) => said),
    Array(2).fill(["[image_url]Can it be mended?"]),
  );
  assert.equal(await page.getByAltText("cup.png").evaluate((image) => Reflect.get(image, "naturalWidth")), 1);
});

test("a thumb is kept, changed and taken back", async () => {
  const given = async () => {
    const { runs } = await server.call("SessionService/ListRuns", { sessionId: sessionId(), newestFirst: true });
    return runs[0].feedback?.map((/** @type {any} */ { value, actor }) => [value, actor.id]);
  };

  await button("Good answer").click();
  await eventually(given, [[1, "demo"]]);
  await button("Bad answer").click();
  await eventually(given, [[0, "demo"]]);
  await page.reload();
  await page.getByRole("button", { name: "Bad answer", pressed: true }).click();
  await eventually(given, undefined);
});

test("the list has the chats by last activity, and one can be renamed and deleted", async () => {
  const lists = (/** @type {string[]} */ ...titles) =>
    eventually(() => page.locator("nav a").allTextContents(), ["New chat", ...titles]);
  await lists("Can it be mended?", "Hi");

  await page.getByRole("link", { name: "Hi" }).click();
  await page.getByRole("heading", { name: "Hi" }).waitFor();
  page.once("dialog", (dialog) => dialog.accept("The garden"));
  await button("Rename").click();
  await lists("The garden", "Can it be mended?");

  page.once("dialog", (dialog) => dialog.accept());
  await Promise.all([page.waitForEvent("load"), button("Delete").click()]);
  await lists("Can it be mended?");
});

for (const reloads of [false, true]) {
  test(`a refund waits for staff, and the ${reloads ? "reloaded" : "open"} page hears what follows`, async () => {
    const refund = { tool: "refund", input: { order: "A-17" } };
    model.on("Refund me", ["I will ask.", refund], ["Refunded."]);
    const news = model.on("Any news?", ["It is on its way."]);
    await page.goto(origin);

    await send("Refund me");
    await page.getByText("Staff approval: waiting").waitFor();
    await send("Any news?");
    await page.getByText("This waits for its turn.").waitFor();
    if (reloads) await page.reload();
    await shows("Refund me", "I will ask.", "Any news?");
    assert.equal(await button("Allow").count(), 0);

    const desk = await browser.newPage();
    await desk.goto(`${origin}/staff`);
    await desk.getByText("A-17").waitFor();
    await desk.getByRole("button", { name: "Approve" }).click();

    await showsAlsoAfterReload("Refund me", "I will ask.", "Refunded.", "Any news?", "It is on its way.");
    assert.deepEqual(news[0].said.slice(-2), ["Refunded.", "Any news?"]);
    assert.equal(JSON.parse(news[0].said.at(-3) ?? "").status, "refunded");
    const { resolution } = (await server.export(sessionId(), "messages")).find((message) => message.resolution);
    assert.deepEqual([resolution.decision, resolution.actor.person], ["DECISION_APPROVED", "manager"]);
    await desk.close();
  });
}

test("the customer answers a question by typing, and refuses a call that is hers to approve", async () => {
  const change = { tool: "edit", input: { path: "order.txt", old_text: "red", new_text: "blue" } };
  const asked = model.on(
    "Change my order",
    [{ tool: "ask", input: { question: "To what?" } }],
    [change],
    ["As you wish."],
  );
  await page.goto(origin);

  await send("Change my order");
  await showsAlsoAfterReload("Change my order", "To what?");
  await send("To blue");
  await button("Allow").waitFor();
  await page.reload();
  await button("Refuse").click();

  await showsAlsoAfterReload("Change my order", "To what?", "To blue", "As you wish.");
  assert.deepEqual(asked[2].said.filter(Boolean), [
    "Change my order",
    "To blue",
    "Not executed: the user denied this call.",
  ]);
});

test("the page says when the model did not get a file", async () => {
  model.on(/What is in it/, ["I cannot tell."]);
  await page.goto(origin);
  await page.getByLabel("File").setInputFiles({ name: "a.zip", mimeType: "application/zip", buffer: Buffer.of(255) });
  await send("What is in it?");

  const notice = page.getByText("The model was not shown the file a.zip.");
  await notice.waitFor();
  await showsAlsoAfterReload("What is in it?", "I cannot tell.");
  assert.equal(await notice.count(), 1);
});

test("a budget that is used up says so on the page", async () => {
  await server.run("budgets", "set", "--each-end-user", "--tokens", "1", "--per", "day");
  await send("One more thing");
  await page.getByText("daily budget is used up").waitFor();
  await page.reload();
  await page.getByText("daily budget is used up").waitFor();
});
