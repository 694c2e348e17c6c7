// Tokens and cost, by day and by model.

import { call } from "../api/client.js";
import { link, remember, setTitle } from "../routes.js";
import { fill, formValues, h, segments } from "../ui/dom.js";
import { BUCKETS, DAY_MS, compact, counted, money, totalTokens } from "../ui/format.js";
import { emptyState, errorState, loadingState } from "../ui/states.js";
import { barChart, swatch } from "./chart.js";

/**
 * @import { UsageSum } from "../api/types.js"
 * @typedef {(sum: UsageSum) => number} Measure
 * @typedef {[name: string, sums: UsageSum[]]} Model
 */

const PERIODS = ["7", "30", "90"].map((days) => [days, `${days} days`]);
/** More colours than this cannot be told apart, so the last stands for all further models. */
const COLOURS = 6;

/** @type {Measure} */
const cost = (sum) => sum.usage?.costUsd ?? 0;
/** @type {Measure} */
const tokens = (sum) => totalTokens(sum.usage);
/** @type {Measure} */
const reports = (sum) => Number(sum.requestCount ?? 0);
/** @type {(sums: UsageSum[], measure: Measure) => number} */
const total = (sums, measure) => sums.reduce((all, sum) => all + measure(sum), 0);

/** @type {import("../routes.js").Page} */
export function usagePage({ query }, signal) {
  const content = h("div", "usage", loadingState());
  const first = PERIODS.find(([days]) => days === query.get("days"))?.[0] ?? "30";
  const form = h("form", { oninput: onChoice }, segments("days", "Period", PERIODS, first));

  function onChoice() {
    remember(link("usage", formValues(form)));
    void load();
  }

  async function load() {
    const period = formValues(form).days;
    const days = lastDays(Number(period));
    const shown = await listUsage(days, signal).then(
      (sums) => report(days, sums),
      (problem) => [errorState("Usage could not be loaded", problem, load)],
    );
    if (period === formValues(form).days) fill(content, shown);
  }

  setTitle("Usage");
  void load();
  return h("div", "column wide page", h("div", "page-title", h("h1", {}, "Usage"), form), content);
}

/**
 * Days in UTC, as the server counts them, through today.
 * @param {number} count
 */
function lastDays(count) {
  const daysAgo = (/** @type {number} */ days) => new Date(Date.now() - days * DAY_MS).toISOString().slice(0, 10);
  return Array.from({ length: count }, (_, index) => daysAgo(count - 1 - index));
}

/**
 * @param {string[]} days
 * @param {AbortSignal} signal
 */
async function listUsage(days, signal) {
  const spent = { startTime: new Date(days[0]), endTime: new Date(Date.parse(days[0]) + days.length * DAY_MS) };
  const request = { groupBy: ["USAGE_DIMENSION_DAY", "USAGE_DIMENSION_MODEL"], spent, pageSize: 1000, pageToken: "" };
  /** @type {UsageSum[]} */
  const sums = [];

  do {
    const page = await call("SessionService/ListUsage", request, { signal });
    sums.push(...(page.sums ?? []));
    request.pageToken = page.nextPageToken ?? "";
  } while (request.pageToken);
  return sums;
}

/**
 * @param {string[]} days
 * @param {UsageSum[]} sums
 */
function report(days, sums) {
  if (sums.length === 0) {
    return [
      emptyState("No usage in this period", "Tokens show here when an agent reports them, and cost if it has prices."),
    ];
  }

  const models = [...Map.groupBy(sums, (sum) => sum.model || "Unnamed model")];
  models.sort(
    ([, one], [, other]) => total(other, cost) - total(one, cost) || total(other, tokens) - total(one, tokens),
  );
  const unpriced = total(sums, (sum) => Number(sum.unpricedCount ?? 0));

  return [
    figures(sums),
    h(
      "div",
      "charts",
      total(sums, cost) > 0 && barChart("Cost by day", days, series(models, days, cost), money),
      barChart("Tokens by day", days, series(models, days, tokens), compact),
    ),
    modelTable(models),
    h(
      "p",
      "muted",
      "Days are in UTC. ",
      unpriced > 0 && `The cost leaves out ${counted(unpriced, "request")} with no price.`,
    ),
  ];
}

/** @param {UsageSum[]} sums */
function figures(sums) {
  const [input, read, written] = BUCKETS.map(([bucket]) => total(sums, (sum) => Number(sum.usage?.[bucket] ?? 0)));
  const all = [
    ["Cost", money(total(sums, cost))],
    ["Tokens", compact(total(sums, tokens))],
    ["Requests", total(sums, reports).toLocaleString("en")],
    ["Prompt from cache", `${Math.round((100 * read) / (input + read + written || 1))}%`],
  ];
  return h("dl", "figures", ...all.map(([name, value]) => h("div", "card", h("dt", {}, name), h("dd", {}, value))));
}

/**
 * @param {Model[]} models
 * @param {string[]} days
 * @param {Measure} measure
 */
function series(models, days, measure) {
  /** @type {Model} */
  const others = ["Other models", models.slice(COLOURS - 1).flatMap(([, sums]) => sums)];

  return (models.length > COLOURS ? [...models.slice(0, COLOURS - 1), others] : models).map(([name, sums]) => {
    const byDay = Map.groupBy(sums, (sum) => sum.day);
    return { name, values: days.map((day) => total(byDay.get(day) ?? [], measure)) };
  });
}

/** @param {Model[]} models */
function modelTable(models) {
  const titles = ["Model", "Cost", "Requests", ...BUCKETS.map(([, title]) => title)];
  const rows = models.map(([name, sums], index) => {
    const isPriced = sums.some((sum) => sum.usage?.costUsd !== undefined);
    const isEstimated = sums.some((sum) => sum.usage?.costEstimated);
    const values = [
      isPriced ? money(total(sums, cost), isEstimated) : "–",
      total(sums, reports).toLocaleString("en"),
      ...BUCKETS.map(([bucket]) => compact(total(sums, (sum) => Number(sum.usage?.[bucket] ?? 0)))),
    ];
    const title = h("th", { scope: "row" }, swatch(Math.min(index, COLOURS - 1)), name);
    return h("tr", {}, title, ...values.map((value) => h("td", {}, value)));
  });

  const head = h("thead", {}, h("tr", {}, ...titles.map((title) => h("th", { scope: "col" }, title))));
  return h(
    "div",
    "card scrolls",
    h("table", { class: "models", "aria-label": "By model" }, head, h("tbody", {}, ...rows)),
  );
}
