// How agents, tools and models are doing. Each bar and each figure leads to the runs behind it.

import { list } from "../api/lists.js";
import { link } from "../routes.js";
import { formValues, h, segments } from "../ui/dom.js";
import { duration, money, whole } from "../ui/format.js";
import { loaded, page } from "../ui/page.js";
import { emptyState } from "../ui/states.js";
import { rowLink, table } from "../ui/table.js";
import { COUNTS, barChart, swatch } from "./chart.js";
import { lastDays, periodForm, timeRange } from "./period.js";

/**
 * @import { v1 } from "../api/types.js"
 * @typedef {[title: string, cell: (row: v1.Statistic) => string, kind: "figure"]} Column
 * @typedef {object} Subject
 * @property {"agent" | "tool" | "model"} filter the filter of runs that takes a row's name
 * @property {string} title
 * @property {string} counted
 * @property {Record<string, string>} failed what narrows the runs to those with a failure
 * @property {Column[]} columns its own
 */

/** @type {Record<string, Subject>} */
const SUBJECTS = {
  agents: {
    filter: "agent",
    title: "Agent",
    counted: "Runs",
    failed: { status: "failed" },
    columns: [
      ["Cost", ({ costUsd }) => (costUsd === undefined ? "–" : money(costUsd)), "figure"],
      ["Feedback", ({ feedback = [] }) => feedback.slice(0, 2).map(score).join(", ") || "–", "figure"],
    ],
  },
  tools: { filter: "tool", title: "Tool", counted: "Calls", failed: { toolFailed: "on" }, columns: [] },
  models: {
    filter: "model",
    title: "Model",
    counted: "Requests",
    // A request that failed was mostly made again, so its run looks like any other.
    failed: {},
    columns: [
      ["First token", ({ firstToken }) => took(firstToken, "p50Ms"), "figure"],
      ["Tokens a second", ({ tokensPerSecond }) => tokensPerSecond?.toFixed(0) ?? "–", "figure"],
    ],
  },
};

/** @type {import("../routes.js").Page} */
export function statisticsPage({ query }, signal) {
  const names = Object.keys(SUBJECTS);
  const options = names.map((name) => [name, `${SUBJECTS[name].title}s`]);
  const subjects = segments("of", "Subject", options, names.find((name) => name === query.get("of")) ?? names[0]);
  const form = periodForm("statistics", query, () => content.reload(), subjects);

  /** @type {ReturnType<typeof loaded>} */
  const content = loaded(async () => {
    const { of, days: count } = formValues(form);
    const days = lastDays(Number(count));
    const request = { subject: `STATISTICS_SUBJECT_${of.toUpperCase()}`, started: timeRange(days[0], days.at(-1)) };
    const ask = (/** @type {boolean} */ wholePeriod) =>
      list("SessionService/GetStatistics", { ...request, wholePeriod }, (page) => page.statistics, { signal });

    const [daily, overall] = await Promise.all([ask(false), ask(true)]);
    return report(SUBJECTS[of], days, daily.rows, overall.rows);
  });
  return page("Statistics", [form], content.node);
}

/**
 * @param {Subject} subject
 * @param {string[]} days
 * @param {v1.Statistic[]} daily
 * @param {v1.Statistic[]} overall
 */
function report({ filter, title, counted, failed, columns }, days, daily, overall) {
  if (overall.length === 0) return [emptyState(`No ${counted.toLowerCase()} in this period`)];
  overall.sort((one, other) => Number(other.count) - Number(one.count));
  const byName = Map.groupBy(daily, (row) => row.name);

  /** @type {(heading: string, figure: "count" | "failedCount", narrowing: Record<string, string>) => HTMLElement} */
  const chart = (heading, figure, narrowing) => {
    const runsOn = (/** @type {string} */ day, name = "") =>
      link("runs", { ...narrowing, [filter]: name, from: day, to: day });
    const series = overall.map(({ name }) => ({
      name: name || "Unnamed",
      values: days.map((day) => Number(byName.get(name)?.find((row) => row.day === day)?.[figure] ?? 0)),
      link: (/** @type {string} */ day) => runsOn(day, name),
    }));
    return barChart(heading, days, series, COUNTS, runsOn);
  };

  /** @type {(row: v1.Statistic, narrowing?: Record<string, string>) => string} */
  const runsOf = ({ name }, narrowing) => link("runs", { ...narrowing, [filter]: name, from: days[0] });
  const failures = (/** @type {v1.Statistic} */ row) => {
    const text = `${whole(row.failedCount)} (${Math.round((100 * Number(row.failedCount)) / Number(row.count))}%)`;
    return row.failedCount ? h("a", { href: runsOf(row, failed) }, text) : "0";
  };

  return [
    h("div", "charts", chart(`${counted} by day`, "count", {}), chart("Failures by day", "failedCount", failed)),
    table(`By ${filter}`, overall, [
      [title, (row) => [swatch(overall.indexOf(row)), row.name ? rowLink(runsOf(row), row.name) : "Unnamed"]],
      [counted, (row) => whole(row.count), "figure"],
      ["Failed", failures, "figure"],
      ["Median", (row) => took(row.duration, "p50Ms"), "figure"],
      ["95th percentile", (row) => took(row.duration, "p95Ms"), "figure"],
      ...columns,
    ]),
    h("p", "muted", "Days are in UTC. ", h("a", { href: link("runs") }, "Search all runs")),
  ];
}

/** @type {(times: v1.Percentiles | undefined, which: keyof v1.Percentiles) => string} */
function took(times, which) {
  return times?.[which] ? duration(times[which]) : "–";
}

/** @param {v1.FeedbackSum} sum */
function score({ name, mean, count }) {
  return `${name} ${mean === undefined ? "" : `${Number(mean.toPrecision(2))} `}(${whole(count)})`;
}
