import pytest

from tests.support.shop import lines, ok, refusal


@pytest.fixture(autouse=True)
async def stocked(shop):
    await shop.restock({"A": 10, "B": 10})


async def test_a_policy_changes_only_the_fields_given_and_creates_the_sku(shop):
    await shop.policy("NEW", safety_stock=2, max_per_customer=3)
    stock = ok(await shop.policy("NEW", max_per_customer=None, backorder_limit=4), 200)
    assert stock == await shop.stock("NEW")
    assert stock == {
        "sku": "NEW",
        "on_hand": 0,
        "reserved": 0,
        "available": 0,
        "name": None,
        "backordered": 0,
        "low_stock_threshold": 10,
        "safety_stock": 2,
        "backorder_limit": 4,
        "max_per_customer": None,
        "components": [],
        "tracked": True,
        "active": True,
        "locations": [],
    }
    assert await shop.alerts() == []


async def test_safety_stock_is_never_offered(shop):
    await shop.policy("A", safety_stock=3)
    assert (await shop.offer("A"), await shop.alerts()) == (7, [("stock.low", "A", 7)])
    assert refusal(await shop.reserve("o", {"A": 8})) == (409, "insufficient_stock")
    ok(await shop.reserve("o", {"A": 7}))


async def test_an_untracked_sku_is_always_there_and_never_moves(shop):
    assert ok(await shop.policy("POST", tracked=False))["available"] is None
    await shop.kit("GIFT", {"A": 1, "POST": 1})
    assert (await shop.offer("POST"), await shop.offer("GIFT")) == (None, 10)
    ok(await shop.reserve("o", {"POST": 10**9, "GIFT": 1}, confirm=True))
    await shop.policy("POST", tracked=True)
    ok(await shop.amend("o", {"POST": 10**9, "GIFT": 1, "A": 1}, if_state="confirmed"))
    assert ok(await shop.act("o", "fulfilments", id="1"))["state"] == "fulfilled"
    ok(await shop.act("o", "returns", id="1", lines=lines({"POST": 1})))
    assert (await shop.counts("POST"), await shop.counts("A")) == ((0, 0, 0), (8, 0, 8))


async def test_a_line_that_grows_is_tracked_as_its_sku_is_today(shop):
    await shop.policy("A", tracked=False)
    await shop.kit("K", {"A": 1})
    await shop.reserve("o", {"A": 1, "K": 1})
    await shop.policy("A", tracked=True)
    for grown in ({"A": 11, "K": 1}, {"A": 1, "K": 11}):
        assert refusal(await shop.amend("o", grown)) == (409, "insufficient_stock")
    ok(await shop.amend("o", {"A": 2, "K": 2}))
    assert await shop.counts("A") == (10, 4, 6)

    await shop.reserve("paid", {"B": 10, "A": 1}, confirm=True)
    await shop.act("paid", "fulfilments", id="1", lines=lines({"B": 10}))
    ok(await shop.policy("B", tracked=False))
    ok(await shop.amend("paid", {"B": 15, "A": 1}, if_state="confirmed"))


async def test_an_old_recipe_cannot_hold_a_part_that_has_become_a_kit(shop, clock):
    await shop.policy("PART", backorder_limit=1)
    await shop.kit("K", {"PART": 1})
    await shop.reserve("o", {"K": 1})
    await clock.expire()
    await shop.kit("K", {"A": 1})
    ok(await shop.policy("PART", backorder_limit=0, components=lines({"B": 1})))
    assert refusal(await shop.act("o", "confirm", force=True)) == (409, "not_stocked")


async def test_an_inactive_sku_takes_no_new_holds_but_open_orders_go_on(shop):
    await shop.kit("K", {"A": 1})
    await shop.reserve("open", {"A": 1})
    await shop.policy("A", active=False)
    assert (await shop.offer("A"), await shop.offer("K")) == (0, 0)
    assert refusal(await shop.reserve("o", {"K": 1})) == (409, "not_for_sale")
    assert refusal(await shop.amend("open", {"A": 2})) == (409, "not_for_sale")
    ok(await shop.amend("open", {"A": 1, "B": 1}))
    ok(await shop.act("open", "confirm"))
    ok(await shop.act("open", "fulfilments", id="1"))


async def test_an_order_keeps_the_recipe_that_it_was_held_with(shop, clock):
    await shop.kit("K", {"A": 2, "B": 1})
    [line] = ok(await shop.reserve("o", {"K": 2}))["lines"]
    assert line["components"] == lines({"A": 2, "B": 1})
    assert await shop.counts("K") == (0, 0, 3)
    await shop.kit("K", {"B": 5})
    await clock.expire()
    await shop.act("o", "confirm")
    await shop.act("o", "fulfilments", id="1")
    await shop.act("o", "returns", id="1", lines=lines({"K": 1}))
    assert (await shop.counts("A"), await shop.counts("B")) == ((8, 0, 8), (9, 0, 9))
    assert "K" not in {sku for _, sku, _ in await shop.alerts()}


