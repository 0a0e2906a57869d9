"""The checker can fail: it catches the service with a safeguard out, and a ledger that lies."""

import asyncio
import copy

import pytest

from tests.faults.checker import violations
from tests.faults.servers import data_server

_TRIES = 5


async def flushes(rig, trial):
    for _ in range(6):
        rig.redis.client.flushall()
        await trial.progress(sales=3)


async def two_primaries(rig, trial):
    with data_server(rig.folder) as second:
        rig.to_redis[1].point_at(second.port)
        try:
            await trial.progress(sales=15)
        finally:
            rig.to_redis[1].point_at(rig.redis.port)


async def flushes_with_no_unique_order_ids(rig, trial):
    """The ledger's primary key is a second guard, which would refuse the order's second hold."""
    await rig.sql(
        "CREATE OR REPLACE FUNCTION overwrite() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN "
        "DELETE FROM inventory.reservations WHERE store_id = NEW.store_id "
        "AND order_id = NEW.order_id; RETURN NEW; END $$"
    )
    await rig.sql(
        "CREATE OR REPLACE TRIGGER overwrite BEFORE INSERT ON inventory.reservations FOR EACH ROW "
        f"WHEN (NEW.store_id = {trial.store_id}) EXECUTE FUNCTION overwrite()"
    )
    await flushes(rig, trial)


@pytest.mark.parametrize(
    ("removal", "fault", "check"),
    [
        ("answer_before_committing", flushes, "nothing_lost"),
        ("trust_every_token", two_primaries, "nothing_lost"),
        ("recall_no_orders", flushes_with_no_unique_order_ids, "once"),
        ("recall_no_locks", flushes, "one_holder"),
        ("load_skus_without_their_holds", flushes, "no_oversell"),
    ],
)
async def test_a_safeguard_taken_out_is_caught(rig, removal, fault, check):
    # Harm needs the fault to land at a bad moment, which one short trial may miss.
    for _ in range(_TRIES):
        async with rig.trial() as trial:
            await rig.tamper(removal)
            try:
                await fault(rig, trial)
                found = violations(await trial.evidence(settle_seconds=0))
            finally:
                await rig.tamper("undo")
        if check in found:
            return
    pytest.fail(f"{check} saw nothing in {_TRIES} trials")


@pytest.fixture(scope="module")
async def honest(rig):
    async with rig.trial() as trial:
        await trial.progress(sales=30)
        await asyncio.sleep(1.2)  # Holds expire, and leases lapse.
        evidence = await trial.evidence()
    assert violations(evidence) == {}
    return evidence


def first(items, condition):
    return next(item for item in items if condition(item))


def drop_a_line(seen):
    order = first(seen.asked("reserve"), lambda o: o.acknowledged and len(o.quantities) > 1)
    line = order.order_id, next(iter(order.quantities))
    seen.movements = [m for m in seen.movements if (m["order_id"], m["sku"]) != line]


def giving_back(seen):
    return first(seen.movements, lambda m: m["reserved"] < 0 and m["on_hand"] == 0)


def keep_released_stock(seen):
    seen.movements.remove(giving_back(seen))


def give_back_twice(seen):
    seen.movements.append(giving_back(seen))


def never_expire(seen):
    first(seen.orders.values(), lambda o: o["state"] == "held")["overdue"] = True


def restock_twice(seen):
    seen.movements.append(first(seen.movements, lambda m: m["on_hand"] > 0))


def lose_a_payment(seen):
    seen.orders[first(seen.asked("confirm"), lambda o: o.acknowledged).order_id]["state"] = "held"


def ship_after_lapsing(seen):
    for attempt in first(seen.asked("fulfil"), lambda o: o.acknowledged).attempts:
        attempt.sent += 3600


def miscount(seen):
    seen.levels["A"]["on_hand"] += 1


def misreport(seen):
    seen.served[0]["reserved"] += 1


def fail_a_request(seen):
    seen.asked("reserve")[0].attempts[0].status = 500


@pytest.mark.parametrize(
    ("lie", "check"),
    [
        (drop_a_line, "all_or_nothing"),
        (keep_released_stock, "stock_comes_back"),
        (give_back_twice, "stock_comes_back"),
        (never_expire, "stock_comes_back"),
        (restock_twice, "once"),
        (lose_a_payment, "nothing_lost"),
        (ship_after_lapsing, "one_holder"),
        (miscount, "every_unit_explained"),
        (misreport, "every_unit_explained"),
        (fail_a_request, "no_failure"),
    ],
)
def test_one_wrong_fact_is_caught(honest, lie, check):
    evidence = copy.deepcopy(honest)
    lie(evidence)
    assert check in violations(evidence)
