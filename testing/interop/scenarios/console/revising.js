// Changing a conversation: edit, retry, feedback, its title and labels, forking and deleting it.

import assert from "node:assert/strict";

import { eventually } from "../../support/browser.js";
import { Producer } from "../../support/producer.js";
import { ANSWERS, QUESTIONS, ask, consoleTest, describeSession, model, server } from "./setup.js";

consoleTest("a retry and an edit take the place of their turn, for the reader and for the model", async (tab) => {
  model.on("Alpha", ["A"]);
  const retried = model.on("Beta", ["B"], ["B again"]);
  const edited = model.on("Gamma", ["C"]);
  await ask(tab, "revised", "Alpha");
  await tab.say("Beta");
  await tab.shows(ANSWERS, ["A", "B"]);

  await eventually(() => tab.button("Retry").count(), 2);
  await tab.button("Retry").last().click();
  await tab.shows(".words", ["Alpha", "A", "Beta", "B again"]);
  assert.deepEqual(retried[1].said, ["Alpha", "A", "Beta"]);

  await tab.button("Edit this message").first().click();
  await tab.page.getByText("Its answer and 1 later turn are taken back").waitFor();
  await tab.submit("Send again", { "Edited message": "Gamma" });
  await tab.shows(`${QUESTIONS}, ${ANSWERS}`, ["Gamma", "C"]);
  assert.deepEqual(edited[0].said, ["Gamma"]);
});

consoleTest("thumbs are given, changed and taken back", async (tab) => {
  await new Producer(server, "rated", "r").say("Hi").complete().send();
  const stored = async () => {
    const { run } = await server.call("SessionService/GetRun", { sessionId: "rated", runId: "r" });
    return run.feedback?.map((/** @type {any} */ { value, comment }) => [value, comment]);
  };
  const pressed = (/** @type {string} */ name) => tab.page.getByRole("button", { name, pressed: true });
  await tab.go("sessions/rated");

  await tab.button("Good answer").click();
  await pressed("Good answer").waitFor();
  await tab.button("Bad answer").click();
  await tab.submit("Send feedback", { "Comment (optional)": "Too short" });
  await tab.page.locator(".remark", { hasText: "Too short" }).waitFor();
  assert.deepEqual(await stored(), [[0, "Too short"]]);

  await pressed("Bad answer").click();
  await eventually(stored, undefined);
});

consoleTest("a session is renamed, labelled, found by a label with spaces, and deleted", async (tab) => {
  await describeSession("described", { title: "Old", labels: { values: { gone: "1", kept: "2" } } });
  await tab.go("sessions/described");
  await tab.button("Rename and label").click();
  await tab.submit("Save", { Title: "New", Labels: "kept=2\nenv = prod" });
  await tab.shows(".heading :is(h1, .badge)", ["New", "env=prod", "kept=2"]);

  await tab.go("");
  await tab.fill({ "Label=value": "env = prod" });
  await tab.shows("a.session-row strong", ["New"]);
  await tab.page.locator("a.session-row").click();
  await tab.button("Delete this session").click();
  await tab.submit("Delete");
  await tab.heading("Sessions").waitFor();
  await assert.rejects(server.call("SessionService/GetSession", { sessionId: "described" }), /session_/);
});

consoleTest(
  "a fork refuses an id that could not be opened, shows that it is busy, and once canceled leads nowhere",
  async (tab) => {
    await new Producer(server, "trunk", "r").say("Hi").complete().send();
    await tab.go("sessions/trunk");
    await tab.button("Fork").click();
    for (const id of ["..", "   "]) {
      await tab.submit("Fork", { "Its id": id });
      await tab.shows("dialog .alert", ["An id cannot be blank, or just one or two dots."]);
    }

    const { released } = await tab.hold("Fork");
    await tab.submit("Fork", { "Its id": "slow-branch" });
    await tab.page.locator("dialog [aria-busy]").waitFor();
    await tab.submit("Cancel");
    released.open();
    await (await tab.page.waitForResponse("**/Fork")).finished();

    await tab.button("Timeline").click();
    assert.match(tab.page.url(), /sessions\/trunk/);
  },
);

consoleTest("a session that a producer named with dots still opens, and stays current", async (tab) => {
  const run = await new Producer(server, "..", "r").say("One").send();
  await tab.go("sessions/..");
  await tab.shows(ANSWERS, ["One"]);
  await run.say("Two").complete().send();
  await tab.shows(`.heading .status, ${ANSWERS}`, ["Idle", "One", "Two"]);
});