@pytest.mark.parametrize(
    ("sku", "policy", "reason"),
    [
        ("B", {"components": lines({"A": 1})}, "stock or orders of its own"),
        ("NEW", {"components": lines({"K": 1})}, "one level deep"),
        ("NEW", {"components": lines({"NEW": 1})}, "one level deep"),
        ("PART", {"components": lines({"A": 1})}, "a part of another kit"),
        ("K", {"safety_stock": 1}, "from its parts"),
        ("A", {"tracked": False}, "orders hold units"),
    ],
)
async def test_a_policy_that_makes_no_sense_is_refused_with_the_reason(shop, sku, policy, reason):
    await shop.policy("PART")
    await shop.kit("K", {"PART": 1})
    await shop.reserve("o", {"A": 1})
    answer = await shop.policy(sku, **policy)
    assert refusal(answer) == (409, "policy_conflict")
    assert reason in answer.json()["detail"]
    assert refusal(await shop.http.get("/v1/stock/NEW")) == (404, "not_found")


async def test_a_kit_has_known_parts_and_no_stock_until_it_is_taken_apart(shop):
    assert refusal(await shop.policy("K", components=lines({"X": 1}))) == (409, "unknown_sku")
    await shop.kit("K", {"A": 10**9})
    assert (
        refusal(await shop.post("/v1/restocks", id="r", lines=lines({"K": 1})))[1] == "not_stocked"
    )
    assert (await shop.reserve("o", {"K": 10**9}, force=True)).json()["field"] == "lines"
    ok(await shop.policy("K", components=None))
    await shop.restock({"K": 1})


async def test_a_limit_spans_a_customers_orders_and_kits(shop):
    await shop.kit("K", {"A": 2})
    ok(await shop.reserve("before the limit", {"A": 1}, customer_id="c"))
    await shop.policy("A", max_per_customer=4)
    ok(await shop.reserve("kit", {"K": 1}, customer_id="c"))
    answer = await shop.reserve("o", {"A": 2}, customer_id="c")
    assert refusal(answer) == (409, "purchase_limit")
    assert answer.json()["limits"] == [{"sku": "A", "limit": 4, "requested": 2, "remaining": 1}]
    assert refusal(await shop.amend("kit", {"K": 2})) == (409, "purchase_limit")
    assert refusal(await shop.reserve("o", {"A": 1})) == (409, "purchase_limit")
    ok(await shop.reserve("o", {"A": 4}, customer_id="d"))


async def test_what_was_released_expired_or_returned_does_not_count(shop, clock):
    await shop.policy("A", max_per_customer=2)
    await shop.reserve("lapsed", {"A": 2}, customer_id="c")
    await clock.expire()
    ok(await shop.reserve("part", {"A": 2}, customer_id="c", confirm=True))
    assert refusal(await shop.act("lapsed", "confirm")) == (409, "purchase_limit")
    await shop.act("part", "fulfilments", id="1", lines=lines({"A": 1}))
    await shop.act("part", "release", if_state="confirmed")
    assert refusal(await shop.reserve("o", {"A": 2}, customer_id="c")) == (409, "purchase_limit")
    await shop.act("part", "returns", id="1", lines=lines({"A": 1}))
    ok(await shop.reserve("o", {"A": 2}, customer_id="c"))


async def test_a_limit_holds_within_a_batch_and_when_a_guest_signs_in(shop):
    await shop.reserve("guest", {"A": 1})
    await shop.policy("A", max_per_customer=2)
    orders = [{"order_id": f"o{n}", "customer_id": "c", "lines": lines({"A": 1})} for n in range(3)]
    results = ok(await shop.post("/v1/batch/reservations", reservations=orders))["results"]
    assert [result["status"] for result in results] == [201, 201, 409]
    assert refusal(await shop.amend("guest", {"A": 1}, customer_id="c")) == (409, "purchase_limit")


async def test_force_skips_the_limits_and_backorders_the_shortfall_for_admins_only(shop):
    await shop.policy("A", max_per_customer=1, active=False, safety_stock=2)
    ok(await shop.reserve("o", {"A": 12}, force=True, confirm=True), 201)
    assert await shop.held("o") == {"A": {"default": 10, None: 2}}
    checkout = await shop.client("checkout")
    order = {"order_id": "p", "lines": lines({"A": 1}), "force": True}
    assert refusal(await checkout.post("/v1/reservations", json=order)) == (403, "forbidden")
    answer = await checkout.post("/v1/reservations/o/confirm", json={"force": True})
    assert refusal(answer) == (403, "forbidden")
    answer = await checkout.post("/v1/batch/reservations", json={"reservations": [order]})
    assert ok(answer)["results"][0]["status"] == 403
