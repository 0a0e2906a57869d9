from tests.support.shop import lines


def amendment(quantities, **options):
    return {"order_id": "o", "lines": lines(quantities), "fingerprint": repr(quantities), **options}


async def test_an_amendment_moves_only_the_difference(lua):
    await lua.reserve("o", {"A": 6, "B": 1})
    await lua.run("amend", **amendment({"A": 10, "B": 1}))
    assert [list(movement.values())[:5] for movement in lua.entry()["movements"]] == [
        ["A", "default", "amend", "0", "4"]
    ]
    assert await lua.refused("amend", **amendment({"A": 11})) == "insufficient_stock"
    await lua.run("amend", **amendment({"A": 1}))
    assert (await lua.level("A"), await lua.level("B")) == ((10, 1), (10, 0))


async def test_amend_refusals_follow_their_precedence(lua):
    await lua.reserve("o", {"A": 3}, confirm=True)
    await lua.run("fulfil", **lua.once("f", order_id="o", lines=lines({"A": 2})))
    await lua.run("lock", order_id="o", token="t", ttl_ms=5)
    request = amendment({"X": 1}, expected_version=1)
    for code, remedy in (
        ("locked", {"lock_token": "t"}),
        ("already_confirmed", {"if_state": "confirmed"}),
        ("version_conflict", {"expected_version": 2}),
        ("below_fulfilled", {"lines": lines({"A": 2, "X": 1})}),
        ("unknown_sku", {"lines": lines({"A": 2})}),
    ):
        assert await lua.refused("amend", **request) == code
        request |= remedy
    assert (await lua.run("amend", **request))["order"]["state"] == "fulfilled"


async def test_a_return_shelves_a_kits_parts_once(lua):
    await lua.policy("K", components=lines({"A": 2, "B": 1}))
    await lua.reserve("o", {"K": 2}, confirm=True)
    parcel = {"order_id": "o", "lines": lines({"K": 1}), "restock": True, "location": "default"}
    assert await lua.refused("take_back", **lua.once("r", **parcel)) == "exceeds_fulfilled"
    await lua.run("fulfil", **lua.once("f", order_id="o"))
    for created in (True, None):
        assert (await lua.run("take_back", **lua.once("r", **parcel))).get("created") == created
    elsewhere = parcel | {"location": "moon"}
    assert await lua.refused("take_back", **lua.once("r", **elsewhere)) == "id_reused"
    assert await lua.refused("take_back", **lua.once("s", **elsewhere)) == "unknown_location"
    assert (await lua.level("A"), await lua.level("B")) == ((8, 0), (9, 0))
