// Reading in the console: the list, search, long sessions, the timeline, usage, export and fork.

import assert from "node:assert/strict";
import { join } from "node:path";

import { eventually } from "../../support/browser.js";
import { Producer } from "../../support/producer.js";
import { ANSWERS, consoleTest, describeSession, server } from "./setup.js";

const recordings = join(import.meta.dirname, "../../../recordings");

/**
 * The texts of the long session's messages.
 * @param {number} first
 * @param {number} last
 */
function numbered(first, last) {
  return Array.from({ length: last - first + 1 }, (_, index) => `Message ${first + index}`);
}

consoleTest("the list follows a session's status, and its filters outlive a reload", async (tab) => {
  await describeSession("listed-1", { title: "First", endUser: "ada", labels: { values: { team: "a=b" } } });
  await describeSession("listed-2", { title: "Second", endUser: "ada" });
  await tab.page.getByLabel("End user").fill("ada");
  await tab.shows("a.session-row :is(strong, .status)", ["Second", "Idle", "First", "Idle"]);

  const run = await new Producer(server, "listed-2", "r").send();
  await tab.shows("a.session-row .status", ["Busy", "Idle"]);
  await tab.page.getByRole("radio", { name: "Busy" }).check();
  await tab.page.reload();
  await tab.shows("a.session-row strong", ["Second"]);

  await run.complete().send();
  await tab.shows(".state h2", ["No session matches"]);
  await tab.page.getByRole("radio", { name: "All" }).check();
  await tab.page.getByLabel("Label=value").fill("team=a=b");
  await tab.shows("a.session-row strong", ["First"]);
});

consoleTest("a search finds a session by its id or its title, and the filter offers the agents", async (tab) => {
  const offered = () =>
    tab.page.evaluate(`[...document.querySelector("[name=agent]").list.options].map((o) => o.value)`);
  await eventually(offered, ["another", "helper"]);
  await describeSession("tides-7", { title: "Spring tables" });
  await tab.page.getByText("Spring tables").waitFor();

  await tab.go("search?q=tides");
  await tab.shows(".state h2", ["Nothing was found"]);
  await tab.go("search?q=tides-7");
  await tab.shows("a.session-row strong", ["Spring tables"]);
  await tab.go("search?q=TABLES spri");
  await tab.shows("a.hit .snippet", ["Spring tables"]);
  await tab.shows(".state", []);
});

consoleTest("a search marks its matches, and a hit opens the sub-agent and the call that hold it", async (tab) => {
  const sessionId = "a/b ?#%é";
  await new Producer(server, sessionId, "r")
    .in("child")
    .add({ scopeStarted: { name: "scout" } })
    .call("c", "read", "{}")
    .close("c")
    .result({ callId: "c", text: "Größe 😀 of the \x1b[1mlighthouse\x1b[0m" })
    .in("")
    .complete()
    .send();
  await eventually(
    async () => (await server.call("SessionService/SearchMessages", { query: "lighthouse" })).hits?.length,
    1,
  );

  await tab.page.getByRole("searchbox").fill("LIGHTHOUSE größe");
  await tab.page.keyboard.press("Enter");
  await tab.shows(".hit mark", ["Größe", "lighthouse"]);

  await tab.page.locator(".hit").click();
  await tab.shows("h1", [sessionId]);
  await tab.page.locator(".sub-agent .target").getByText("Größe 😀 of the lighthouse").waitFor();
});

consoleTest("a session of 10,000 messages opens with one page of them, and pages in order", async (tab) => {
  const { page } = tab;
  for (let first = 1; first < 10_000; first += 500) {
    const run = new Producer(server, "long", `from-${first}`);
    numbered(first, first + 499).forEach((text) => run.say(text));
    await run.complete().send();
  }
  const { session } = await server.call("SessionService/GetSession", { sessionId: "long" });

  /** @type {Promise<number>[]} */
  const pages = [];
  page.on("response", (response) => {
    if (response.url().endsWith("/ListMessages")) pages.push(response.json().then((body) => body.messages.length));
  });
  const stream = page.waitForRequest("**/stream?*");

  await tab.go("sessions/long");
  await tab.shows(ANSWERS, numbered(9901, 10_000));
  assert.equal(new URL((await stream).url()).searchParams.get("after_seq"), session.headSeq);
  await eventually(() => tab.isInView(page.getByText("Message 10000")), true);
  assert.deepEqual(await Promise.all(pages), [100]);

  await page.keyboard.press("Home");
  await tab.shows(ANSWERS, numbered(9801, 10_000));
  assert.deepEqual(await Promise.all(pages), [100, 100]);
  assert.ok(await tab.isInView(page.getByText("Message 9901")), "the reader's place is kept");

  // Each run is 1,002 events, and message 8,020 is the twentieth of the seventeenth.
  await tab.go(`sessions/long?seq=${16 * 1002 + 2 * 20}`);
  await tab.shows(".target", ["Message 8020"]);
  await tab.shows(ANSWERS, numbered(7970, 8070));
  assert.ok(await tab.isInView(page.locator(".target")));

  await tab.button("Latest").click();
  await tab.shows(ANSWERS, numbered(9901, 10_000));
});

