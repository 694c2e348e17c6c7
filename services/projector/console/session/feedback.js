// Thumbs and comments on a turn.

import { currentAccount } from "../api/account.js";
import { call } from "../api/client.js";
import { openDialog } from "../ui/dialog.js";
import { field, h } from "../ui/dom.js";
import { iconButton } from "../ui/icons.js";
import { actorName } from "../ui/status.js";

/** @import { Run, v1 } from "../api/types.js" */

const NAME = "thumbs";
const [GOOD, BAD] = [1, 0];

/**
 * The caller's own thumbs. Pressing one again takes it back, and a thumb down asks what was wrong.
 * @param {string} sessionId
 * @param {Run} run
 * @param {(task: () => Promise<unknown>) => unknown} attempt
 */
export function thumbs(sessionId, { runId, feedback = [] }, attempt) {
  const own = feedback.find((given) => given.name === NAME && isOwn(given));
  const put = (/** @type {object} */ given) =>
    call("ControlService/PutFeedback", { sessionId, runId, name: NAME, ...given });

  const ask = () =>
    openDialog({
      title: "What was wrong?",
      content: [field("Comment (optional)", h("textarea", { name: "comment", rows: 3 }))],
      action: { label: "Send feedback", run: ({ comment }) => put({ value: BAD, comment }) },
    });

  return [GOOD, BAD].map((value) => {
    const isPressed = own?.value === value;
    const act = () => (value === BAD && !isPressed ? ask() : attempt(() => put(isPressed ? {} : { value })));
    const button = value === GOOD ? iconButton("good", "Good answer", act) : iconButton("bad", "Bad answer", act);
    return Object.assign(button, { ariaPressed: `${isPressed}` });
  });
}

/**
 * What the thumbs do not show: comments, and what others gave.
 * @param {Run} run
 */
export function remarks({ feedback = [] }) {
  const shown = feedback.filter((given) => given.comment || given.name !== NAME || !isOwn(given));

  return shown.map(({ name, value, comment, actor }) => {
    const score = [name, value].filter((piece) => piece !== undefined).join(" ");
    return h("p", "remark verbatim", h("strong", {}, score), ` from ${actorName(actor)}`, comment && `: ${comment}`);
  });
}

/** @param {v1.Feedback} feedback */
function isOwn({ actor }) {
  const own = currentAccount()?.caller.actor;
  return actor?.kind === own?.kind && actor?.id === own?.id && actor?.person === own?.person;
}
