// Finding things again: the order of the list, going back, searching twice, and a hit in a long message.

import assert from "node:assert/strict";

import { eventually } from "../../support/browser.js";
import { Producer } from "../../support/producer.js";
import { consoleTest, describeSession, server } from "./setup.js";

/**
 * @param {string} query
 * @param {number} count
 */
function untilIndexed(query, count) {
  return eventually(async () => (await server.call("SessionService/SearchMessages", { query })).hits?.length, count);
}

consoleTest("the list has what was written to last first, and Back returns to the same rows and place", async (tab) => {
  const { page } = tab;
  for (let number = 0; number < 70; number++) {
    await describeSession(`many-${number}`, { endUser: "many" });
    await new Producer(server, `many-${number}`, "r").say("a cormorant").complete().send();
  }
  await new Producer(server, "many-2", "later").say("Again").complete().send();
  await untilIndexed("cormorant", 70);

  await tab.fill({ "End user": "many" });
  await tab.shows("a.session-row:first-child strong", ["many-2"]);

  for (const [route, rows, count] of /** @type {const} */ ([
    ["?user=many&status=idle", "a.session-row", 70],
    ["search?q=cormorant", "a.hit", 60],
  ])) {
    await tab.go(route);
    await tab.button("Show more").click();
    await eventually(() => page.locator(rows).count(), count);

    const row = page.locator(rows).nth(55);
    await row.scrollIntoViewIfNeeded();
    const place = await row.boundingBox();
    await row.click();
    await page.locator(".transcript").waitFor();

    await page.goBack();
    await eventually(() => page.locator(rows).count(), count);
    await eventually(() => row.boundingBox(), place);
  }
});

consoleTest("the same words are searched anew, and a hit in a long message is shown and marked", async (tab) => {
  await tab.go("search?q=guillem");
  await tab.shows(".state h2", ["Nothing was found"]);

  const filler = "A line of no interest.\n\n".repeat(150);
  await new Producer(server, "long-hit", "r").say(`${filler}The Guillemot dives.\n\n${filler}`).complete().send();
  await untilIndexed("guillemot", 1);
  await tab.page.getByLabel("Words to find").press("Enter");

  await tab.page.locator(".hit").click();
  await tab.page.locator(".target mark", { hasText: "Guillem" }).waitFor();
  await eventually(() => tab.isInView(tab.page.locator(".target mark")), true);
});

consoleTest("the timeline has the whole of a long turn, and says so where no time was recorded", async (tab) => {
  const run = new Producer(server, "long-turn", "r");
  const at = (/** @type {number} */ second) => {
    run.events = run.events.map((event) => ({ time: new Date(Date.UTC(2026, 0, 1, 0, 0, second)), ...event }));
    return run;
  };
  at(0)
    .in("child")
    .add({ scopeStarted: { name: "scout" } });
  for (let second = 100; second < 250; second++) at(second).say("Step");
  at(300).add({ scopeEnded: {} });
  at(350).in("").complete();
  await at(399).send();

  await tab.go("sessions/long-turn?tab=timeline");
  await tab.shows(".overview h2", ["6 min 39 s in 1 turn"]);
  await tab.shows(".step:nth-child(-n + 2) .number", ["4 min 10 s", "not recorded"]);
});

consoleTest("the axis of a few cents has labels that differ", async (tab) => {
  await describeSession("cents", { endUser: "penny" });
  const usageReported = { model: "tiny", usage: { inputTokens: 1, costUsd: 0.019 } };
  await new Producer(server, "cents", "r").add({ usageReported }).complete().send();

  await tab.go("users/penny");
  const axis = tab.page.getByRole("region", { name: "Cost by day" }).locator(".grid span");
  await eventually(() => axis.allTextContents(), ["$0.000", "$0.005", "$0.010", "$0.015", "$0.020"]);
  assert.equal(await tab.page.locator(".figures dd").first().textContent(), "$0.02");
});
