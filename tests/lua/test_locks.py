import pytest


@pytest.fixture(autouse=True)
async def locked_order(lua):
    await lua.reserve("o", {"A": 1})
    lease = await lua.run("lock", order_id="o", token="holder", ttl_ms=100)
    assert lease == {"fence": 1, "expires_ms": 1_000_100}


async def test_lock_is_refused_until_the_very_millisecond_that_the_lease_ends(lua):
    lua.now_ms += 99
    assert await lua.refused("lock", order_id="o", token="other", ttl_ms=5) == "locked"
    lua.now_ms += 1
    assert (await lua.run("lock", order_id="o", token="other", ttl_ms=5))["fence"] == 2


async def test_extend_lock_checks_the_holder_and_never_shortens(lua):
    assert await lua.refused("extend_lock", order_id="o", token="other", ttl_ms=5) == "lock_lost"
    for ttl_ms in (200, 5):
        lease = await lua.run("extend_lock", order_id="o", token="holder", ttl_ms=ttl_ms)
        assert lease == {"fence": 1, "expires_ms": 1_000_200}
    lua.now_ms += 200
    lapsed = await lua.run("extend_lock", order_id="o", token="holder", ttl_ms=5)
    assert lapsed["refusal"]["code"] == "lock_lost"
    assert "lock" not in lua.entry()["orders"][0]


async def test_release_lock_checks_the_holder(lua):
    for token, released in (("other", False), ("holder", True), ("holder", False)):
        assert await lua.run("release_lock", order_id="o", token=token) == {"released": released}
    [order] = lua.entry()["orders"]
    assert (order["fence"], order["version"], "lock" in order) == (1, 1, False)
