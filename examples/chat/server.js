// The app's own server. It serves the pages and tools, mints the customer's tokens and passes on staff's decisions, so
// the tenant's key never leaves it. The customer's page talks to Turnlog directly.

import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { build } from "esbuild";
import { Turnlog } from "turnlog";

import { runTool } from "./tools.js";

const { AGENT: agent = "echo", PORT: port = "5173" } = process.env;
const turnlog = new Turnlog({ patienceMs: 3_000 });

// Your sign-in goes here. Without one, every visitor is the same customer, and anybody is staff.
const whoIsCustomer = () => "demo";
const whoIsStaff = () => "manager";

const html = await readFile(join(import.meta.dirname, "index.html"), "utf8");
const bundle = await build({
  entryPoints: [join(import.meta.dirname, "page.tsx")],
  bundle: true,
  format: "esm",
  write: false,
});

/** @param {string} endUser whose chats the token opens */
async function mintAccess(endUser) {
  /** @type {import("turnlog").v1.TokenRight[]} */
  const rights = [
    "TOKEN_RIGHT_READ",
    "TOKEN_RIGHT_SEND",
    "TOKEN_RIGHT_CANCEL",
    "TOKEN_RIGHT_ANSWER",
    "TOKEN_RIGHT_MANAGE",
  ];
  const grant = { endUser, agents: [agent], rights, context: { name: endUser } };
  return { url: turnlog.url, agent, token: (await turnlog.createToken({ grant })).token };
}

async function listApprovals() {
  const approvals = [];
  for await (const { sessionId, endUser } of turnlog.listSessions({
    filter: { agent, status: "SESSION_STATUS_WAITING" },
  })) {
    const { messages = [] } = await turnlog.listMessagesPage({ sessionId, newestFirst: true });
    for (const { runId, scopeId, request, resolution } of messages) {
      if (!request?.staffOnly || resolution) continue;
      const { interactionId, subject: tool, detail: input } = request;
      approvals.push({ sessionId, runId, scopeId, interactionId, endUser, tool, input });
    }
  }
  return approvals;
}

/**
 * @param {any} decided
 * @param {string} person
 */
function decide({ sessionId, runId, scopeId, interactionId, isApproved }, person) {
  const decision = isApproved ? "DECISION_APPROVED" : "DECISION_REJECTED";
  return turnlog.answer({ sessionId, runId, scopeId, interactionId, decision, actor: { person } });
}

const server = createServer(async (request, response) => {
  const send = (/** @type {number} */ status, /** @type {string} */ type, /** @type {string} */ body) =>
    response.writeHead(status, { "content-type": `${type}; charset=utf-8`, "cache-control": "no-store" }).end(body);
  const sendJson = (/** @type {unknown} */ value, status = 200) =>
    send(status, "application/json", JSON.stringify(value));

  try {
    if (request.url === "/" || request.url === "/staff") return send(200, "text/html", html);
    if (request.url === "/page.js") return send(200, "text/javascript", bundle.outputFiles[0].text);
    if (request.url === "/access") return sendJson(await mintAccess(whoIsCustomer()));
    if (request.url === "/tools/orders" || request.url === "/tools/refund") {
      const [status, result] = await runTool(request, origin());
      return sendJson(result, status);
    }
    if (request.url !== "/staff/approvals") return send(404, "text/plain", "Not found");

    // A page of another site cannot send this type.
    if (request.headers["content-type"] === "application/json") await decide(await json(request), whoIsStaff());
    sendJson(await listApprovals());
  } catch (error) {
    console.error(error);
    send(502, "text/plain", "Turnlog refused, or did not answer");
  }
});

/** @returns {string} */
const origin = () => `http://127.0.0.1:${/** @type {import("node:net").AddressInfo} */ (server.address()).port}`;
server.listen(Number(port), "127.0.0.1", () => console.log(origin()));
