"""An MCP server that gives each end user their own orders. It learns who is asking from Turnlog's signed header."""

import os

import jwt
from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp_types import ToolAnnotations

PORT = int(os.environ.get("PORT", "8100"))
TENANT = os.environ.get("TENANT", "dev")
ORDERS = {"ada": ["A-17: a blue teapot, shipped"], "bob": ["B-4: six mugs, being glazed"]}

keys = jwt.PyJWKClient(os.environ["TURNLOG_URL"] + "/.well-known/jwks.json")
server = MCPServer("orders")


def end_user(context: Context) -> str:
    token = (context.headers or {}).get("turnlog-identity", "")
    try:
        claims = jwt.decode(
            token,
            keys.get_signing_key_from_jwt(token),
            algorithms=["ES256"],
            issuer=f"turnlog:{TENANT}",  # Other tenants' tokens are signed with the same key.
            audience=f"http://127.0.0.1:{PORT}/mcp",  # The `url` in the agent's file
            options={"require": ["sub"]},
        )
    except jwt.PyJWTError as error:
        raise ToolError(f"The caller is not known: {error}") from error
    return str(claims["sub"])


@server.tool(annotations=ToolAnnotations(read_only_hint=True), structured_output=False)
def list_orders(context: Context) -> str:
    """Lists the customer's orders."""
    return "\n".join(ORDERS.get(end_user(context), [])) or "There are no orders."


server.run("streamable-http", port=PORT)
