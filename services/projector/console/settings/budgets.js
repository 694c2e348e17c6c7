// The most that hosted agents may spend, and how much of it they have.

import { may } from "../api/account.js";
import { call } from "../api/client.js";
import { list } from "../api/lists.js";
import { linkTo } from "../routes.js";
import { openDialog } from "../ui/dialog.js";
import { field, h, select, textField } from "../ui/dom.js";
import { capitalized, compact, money, totalTokens, word } from "../ui/format.js";
import { button, loaded, sectionTitle } from "../ui/page.js";
import { meter, table } from "../ui/table.js";

/**
 * @import { Usage, v1 } from "../api/types.js"
 * @import { Reload } from "../ui/page.js"
 */

const PERIODS = [
  ["BUDGET_PERIOD_MONTH", "Month"],
  ["BUDGET_PERIOD_DAY", "Day"],
];

/**
 * @param {AbortSignal} signal
 * @param {string} [endUser] for only those that hold for one
 */
export function budgetsSection(signal, endUser) {
  return loaded(async (reload) => {
    const { rows } = await list("AdminService/ListBudgets", { endUser }, (page) => page.budgets, { signal });
    const change = (/** @type {v1.Budget} */ budget) =>
      may("admin") && button("Change", () => openBudget(reload, budget), "quiet");

    const all = table("Budgets", rows, [
      [
        "Covers",
        ({ endUser, eachEndUser }) =>
          endUser
            ? h("a", { href: linkTo("users", endUser) }, endUser)
            : eachEndUser
              ? "Each end user"
              : "The whole tenant",
      ],
      ["Per", ({ period }) => capitalized(word(period))],
      ["Cost", ({ maxCostUsd, spent }) => share(spent && (spent.costUsd ?? 0), maxCostUsd, money)],
      [
        "Tokens",
        ({ maxTokens, spent }) => share(spent && totalTokens(/** @type {Usage} */ (spent)), maxTokens, compact),
      ],
      ["Actions", change, "controls"],
    ]);
    const about =
      rows.length > 0
        ? "Once one is spent, hosted agents ask no model for those whom it covers."
        : "There is none, so spending has no limit.";
    const add = may("admin") && button("Set a budget", () => openBudget(reload, { endUser }), endUser ? "" : "primary");
    return [sectionTitle("Budgets", about, add), rows.length > 0 && all];
  }).node;
}

/**
 * @param {number | undefined} spent which a default for each end user has none of
 * @param {string | number | undefined} most
 * @param {(value: number) => string} format
 */
function share(spent, most, format) {
  if (most === undefined) return "–";
  return spent === undefined ? format(Number(most)) : meter(spent, Number(most), format);
}

/**
 * @param {Reload} reload
 * @param {v1.Budget} budget one with no period is new
 */
function openBudget(reload, { endUser, eachEndUser, period, maxCostUsd, maxTokens }) {
  const name = textField("End user", "endUser", { value: endUser });
  const covers = [
    ["tenant", "The whole tenant"],
    ["each", "Each end user"],
    ["one", "One end user"],
  ];
  const whom = select(
    { disabled: !!period, onchange: showName },
    covers,
    endUser ? "one" : eachEndUser ? "each" : "tenant",
  );
  const per = select({ disabled: !!period }, PERIODS, period);

  function showName() {
    name.hidden = whom.value !== "one";
  }

  const run = async (/** @type {Record<string, string>} */ values) => {
    if (whom.value === "one" && !values.endUser) throw new Error("Name the end user.");
    const budget = {
      endUser: whom.value === "one" ? values.endUser : undefined,
      eachEndUser: whom.value === "each",
      period: per.value,
      maxCostUsd: values.usd ? Number(values.usd) : undefined,
      maxTokens: values.tokens || undefined,
    };
    if (!period) await refuseIfSet(budget);
    await call("AdminService/SetBudget", { budget }).then(reload);
  };

  showName();
  const content = [
    field("Covers", whom),
    name,
    field("Per", per),
    textField("US dollars", "usd", { type: "number", min: 0, step: "any", value: maxCostUsd }),
    textField("Tokens", "tokens", {
      type: "number",
      min: 0,
      value: maxTokens,
      hint: "With both left empty, the budget is removed.",
    }),
  ];
  openDialog({ title: "Budget", content, action: { label: "Save", run } });
}

/**
 * A budget replaces the one for the same people and period, with the limits that this form did not show.
 * @param {{ endUser?: string, eachEndUser: boolean, period: string }} wanted
 */
async function refuseIfSet({ endUser, eachEndUser, period }) {
  const { rows } = await list("AdminService/ListBudgets", { endUser }, (page) => page.budgets, {});
  const isSame = (/** @type {v1.Budget} */ held) =>
    held.endUser === endUser && !!held.eachEndUser === eachEndUser && held.period === period;
  if (rows.some(isSame)) throw new Error("There is such a budget already. Use Change beside it.");
}
