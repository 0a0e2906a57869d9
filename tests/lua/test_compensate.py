async def test_a_hold_comes_back_at_its_deadline_and_only_once(lua):
    await lua.reserve("o", {"A": 3})
    for step_ms, released, reserved in ((999, False, 3), (1, True, 0), (1, False, 0)):
        lua.now_ms += step_ms
        assert await lua.run("compensate", order_id="o", expire=True) == {"released": released}
        assert await lua.level("A") == (10, reserved)
    await lua.run("compensate", order_id="o", expire=False)
    assert await lua.level("A") == (10, 0)


async def test_expiry_rechecks_the_state(lua):
    await lua.reserve("o", {"A": 3})
    lua.now_ms += 5000
    await lua.run("confirm", order_id="o")
    assert await lua.run("compensate", order_id="o", expire=True) == {"released": False}
    assert await lua.level("A") == (10, 3)


async def test_release_refusals_follow_their_precedence(lua):
    await lua.reserve("o", {"A": 3}, confirm=True)
    release = {"order_id": "o", "expire": False}
    assert await lua.refused("compensate", **release) == "already_confirmed"
    await lua.run("lock", order_id="o", token="t", ttl_ms=5)
    assert await lua.refused("compensate", **release) == "locked"
    assert await lua.refused("compensate", **release, lock_token="u") == "lock_lost"
    await lua.run("compensate", **release, lock_token="t", if_state="confirmed")
    assert await lua.level("A") == (10, 0)
