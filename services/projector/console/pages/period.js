// The last days, as the pages with charts choose them. Days are in UTC, as the server counts them.

import { link, remember } from "../routes.js";
import { formValues, h, segments } from "../ui/dom.js";
import { DAY_MS } from "../ui/format.js";

const PERIODS = ["7", "30", "90"].map((days) => [days, `${days} days`]);

/**
 * A form whose choices the address keeps.
 * @param {string} path
 * @param {URLSearchParams} query
 * @param {() => unknown} onChange
 * @param {HTMLElement[]} others further controls
 */
export function periodForm(path, query, onChange, ...others) {
  const first = PERIODS.find(([days]) => days === query.get("days"))?.[0] ?? "30";
  const form = h("form", "choices", ...others, segments("days", "Period", PERIODS, first));

  form.addEventListener("input", () => {
    remember(link(path, formValues(form)));
    onChange();
  });
  return form;
}

/**
 * Each day through today.
 * @param {number} count
 */
export function lastDays(count) {
  const daysAgo = (/** @type {number} */ days) => new Date(Date.now() - days * DAY_MS).toISOString().slice(0, 10);
  return Array.from({ length: count }, (_, index) => daysAgo(count - 1 - index));
}

/**
 * From the beginning of one day to the end of another. Either may be left open.
 * @param {string} [first]
 * @param {string} [last]
 */
export function timeRange(first, last) {
  return {
    startTime: first ? new Date(first) : undefined,
    endTime: last ? new Date(Date.parse(last) + DAY_MS) : undefined,
  };
}
