// How long idle sessions are kept.

import { may } from "../api/account.js";
import { call } from "../api/client.js";
import { openDialog } from "../ui/dialog.js";
import { h, textField } from "../ui/dom.js";
import { counted, duration } from "../ui/format.js";
import { button, loaded, sectionTitle } from "../ui/page.js";

const DAY_SECONDS = 86_400;

/** @type {import("./page.js").Section} */
export function retentionSection(signal) {
  return loaded(async (reload) => {
    const { idleSeconds = 0 } = (await call("AdminService/GetRetention", {}, { signal })).retention ?? {};
    const days = idleSeconds / DAY_SECONDS;
    const period = Number.isInteger(days) ? counted(days, "day") : duration(idleSeconds * 1000);
    const rule =
      idleSeconds > 0 ? `A session is deleted once it has been idle for ${period}.` : "Sessions are kept for ever.";

    const run = (/** @type {Record<string, string>} */ values) =>
      call("AdminService/SetRetention", { retention: { idleSeconds: Number(values.days) * DAY_SECONDS } }).then(reload);
    const change = () => {
      const content = [
        textField("Days of idleness", "days", {
          type: "number",
          min: 1,
          max: 36_500,
          value: Math.ceil(days) || "",
          placeholder: "For ever",
        }),
        h("p", {}, "This holds at once. Sessions that have been idle for longer are erased for good."),
      ];
      openDialog({ title: "Retention", content, action: { label: "Apply", isGrave: true, run } });
    };
    return [sectionTitle("Retention", rule, may("admin") && button("Change", change, "primary"))];
  }).node;
}
