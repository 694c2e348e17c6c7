// Runs across all sessions, by what happened in them.

import { list } from "../api/lists.js";
import { link, remember, sessionLink } from "../routes.js";
import { runOutcome } from "../session/turn.js";
import { checkbox, formValues, h, select } from "../ui/dom.js";
import { ageLabel, capitalized, cost, elapsed } from "../ui/format.js";
import { loaded, page, paging } from "../ui/page.js";
import { emptyState } from "../ui/states.js";
import { badge } from "../ui/status.js";
import { rowLink, table } from "../ui/table.js";
import { timeRange } from "./period.js";
import { titled } from "./titles.js";

const PAGE_SIZE = 50;
const STATUSES = ["running", "completed", "failed", "canceled", "interrupted"].map((name) => [name, capitalized(name)]);

/** @type {import("../routes.js").Page} */
export function runsPage({ query, place }, signal) {
  const [form, pages, title] = [filterForm(query), paging(place, PAGE_SIZE), titled(signal)];

  const content = loaded(async (reload) => {
    const { status, agent, model, tool, toolFailed, user, from, to } = formValues(form);
    const filter = {
      agent,
      model,
      tool,
      toolFailed: !!toolFailed,
      endUser: user,
      status: status ? `RUN_STATUS_${status.toUpperCase()}` : undefined,
    };
    const request = { filter, started: timeRange(from, to) };
    const { rows, hasMore } = await list("SessionService/SearchRuns", request, (page) => page.runs, {
      signal,
      count: pages.count,
    });
    if (rows.length === 0) return [emptyState("No run matches", "A name must match exactly. Days are in UTC.")];

    const found = table("Runs", rows, [
      [
        "Session",
        ({ sessionId, run }) =>
          rowLink(sessionLink(sessionId, { seq: `${Number(run.firstSeq) + 1}` }), title(sessionId)),
      ],
      ["Outcome", ({ run }) => [outcome(run), run.error?.code && h("code", "muted", run.error.code)]],
      ["Agent", ({ run }) => run.agent ?? "–"],
      ["End user", ({ endUser }) => endUser ?? "–"],
      ["Took", ({ run }) => elapsed(run.startTime, run.endTime) || "–", "figure"],
      ["Cost", ({ run }) => cost(run.usage), "figure"],
      ["Started", ({ run }) => ageLabel(run.startTime), "figure"],
    ]);
    return [found, hasMore && pages.button(reload)];
  });

  form.addEventListener("input", () => {
    remember(link("runs", formValues(form)));
    place.rowCount = undefined;
    void content.reload();
  });
  return page("Runs", [], form, content.node);
}

/** @param {import("../api/types.js").Run} run */
function outcome(run) {
  if (run.status !== "RUN_STATUS_RUNNING") return runOutcome(run) || badge("Completed");
  return run.pendingInteractions ? badge("Waiting", "warn") : badge("Running");
}

/** @param {URLSearchParams} query */
function filterForm(query) {
  /** @type {(name: string, label: string, type?: string) => HTMLElement} */
  const input = (name, label, type) =>
    h("input", {
      name,
      type,
      value: query.get(name) ?? "",
      placeholder: label,
      "aria-label": label,
      autocapitalize: "off",
    });

  return h(
    "form",
    { class: "filters", "aria-label": "Filters" },
    select({ name: "status", "aria-label": "Outcome" }, [["", "Any outcome"], ...STATUSES], query.get("status")),
    input("agent", "Agent"),
    input("model", "Model"),
    input("tool", "Tool"),
    input("user", "End user"),
    input("from", "First day", "date"),
    input("to", "Last day", "date"),
    checkbox("A call failed", "toolFailed", query.has("toolFailed")),
  );
}
