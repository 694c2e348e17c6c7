// Talking to an agent in the console: live answers, stopping them, approvals and questions.

import assert from "node:assert/strict";

import { eventually } from "../../support/browser.js";
import { BREAK, gate } from "../../support/model.js";
import { Producer } from "../../support/producer.js";
import { ANSWERS, QUESTIONS, ask, consoleTest, model, server } from "./setup.js";

/**
 * How each of a session's interactions was resolved.
 * @param {string} sessionId
 */
async function resolutions(sessionId) {
  const messages = await server.export(sessionId, "messages");
  return messages.flatMap(({ resolution }) => (resolution ? [[resolution.decision, resolution.data]] : []));
}

/**
 * Holds back the reply to the tab's next fetch of messages, until the test releases it.
 * @param {import("../../support/browser.js").Tab} tab
 */
async function holdNextFetch(tab) {
  const [fetched, released] = [gate(), gate()];
  const hold = async (/** @type {import("playwright-core").Route} */ route) => {
    const response = await route.fetch();
    fetched.open();
    await released;
    await route.fulfill({ response });
  };
  await tab.page.route("**/ListMessages", hold, { times: 1 });
  return { fetched, released };
}

consoleTest("a new session's answer streams, and a reload in its middle loses and doubles nothing", async (tab) => {
  const [second, third] = [gate(), gate()];
  model.on("Greet me", ["He", second, "llo, **wor", third, "ld**"]);

  await tab.go("new");
  await tab.page.getByLabel("Agent", { exact: true }).selectOption("helper");
  await tab.page.getByRole("textbox", { name: "Message" }).fill("Greet me");
  await tab.button("Send").click();
  await tab.shows(ANSWERS, ["He"]);
  await tab.shows(".heading .status", ["Busy"]);

  await tab.page.reload();
  await tab.shows(ANSWERS, ["He"]);
  second.open();
  await tab.shows(ANSWERS, ["Hello, **wor"]);
  third.open();

  await tab.shows(".heading .status", ["Idle"]);
  await tab.shows(".words", ["Greet me", "Hello, world"]);
  await tab.shows(".words strong", ["world"]);
  await tab.shows("h1", ["Greet me"]);
});

consoleTest(
  "deltas show once whether they overtake a fetch, trail it, or come while the stream is down",
  async (tab) => {
    const { page } = tab;
    const run = await new Producer(server, "races", "r").open("m", "MESSAGE", { text: "1" }).send();
    await tab.go("sessions/races");
    await tab.shows(ANSWERS, ["1"]);

    // The new item causes a fetch, whose reply is held until it is out of date.
    const { fetched, released } = await holdNextFetch(tab);
    await run.open("n", "MESSAGE", { text: "a" }).append("m", { text: "2" }).append("n", { text: "b" }).send();
    await fetched;
    await run.append("m", { text: "3" }).send();
    await tab.shows(ANSWERS, ["123"]);
    released.open();
    await tab.shows(ANSWERS, ["123", "ab"]);

    // A busy session's stream begins before what the first fetch has.
    await page.reload();
    await run.append("n", { text: "c" }).send();
    await tab.shows(ANSWERS, ["123", "abc"]);

    await page.route("**/stream?*", (route) => route.abort());
    await page.evaluate("document.dispatchEvent(new Event('visibilitychange'))");
    await page.getByRole("status").getByText("Reconnecting").waitFor();
    await run.append("m", { text: "4" }).append("n", { text: "d" }).send();
    await page.unrouteAll();
    await tab.shows(ANSWERS, ["1234", "abcd"]);
    await tab.shows("[role=status]", [""]);
  },
);

consoleTest("the page follows an answer as it grows, but not once the reader has scrolled away", async (tab) => {
  const { page } = tab;
  const lines = "\n\nMore".repeat(50);
  const run = await new Producer(server, "growing", "r").open("m", "MESSAGE", { text: "Top" }).send();
  await tab.go("sessions/growing");
  await tab.shows(ANSWERS, ["Top"]);
  await run.append("m", { text: `${lines}\n\nMiddle` }).send();
  await eventually(() => tab.isInView(page.getByText("Middle")), true);

  await page.keyboard.press("Home");
  await eventually(() => tab.isInView(page.getByText("Top", { exact: true })), true);
  await run.append("m", { text: `${lines}\n\nBottom` }).send();
  await page.getByText("Bottom").waitFor();
  assert.ok(await tab.isInView(page.getByText("Top", { exact: true })));

  await tab.button("Latest").click();
  await eventually(() => tab.isInView(page.getByText("Bottom")), true);
});

consoleTest("a noted error goes once the answer goes on, and a snapshot wins over the deltas", async (tab) => {
  const run = new Producer(server, "mended", "r").open("m", "MESSAGE", { text: "Dra" });
  await run.add({ errorNoted: { error: { message: "Retrying" } } }).send();
  await tab.go("sessions/mended");
  await tab.shows(".failure p", ["Retrying"]);

  await run.append("m", { text: "ft" }).send();
  await tab.shows(`${ANSWERS}, .failure`, ["Draft"]);
  await run.close("m", { text: "Final" }).add({ sessionEnded: {}, runId: "" }).send();
  await tab.shows(ANSWERS, ["Final"]);
  await tab.page.getByText("This session has ended").waitFor();
});

