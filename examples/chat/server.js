// The app's own server. It serves the pages and tools, mints the customer's tokens and passes on staff's decisions, so
// the tenant's key never leaves it. The customer's page talks to Turnlog directly.

import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { build } from "esbuild";

import { runTool } from "./tools.js";

const { TURNLOG_URL: url, TURNLOG_API_KEY: key, AGENT: agent = "echo", PORT: port = "5173" } = process.env;
if (!url || !key) throw new Error("set TURNLOG_URL and TURNLOG_API_KEY");

// Your sign-in goes here. Without one, every visitor is the same customer, and anybody is staff.
const whoIsCustomer = () => "demo";
const whoIsStaff = () => "manager";

const html = await readFile(join(import.meta.dirname, "index.html"), "utf8");
const bundle = await build({ entryPoints: [join(import.meta.dirname, "page.tsx")], bundle: true, write: false });

/**
 * @param {string} method
 * @param {object} request
 * @returns {Promise<any>}
 */
async function call(method, request) {
  const response = await fetch(`${url}/turnlog.v1.${method}`, {
    method: "POST",
    headers: { authorization: `Bearer ${key}`, "content-type": "application/json" },
    body: JSON.stringify(request),
  });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

/** @param {string} endUser whose chats the token opens */
async function mintAccess(endUser) {
  const rights = ["READ", "SEND", "CANCEL", "ANSWER", "MANAGE"].map((right) => `TOKEN_RIGHT_${right}`);
  const grant = { endUser, agents: [agent], rights, context: { name: endUser } };
  const { token } = await call("AdminService/CreateToken", { grant });
  return { url, agent, token };
}

async function listApprovals() {
  const filter = { agent, status: "SESSION_STATUS_WAITING" };
  const approvals = [];

  for (const { sessionId, endUser } of (await call("SessionService/ListSessions", { filter })).sessions ?? []) {
    const { messages } = await call("SessionService/ListMessages", { sessionId, newestFirst: true });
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
  return call("ControlService/Answer", { sessionId, runId, scopeId, interactionId, decision, actor: { person } });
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
