"""Holds the clients' history and the ledger against the first seven promises.

It shares no code with the service, and reads the ledger's tables by itself.
"""

from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import combinations

from tests.faults.history import seconds


@dataclass
class Evidence:
    history: list
    served: list
    """Stock as the API reported it once all was quiet."""
    levels: dict
    orders: dict
    movements: list

    @classmethod
    async def gather(cls, connection, store_id, history, served):
        async def rows(columns, table, order):
            query = f"SELECT {columns} FROM inventory.{table} WHERE store_id = $1 ORDER BY {order}"
            return [dict(row) for row in await connection.fetch(query, store_id)]

        async with connection.transaction(isolation="repeatable_read"):
            levels = await rows("sku, on_hand, reserved", "levels", "sku")
            orders = await rows(
                "order_id, state, (record::jsonb ->> 'version')::int AS version, "
                "expires_at < now() - interval '1 second' AS overdue",
                "reservations",
                "order_id",
            )
            movements = await rows(
                "sku, order_id, reason, on_hand_delta AS on_hand, reserved_delta AS reserved",
                "movements",
                "id",
            )
        levels = {level.pop("sku"): level for level in levels}
        return cls(history, served, levels, {o["order_id"]: o for o in orders}, movements)

    def asked(self, kind):
        return [operation for operation in self.history if operation.kind == kind]

    def by_order(self, kind):
        found = defaultdict(list)
        for operation in self.asked(kind):
            found[operation.order_id].append(operation)
        return found

    def total(self, key, amount):
        totals = Counter()
        for movement in self.movements:
            totals[key(movement)] += amount(movement)
        return totals

    def takes(self):
        """The quantities that each order has taken of each SKU, in turn."""
        takes = defaultdict(lambda: defaultdict(list))
        for movement in self.movements:
            if movement["reserved"] > 0:
                takes[movement["order_id"]][movement["sku"]].append(movement["reserved"])
        return takes

    def shipped(self):
        return self.total(lambda m: m["order_id"], lambda m: max(-m["on_hand"], 0))

    def restocked(self):
        return self.total(lambda m: (m["reason"], m["sku"]), lambda m: max(m["on_hand"], 0))


def no_oversell(seen):
    available = Counter()
    for movement in seen.movements:
        available[movement["sku"]] += movement["on_hand"] - movement["reserved"]
        if movement["reserved"] > 0 and available[movement["sku"]] < 0:
            yield f"{movement['order_id']} took {movement['sku']} that was not there"
    # And by the clients' word alone: what they were sold, against all that they ever delivered.
    left, confirms = Counter(), seen.by_order("confirm")
    for restock in seen.asked("restock"):
        left.update(restock.quantities if restock.possible else {})
    for order in seen.asked("reserve"):
        payments = [order] if order.body.get("confirm") else confirms[order.order_id]
        left.subtract(order.quantities if any(p.acknowledged for p in payments) else {})
    yield from (f"{units} more {sku} were sold than came" for sku, units in (-left).items())


def nothing_lost(seen):
    restocked, shipped = seen.restocked(), seen.shipped()
    states = {"confirm": ("confirmed", "fulfilled"), "release": ("released",)}
    for each in filter(lambda operation: operation.acknowledged, seen.history):
        order = seen.orders.get(each.order_id)
        if each.kind == "restock":
            if any(restocked[each.body["id"], sku] < n for sku, n in each.quantities.items()):
                yield f"{each.body['id']} is not in the ledger"
        elif not order:
            yield f"{each.order_id} is not in the ledger"
        elif any(answer.get("version", 0) > order["version"] for answer in each.answers):
            yield f"{each.order_id} went back to version {order['version']}"
        elif order["state"] not in states.get(each.kind, [order["state"]]):
            yield f"{each.order_id} is {order['state']} after its {each.kind}"
    for order_id, fulfilments in seen.by_order("fulfil").items():
        if shipped[order_id] < sum(each.acknowledged for each in fulfilments):
            yield f"a fulfilment of {order_id} is not in the ledger"


