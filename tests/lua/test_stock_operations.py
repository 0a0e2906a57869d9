from inventory.contract import limits
from tests.support.shop import lines


def at_default(field, **values):
    return [{"sku": sku, "location": "default", field: value} for sku, value in values.items()]


async def test_an_adjustment_is_all_or_nothing_and_once(lua):
    too_much = lua.once("a", lines=at_default("delta", A=-1, B=-11))
    assert await lua.refused("adjust", **too_much) == "insufficient_on_hand"
    for created in (True, False):
        outcome = await lua.run("adjust", **lua.once("a", lines=at_default("delta", A=-1, B=-10)))
        assert outcome["created"] == created
    assert await lua.refused("adjust", **too_much) == "id_reused"
    assert (await lua.level("A"), await lua.level("B")) == ((9, 0), (0, 0))


async def test_a_level_keeps_every_digit_up_to_its_limit(lua):
    await lua.run("count", **lua.once("c", lines=at_default("on_hand", A=limits.LEVEL - 1)))
    assert await lua.level("A") == (limits.LEVEL - 1, 0)
    past_it = lua.once("a", lines=at_default("delta", A=2))
    assert await lua.refused("adjust", **past_it) == "invalid_request"


async def test_a_count_adds_the_ledgers_later_movements_and_the_journals(lua):
    lua.now_ms += 10
    await lua.restock(A=3)
    as_of_ms = lua.now_ms - 5
    lua.recalled[f"m:{as_of_ms}\tA"] = '{"default": -1}'
    await lua.run("count", **lua.once("c", lines=at_default("on_hand", A=5), as_of_ms=as_of_ms))
    assert await lua.level("A") == (7, 0)


async def test_a_conflict_refuses_a_count_and_is_skipped_by_an_import(lua):
    stale, fresh = at_default("on_hand", A=1, B=1)
    request = lua.once("c", lines=[stale | {"expected_on_hand": 9}, fresh])
    assert await lua.refused("count", **request) == "count_conflict"
    request["lines"] = [line | {"units": 1} for line in request["lines"]]
    assert (await lua.run("import", **request, reason="May", received=False))["imported"] == {
        "before": [10, 10],
        "after": [10, 1],
        "remarks": [{"line": 1, "what": "conflict"}],
    }
    assert (await lua.level("A"), await lua.level("B")) == ((10, 0), (1, 0))


async def test_a_transfer_leaves_what_is_reserved(lua):
    route = {"from": "default", "to": "shop"}
    seven, eight = (lua.once("t", lines=lines({"A": units}), **route) for units in (7, 8))
    await lua.reserve("o", {"A": 3})
    assert await lua.refused("transfer", **seven) == "unknown_location"
    await lua.location("shop")
    assert await lua.refused("transfer", **eight) == "insufficient_stock"
    await lua.run("transfer", **seven)
    assert (await lua.level("A"), await lua.level("A", "shop")) == ((3, 3), (7, 0))
