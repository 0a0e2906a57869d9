from tests.support.shop import lines


async def test_a_policy_stores_only_what_differs_from_the_default(lua):
    await lua.policy("A", safety_stock=2, active=False)
    await lua.policy("A", "safety_stock")
    assert (await lua.record("s:A"))["policy"] == {"low_stock_threshold": 10, "active": False}


async def test_a_part_knows_how_many_kits_it_is_in(lua):
    await lua.policy("K", components=lines({"A": 1, "B": 1}))
    await lua.policy("L", components=lines({"A": 1}))
    await lua.policy("K", components=lines({"A": 2}))
    assert [(await lua.record(f"s:{sku}")).get("kits") for sku in "AB"] == [2, None]
    nested = {"sku": "L", "set": {"components": lines({"K": 1})}, "clear": []}
    assert await lua.refused("set_policy", **nested) == "policy_conflict"


async def test_locations_are_kept_best_first_and_ties_go_to_the_older(lua):
    for code, priority in (("z", 1), ("a", 1), ("first", -1)):
        await lua.location(code, priority)
    await lua.location("z", 9, if_absent=True)
    codes = [location["code"] for location in (await lua.record("t:"))["locations"]]
    assert codes == ["first", "default", "z", "a"]


async def test_only_a_change_to_what_may_be_sold_needs_a_review(lua):
    assert "follow_up" not in await lua.location("default", 5)
    assert (await lua.location("default", 5, sellable=False))["follow_up"]


async def test_the_rate_limit_and_its_window_change_apart(lua):
    for request, expected in (
        ({"rate_limit": 5}, (5, 60)),
        ({"rate_window_seconds": 7}, (5, 7)),
        ({"no_rate_limit": True}, (None, 7)),
    ):
        settings = (await lua.run("set_store", **{"no_rate_limit": False, **request}))["settings"]
        assert (settings.get("rate_limit"), settings["rate_window_seconds"]) == expected