consoleTest(
  "Stop keeps the partial answer, Stop and discard hides it, and a queued message can be withdrawn",
  async (tab) => {
    model.on("Count", ["One, two", gate()]);
    model.on("Again", ["Three", gate()]);
    const message = tab.page.getByRole("textbox", { name: "Message" });

    await ask(tab, "stops", "Count");
    await tab.shows(ANSWERS, ["One, two"]);
    await message.fill("Never mind");
    await message.press("Enter");
    await tab.shows(".queued .clipped", ["Never mind"]);
    await tab.page.reload();
    await tab.button("Withdraw").click();
    await tab.shows(".queued", []);

    await tab.button("Stop").click();
    await tab.shows(".transcript .badge", ["Stopped"]);

    await message.fill("Again");
    await message.press("Enter");
    await tab.shows(`${ANSWERS} .parts`, ["One, two", "Three"]);
    await tab.button("Stop and discard").click();
    await tab.shows(".turn .badge", ["Stopped", "Stopped, answer discarded"]);
    await tab.shows(".words .parts", ["Count", "One, two", "Again"]);
  },
);

consoleTest("an approved call runs, and a denied one gives the model the reason", async (tab) => {
  const note = (/** @type {string} */ text) => [{ tool: "remember", input: { note: text } }];
  const requests = model.on("Take notes", note("first"), note("second \u202e"), ["Noted"]);

  await ask(tab, "approvals", "Take notes");
  await tab.shows(".request dd", ["first"]);
  await tab.shows(".heading .status", ["Waiting"]);

  // The next request is clicked the moment that it shows.
  await tab.page.evaluate(`new MutationObserver(() => document.querySelector(".request .primary")?.click())
    .observe(document.querySelector(".requests"), { childList: true })`);
  await tab.button("Approve").click();

  await tab.shows(".request dd", ["second \\u202e"]);
  await tab.page.getByLabel("Reason for denying").fill("One is enough");
  await tab.button("Deny").click();

  await tab.shows(ANSWERS, ["Noted"]);
  await tab.shows(".interaction .badge", ["Approved", "Denied"]);
  await tab.shows(".tool .badge", ["Denied"]);
  await tab.shows(".request", []);
  assert.doesNotMatch(requests[1].said.at(-1) ?? "", /Not executed/);
  assert.match(requests[2].said.at(-1) ?? "", /Not executed.*One is enough/);
});

consoleTest("a client's tool gives the command that serves it, and the call behind it does not spin", async (tab) => {
  const interactionRequested = {
    interactionId: "i",
    kind: "INTERACTION_KIND_CLIENT_TOOL",
    callId: "a",
    subject: "read",
  };
  const run = new Producer(server, "it's $HOME", "r").call("a", "read", "{}").close("a");
  await run.call("b", "list", "{}").close("b").add({ interactionRequested }).send();

  await tab.go(`sessions/${encodeURIComponent("it's $HOME")}`);
  await tab.shows(".request code", ["turnlog chat --session='it'\\''s $HOME'"]);
  await tab.shows(".tool :is(.badge, .spinner)", ["Waiting"]);
});

consoleTest("a request shows only with its details, however old it is or late they come", async (tab) => {
  const approval = (/** @type {string} */ interactionId) => {
    const detail = JSON.stringify({ command: interactionId });
    return { interactionRequested: { interactionId, kind: "INTERACTION_KIND_APPROVAL", detail } };
  };
  const old = new Producer(server, "old-request", "r").add(approval("old"));
  for (let count = 0; count < 150; count++) old.say("Meanwhile");
  await old.send();
  await tab.go("sessions/old-request");
  await tab.shows(".request dd", ["old"]);

  const run = await new Producer(server, "late-request", "r").open("m", "MESSAGE", { text: "1" }).send();
  await tab.go("sessions/late-request");
  await tab.shows(ANSWERS, ["1"]);
  const { released } = await holdNextFetch(tab);
  await run.add(approval("late")).send();

  // Each delta has the page drawn, and one of them after the run is known to wait.
  const status = async () => {
    await run.append("m", { text: "1" }).send();
    return tab.page.locator(".heading .status").textContent();
  };
  await eventually(status, "Waiting");
  assert.equal(await tab.page.locator(".request").count(), 0);
  released.open();
  await tab.shows(".request dd", ["late"]);
});