def once(seen):
    for each in seen.history:
        if sum(attempt.status == 201 for attempt in each.attempts) > 1:
            yield f"{each.kind} {each.body} was created twice"
    restocked, takes = seen.restocked(), seen.takes()
    for each in seen.asked("restock"):
        if any(
            restocked[each.body["id"], s] > n * each.possible for s, n in each.quantities.items()
        ):
            yield f"{each.body['id']} added too much"
    confirms, fulfilments, shipped = (
        seen.by_order("confirm"),
        seen.by_order("fulfil"),
        seen.shipped(),
    )
    for each in seen.asked("reserve"):
        # A late payment takes the stock again.
        allowed = each.possible + sum(confirm.possible for confirm in confirms[each.order_id])
        if any(len(taken) > allowed for taken in takes[each.order_id].values()):
            yield f"{each.order_id} took stock more than {allowed} times"
        if shipped[each.order_id] > sum(f.possible for f in fulfilments[each.order_id]):
            yield f"{each.order_id} shipped too often"


def all_or_nothing(seen):
    takes = seen.takes()
    for each in seen.asked("reserve"):
        taken = takes[each.order_id]
        times = max(map(len, taken.values()), default=int(each.order_id in seen.orders))
        if taken != {sku: [units] * times for sku, units in each.quantities.items() if times}:
            yield f"{each.order_id} asked for {each.quantities} and took {dict(taken)}"


def stock_comes_back(seen):
    held = seen.total(lambda m: (m["order_id"], m["sku"]), lambda m: m["reserved"] - m["on_hand"])
    releases = seen.by_order("release")
    for each in seen.asked("reserve"):
        if not (order := seen.orders.get(each.order_id)):
            continue
        state = order["state"]
        for sku, units in each.quantities.items():
            if held[each.order_id, sku] != (0 if state in ("expired", "released") else units):
                yield f"{each.order_id} is {state} with {held[each.order_id, sku]} {sku} taken"
        if state == "held" and order["overdue"]:
            yield f"{each.order_id} is still held after its deadline"
        if state == "expired" and each.body.get("ttl_seconds") != 1:
            yield f"{each.order_id} expired early"
        if state == "released" and not any(r.possible for r in releases[each.order_id]):
            yield f"{each.order_id} was released unasked"


def one_holder(seen):
    fulfilments = seen.by_order("fulfil")
    for order_id, locks in seen.by_order("lock").items():
        leases = sorted(
            (seconds(a["expires_at"]), a["fence"], lock.body["token"], lock.body["ttl_seconds"])
            for lock in locks
            for a in lock.answers
        )
        for (ends, fence, token, _), (later, next_fence, other, ttl) in combinations(leases, 2):
            if token != other and (round(later - ttl - ends, 3) < 0 or next_fence <= fence):
                yield f"{order_id} had two holders, with fences {fence} and {next_fence}"
        for fulfilment in fulfilments[order_id]:
            token = fulfilment.body["lock_token"]
            if any(lock.in_doubt and lock.body["token"] == token for lock in locks):
                continue  # It may hold a lease that it never heard of.
            ends = max((lease[0] for lease in leases if lease[2] == token), default=0)
            if fulfilment.acknowledged and min(a.sent for a in fulfilment.attempts) > ends:
                yield f"{order_id} was shipped by a lapsed holder"


def every_unit_explained(seen):
    for count in ("on_hand", "reserved"):
        moved = seen.total(lambda m: m["sku"], lambda m, count=count: m[count])
        counted = [(sku, level[count]) for sku, level in seen.levels.items()]
        for sku, units in counted + [(stock["sku"], stock[count]) for stock in seen.served]:
            if units != moved[sku]:
                yield f"{sku} has {units} {count}, but its movements sum to {moved[sku]}"


def no_failure(seen):
    """Beyond the promises: nothing but poison is answered with an error."""
    for each in seen.history:
        expected = (500,) if "poison" in (each.order_id or "") else (200, 201, 404, 409, 423)
        for attempt in each.attempts:
            if not attempt.in_doubt and attempt.status not in expected:
                yield f"{each.kind} {each.order_id} got {attempt.status} {attempt.answer}"


_CHECKS = (
    no_oversell,
    nothing_lost,
    once,
    all_or_nothing,
    stock_comes_back,
    one_holder,
    every_unit_explained,
    no_failure,
)


def violations(evidence):
    """What went wrong, by the name of the check that saw it."""
    return {check.__name__: found for check in _CHECKS if (found := list(check(evidence)))}
