"""Faults in stock rules that shops have reported against other inventory systems."""

from tests.support.shop import ok, refusal


async def ship(shop, order_id, quantities, **options):
    ok(await shop.reserve(order_id, quantities, confirm=True))
    ok(await shop.act(order_id, "fulfilments", id="f", **options))


async def test_a_stale_admin_form_cannot_erase_a_sale(shop):
    await shop.restock({"A": 10})
    await ship(shop, "o", {"A": 2})
    answer = await shop.count("A", 10, expected_on_hand=10)
    assert refusal(answer) == (409, "count_conflict")
    assert answer.json()["conflicts"] == [{"sku": "A", "location": "default", "on_hand": 8}]
    assert await shop.counts("A") == (8, 0, 8)


async def test_a_stale_snapshot_brings_no_sold_units_back(shop, clock):
    await shop.restock({"A": 10})
    taken_at = await clock.now()
    await ship(shop, "o", {"A": 4})
    ok(await shop.count("A", 10, as_of=taken_at), 201)
    assert await shop.counts("A") == (6, 0, 6)


async def test_what_availability_sums_can_be_reserved(shop):
    await shop.location("shop", 1)
    await shop.restock({"A": 1})
    await shop.restock_at("shop", {"A": 1})
    assert await shop.offer("A") == 2
    ok(await shop.reserve("o", {"A": 2}))
    assert await shop.held("o") == {"A": {"default": 1, "shop": 1}}


async def test_an_order_does_not_compete_with_itself(shop):
    await shop.restock({"A": 6})
    await shop.reserve("o", {"A": 5})
    ok(await shop.amend("o", {"A": 6}))
    assert await shop.counts("A") == (6, 6, 0)
    answer = await shop.amend("o", {"A": 7})
    assert answer.json()["shortages"] == [{"sku": "A", "requested": 7, "available": 6}]
    ok(await shop.amend("o", {"A": 2}))
    assert await shop.counts("A") == (6, 2, 4)


async def test_a_kit_and_a_loose_line_share_their_part(shop):
    await shop.restock({"A": 2})
    await shop.kit("K", {"A": 2})
    answer = await shop.reserve("o", {"K": 1, "A": 1})
    assert answer.json()["shortages"] == [{"sku": "A", "requested": 3, "available": 2}]
    assert await shop.counts("A") == (2, 0, 2)


async def test_saving_a_policy_again_raises_no_alert(shop):
    await shop.policy("A", low_stock_threshold=5)
    await shop.restock({"A": 6})
    before = len(await shop.alerts())
    await shop.reserve("o", {"A": 2})
    for _ in range(3):
        ok(await shop.policy("A", low_stock_threshold=5))
    assert (await shop.alerts())[before:] == [("stock.low", "A", 4)]
