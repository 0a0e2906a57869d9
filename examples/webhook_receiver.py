"""Receives webhooks: checks each signature, and acts on each message once.

pip install standardwebhooks
WEBHOOK_SECRET=whsec_... python examples/webhook_receiver.py 9000
"""

import os
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer

from standardwebhooks import Webhook, WebhookVerificationError

LONGEST_BODY = 65_536

# A real receiver keeps these in its database, in the transaction that acts on the message.
seen: set[str] = set()


class Receiver(BaseHTTPRequestHandler):
    timeout = 5

    def do_POST(self) -> None:
        try:
            length = int(self.headers.get("content-length", 0))
            body = self.rfile.read(min(max(length, 0), LONGEST_BODY))
            event = Webhook(os.environ["WEBHOOK_SECRET"]).verify(body, dict(self.headers))
        except (WebhookVerificationError, ValueError):
            self.send_error(401, "Bad signature")
            return
        if self.headers["webhook-id"] not in seen:
            print(f"{event['type']} {event.get('sku') or event.get('order_id')!r}", flush=True)
            seen.add(self.headers["webhook-id"])
        self.send_response(204)
        self.end_headers()


if __name__ == "__main__":
    if len(sys.argv) != 2 or "WEBHOOK_SECRET" not in os.environ:
        sys.exit(__doc__)
    with HTTPServer(("127.0.0.1", int(sys.argv[1])), Receiver) as server:
        print("Listening", flush=True)
        server.serve_forever()