consoleTest("imported sessions show their sub-agents, reasoning, compactions, errors and events", async (tab) => {
  /** @param {string} file */
  const open = async (file) => {
    await server.run("import", join(recordings, file), "--session", file);
    await tab.go(`sessions/${encodeURIComponent(file)}`);
  };

  await open("claude-code/subagent.jsonl");
  await tab.page.locator(".sub-agent > summary").click();
  await tab.shows(`.sub-agent :is(.tool .name, ${ANSWERS})`, ["Read", "There are 5 pears."]);

  await open("opencode/reasoning.sse");
  await tab.shows(".reasoning:not([open]) .name", ["Reasoning"]);

  await open("opencode/compaction.sse");
  await tab.page.getByText("History compacted").click();
  await tab.page.getByText("The user asked about the harbour.").waitFor();

  await open("opencode/error-400.sse");
  await tab.shows(".failure p", ["The mock rejects this request."]);
  await tab.button("Events").click();
  const seqs = (await server.export("opencode/error-400.sse", "events")).map((event) => event.seq);
  await tab.shows(".event .number", seqs);
});

consoleTest("a result that is too large for a message shows its beginning, and downloads whole", async (tab) => {
  const output = "é😀 line\n".repeat(150_000);
  const run = new Producer(server, "large", "r").call("c", "read", '{"id": 12345678901234567890}').close("c");
  await run.result({ callId: "c", text: output }).complete().send();

  await tab.go("sessions/large");
  await tab.page.locator(".tool > summary").click();
  await tab.shows(".tool dd", ["12345678901234567890"]);
  const { text } = await tab.download(tab.button("Download all 1.8M bytes"));
  assert.ok(text === output, "the download is the whole result");
});

consoleTest("a session that is deleted while it is open says so", async (tab) => {
  await new Producer(server, "doomed", "r").say("Here").complete().send();
  await tab.go("sessions/doomed");
  await tab.shows(ANSWERS, ["Here"]);

  await server.call("ControlService/DeleteSession", { sessionId: "doomed" });
  await tab.shows("[role=status]", ["This session has been deleted, or is no longer yours to see."]);
  await tab.page.reload();
  await tab.shows(".state h2", ["There is no such session"]);
});

consoleTest("the timeline counts each moment once, and a tool's time leaves out its approval", async (tab) => {
  const run = new Producer(server, "timed", "r");
  /** Gives the events so far that have no time this one. */
  const at = (/** @type {number} */ second) => {
    const time = new Date(Date.UTC(2026, 0, 1, 0, 0, second));
    run.events = run.events.map((event) => ({ time, ...event }));
    return run;
  };
  at(0).call("c1", "build", "{}");
  at(1)
    .close("c1")
    .add({ interactionRequested: { interactionId: "i", kind: "INTERACTION_KIND_APPROVAL", callId: "c1" } });
  at(3)
    .add({ interactionResolved: { interactionId: "i", decision: "DECISION_APPROVED" } })
    .call("c2", "test", "{}")
    .close("c2");
  at(13).result({ callId: "c1", text: "built" });
  at(17).result({ callId: "c2", text: "tested" });
  at(19).complete();
  await at(20).send();

  await tab.go("sessions/timed");
  await tab.shows(".tool .marks", ["4.0 s", "6.0 s"]);
  await tab.button("Timeline").click();
  await tab.shows(".shares dd", ["10.0 s 50%", "6.0 s 30%", "2.0 s 10%", "2.0 s 10%"]);
});

consoleTest("usage is summed by day and by model", async (tab) => {
  const run = new Producer(server, "spender", "r");
  for (const [daysAgo, model, costUsd] of /** @type {const} */ ([
    [2, "large", 3],
    [2, "small", 0.5],
    [3, "large", 1.25],
    [20, "large", 10],
  ])) {
    const time = new Date(Date.now() - daysAgo * 86_400_000);
    run.add({ time, usageReported: { model, usage: { inputTokens: 1500, costUsd } } });
  }
  await run.complete().send();
  await eventually(async () => (await server.call("SessionService/ListUsage", { model: "small" })).sums?.length, 1);

  const firstRows = ".table tbody tr:nth-child(-n + 2) > :nth-child(-n + 4)";
  await tab.go("usage");
  await tab.shows(firstRows, ["large", "$14.25", "3", "4.5K", "small", "$0.50", "1", "1.5K"]);
  await tab.page.getByRole("radio", { name: "7 days" }).check();
  await tab.shows(firstRows, ["large", "$4.25", "2", "3K", "small", "$0.50", "1", "1.5K"]);

  const day = tab.page.getByRole("region", { name: "Cost by day" }).getByRole("img", { name: "$3.50" });
  const heights = await Promise.all(
    (await day.locator("> span").all()).map(async (bar) => (await bar.boundingBox())?.height),
  );
  assert.equal(Math.round(Number(heights[0]) / Number(heights[1])), 6);
});

consoleTest("an export downloads what the API gives, and a fork ends where it was asked to", async (tab) => {
  for (const text of ["First", "Second"]) await new Producer(server, "parent", text).say(text).complete().send();
  await tab.go("sessions/parent");

  await tab.button("Export").click();
  assert.equal((await tab.download(tab.button("Download"))).file.suggestedFilename(), "parent.md");
  await tab.shows("dialog", []);

  await tab.button("Export").click();
  await tab.page.getByLabel("Format").selectOption("anthropic");
  const { file, text } = await tab.download(tab.button("Download"));
  assert.equal(file.suggestedFilename(), "parent.anthropic.json");
  assert.equal(text, await (await server.fetch("/v1/sessions/parent/export?format=anthropic")).text());

  await tab.button("Fork after this turn").first().click();
  const name = tab.page.getByLabel("Its id");
  await name.fill("parent");
  await name.press("Enter");
  await tab.page.getByRole("dialog").getByRole("alert").getByText("parent").waitFor();

  await name.fill("child");
  await name.press("Enter");
  await tab.page.getByRole("link", { name: "Fork of parent" }).waitFor();
  await tab.shows(ANSWERS, ["First"]);
});
