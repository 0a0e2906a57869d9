"""A change of settings touches only what it names, and can refuse to overwrite another's."""

import asyncio

import pytest

from tests.support.shop import lines, ok, refusal


async def put(shop, code, **fields):
    return await shop.http.put(f"/v1/locations/{code}", json=fields)


@pytest.mark.parametrize("closed", [{"sellable": False}, {"explicit_only": True}])
@pytest.mark.parametrize("change", [{"name": "Damaged"}, {"priority": 2}])
async def test_renaming_does_not_open_the_damaged_cage(shop, closed, change):
    before = await shop.location("cage", 9, name="Cage", **closed)
    await shop.restock_at("cage", {"A": 7})
    assert ok(await put(shop, "cage", **change)) == before | change
    assert await shop.counts("A") == (7, 0, 0)


async def test_only_a_new_location_needs_a_priority(shop):
    answer = await put(shop, "cage", name="Cage")
    assert (answer.status_code, answer.json()["field"]) == (400, "priority")


async def test_of_two_admins_who_change_one_policy_one_is_told(shop):
    await shop.restock({"A": 9})
    edits = [shop.policy("A", safety_stock=n, expected={"safety_stock": 0}) for n in (2, 3)]
    won, told = sorted(await asyncio.gather(*edits), key=lambda answer: answer.status_code)
    assert refusal(told) == (409, "policy_conflict")
    assert await shop.stock("A") == ok(won)


async def test_of_two_admins_who_change_one_location_one_is_told(shop):
    edits = [put(shop, "default", priority=n, expected={"priority": 0}) for n in (2, 3)]
    won, told = sorted(await asyncio.gather(*edits), key=lambda answer: answer.status_code)
    assert refusal(told) == (409, "policy_conflict")
    assert ok(await shop.http.get("/v1/locations"))["items"] == [ok(won)]


async def test_admins_who_change_different_fields_both_succeed(shop):
    ok(await shop.policy("A", safety_stock=2, expected={"safety_stock": 0}))
    shown = ok(await shop.policy("A", max_per_customer=1, expected={"max_per_customer": None}))
    assert (shown["safety_stock"], shown["max_per_customer"]) == (2, 1)


async def test_a_stale_recipe_is_noticed(shop):
    await shop.restock({"A": 9, "B": 9})
    await shop.kit("K", {"A": 2})
    answer = await shop.policy("K", active=False, expected={"components": lines({"A": 1})})
    assert refusal(answer) == (409, "policy_conflict")
    ok(await shop.policy("K", active=False, expected={"components": lines({"A": 2})}))


async def test_a_conflict_creates_nothing(shop):
    answer = await shop.policy("A", safety_stock=1, expected={"safety_stock": 5})
    assert refusal(answer) == (409, "policy_conflict")
    assert (await shop.http.get("/v1/stock/A")).status_code == 404
    answer = await put(shop, "cage", priority=1, expected={"sellable": True})
    assert refusal(answer) == (409, "policy_conflict")
    assert len(ok(await shop.http.get("/v1/locations"))["items"]) == 1
