import pytest

from tests.support.shop import ok, refusal


@pytest.fixture(autouse=True)
async def some_trade(shop):
    await shop.location("shop", 1)
    await shop.restock({"Café 50%": 20, "B": 3, "shop": 1}, reason="opening")
    await shop.restock_at("shop", {"B": 1})
    await shop.kit("K", {"B": 1})
    await shop.reserve("z", {"B": 1}, customer_id="c")
    await shop.reserve("y", {"K": 1, "shop": 1}, confirm=True)
    await shop.reserve("x", {"B": 1}, customer_id="c", locations=["shop"])
    await shop.reserve("w", {"Café 50%": 1})
    await shop.act("z", "release")
    await shop.adjust("shop", -1)


async def every(shop, path, field, **filters):
    """Follows the cursor, one item a page."""
    found, cursor = [], {}
    while cursor is not None:
        page = ok(await shop.http.get(path, params={"limit": 1, **filters, **cursor}))
        found += [item[field] for item in page["items"]]
        cursor = page["next"] and {"after": page["next"]}
    return found


@pytest.mark.parametrize(
    ("filters", "orders"),
    [
        ({}, "zyxw"),
        ({"newest_first": "true"}, "wxyz"),
        ({"state": "held"}, "xw"),
        ({"sku": "B"}, "zyx"),
        ({"sku": "B", "state": "confirmed"}, "y"),
        ({"sku": "K"}, "y"),
        ({"sku": "shop"}, "y"),
        ({"location": "shop"}, "x"),
        ({"customer_id": "c"}, "zx"),
        ({"customer_id": "nobody"}, ""),
    ],
)
async def test_reservations_are_found(shop, filters, orders):
    assert await every(shop, "/v1/reservations", "order_id", **filters) == list(orders)


@pytest.mark.parametrize(
    ("filters", "skus"),
    [
        ({}, ["B", "Café 50%", "K", "shop"]),
        ({"q": "CAFÉ"}, ["Café 50%"]),
        ({"q": "%"}, ["Café 50%"]),
        ({"low": "true"}, ["B", "shop"]),
        ({"low": "false"}, ["Café 50%", "K"]),
        ({"out": "true"}, ["shop"]),
        ({"short": "true"}, ["shop"]),
        ({"location": "shop"}, ["B"]),
    ],
)
async def test_stock_is_found(shop, filters, skus):
    assert await every(shop, "/v1/stock", "sku", **filters) == skus


@pytest.mark.parametrize(
    ("sku", "part"),
    [
        ("KIRMIZI", "kırmızı"),
        ("kırmızı iplik", "kırmızı ipl"),
        ("İPLİK", "İplİk"),
        ("ΟΔΟΣ", "οδος"),
        ("οδος", "ΟΔΟΣ"),
        ("Straße", "sTRAßE"),
        ("ЧАШКА", "чаш"),
    ],
)
async def test_a_search_takes_any_letter_case(shop, sku, part):
    await shop.restock({sku: 1})
    assert await every(shop, "/v1/stock", "sku", q=part) == [sku]


async def test_a_list_shows_stock_as_a_read_does(shop):
    for item in ok(await shop.http.get("/v1/stock"))["items"]:
        assert item == await shop.stock(item["sku"])


async def test_movements_say_who_changed_it_and_why(shop):
    path = "/v1/stock/B/movements"
    assert await every(shop, path, "reason", kind="restock") == ["opening", None]
    assert await every(shop, path, "order_id", newest_first="true") == [*"zxyz", None, None]
    assert await every(shop, "/v1/movements", "kind", order_id="z") == ["reserve", "release"]
    assert await every(shop, "/v1/movements", "sku", order_id="y") == ["B", "shop"]


@pytest.mark.parametrize("query", ["after=zz", "after=00", "after=ff", "low=maybe", "q=%00"])
async def test_a_bad_filter_is_refused(shop, query):
    assert refusal(await shop.http.get(f"/v1/stock?{query}")) == (400, "invalid_request")


async def test_a_skus_orders_are_found_however_far_back_they_are(shop, monkeypatch):
    monkeypatch.setattr("inventory.ledger.orders.reservations._NEARBY_ORDERS", 3)
    await shop.restock({"A": 9, "B": 9})
    for number, sku in enumerate("AABBBBAAAA"):
        await shop.reserve(str(number), {sku: 1})
    found, query = [], {"sku": "A", "newest_first": True, "limit": 2, "after": 0}
    while query["after"] is not None:
        page = ok(await shop.http.get("/v1/reservations", params=query))
        found += [order["order_id"] for order in page["items"]]
        query["after"] = page["next"]
    assert found == list("987610")
