// The app's own server. It serves the page and mints its tokens, so the tenant's key never leaves it.
// The page then talks to Turnlog directly.

import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { join } from "node:path";
import { build } from "esbuild";

const { TURNLOG_URL: url, TURNLOG_API_KEY: key, AGENT: agent = "echo", PORT: port = "5173" } = process.env;
if (!url || !key) throw new Error("set TURNLOG_URL and TURNLOG_API_KEY");

const html = await readFile(join(import.meta.dirname, "index.html"), "utf8");
const bundle = await build({ entryPoints: [join(import.meta.dirname, "page.tsx")], bundle: true, write: false });

/** @param {string} endUser whose sessions the token opens */
async function mintAccess(endUser) {
  const grant = { endUser, agents: [agent], rights: ["TOKEN_RIGHT_READ", "TOKEN_RIGHT_SEND", "TOKEN_RIGHT_CANCEL"] };
  const response = await fetch(`${url}/turnlog.v1.AdminService/CreateToken`, {
    method: "POST",
    headers: { authorization: `Bearer ${key}`, "content-type": "application/json" },
    body: JSON.stringify({ grant }),
  });
  if (!response.ok) throw new Error(await response.text());

  return { url, agent, token: (await response.json()).token };
}

const server = createServer(async (request, response) => {
  const send = (/** @type {number} */ status, /** @type {string} */ type, /** @type {string} */ body) =>
    response.writeHead(status, { "content-type": `${type}; charset=utf-8`, "cache-control": "no-store" }).end(body);

  if (request.url === "/") return send(200, "text/html", html);
  if (request.url === "/page.js") return send(200, "text/javascript", bundle.outputFiles[0].text);
  if (request.url !== "/access") return send(404, "text/plain", "Not found");

  try {
    // Your sign-in goes here. Without one, every visitor is the same person.
    send(200, "application/json", JSON.stringify(await mintAccess("demo")));
  } catch (error) {
    console.error(error);
    send(502, "text/plain", "Turnlog gave no token");
  }
});

server.listen(Number(port), "127.0.0.1", () => {
  console.log(`http://127.0.0.1:${/** @type {import("node:net").AddressInfo} */ (server.address()).port}`);
});
