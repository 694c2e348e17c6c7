// A chart of stacked bars, one for each day.

import { h } from "../ui/dom.js";
import { compact, money } from "../ui/format.js";

/**
 * @typedef {{ name: string, values: number[], link?: (day: string) => string }} Series a value for each day
 * @typedef {object} Scale
 * @property {(value: number) => string} format
 * @property {(value: number, step: number) => string} [tick] for the axis, where neighbours must read differently
 * @property {number} [leastStep]
 */

/** @type {Scale} */
export const COUNTS = { format: compact, leastStep: 1 };
/** @type {Scale} */
export const DOLLARS = {
  format: money,
  tick: (usd, step) => `$${usd.toFixed(step >= 1 ? 0 : Math.max(2, Math.ceil(-Math.log10(step) - 1e-9)))}`,
};
/** More colours than this cannot be told apart, so the last stands for all further series. */
const COLOURS = 6;

const DAY = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric", timeZone: "UTC" });
const GRID_LINES = 4;
const MOST_LABELS = 5;

/**
 * @param {string} title
 * @param {string[]} days
 * @param {Series[]} all
 * @param {Scale} scale
 * @param {(day: string) => string} [dayLink] where a day leads, beside its bars
 */
export function barChart(title, days, all, { format, tick = format, leastStep = 0 }, dayLink) {
  const rest = days.map((_, day) => all.slice(COLOURS - 1).reduce((sum, { values }) => sum + values[day], 0));
  const series = all.length > COLOURS ? [...all.slice(0, COLOURS - 1), { name: "Others", values: rest }] : all;
  const totals = days.map((_, day) => series.reduce((sum, { values }) => sum + values[day], 0));
  const step = roundStep(Math.max(Math.max(...totals) / GRID_LINES, leastStep));
  const labelEvery = Math.ceil(days.length / MOST_LABELS);

  const grid = Array.from({ length: GRID_LINES + 1 }, (_, line) =>
    h("div", {}, h("span", {}, tick(line * step, step))),
  );
  const bars = days.map((day, index) => {
    const name = DAY.format(new Date(day));
    const pieces = series.map(({ name, values, link }, colour) => ({ name, colour, value: values[index], link }));
    const present = pieces.filter(({ value }) => value > 0);

    const tip = h(
      "div",
      `tip ${index < days.length / 2 ? "after" : "before"}`,
      h("strong", {}, h("span", {}, name), format(totals[index])),
      ...present.map(({ name, colour, value }) =>
        h("div", {}, swatch(colour), h("span", "clipped", name), format(value)),
      ),
    );
    const labelNumber = (days.length - 1 - index) / labelEvery;
    const label = `${name}: ${format(totals[index])}`;
    const href = present.length > 0 ? dayLink?.(day) : undefined;
    const stack = present.map(({ name, colour, value, link }) => {
      const bar = { class: `piece series-${colour}`, "--size": value / (step * GRID_LINES) };
      return link ? h("a", { ...bar, href: link(day), "aria-label": `${name}, ${day}`, tabindex: -1 }) : h("span", bar);
    });

    return h(
      "div",
      dayLink ? "day" : { class: "day", role: "img", "aria-label": label, tabindex: present.length > 0 && 0 },
      href && h("a", { class: "whole", href, "aria-label": label }),
      ...stack,
      Number.isInteger(labelNumber) && h("time", { datetime: day, class: labelNumber % 2 === 1 && "minor" }, name),
      tip,
    );
  });

  const plot = h("div", "plot", h("div", { class: "grid", "aria-hidden": "true" }, ...grid), h("div", "days", ...bars));
  return h("section", { class: "card chart", "aria-label": title }, h("h2", {}, title), plot);
}

/** @param {number} index of the series */
export function swatch(index) {
  return h("span", `swatch series-${Math.min(index, COLOURS - 1)}`);
}

/**
 * The least round number that is no less.
 * @param {number} least
 */
function roundStep(least) {
  const power = 10 ** Math.floor(Math.log10(least || 1));
  return power * ([1, 2, 3, 4, 5].find((factor) => factor * power >= least) ?? 10);
}
