"""Every subscriber hears every event, in order, while processes and Redis are killed."""

import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import count

import httpx

from tests.events.subscribers import Listener, whole_feed
from tests.support.process import ADMIN_KEY, eventually
from tests.support.shop import lines, ok

TYPES = ["stock.low", "stock.out", "stock.back_in", "stock.recovered", "reservation.held"]
MOST_ORDERS = 5_000


class Trade:
    """Sells one SKU out and gives it back, over and over, and polls the feed as it goes."""

    def __init__(self, urls):
        self.urls, self.held, self.polled, self.going = urls, [], [], True
        self._http = httpx.Client(headers={"Authorization": f"Bearer {ADMIN_KEY}"}, timeout=10)
        self._cursor, self._turns = "0", count()
        self._give_up = time.monotonic() + 240

    def run(self):
        with self._http:
            while self.going and len(self.held) < MOST_ORDERS:
                order = {"order_id": f"o{len(self.held)}", "lines": lines({"A": 10})}
                self._insist("POST", "/v1/reservations", json=order)
                self.held.append(order["order_id"])
                self._insist("POST", f"/v1/reservations/{order['order_id']}/release")
                page = self._insist("GET", f"/v1/events?after={self._cursor}")
                self.polled += page["items"]
                self._cursor = page["next"]
                time.sleep(0.03)

    def goes_on(self):
        target = len(self.held) + 5
        eventually(lambda: len(self.held) >= target)

    def _insist(self, method, path, **options):
        while time.monotonic() < self._give_up:
            url = self.urls[next(self._turns) % len(self.urls)]
            with suppress(httpx.TransportError):
                response = self._http.request(method, url + path, **options)
                if response.status_code != 503:
                    return ok(response)
            time.sleep(0.05)
        raise TimeoutError(path)


def first_arrivals(events):
    return list({event["id"]: event for event in events}.values())


def test_no_event_is_missed_or_out_of_order(deployment, own_redis, receiver):
    deployment.configure(redis_url=own_redis.url, webhook_allowed_networks="127.0.0.1")
    servers = [deployment.serve(), deployment.serve()]
    urls, http = [server.url for server in servers], servers[0].http
    ok(http.post("/v1/webhooks", json={"id": "w", "url": receiver.url, "types": TYPES}))
    listener, trade = Listener(*urls), Trade(urls)
    ok(http.post("/v1/restocks", json={"id": "r", "lines": lines({"A": 10})}))
    with ThreadPoolExecutor() as threads:
        trading = threads.submit(trade.run)
        try:
            for at, victim in enumerate(servers):
                trade.goes_on()
                receiver.statuses.append(500)  # So that a retry is waiting as the process dies.
                eventually(lambda: not receiver.statuses)
                os.killpg(victim.process.pid, signal.SIGKILL)
                trade.goes_on()
                os.kill(int(own_redis.pid_file.read_text()), signal.SIGKILL)
                own_redis.start()
                trade.goes_on()
                servers[at] = deployment.serve(port=victim.port)
            trade.goes_on()
        finally:
            trade.going = False
        trading.result()

    feed = whole_feed(servers[0].http)
    assert [int(event["id"]) for event in feed] == list(range(1, len(feed) + 1))
    assert [each["order_id"] for each in feed if each["type"] == "reservation.held"] == trade.held
    assert [each["type"] for each in feed if each["type"] in TYPES[:4]] == TYPES[:4] * len(
        trade.held
    )
    assert trade.polled == feed
    eventually(lambda: listener.last_id == feed[-1]["id"])
    listener.ended.set()
    assert listener.connections > 2
    assert listener.events == feed
    wanted = [event for event in feed if event["type"] in TYPES]
    eventually(lambda: wanted[-1] in receiver.events())
    assert first_arrivals(receiver.events()) == wanted
