// The message box: focus, lost replies, a slow server, and what is shown of a message's fate.

import assert from "node:assert/strict";

import { eventually } from "../../support/browser.js";
import { gate } from "../../support/model.js";
import { Producer } from "../../support/producer.js";
import { ANSWERS, QUESTIONS, ask, consoleTest, model, server } from "./setup.js";

consoleTest("whoever types on after a first message, or after Send, writes the next turn", async (tab) => {
  const { keyboard } = tab.page;
  await tab.go("new?agent=helper");
  await tab.box.fill("first");
  await keyboard.press("Enter");
  await eventually(() => tab.box.inputValue(), "");
  await keyboard.type("and now a second one", { delay: 15 });
  await tab.button("Send").click();
  await tab.shows(QUESTIONS, ["first", "and now a second one"]);

  await keyboard.type("nothing\n");
  await tab.shows(QUESTIONS, ["first", "and now a second one", "nothing"]);
});

consoleTest("a double click withdraws or stops only one, and what is withdrawn returns to the box", async (tab) => {
  const long = "word ".repeat(400).trim();
  for (const prompt of ["Run", "Next"]) model.on(prompt, [`${prompt}ning`, gate()]);
  await ask(tab, "doubled", "Run");
  await tab.shows(ANSWERS, ["Running"]);
  for (const words of ["Next", long]) await tab.say(words);
  await tab.shows(".queued .badge", ["Queued", "Queued"]);

  /** The second half comes once the first has had its effect. */
  const doubleClick = async (/** @type {string} */ name, /** @type {() => Promise<unknown>} */ effect) => {
    await tab.button(name).last().click();
    await effect();
    await tab.button(name).last().dispatchEvent("click", { detail: 2 });
  };
  await doubleClick("Withdraw", () => tab.shows(".queued .clipped", ["Next"]));
  await eventually(() => tab.box.inputValue(), long);
  await doubleClick("Stop", () => tab.shows(`${ANSWERS} .parts`, ["Running", "Nextning"]));

  await tab.say("After");
  await tab.shows(".queued .clipped", ["After"]);
  await tab.shows(".turn .badge", ["Stopped"]);
});

for (const route of ["new?agent=helper", "sessions/lost"]) {
  consoleTest(
    `a message whose reply was lost runs once when it is sent again after a reload: ${route}`,
    async (tab) => {
      const prompt = `Pay at ${route}`;
      const requests = model.on(prompt, ["Paid"], ["Paid again"]);
      await server.call("ControlService/SendMessage", { sessionId: "lost", agent: "helper", parts: [{ text: "Hi" }] });
      await tab.go(route);

      await tab.page.route("**/SendMessage", (call) => call.fetch().then(() => call.abort()), { times: 1 });
      await tab.box.fill(prompt);
      await tab.box.press("Enter");
      await eventually(async () => requests.length, 1);
      await tab.page.reload();
      await tab.button("Send").click();

      await eventually(() => tab.box.inputValue(), "");
      await tab.shows(".heading .status", ["Idle"]);
      assert.deepEqual([await tab.page.locator(QUESTIONS, { hasText: prompt }).count(), requests.length], [1, 1]);
    },
  );
}

consoleTest("while the server hangs there is a notice, and Stop takes effect", async (tab) => {
  for (const prompt of ["Hang", "Regret"]) model.on(prompt, ["Well", gate()]);
  await ask(tab, "hanging", "Hang");
  await tab.shows(ANSWERS, ["Well"]);

  const first = await tab.hold("SendMessage");
  await tab.box.fill("Meanwhile");
  await tab.box.press("Enter");
  await tab.shows(".slow", ["Waiting for the server to answer"]);
  await tab.button("Stop").click();
  await tab.shows(".turn .badge", ["Stopped"]);
  first.released.open();
  await tab.shows(QUESTIONS, ["Hang", "Meanwhile"]);
  await tab.shows(".heading .status, .slow", ["Idle", ""]);

  // With nothing running, it is the message on its way that is stopped.
  const second = await tab.hold("SendMessage");
  await tab.box.fill("Regret");
  await tab.box.press("Enter");
  await tab.button("Stop").click();
  second.released.open();
  await tab.shows(".turn .badge", ["Stopped", "Stopped"]);
});

