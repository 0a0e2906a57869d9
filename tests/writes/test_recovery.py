"""The write path under each fault that it is built for, one at a time and exactly placed."""

import asyncio
import json

import pytest
from sqlalchemy import text

from inventory.contract import limits
from inventory.contract.refusals import Unavailable
from inventory.engine import working_set
from inventory.engine.connection import Engine
from inventory.workers.upkeep import Upkeep
from inventory.writes import write_path
from tests.support.process import free_port
from tests.support.shop import lines, ok, refusal
from tests.support.steps import (
    commit_only,
    decide_only,
    recall_for,
    redis_keys,
    reserve_command,
    snapshot,
)


@pytest.fixture(autouse=True)
async def two_in_stock(shop):
    await shop.restock({"A": 2})


@pytest.fixture
def redis(shop):
    return shop.service.engine.redis


def once_after(monkeypatch, step, fault):
    """Runs `fault` after the write path's next use of a step."""
    real = getattr(write_path, step)

    async def faulty(*arguments, **options):
        monkeypatch.setattr(write_path, step, real)
        result = await real(*arguments, **options)
        await fault()
        return result

    monkeypatch.setattr(write_path, step, faulty)


async def lose_reply():
    raise Unavailable("The reply was lost")


@pytest.mark.parametrize("fault", ["state", "journal", "head", "wrong type", "old snapshot"])
async def test_a_sale_survives_damage_to_redis(shop, redis, fault):
    restore = await snapshot(shop)
    ok(await shop.reserve("first", {"A": 2}), 201)
    state, journal = await redis_keys(shop)
    damage = {
        "state": lambda: redis.delete(state),
        "journal": lambda: redis.delete(journal),
        "head": lambda: redis.hdel(state, "head"),
        "wrong type": lambda: redis.set(state, "x"),
        "old snapshot": restore,
    }
    await damage[fault]()
    assert refusal(await shop.reserve("second", {"A": 1})) == (409, "insufficient_stock")
    ok(await shop.reserve("first", {"A": 2}), 200)
    assert await redis.exists(state, journal) == 0


async def test_a_stale_redis_answers_no_read(shop):
    restore = await snapshot(shop)
    await shop.reserve("o", {"A": 2})
    await restore()
    assert ok(await shop.post("/v1/availability", skus=["A"]))["items"][0]["available"] == 0
    assert await shop.counts("A") == (2, 2, 0)


async def test_of_two_primaries_only_one_sells_the_last_units(shop, monkeypatch):
    restore, head = await snapshot(shop), await shop.head()
    rival = await decide_only(shop, reserve_command("rival", {"A": 2}))
    await restore()
    once_after(monkeypatch, "decide", lambda: commit_only(shop, head, rival))
    assert refusal(await shop.reserve("o", {"A": 2})) == (409, "insufficient_stock")
    assert (await shop.order("rival"))["state"] == "held"


async def test_a_refusal_that_rests_on_a_lost_entry_is_not_sent(shop, monkeypatch):
    await decide_only(shop, reserve_command("never committed", {"A": 2}))

    async def end_generation():
        await shop.lose_redis()
        await shop.restock({"B": 1})

    once_after(monkeypatch, "decide", end_generation)
    ok(await shop.reserve("o", {"A": 2}), 201)


async def test_a_write_that_a_peer_committed_keeps_its_first_outcome(shop, monkeypatch):
    async def peer_commits_then_generation_ends():
        await shop.restock({"B": 1})
        await shop.lose_redis()
        await shop.restock({"B": 1})

    once_after(monkeypatch, "decide", peer_commits_then_generation_ends)
    ok(await shop.reserve("o", {"A": 1}), 201)
    assert await shop.counts("A") == (2, 1, 1)


async def test_an_ended_generations_entries_are_barred_for_good(shop):
    head = await shop.head()
    late = await decide_only(shop, reserve_command("late", {"A": 2}))
    await shop.lose_redis()
    assert refusal(await shop.reserve("o", {"A": 3})) == (409, "insufficient_stock")
    assert (await commit_only(shop, head, late)).held == []
    assert await shop.counts("A") == (2, 0, 2)


@pytest.mark.parametrize("step", ["decide", "commit"])
async def test_a_retry_after_a_lost_reply_takes_effect_once(shop, monkeypatch, step):
    once_after(monkeypatch, step, lose_reply)
    answer = await shop.reserve("o", {"A": 1})
    assert (refusal(answer), answer.headers["retry-after"]) == ((503, "unavailable"), "1")
    ok(await shop.reserve("o", {"A": 1}), 200)
    assert await shop.counts("A") == (2, 1, 1)


