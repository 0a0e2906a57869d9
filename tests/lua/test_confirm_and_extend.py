import pytest


async def test_confirm_ends_the_deadline_and_moves_no_stock(lua):
    await lua.reserve("o", {"A": 3})
    order = (await lua.run("confirm", order_id="o"))["order"]
    assert (order["state"], order["version"], "expires_ms" in order) == ("confirmed", 2, False)
    assert lua.entry()["movements"] == []


async def test_extend_counts_from_now(lua):
    await lua.reserve("o", {"A": 3})
    lua.now_ms += 400
    assert (await lua.run("extend", order_id="o", ttl_ms=100))["order"]["expires_ms"] == 1_001_000
    assert (await lua.run("extend", order_id="o", ttl_ms=700))["order"]["expires_ms"] == 1_001_100


@pytest.mark.parametrize("script", ["confirm", "extend"])
async def test_an_expired_order_takes_all_its_stock_again_or_none(lua, script):
    await lua.reserve("o", {"A": 3, "B": 3})
    lua.now_ms += 1000
    await lua.run("compensate", order_id="o", expire=True)
    await lua.reserve("rival", {"B": 8})
    assert await lua.refused(script, order_id="o", ttl_ms=5) == "insufficient_stock"
    await lua.restock(B=1)
    await lua.run(script, order_id="o", ttl_ms=5)
    assert (await lua.level("A"), await lua.level("B")) == ((10, 3), (11, 11))
