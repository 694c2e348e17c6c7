// The console on a narrow phone.

import assert from "node:assert/strict";

import { eventually } from "../../support/browser.js";
import { gate } from "../../support/model.js";
import { Producer } from "../../support/producer.js";
import { ANSWERS, ask, consoleTest, describeSession, model, server } from "./setup.js";

const PHONE = { viewport: { width: 320, height: 568 }, hasTouch: true };

consoleTest(
  "no page is wider than a phone, and the dark theme follows the system until it is switched",
  async (tab) => {
    const { page } = tab;
    const long = "W".repeat(200);
    await describeSession("wide", { title: long, endUser: long, labels: { values: { long } } });
    await new Producer(server, "wide", "r")
      .say(`${long} broad\n\n\`\`\`\n${long}\n\`\`\`\n\n|a|b|\n|-|-|\n|${long}|b|`)
      .call("c", long, JSON.stringify({ long }))
      .add({ usageReported: { model: long, usage: { inputTokens: 1 } } })
      .add({ interactionRequested: { interactionId: "i", kind: "INTERACTION_KIND_APPROVAL", subject: long } })
      .send();
    await eventually(
      async () => (await server.call("SessionService/SearchMessages", { query: "broad" })).hits?.length,
      1,
    );

    const overflowing = `[...document.querySelectorAll("html, main, .pane, .waiting, .bar, .card.scrolls")]
      .filter((pane) => pane.scrollWidth > pane.clientWidth).map((pane) => pane.className || pane.tagName)`;
    for (const [route, loaded] of [
      ["", "a.session-row"],
      ["sessions/wide", ".request"],
      ["sessions/wide?tab=timeline", ".step"],
      ["sessions/wide?tab=events", ".event"],
      ["search?q=broad", ".hit"],
      ["usage", ".table"],
      ["inbox", ".request"],
      ["runs", ".table"],
      ["statistics?of=tools", ".table"],
      ["users", ".table"],
      [`users/${long}`, ".table"],
      ["agents", ".table"],
      ["agents/helper", ".form"],
      ["settings/keys", ".table"],
      ["settings/sign-in", ".form"],
      ["settings/audit", ".table"],
    ]) {
      await tab.go(route);
      await page.reload();
      await page.locator(loaded).first().waitFor();
      assert.deepEqual(await page.evaluate(overflowing), [], route);
    }

    await new Producer(server, "badged", "r").say("Hi").add({ runCanceled: {} }).send();
    await tab.go("sessions/badged?tab=timeline");
    await tab.shows(".turns .badge", ["Stopped"]);
    assert.ok(Number((await page.locator(".turns .line").boundingBox())?.width) > 160);

    const brightness = async () =>
      Number(/\d+/.exec(await page.evaluate("getComputedStyle(document.body).backgroundColor")));
    assert.ok((await brightness()) < 50);
    await tab.button("Switch between light and dark").click();
    await page.reload();
    assert.ok((await brightness()) > 200);
  },
  { ...PHONE, colorScheme: "dark" },
);

consoleTest(
  "Stop stays while one types, Answer under a long question, and the menu leads to every page",
  async (tab) => {
    const asked = gate();
    model.on("On the phone", ["Thinking", asked, { tool: "ask", input: { question: "And then? ".repeat(200) } }]);
    await ask(tab, "phone", "On the phone");
    await tab.shows(ANSWERS, ["Thinking"]);

    await tab.box.fill("Typing");
    for (const name of ["Stop", "Send"]) assert.ok(await tab.isInReach(tab.button(name)), name);
    asked.open();
    await eventually(() => tab.isInReach(tab.button("Answer")), true);

    await tab.button("Menu").click();
    await tab.page.getByRole("link", { name: "Settings" }).click();
    await tab.heading("Settings").waitFor();
  },
  PHONE,
);
