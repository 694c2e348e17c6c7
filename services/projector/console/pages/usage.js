// Tokens and cost, by day and by model.

import { listUsage } from "../api/lists.js";
import { link } from "../routes.js";
import { formValues, h } from "../ui/dom.js";
import { BUCKETS, compact, counted, money, totalTokens, whole } from "../ui/format.js";
import { loaded, page } from "../ui/page.js";
import { emptyState } from "../ui/states.js";
import { figures, rowLink, table } from "../ui/table.js";
import { COUNTS, DOLLARS, barChart, swatch } from "./chart.js";
import { lastDays, periodForm, timeRange } from "./period.js";

/**
 * @import { UsageSum } from "../api/types.js"
 * @typedef {(sum: UsageSum) => number} Measure
 * @typedef {{ name: string, sums: UsageSum[] }} Model
 */

/** @type {Measure} */
const cost = (sum) => sum.usage?.costUsd ?? 0;
/** @type {Measure} */
const tokens = (sum) => totalTokens(sum.usage);
/** @type {Measure} */
const requests = (sum) => Number(sum.requestCount ?? 0);
/** @type {(sums: UsageSum[], measure: Measure) => number} */
const total = (sums, measure) => sums.reduce((all, sum) => all + measure(sum), 0);

/** @type {import("../routes.js").Page} */
export function usagePage({ query }, signal) {
  const form = periodForm("usage", query, () => content.reload());
  /** @type {ReturnType<typeof loaded>} */
  const content = loaded(() => usageReport(Number(formValues(form).days), "", signal));
  return page("Usage", [form], content.node);
}

/**
 * @param {number} dayCount
 * @param {string} endUser whose, or empty for everybody's
 * @param {AbortSignal} signal
 */
export async function usageReport(dayCount, endUser, signal) {
  const days = lastDays(dayCount);
  const sums = await listUsage(
    ["DAY", "MODEL"],
    { spent: timeRange(days[0], days.at(-1)), filter: { endUser } },
    signal,
  );
  if (sums.length === 0) {
    return [
      emptyState("No usage in this period", "Tokens show here when an agent reports them, and cost if it has prices."),
    ];
  }

  const models = [...Map.groupBy(sums, (sum) => sum.model ?? "")].map(([name, sums]) => ({ name, sums }));
  models.sort(
    (one, other) =>
      total(other.sums, cost) - total(one.sums, cost) || total(other.sums, tokens) - total(one.sums, tokens),
  );
  const unpriced = total(sums, (sum) => Number(sum.unpricedCount ?? 0));

  return [
    totals(sums),
    h(
      "div",
      "charts",
      total(sums, cost) > 0 && barChart("Cost by day", days, series(models, days, cost), DOLLARS),
      barChart("Tokens by day", days, series(models, days, tokens), COUNTS),
    ),
    modelTable(models, (model) => link("runs", { model, user: endUser, from: days[0] })),
    h(
      "p",
      "muted",
      "Days are in UTC. ",
      unpriced > 0 && `The cost leaves out ${counted(unpriced, "request")} with no price.`,
    ),
  ];
}

/** @param {UsageSum[]} sums */
function totals(sums) {
  const [input, read, written] = BUCKETS.map(([bucket]) => total(sums, (sum) => Number(sum.usage?.[bucket] ?? 0)));
  return figures([
    ["Cost", priced(sums)],
    ["Tokens", compact(total(sums, tokens))],
    ["Requests", whole(total(sums, requests))],
    ["Prompt from cache", `${Math.round((100 * read) / (input + read + written || 1))}%`],
  ]);
}

/** @param {UsageSum[]} sums */
function priced(sums) {
  const isEstimated = sums.some((sum) => sum.usage?.costEstimated);
  return sums.some((sum) => sum.usage?.costUsd !== undefined) ? money(total(sums, cost), isEstimated) : "–";
}

/**
 * @param {Model[]} models
 * @param {string[]} days
 * @param {Measure} measure
 */
function series(models, days, measure) {
  return models.map(({ name, sums }) => {
    const byDay = Map.groupBy(sums, (sum) => sum.day);
    return { name: name || "Unnamed model", values: days.map((day) => total(byDay.get(day) ?? [], measure)) };
  });
}

/**
 * @param {Model[]} models
 * @param {(model: string) => string} runsLink
 */
function modelTable(models, runsLink) {
  /** @type {[string, (model: Model) => string, "figure"][]} */
  const buckets = BUCKETS.map(([bucket, title]) => [
    title,
    ({ sums }) => compact(total(sums, (sum) => Number(sum.usage?.[bucket] ?? 0))),
    "figure",
  ]);

  return table("By model", models, [
    [
      "Model",
      (model) => [
        swatch(models.indexOf(model)),
        model.name ? rowLink(runsLink(model.name), model.name) : "Unnamed model",
      ],
    ],
    ["Cost", ({ sums }) => priced(sums), "figure"],
    ["Requests", ({ sums }) => whole(total(sums, requests)), "figure"],
    ...buckets,
  ]);
}
