// Sessions' titles, for the lists whose rows have only their ids.

import { call } from "../api/client.js";
import { h } from "../ui/dom.js";
import { sessionName } from "../ui/status.js";

/**
 * Gives a function that shows a session's id, and then its title. It asks once for each session.
 * @param {AbortSignal} signal
 */
export function titled(signal) {
  /** @type {Map<string, Promise<string>>} */
  const names = new Map();

  return (/** @type {string} */ sessionId) => {
    const node = h("span", {}, sessionName({ sessionId }));
    const ask = async () => sessionName((await call("SessionService/GetSession", { sessionId }, { signal })).session);
    const name = names.get(sessionId) ?? ask();
    names.set(sessionId, name);

    name.then(
      (text) => (node.textContent = text),
      () => {},
    );
    return node;
  };
}
