// The agent's HTTP tools. Each learns who is asking from Turnlog's signed header, and never from the model.

import { json } from "node:stream/consumers";
import { createRemoteJWKSet, jwtVerify } from "jose";

const { TURNLOG_URL: url, TENANT: tenant = "dev" } = process.env;
const keys = createRemoteJWKSet(new URL(`${url}/.well-known/jwks.json`));

const ORDERS = [
  { id: "A-17", customer: "demo", item: "a blue teapot", status: "shipped" },
  { id: "B-4", customer: "bob", item: "six mugs", status: "being glazed" },
];

/**
 * @param {import("node:http").IncomingMessage} request
 * @param {string} origin this server's, as the agent's file has it
 * @returns {Promise<[status: number, result: unknown]>}
 */
export async function runTool(request, origin) {
  // Other tenants' tokens are signed with the same key, so the issuer matters.
  const rules = { issuer: `turnlog:${tenant}`, audience: origin + request.url, requiredClaims: ["sub"] };
  const verified = await jwtVerify(String(request.headers["turnlog-identity"]), keys, rules).catch(() => null);
  if (!verified) return [401, "The caller is not known."];

  const caller = /** @type {{ sub: string, approved_by?: { kind: string } }} */ (verified.payload);
  const orders = ORDERS.filter(({ customer }) => customer === caller.sub);
  if (request.url === "/tools/orders") return [200, orders];

  const input = /** @type {{ order: string }} */ (await json(request));
  const order = orders.find(({ id }) => id === input.order);
  if (!order) return [404, "The customer has no such order."];
  if (caller.approved_by?.kind !== "key") return [403, "Staff have not approved this."];

  // Pass the header `idempotency-key` on to your payment provider, and a repeated call pays only once.
  order.status = "refunded";
  return [200, order];
}
