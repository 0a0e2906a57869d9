import json


async def test_it_deducts_every_line_and_journals_the_results(lua):
    outcome = await lua.reserve("o", {"A": 3, "B": 1})
    assert (outcome["created"], outcome["order"]["expires_ms"]) == (True, 1_001_000)
    assert lua.entry()["orders"] == [outcome["order"]]
    assert [list(level.values())[:4] for level in lua.entry()["levels"]] == [
        ["A", "default", "10", "3"],
        ["B", "default", "10", "1"],
    ]
    assert await lua.level("A") == (10, 3)


async def test_refusals_follow_their_precedence_and_write_nothing(lua):
    await lua.reserve("o", {"A": 1})
    hopeless = {"A": 99, "X": 1}
    assert await lua.refused("reserve", **lua.order("o", hopeless, fingerprint="g")) == "id_reused"
    assert await lua.refused("reserve", **lua.order("p", hopeless)) == "unknown_sku"
    assert await lua.refused("reserve", **lua.order("p", {"B": 1, "A": 10})) == "insufficient_stock"


async def test_requests_in_one_call_see_each_other_and_make_one_entry(lua):
    lua.commit()
    lua.recalled |= {"o:1": None, "o:2": None}
    decision = await lua.call("reserve", *(lua.order(order, {"A": 6}) for order in "121"))
    first, second, repeat = json.loads(decision.payload)
    assert (second["refusal"]["code"], repeat) == ("insufficient_stock", {"order": first["order"]})
    assert len(decision.entries) == 1


async def test_a_sku_that_is_not_loaded_is_asked_for_and_nothing_is_decided(lua):
    lua.recalled |= {"o:1": None, "o:2": None}
    before = await lua.contents()
    decision = await lua.call("reserve", lua.order("1", {"A": 1}), lua.order("2", {"C": 1, "D": 1}))
    assert (decision.status, sorted(decision.missing())) == ("missing", ["s:C", "s:D"])
    assert await lua.contents() == before
