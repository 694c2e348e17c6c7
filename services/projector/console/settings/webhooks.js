// Webhooks, and what has become of each one's deliveries.

import { call } from "../api/client.js";
import { list } from "../api/lists.js";
import { poll } from "../api/poll.js";
import { go, linkTo, sessionLink } from "../routes.js";
import { confirmThen, openDialog } from "../ui/dialog.js";
import { checkbox, fill, h, textField } from "../ui/dom.js";
import { ageLabel, capitalized, whole, word } from "../ui/format.js";
import { button, loaded, paging, sectionTitle } from "../ui/page.js";
import { createAlert, emptyState } from "../ui/states.js";
import { badge } from "../ui/status.js";
import { rowLink, table } from "../ui/table.js";
import { showOnce } from "./secrets.js";

/**
 * @import { v1 } from "../api/types.js"
 * @import { Reload } from "../ui/page.js"
 */

const PAGE_SIZE = 50;
const TYPES = `session.created session.updated session.deleted run.started run.completed run.failed run.canceled
  run.interrupted run.rewound interaction.requested interaction.resolved feedback.given budget.reached`.split(/\s+/);

/** @type {import("./page.js").Section} */
export function webhooksSection(signal, { query, place }) {
  return loaded(async (reload) => {
    const { webhooks = [] } = await call("AdminService/ListWebhooks", {}, { signal });
    const chosen = webhooks.find(({ webhookId }) => webhookId === query.get("id"));
    if (chosen) return deliveries(chosen, paging(place, PAGE_SIZE), signal);

    const all = table("Webhooks", webhooks, [
      ["Address", ({ webhookId, url }) => rowLink(linkTo("settings", "webhooks", { id: webhookId }), url)],
      ["Changes", ({ types }) => types?.join(", ") ?? "All"],
      ["Agent", ({ agent }) => agent ?? "Any"],
      ["Created", ({ createTime }) => ageLabel(createTime)],
    ]);
    const about = "Each change is posted, signed, and tried again for a day. Open one for its deliveries.";
    return [
      sectionTitle(
        "Webhooks",
        about,
        button("New webhook", () => openNew(reload), "primary"),
      ),
      webhooks.length > 0 ? all : emptyState("No webhooks yet"),
    ];
  }).node;
}

/**
 * @param {v1.Webhook} webhook
 * @param {ReturnType<typeof paging>} pages
 * @param {AbortSignal} signal
 */
function deliveries({ webhookId, url = "" }, pages, signal) {
  const [alert, acting, content] = [createAlert(), createAlert(), h("div")];
  const redeliver = (deliveryId = "") =>
    acting.attempt(() => call("AdminService/Redeliver", { webhookId, deliveryId }).then(load));
  let shown = "";

  async function load() {
    const options = { signal, count: pages.count };
    const { rows, hasMore } = await list(
      "AdminService/ListDeliveries",
      { webhookId },
      (page) => page.deliveries,
      options,
    );
    if (shown === JSON.stringify(rows)) return;
    shown = JSON.stringify(rows);

    const all = table("Deliveries", rows, [
      ["Change", ({ change }) => change?.type],
      ["Session", ({ change: { sessionId = "" } = {} }) => h("a", { href: sessionLink(sessionId) }, sessionId)],
      ["Status", ({ status }) => badge(capitalized(word(status)), word(status) === "delivered" ? "good" : "warn")],
      ["Last answer", ({ outcome }) => outcome ?? "–"],
      ["Attempts", ({ attemptCount }) => whole(attemptCount), "figure"],
      ["When", ({ change }) => ageLabel(change?.time), "figure"],
      ["Actions", ({ deliveryId }) => button("Send again", () => redeliver(deliveryId), "quiet"), "controls"],
    ]);
    fill(content, [
      rows.length > 0 ? all : emptyState("No deliveries yet"),
      hasMore && pages.button(() => acting.attempt(load)),
    ]);
  }

  const remove = () =>
    confirmThen(
      { title: "Delete this webhook?", effect: "What it has not been sent yet is dropped.", label: "Delete" },
      async () => {
        await call("AdminService/DeleteWebhook", { webhookId });
        go(linkTo("settings", "webhooks"));
      },
    );
  const controls = [
    button("Retry all undelivered", redeliver),
    button("Rotate the secret", () => openRotation(webhookId)),
    button("Delete", remove),
  ];

  void poll(signal, load, alert.show);
  return [sectionTitle("Deliveries", url, ...controls), alert.node, acting.node, content];
}

/** @param {Reload} reload */
function openNew(reload) {
  const run = async (/** @type {Record<string, string>} */ { url, agent, ...checked }) => {
    const { secret } = await call("AdminService/CreateWebhook", { url, agent, types: Object.keys(checked) });
    showOnce("The signing secret", secret);
    await reload();
  };
  const content = [
    textField("Address", "url", { type: "url", required: true, placeholder: "https://example.com/hooks/turnlog" }),
    textField("Only for this agent", "agent"),
    h("fieldset", "halves", h("legend", {}, "Only these changes"), ...TYPES.map((type) => checkbox(type, type))),
  ];
  openDialog({ title: "New webhook", content, action: { label: "Create", run } });
}

/** @param {string} [webhookId] */
function openRotation(webhookId) {
  const run = async (/** @type {Record<string, string>} */ { revokeOld }) => {
    const { secret } = await call("AdminService/RotateWebhookSecret", { webhookId, revokeOld: !!revokeOld });
    showOnce("The new signing secret", secret);
  };
  const content = [
    h("p", {}, "For a day, deliveries are signed with both secrets."),
    checkbox("Stop the old one at once", "revokeOld"),
  ];
  openDialog({ title: "Rotate the secret?", content, action: { label: "Rotate", run } });
}