consoleTest("Stop is for the message on its way if the run that the page shows has already ended", async (tab) => {
  const ending = gate();
  model.on("Brief", ["Soon", ending]);
  model.on("Rash", ["Well", gate()]);
  await ask(tab, "behind", "Brief");
  await tab.shows(ANSWERS, ["Soon"]);

  const [runs, message] = [await tab.hold("ListRuns"), await tab.hold("SendMessage")];
  ending.open();
  const described = () => server.call("SessionService/GetSession", { sessionId: "behind" });
  await eventually(async () => (await described()).session.lastRunStatus, "RUN_STATUS_COMPLETED");

  await tab.box.fill("Rash");
  await tab.box.press("Enter");
  await tab.button("Stop").click();
  for (const { released } of [message, runs]) released.open();
  await tab.shows(".turn .badge", ["Stopped"]);
});

consoleTest("what the controls show is what happens", async (tab) => {
  for (const prompt of ["Long", "Instead"]) model.on(prompt, [prompt, gate()]);
  await ask(tab, "honest", "Long");
  await tab.shows(ANSWERS, ["Long"]);

  const policy = tab.page.getByLabel("While the agent is busy");
  await tab.box.fill("Instead");
  await policy.selectOption("Interrupt");
  await tab.say("Instead");
  await tab.shows(`${ANSWERS} .parts`, ["Long", "Instead"]);
  await tab.box.fill("Left");
  assert.equal(await policy.inputValue(), "BUSY_POLICY_QUEUE");

  await policy.selectOption("Steer");
  await tab.say("Left");
  await tab.shows(".queued .badge", ["Steering"]);

  const message = { agent: "another", parts: [{ text: "Elsewhere" }], busyPolicy: "BUSY_POLICY_INTERRUPT" };
  await server.call("ControlService/SendMessage", { sessionId: "honest", ...message });
  await tab.page.locator(".heading .facts").getByText("another").waitFor();
  await eventually(() => tab.page.getByLabel("Agent", { exact: true }).inputValue(), "another");
});

consoleTest("an error goes once the server is back, and a deleted session is not busy", async (tab) => {
  const run = await new Producer(server, "flaky", "r").say("Here").send();
  await tab.go("sessions/flaky");
  await tab.fill({ Agent: "helper", Message: "Hello?" });

  await tab.page.route("**/turnlog.v1.*/*", (route) => route.abort());
  await tab.box.press("Enter");
  await tab.shows(".alert:not(:empty)", ["The server cannot be reached."]);
  await tab.page.unrouteAll();
  await run.say("Back").send();
  await tab.shows(".alert:not(:empty)", []);

  await server.call("ControlService/DeleteSession", { sessionId: "flaky" });
  await tab.shows(".heading .status", ["Deleted"]);
  assert.deepEqual([await tab.button("Stop").count(), await tab.box.inputValue()], [0, "Hello?"]);
});

consoleTest("a file goes with its message, and waits through a reload", async (tab) => {
  const requests = model.on(/^Read this/, ["Read"]);
  await tab.go("new?agent=helper");
  const [chooser] = await Promise.all([tab.page.waitForEvent("filechooser"), tab.button("Attach a file").click()]);
  await chooser.setFiles(
    ["kept", "dropped"].map((name) => ({
      name: `${name}.txt`,
      mimeType: "text/plain",
      buffer: Buffer.from(`${name} words`),
    })),
  );
  await tab.button("Remove kept.txt").waitFor();
  await tab.button("Remove dropped.txt").click();

  await tab.page.reload();
  await tab.say("Read this");
  await tab.shows(ANSWERS, ["Read"]);
  await tab.shows(".artifact .clipped, .attachment", ["kept.txt"]);
  assert.match(requests[0].said[0], /kept words/);
});
