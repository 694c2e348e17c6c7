// The choice of the agent that answers. It follows the session's, and offers agents that are added meanwhile.

import { grant, may } from "../api/account.js";
import { listAgents } from "../api/lists.js";
import { poll } from "../api/poll.js";
import { link } from "../routes.js";
import { fill, h, select } from "../ui/dom.js";

const SESSION_POLL_MS = 30_000;

/**
 * @param {string | undefined} current
 * @param {boolean} isNew whether any agent may be offered first
 * @param {AbortSignal} signal
 */
export function createAgentPicker(current, isNew, signal) {
  const control = select({ class: "quiet", "aria-label": "Agent", onchange: () => (wanted = control.value) }, []);
  const create = h("a", { href: link("agents"), hidden: true }, "Create one");
  const node = h("span", { class: "agent-picker", hidden: true }, control, create);
  let wanted = current;
  /** @type {string[] | undefined} */
  let names;

  async function load() {
    const [own, before] = [grant(), `${names}`];
    const ofEndUser = own && [...new Set([...(own.agents ?? []), ...(current && !isNew ? [current] : [])])];
    names = ofEndUser ?? (await listAgents(signal)).map(({ name }) => name);
    if (node.hidden || `${names}` !== before) draw(names);
  }

  /** @param {string[]} offered */
  function draw(offered) {
    // An imported session names an agent that this server does not have, and no other should answer by default.
    if (!wanted && isNew) wanted = offered[0];
    const hint = offered.includes(wanted ?? "") ? [] : [["", offered.length > 0 ? "Choose an agent" : "No agents yet"]];

    fill(control, [...select({}, [...hint, ...offered.map((name) => [name, name])]).options]);
    control.value = hint.length > 0 ? "" : (wanted ?? "");
    [node.hidden, create.hidden] = [false, offered.length > 0 || !may("admin")];
  }

  void poll(signal, load, undefined, isNew ? undefined : SESSION_POLL_MS);

  return {
    node,

    async chosen() {
      if (!names) await load();
      if (!control.value) throw new Error("Choose the agent that should answer.");
      return control.value;
    },

    /** @param {string | undefined} agent the session's, which takes the place of any choice when it changes */
    follow(agent) {
      if (agent === current) return;
      wanted = current = agent;
      if (names) draw(names);
      if (!control.value) load().catch(() => {});
    },
  };
}
