from urllib.parse import quote

from tests.support.shop import lines, ok, refusal


async def test_a_restock_creates_skus_and_answers_with_their_stock(shop):
    twice = [*lines({"A": 4, "B": 1}), *lines({"A": 6})]
    answer = ok(await shop.post("/v1/restocks", id="r", lines=twice), 201)
    assert answer == {"id": "r", "items": [await shop.stock("A"), await shop.stock("B")]}
    expected = {
        "sku": "A",
        "on_hand": 10,
        "reserved": 0,
        "available": 10,
        "low_stock_threshold": 10,
        "locations": [
            {
                "location": "default",
                "on_hand": 10,
                "reserved": 0,
                "available": 10,
                "counted_at": None,
            }
        ],
    }
    assert answer["items"][0].items() >= expected.items()


async def test_a_restock_happens_once(shop):
    ok(await shop.post("/v1/restocks", id="r", lines=lines({"A": 4, "B": 1})), 201)
    await shop.lose_redis()
    ok(await shop.post("/v1/restocks", id="r", lines=lines({"B": 1, "A": 4})), 200)
    answer = await shop.post("/v1/restocks", id="r", lines=lines({"A": 5}))
    assert refusal(answer) == (409, "id_reused")
    assert await shop.counts("A") == (4, 0, 4)


async def test_a_restock_at_an_unknown_location_creates_nothing(shop):
    cart = [*lines({"A": 1}), {"sku": "B", "quantity": 1, "location": "moon"}]
    assert refusal(await shop.post("/v1/restocks", id="r", lines=cart)) == (409, "unknown_location")
    assert refusal(await shop.http.get("/v1/stock/A")) == (404, "not_found")


async def test_a_level_is_exact_up_to_its_limit_and_goes_no_further(shop):
    ok(await shop.post("/v1/restocks", id="1", lines=lines({"A": 10**9}) * 1000))
    await shop.reserve("o", {"A": 1})
    answer = await shop.post("/v1/restocks", id="2", lines=lines({"A": 1}))
    assert refusal(answer) == (400, "invalid_request")
    assert await shop.counts("A") == (10**12, 1, 10**12 - 1)


async def test_availability_keeps_the_order_asked_whether_or_not_skus_are_loaded(shop):
    stocked = {f"S{n}": n + 1 for n in range(1200)}
    await shop.restock(stocked)
    asked = ["nothing", *reversed(stocked), "S0"]
    expected = {
        "items": [{"sku": sku, "available": stocked[sku]} for sku in asked[1:]],
        "unknown": ["nothing"],
    }
    assert ok(await shop.post("/v1/availability", skus=asked)) == expected
    await shop.lose_redis()
    assert ok(await shop.post("/v1/availability", skus=asked)) == expected
    assert ok(await shop.post("/v1/availability", skus=[])) == {"items": [], "unknown": []}


async def test_movements_explain_every_unit(shop, clock):
    await shop.restock({"A": 10}, reason="PO 7")
    await shop.reserve("lapsed", {"A": 1})
    await clock.expire()
    await shop.reserve("dropped", {"A": 2})
    await shop.act("dropped", "release")
    await shop.reserve("sold", {"A": 3}, confirm=True)
    await shop.act("sold", "fulfilments", id="f")
    moved = await shop.movements()
    assert [(m["kind"], m["on_hand_delta"], m["reserved_delta"], m["order_id"]) for m in moved] == [
        ("restock", 10, 0, None),
        ("reserve", 0, 1, "lapsed"),
        ("expire", 0, -1, "lapsed"),
        ("reserve", 0, 2, "dropped"),
        ("release", 0, -2, "dropped"),
        ("reserve", 0, 3, "sold"),
        ("fulfil", -3, -3, "sold"),
    ]
    assert (moved[0]["reason"], moved[0]["location"]) == ("PO 7", "default")
    assert (moved[0]["actor"][:4], moved[2]["actor"]) == ("key_", "sweeper")
    assert moved[-2]["at"] == (await shop.order("sold"))["created_at"]


async def test_movements_come_in_pages(shop):
    for quantity in range(1, 5):
        await shop.restock({"A/1": quantity, "B": 9})
    path = f"/v1/stock/{quote('A/1', safe='')}/movements?limit=2"
    first = ok(await shop.http.get(path))
    second = ok(await shop.http.get(f"{path}&after={first['next']}"))
    assert [m["on_hand_delta"] for m in first["items"] + second["items"]] == [1, 2, 3, 4]
    assert second["next"] is None
    assert refusal(await shop.http.get("/v1/stock/C/movements")) == (404, "not_found")
