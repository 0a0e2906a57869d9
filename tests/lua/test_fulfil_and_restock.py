PARCEL = {"order_id": "o", "id": "1", "operation": "fulfil 1", "fingerprint": "f"}


async def test_fulfil_lowers_both_counts_once(lua):
    await lua.reserve("o", {"A": 3}, confirm=True)
    lines = [{"sku": "A", "quantity": 2}]
    assert (await lua.run("fulfil", **PARCEL, lines=lines))["created"]
    assert lua.entry()["records"] == [
        {"name": "p:fulfil 1", "record": {"fingerprint": "f"}, "is_new": True}
    ]
    assert "created" not in await lua.run("fulfil", **PARCEL, lines=lines)
    assert await lua.level("A") == (8, 1)


async def test_fulfil_refusals_follow_their_precedence(lua):
    too_many = [{"sku": "A", "quantity": 4}]
    assert await lua.refused("fulfil", **PARCEL, lines=too_many) == "not_found"
    await lua.reserve("o", {"A": 3})
    assert await lua.refused("fulfil", **PARCEL, lines=too_many, lock_token="t") == "lock_lost"
    assert await lua.refused("fulfil", **PARCEL, lines=too_many) == "not_confirmed"
    await lua.run("confirm", order_id="o")
    assert await lua.refused("fulfil", **PARCEL, lines=too_many) == "exceeds_reserved"


async def test_restock_journals_only_the_skus_that_are_new(lua):
    outcome = await lua.restock(A=1, C=2)
    assert [(item["sku"], item["available"]) for item in outcome["stock"]] == [("A", 11), ("C", 2)]
    assert [policy["sku"] for policy in lua.entry()["skus"]] == ["C"]


async def test_restock_adds_all_its_lines_or_none(lua):
    lines = [
        {"sku": "A", "location": "default", "delta": 1},
        {"sku": "B", "location": "default", "delta": 10**12},
    ]
    code = await lua.refused("restock", id="r", operation="r", fingerprint="f", lines=lines)
    assert code == "invalid_request"
