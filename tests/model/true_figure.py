"""The promise that the figure is true. These checks hold the service to its own word, so they do
not rest on the model. Each wants a store at rest.
"""

from uuid import uuid4

from tests.admin.pages import Visitor
from tests.model import orders, stock
from tests.model.calls import TTLS, Call
from tests.support.shop import lines, ok

PLENTY = 1000


class Subscriber:
    """Keeps a copy of the stock from `stock.changed` alone."""

    def __init__(self, shop):
        self.shop, self.cursor, self.copy = shop, "0", {}

    async def catch_up(self):
        query = {"after": self.cursor, "limit": 1000}
        page = ok(await self.shop.http.get("/v1/events", params=query))
        self.cursor, events = page["next"], page["items"]
        self.copy |= {e["sku"]: e["stock"] for e in events if e["type"] == "stock.changed"}
        return events

    def check(self, listed):
        shown = {each["sku"]: each["available"] for each in listed}
        assert self.copy == shown, f"the events end on {self.copy}, and the stock is {shown}"


async def check_interfaces(shop):
    admin = await Visitor(shop.app).sign_in(shop)
    listed = ok(await shop.http.get("/v1/stock"))["items"]
    page = await admin.open("/stock")
    rows = {row[0]: row[-1] for row in page.rows if row}
    assert list(rows) == [each["sku"] for each in listed], (page.status, page.text)
    for each in listed:
        sku, figure = each["sku"], each["available"]
        said = f"interfaces disagree on {sku}, which is listed with {figure}"
        assert await shop.stock(sku) == each, said
        assert await shop.offer(sku) == (figure and max(0, figure)), said
        assert _number(rows[sku]) == figure, said
        for level in each["locations"]:
            assert await shop.offer(sku, locations=[level["location"]]) == level["available"], said


def _number(cell):
    digits = "".join(filter(str.isdigit, cell))
    return int(digits) * (1 if cell[0].isdigit() else -1) if digits else None


async def check_by_ordering(shop, send, sku, location=None):
    """Orders one more than the figure, and then the figure. Leaves the stock as it found it."""
    shown = await shop.stock(sku)
    levels = {level["location"]: level for level in shown["locations"]}
    figure = (levels[location] if location else shown)["available"]
    # The figure ignores purchase limits, so they are lifted meanwhile.
    involved = [shown, *[await shop.stock(part["sku"]) for part in shown["components"]]]
    limits = {
        each["sku"]: each["max_per_customer"] for each in involved if each["max_per_customer"]
    }
    for limited in limits:
        ok(await send(Call(stock.set_policy, limited, {"max_per_customer": None})))

    said, outcomes = f"{sku} shows {figure} at {location or 'no location'}, but an order for", []
    if figure is not None:
        outcome = await _order(send, sku, max(0, figure) + 1, location)
        assert outcome != "is taken", f"{said} one more {outcome}"
        outcomes.append(f"N + 1 {outcome}")
    if figure is None or figure > 0:
        outcome = await _order(send, sku, figure or PLENTY, location)
        assert outcome == "is taken", f"{said} that many {outcome}"
        outcomes.append(f"N {outcome}")

    for limited, limit in limits.items():
        ok(await send(Call(stock.set_policy, limited, {"max_per_customer": limit})))
    return outcomes


async def _order(send, sku, quantity, location):
    body = {"order_id": str(uuid4()), "lines": lines({sku: quantity}), "ttl_seconds": TTLS[0]}
    named = {"locations": [location]} if location else {}
    answer = await send(Call(orders.reserve, None, body | named))
    if answer.is_error:
        assert answer.json()["code"] in ("insufficient_stock", "not_for_sale"), answer.text
        return "is refused"
    ok(await send(Call(orders.release, body["order_id"], {})))
    return "waits" if answer.json()["lines"][0]["backordered"] else "is taken"
