// A chart of stacked bars, one for each day.

import { h } from "../ui/dom.js";

/** @typedef {{ name: string, values: number[] }} Series a value for each day */

const DAY = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric", timeZone: "UTC" });
const GRID_LINES = 4;
const MOST_LABELS = 5;

/**
 * @param {string} title
 * @param {string[]} days
 * @param {Series[]} series
 * @param {(value: number) => string} format
 */
export function barChart(title, days, series, format) {
  const totals = days.map((_, day) => series.reduce((sum, { values }) => sum + values[day], 0));
  const step = roundStep(Math.max(...totals) / GRID_LINES);
  const labelEvery = Math.ceil(days.length / MOST_LABELS);

  const grid = Array.from({ length: GRID_LINES + 1 }, (_, line) => h("div", {}, h("span", {}, format(line * step))));
  const bars = days.map((day, index) => {
    const name = DAY.format(new Date(day));
    const pieces = series.map(({ name, values }, colour) => ({ name, colour, value: values[index] }));
    const present = pieces.filter(({ value }) => value > 0);

    const tip = h(
      "div",
      `tip ${index < days.length / 2 ? "after" : "before"}`,
      h("strong", {}, h("span", {}, name), format(totals[index])),
      ...present.map(({ name, colour, value }) =>
        h("div", {}, swatch(colour), h("span", "clipped", name), format(value)),
      ),
    );
    return h(
      "div",
      {
        class: "day",
        role: "img",
        "aria-label": `${name}: ${format(totals[index])}`,
        tabindex: present.length > 0 ? 0 : undefined,
      },
      ...present.map(({ colour, value }) =>
        h("span", { class: `series-${colour}`, "--size": value / (step * GRID_LINES) }),
      ),
      (days.length - 1 - index) % labelEvery === 0 && h("time", { datetime: day }, name),
      tip,
    );
  });

  const plot = h("div", "plot", h("div", { class: "grid", "aria-hidden": "true" }, ...grid), h("div", "days", ...bars));
  return h("section", { class: "card chart", "aria-label": title }, h("h2", {}, title), plot);
}

/** @param {number} index of the series */
export function swatch(index) {
  return h("span", `swatch series-${index}`);
}

/**
 * The least round number that is no less.
 * @param {number} least
 */
function roundStep(least) {
  const power = 10 ** Math.floor(Math.log10(least || 1));
  return power * ([1, 2, 3, 4, 5].find((factor) => factor * power >= least) ?? 10);
}
