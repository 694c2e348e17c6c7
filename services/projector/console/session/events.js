// The raw log: an event a line, which opens to its JSON.

import { call } from "../api/client.js";
import { codeBlock } from "../content/code.js";
import { fill, h } from "../ui/dom.js";
import { createFold } from "../ui/fold.js";
import { timeLabel } from "../ui/format.js";
import { keyedList } from "../ui/list.js";
import { createAlert } from "../ui/states.js";
import { createScroller } from "./scroller.js";

/** @import { LogEvent } from "../api/types.js" */

const PAGE_SIZE = 200;
const MOST_FOLLOWED = 5 * PAGE_SIZE;
const ENVELOPE = ["eventId", "runId", "scopeId", "time", "source", "seq", "commitTime"];
const CLOCK = new Intl.DateTimeFormat("en-GB", {
  hour: "2-digit",
  minute: "2-digit",
  second: "2-digit",
  fractionalSecondDigits: 3,
});

/** @param {import("./live.js").LiveSession} live */
export function createEvents(live) {
  const alert = createAlert();
  const list = h("div", "events");
  const earlier = h("button", { class: "pager", onclick: () => alert.attempt(loadEarlier) }, "Show earlier events");
  const scroller = createScroller(h("div", "column", earlier, alert.node, list), live.signal);
  const filter = h("input", {
    type: "search",
    placeholder: "Filter these events",
    "aria-label": "Filter these events",
  });
  const deltas = h("input", { type: "checkbox", checked: true });
  const extent = h("span", "muted");
  const tools = h(
    "div",
    { class: "column tools", oninput: update },
    filter,
    h("label", "choice", deltas, "Deltas"),
    extent,
  );

  /** @type {LogEvent[]} */
  let events = [];
  /** The events after this seq are held. */
  let afterSeq = live.streamSeq;

  const showEvents = keyedList(list, {
    key: (/** @type {LogEvent} */ event) => event.seq,
    version: () => "",
    create: eventView,
  });

  async function loadEarlier() {
    const [lastSeq, firstSeq] = [afterSeq, Math.max(0, afterSeq - PAGE_SIZE)];
    /** @type {LogEvent[]} */
    const older = [];

    // A page of large events is shorter than was asked for.
    while (firstSeq + older.length < lastSeq) {
      const from = firstSeq + older.length;
      const request = { sessionId: live.id, afterSeq: from, pageSize: lastSeq - from };
      const page = await call("SessionService/ListEvents", request, { signal: live.signal });
      if (!page.events) break;
      older.push(...page.events);
    }
    if (afterSeq !== lastSeq) return;

    [events, afterSeq] = [older.concat(events), firstSeq];
    scroller.keepingPlace(update);
  }

  function update() {
    const words = filter.value.toLowerCase();
    const matches = (/** @type {LogEvent} */ event) => !words || JSON.stringify(event).toLowerCase().includes(words);
    const shown = events.filter((event) => (deltas.checked || !event.itemUpdated) && matches(event));

    showEvents(shown);
    earlier.hidden = afterSeq === 0;
    extent.textContent = events.length > 0 ? `${shown.length} of events ${afterSeq + 1} to ${events.at(-1)?.seq}` : "";
  }

  live.onEvent = (event) => {
    events.push(event);
    if (events.length > MOST_FOLLOWED && scroller.isFollowing()) afterSeq += events.splice(0, PAGE_SIZE).length;
  };
  void alert.attempt(loadEarlier);
  return { node: h("div", "stack", tools, scroller.node), update };
}

/** @returns {import("../ui/list.js").View<LogEvent>} */
function eventView() {
  const fold = createFold("event");

  return {
    node: fold.node,
    update(event) {
      const body = Object.keys(event).find((name) => !ENVELOPE.includes(name)) ?? "";
      const time = event.time ?? event.commitTime;
      const line = [
        h("span", "number", event.seq),
        timeLabel(time, CLOCK.format(new Date(time))),
        h("span", "name", body),
        h("span", "line clipped", JSON.stringify(event[body] ?? {}).slice(0, 200)),
      ];
      fold.update(line, () => fill(fold.body, [codeBlock(JSON.stringify(event, null, 2), "json")]));
    },
  };
}
