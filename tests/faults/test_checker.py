"""The checker can fail: it catches the service with a safeguard out, and a ledger that lies."""

import asyncio
import copy
import re

import pytest

from inventory.contract.operations import OPERATIONS
from tests.faults import flows
from tests.faults.checker import violations
from tests.faults.evidence import is_plain
from tests.faults.kinds import KINDS
from tests.faults.servers import data_server
from tests.support.process import until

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


async def a_delivery(_, trial):
    await trial.restock({flows.NEVER_COMES: 1})


@pytest.mark.parametrize(
    ("removal", "fault", "check"),
    [
        ("answer_before_committing", flushes, "nothing_lost"),
        ("trust_every_token", two_primaries, "nothing_lost"),
        ("recall_no_orders", flushes_with_no_unique_order_ids, "once"),
        ("recall_no_locks", flushes, "one_holder"),
        ("load_skus_without_their_holds", flushes, "no_oversell"),
        ("cover_no_backorders", a_delivery, "nothing_left_waiting"),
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
        await until(lambda: {each.kind for each in trial.history if each.acknowledged} == {*KINDS})
        await asyncio.sleep(1.2)  # Holds expire, and leases lapse.
        evidence = await trial.evidence()
    assert violations(evidence) == {}
    return evidence


def test_the_clients_drive_every_write_route(honest):
    """Webhooks change no stock, and tests/events/test_kills.py has their faults."""
    writes = {
        f"{each.method} {re.sub('{[a-z_]+}', '{}', each.path)}"
        for each in OPERATIONS
        if each.method != "GET" and not each.path.startswith(("/v1/webhooks", "/v1/availability"))
    }
    assert writes == {KINDS[each.kind].route for each in honest.history if each.acknowledged}


def first(items, condition):
    return next(item for item in items if condition(item))


def drop_a_line(seen):
    plain = filter(is_plain, seen.asked("reserve"))
    order = first(plain, lambda o: o.acknowledged and len(o.quantities) > 1)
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
    seen.movements.append(first(seen.movements, lambda m: m["on_hand"] > 0 and m["reason"]))


def lose_a_payment(seen):
    seen.orders[first(seen.asked("confirm"), lambda o: o.acknowledged).order_id]["state"] = "held"


def ship_after_lapsing(seen):
    locked = first(seen.asked("fulfil"), lambda o: o.acknowledged and "lock_token" in o.body)
    for attempt in locked.attempts:
        attempt.sent += 3600


def miscount(seen):
    seen.levels["A"]["on_hand"] += 1


def misreport(seen):
    seen.served[0]["reserved"] += 1


def fail_a_request(seen):
    seen.asked("reserve")[0].attempts[0].status = 500


def movements_of(seen, kind):
    done = {each.body["id"] for each in seen.asked(kind) if each.acknowledged}
    name = first(seen.movements, lambda m: m["operation_id"] in done)["operation_id"]
    return [movement for movement in seen.movements if movement["operation_id"] == name]


def lose_half_a_transfer(seen):
    seen.movements.remove(movements_of(seen, "transfer")[0])


def lose_an_amendment(seen):
    seen.orders[first(seen.asked("amend"), lambda o: o.acknowledged).order_id]["lines"] = {"E": 9}


def lose_a_setting(seen):
    seen.settings["set_location", "north"]["name"] = None


def hold_for_too_long(seen):
    extended = seen.by_order("extend")
    brief = (o for o in seen.asked("reserve") if o.body.get("ttl_seconds") == 1 and o.acknowledged)
    order = first(brief, lambda o: not extended[o.order_id])
    seen.orders[order.order_id] |= {"state": "held", "distant": True, "overdue": False}
    seen.movements = [
        m for m in seen.movements if m["order_id"] != order.order_id or m["reserved"] > 0
    ]


def lower_a_fence(seen):
    seen.clock_steps.append((0, float("inf")))
    later = first(seen.asked("lock"), lambda o: o.acknowledged and o.body["token"] != "first")
    later.answers[0]["fence"] = 1


def misplace_late_news(seen):
    seen.levels[flows.TIMED]["on_hand"] += 3


def leave_an_order_waiting(seen):
    delivery = movements_of(seen, "restock")[0]
    seen.movements.append(delivery | {"sku": flows.NEVER_COMES})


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
        (lose_half_a_transfer, "all_or_nothing"),
        (lose_an_amendment, "nothing_lost"),
        (lose_a_setting, "nothing_lost"),
        (hold_for_too_long, "stock_comes_back"),
        (lower_a_fence, "one_holder"),
        (misplace_late_news, "late_news_is_harmless"),
        (leave_an_order_waiting, "nothing_left_waiting"),
    ],
)
def test_one_wrong_fact_is_caught(honest, lie, check):
    evidence = copy.deepcopy(honest)
    lie(evidence)
    assert check in violations(evidence)


@pytest.mark.parametrize("kind", [name for name, kind in KINDS.items() if kind.shelves])
def test_a_stock_operation_that_is_lost_or_repeated_is_caught(honest, kind):
    lost, repeated = copy.deepcopy(honest), copy.deepcopy(honest)
    its = movements_of(honest, kind)
    lost.movements = [movement for movement in lost.movements if movement not in its]
    repeated.movements += its
    assert "nothing_lost" in violations(lost)
    assert "once" in violations(repeated)
