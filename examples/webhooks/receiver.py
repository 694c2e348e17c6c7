"""Prints each change that Turnlog posts, once its signature has been checked."""

import os
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from standardwebhooks.webhooks import Webhook, WebhookVerificationError

webhook = Webhook(os.environ["WEBHOOK_SECRET"])


class Receiver(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers.get("content-length", "0")))
        try:
            change = webhook.verify(body, dict(self.headers))["data"]
        except WebhookVerificationError:
            self.send_error(401)
            return

        # A change may come twice. To act on it once, remember the header `webhook-id`.
        print(change["type"], ascii(change.get("sessionId")), flush=True)
        self.send_response(204)
        self.end_headers()


server = ThreadingHTTPServer(("127.0.0.1", int(os.environ.get("PORT", "8200"))), Receiver)
print(f"Listening on port {server.server_port}", flush=True)
server.serve_forever()