async def test_a_script_that_stopped_halfway_is_noticed(shop, redis):
    await decide_only(shop, reserve_command("half", {"A": 2}))
    state, journal = await redis_keys(shop)
    await redis.xdel(journal, f"{json.loads(await redis.hget(state, 'head'))['seq']}-0")
    ok(await shop.reserve("o", {"A": 2}), 201)


async def test_scripts_are_loaded_again_when_redis_forgets_them(shop, redis):
    await redis.script_flush()
    ok(await shop.reserve("o", {"A": 1}), 201)


async def test_a_full_redis_refuses_writes_and_can_still_forget(shop, redis):
    head = await shop.head()
    await redis.config_set("maxmemory", 1)
    try:
        assert refusal(await shop.reserve("o", {"A": 1})) == (503, "unavailable")
        assert await shop.counts("A") == (2, 0, 2)
        await working_set.forget(shop.service.engine, [head])
    finally:
        await redis.config_set("maxmemory", 0)
    assert await redis.xlen((await redis_keys(shop))[1]) == 0
    ok(await shop.reserve("o", {"A": 1}), 201)


async def test_a_poison_order_fails_alone(shop):
    await shop.restock({"A": 20})
    table = "ALTER TABLE inventory.reservations"
    await shop.sql(f"{table} ADD CONSTRAINT poison CHECK (order_id <> 'o7') NOT VALID")
    try:
        orders = [{"order_id": f"o{n}", "lines": lines({"A": 1})} for n in range(12)]
        results = ok(await shop.post("/v1/batch/reservations", reservations=orders))["results"]
    finally:
        await shop.sql(f"{table} DROP CONSTRAINT poison")
    assert [result["status"] for result in results] == [201] * 7 + [500] + [201] * 4
    assert await shop.counts("A") == (22, 11, 11)


async def test_a_peers_poison_fails_no_replay(shop, monkeypatch):
    await shop.restock({"A": 20})
    ok(await shop.reserve("o", {"A": 1}), 201)
    real, strikes = write_path.decide, [1, 2, 3]

    async def after_poison(*arguments):
        if strikes:
            strikes.pop()
            command = reserve_command("bad", {"A": 1})
            await decide_only(shop, command, await recall_for(shop, *command.recall, "s:A", "t:"))
        return await real(*arguments)

    monkeypatch.setattr(write_path, "decide", after_poison)
    table = "ALTER TABLE inventory.reservations"
    await shop.sql(f"{table} ADD CONSTRAINT poison CHECK (order_id <> 'bad') NOT VALID")
    try:
        ok(await shop.reserve("o", {"A": 1}), 200)
    finally:
        await shop.sql(f"{table} DROP CONSTRAINT poison")


async def test_a_dead_workers_tail_is_committed_with_no_write(shop):
    await decide_only(shop, reserve_command("orphan", {"A": 1}))
    assert await shop.differences() == []
    await Upkeep(shop.service).tick()
    await shop.store.batcher.drain()
    assert (await shop.order("orphan"))["state"] == "held"


async def test_a_full_tail_is_committed_before_new_work(shop):
    await shop.restock({"A": 100})
    for n in range(limits.UNCOMMITTED_ENTRIES):
        await decide_only(shop, reserve_command(f"o{n}", {"A": 1}))
    assert (await decide_only(shop, reserve_command("more", {"A": 1}))).status == "backlog"
    ok(await shop.reserve("more", {"A": 1}), 201)
    assert await shop.counts("A") == (102, 65, 37)


async def test_redis_keeps_skus_and_forgets_committed_orders(shop, redis):
    await shop.reserve("o", {"A": 1})
    upkeep = Upkeep(shop.service)
    await upkeep.tick(now=0)
    await upkeep.tick(now=limits.REMEMBER_SECONDS)
    state, journal = await redis_keys(shop)
    assert sorted(await redis.hkeys(state)) == [b"head", b"s:A", b"t:"]
    assert await redis.xlen(journal) == 0
    assert min(await redis.ttl(state), await redis.ttl(journal)) > 0
    ok(await shop.reserve("o", {"A": 1}), 200)


async def test_a_recall_from_before_forgetting_is_repeated(shop, monkeypatch):
    async def same_order_is_committed_and_forgotten():
        await shop.reserve("o", {"A": 1})
        await working_set.forget(shop.service.engine, [await shop.head()])

    generation = (await shop.head()).generation
    once_after(monkeypatch, "recall", same_order_is_committed_and_forgotten)
    ok(await shop.reserve("o", {"A": 1}), 200)
    assert (await shop.head()).generation == generation