consoleTest("a question takes a choice or the user's own words, and opencode's takes a list", async (tab) => {
  const question = (/** @type {string} */ text) => [
    { tool: "ask", input: { question: text, options: ["Red", "Blue"] } },
  ];
  model.on("Paint it", question("The hull?"), question("The sail?"), ["Painted"]);

  await ask(tab, "questions", "Paint it");
  await tab.page.getByRole("radio", { name: "Blue" }).check();
  await tab.button("Answer").click();
  await tab.shows(".request legend", ["The sail?"]);
  await tab.page.getByLabel("Your answer").fill('Off "white"');
  await tab.button("Answer").click();
  await tab.shows(ANSWERS, ["Painted"]);
  assert.deepEqual(await resolutions("questions"), [
    ["DECISION_ANSWERED", '"Blue"'],
    ["DECISION_ANSWERED", '"Off \\"white\\""'],
  ]);

  const options = [{ label: "Oars" }, { label: "Mast" }];
  const detail = JSON.stringify([{ question: "Fittings?", options, multiple: true }, { question: "Name?" }]);
  const interactionRequested = { interactionId: "q", kind: "INTERACTION_KIND_QUESTION", detail };
  await new Producer(server, "questions", "listed").add({ interactionRequested }).send();
  for (const { label } of options) await tab.page.getByRole("checkbox", { name: label }).check();
  await tab.page.getByLabel("Your answer").last().fill("Tern");
  await tab.button("Answer").click();
  await eventually(
    async () => (await resolutions("questions"))[2],
    ["DECISION_ANSWERED", '[["Oars","Mast"],["Tern"]]'],
  );
});

consoleTest("the keyboard alone starts a session, approves a call, opens it and gets around", async (tab) => {
  const { keyboard } = tab.page;
  const press = async (/** @type {string[]} */ ...keys) => {
    for (const key of keys) await keyboard.press(key);
  };
  model.on("Two\nlines", [{ tool: "remember", input: { note: "keyboards" } }], ["Done"]);

  await press("n");
  await tab.page.getByRole("combobox", { name: "Agent" }).waitFor();
  await press("Tab", "Tab", "h", "Shift+Tab", "Shift+Tab", ..."Two", "Shift+Enter", ..."lines", "Enter");
  await tab.shows(QUESTIONS, ["Two\nlines"]);

  await tab.shows(".request dd", ["keyboards"]);
  await press("Escape", "a");
  await eventually(() => press("Tab").then(() => tab.page.locator(":focus").textContent()), "Approve");
  await tab.shows(".request [aria-disabled]", []);
  await press("Enter");
  await tab.shows(ANSWERS, ["Done"]);

  await press("Escape", "j", "Enter");
  await tab.shows(".tool[open] .caption", ["Arguments", "Result"]);
  await press("2");
  await tab.shows(".tab[aria-current]", ["Timeline"]);

  await press("?");
  await tab.heading("Keyboard shortcuts").waitFor();
  await press("Escape");
  await tab.shows("dialog", []);

  await press("/", ..."keyboards", "Enter");
  await tab.page.locator(".hit").first().waitFor();
  await press("j", "Enter");
  await tab.page.locator(".target").waitFor();
  await press("s");
  await tab.heading("Sessions").waitFor();
});

consoleTest("a long command shows whole above Approve, and an edit shows as a diff", async (tab) => {
  const command = Array.from({ length: 12 }, (_, line) => `echo ${line}`).join("\n");
  const edit = { path: "a.txt", old_text: "one\ntwo\nthree", new_text: "one\n2\nthree" };
  model.on("Change it", [{ tool: "shell", input: { command } }], [{ tool: "edit", input: edit }]);
  await ask(tab, "shown-whole", "Change it");

  await tab.shows(".request dd", [command]);
  assert.ok(await tab.page.locator(".request pre").evaluate((pre) => pre.scrollHeight <= pre.clientHeight));
  await tab.button("Deny").click();
  await tab.shows(".request .diff > *", ["  one", "- two", "+ 2", "  three"]);
  await tab.shows(".request dd", ["a.txt"]);
});

consoleTest("an answer keeps its lines, outlives a reload, and gives the focus back to the box", async (tab) => {
  model.on("Ask me", [{ tool: "ask", input: { question: "Where to?" } }], ["Thanks"]);
  await ask(tab, "lines", "Ask me");
  await tab.page.getByLabel("Your answer").fill("1 Quay St\nOslo");

  await tab.page.reload();
  await tab.button("Answer").click();
  await tab.shows(ANSWERS, ["Thanks"]);
  assert.deepEqual(await resolutions("lines"), [["DECISION_ANSWERED", '"1 Quay St\\nOslo"']]);
  assert.equal(await tab.page.locator(":focus").getAttribute("aria-label"), "Message");
});

consoleTest("a wait for a rate limit says so, and a retry that succeeded leaves one quiet line", async (tab) => {
  const resumed = gate();
  model.on("Try", [429], [resumed, { reasoning: "Hm" }, "Hal", BREAK], [{ reasoning: "Hm" }, "Whole"]);
  await ask(tab, "retried", "Try");
  await tab.shows(".retry .name", ["Trying again"]);
  await tab.shows(".turn > span:last-child", ["Waiting to try again"]);

  resumed.open();
  await tab.shows(ANSWERS, ["Whole"]);
  await tab.shows(".heading .status", ["Idle"]);
  await tab.shows(".transcript :is(.name, .badge, .failure)", ["Tried again", "Reasoning"]);
});