async def test_a_ledger_that_went_back_in_time_wins(shop):
    await shop.reserve("o", {"A": 1})
    backup = await shop.head()
    await shop.act("o", "lock", token="after the backup")
    await working_set.forget(shop.service.engine, [await shop.head()])
    await shop.sql(f"DELETE FROM inventory.tokens WHERE store_id = {{id}} AND seq > {backup.seq}")
    head = f"seq = {backup.seq}, token = '{backup.token}'"
    await shop.sql(f"UPDATE inventory.stores SET {head} WHERE id = {{id}}")
    ok(await shop.reserve("next", {"A": 1}), 201)
    assert (await shop.head()).generation != backup.generation


async def test_a_commit_that_the_ledger_lost_is_sent_again_while_redis_has_it(shop):
    head = "seq, token, at_ms, last_order, last_movement, last_event, last_alert"
    await shop.sql("CREATE TABLE kept_{id} AS SELECT * FROM inventory.stores WHERE id = {id}")
    ok(await shop.reserve("first", {"A": 2}), 201)
    await shop.sql("UPDATE inventory.levels SET reserved = 0 WHERE store_id = {id}")
    await shop.sql("DELETE FROM inventory.reservations WHERE store_id = {id}")
    for table, column, last in (
        ("movements", "id", "last_movement"),
        ("events", "last_id", "last_event"),
        ("tokens", "seq", "seq"),
    ):
        newer = f"{column} > (SELECT {last} FROM kept_{{id}})"
        await shop.sql(f"DELETE FROM inventory.{table} WHERE store_id = {{id}} AND {newer}")
    await shop.sql(
        f"UPDATE inventory.stores SET ({head}) = (SELECT {head} FROM kept_{{id}}) WHERE id = {{id}}"
    )
    await shop.sql("DROP TABLE kept_{id}")
    assert refusal(await shop.reserve("second", {"A": 1})) == (409, "insufficient_stock")
    assert (await shop.order("first"))["state"] == "held"


async def test_time_does_not_follow_a_clock_that_goes_wrong_backwards(shop, clock):
    first = ok(await shop.reserve("first", {"A": 1}))
    await clock.advance(-(10**9))
    try:
        await shop.lose_redis()
        assert ok(await shop.reserve("second", {"A": 1}))["created_at"] == first["created_at"]
    finally:
        await clock.advance(10**9)


async def test_a_stalled_ledger_gives_503_at_the_deadline(shop, monkeypatch):
    monkeypatch.setattr(limits, "DEADLINE_SECONDS", 0.3)
    async with shop.service.ledger.transaction(seconds=None) as connection:
        await connection.execute(
            text(f"SELECT FROM inventory.stores WHERE id = {shop.id} FOR UPDATE")
        )
        answers = await asyncio.gather(*(shop.reserve("o", {"A": 1}) for _ in range(5)))
    assert {refusal(answer) for answer in answers} == {(503, "unavailable")}
    monkeypatch.undo()
    ok(await shop.reserve("o", {"A": 1}))
    assert await shop.counts("A") == (2, 1, 1)


async def test_without_redis_reads_come_from_the_ledger(shop, monkeypatch):
    await shop.reserve("o", {"A": 1})
    from_redis = await shop.stock("A")
    monkeypatch.setattr(shop.store.link, "engine", Engine(f"redis://127.0.0.1:{free_port()}"))
    assert refusal(await shop.reserve("next", {"A": 1})) == (503, "unavailable")
    assert await shop.stock("A") == from_redis


async def test_without_postgres_loaded_skus_are_still_read(shop, monkeypatch):
    async def away(*_, **__):
        await lose_reply()

    monkeypatch.setattr(shop.service.ledger, "query", away)
    monkeypatch.setattr(shop.service.ledger, "call", away)
    monkeypatch.setattr(shop.service.ledger.urgent, "call", away)
    monkeypatch.setattr(shop.service.ledger, "fetch", away)
    assert await shop.counts("A") == (2, 0, 2)
    assert ok(await shop.post("/v1/availability", skus=["A"]))["items"][0]["available"] == 2
    assert refusal(await shop.post("/v1/availability", skus=["B"])) == (503, "unavailable")
    assert refusal(await shop.reserve("o", {"A": 1})) == (503, "unavailable")
    assert refusal(await shop.http.get("/health/ready")) == (503, "unavailable")
    monkeypatch.undo()


async def test_a_recall_says_which_records_are_absent(shop):
    records = json.loads((await recall_for(shop, "s:A", "s:B", "o:none")).records)
    assert json.loads(records.pop("s:A"))["levels"] == {
        "default": {"on_hand": 2, "reserved": 0, "low": True}
    }
    assert records == {"s:B": None, "o:none": None}
