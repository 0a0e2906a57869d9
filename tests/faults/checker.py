"""Holds the clients' history and the ledger against the promises.

It shares no code with the service.
"""

from collections import Counter, defaultdict
from itertools import combinations

from tests.faults import flows
from tests.faults.evidence import in_parts, is_plain
from tests.faults.history import seconds
from tests.faults.kinds import KINDS


def no_oversell(seen):
    available, free = Counter(), Counter()
    for movement in seen.movements:
        sku, place = level = movement["sku"], movement["location"]
        available[sku] += movement["on_hand"] - movement["reserved"]
        free[level] += movement["on_hand"] - movement["reserved"]
        # An amendment may move units that a count has left short.
        excess = available[sku] < -flows.BACKORDER_LIMITS.get(sku, 0) and sku not in flows.SPREAD
        if movement["reserved"] > 0 and (excess or (place and free[level] < 0)):
            yield f"{movement['order_id']} took {sku} that was not there"
    # And by the clients' word alone: what they were sold, against all that they ever delivered.
    left, confirms = Counter(), seen.by_order("confirm")
    for restock in seen.asked("restock"):
        left.update(restock.quantities if restock.possible else {})
    for order in filter(is_plain, seen.asked("reserve")):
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
        elif not each.order_id:
            continue
        elif not order:
            yield f"{each.order_id} is not in the ledger"
        elif any(answer.get("version", 0) > order["version"] for answer in each.answers):
            yield f"{each.order_id} went back to version {order['version']}"
        elif order["state"] not in states.get(each.kind, [order["state"]]):
            yield f"{each.order_id} is {order['state']} after its {each.kind}"
        elif each.kind == "amend" and order["lines"] != each.quantities:
            yield f"{each.order_id} has {order['lines']} after its amendment"
    for each, _, found in seen.shelved():
        if each.acknowledged and not found and not any(a.get("skipped") for a in each.answers):
            yield f"{each.body['id']} left no movement"
    yield from _lost_settings(seen)
    for order_id, fulfilments in seen.by_order("fulfil").items():
        if shipped[order_id] < sum(each.acknowledged for each in fulfilments):
            yield f"a fulfilment of {order_id} is not in the ledger"


def _lost_settings(seen):
    """No later answered write replaced the value. One in doubt may land at any time."""
    writes = defaultdict(list)
    for each in seen.history:
        for field, value in each.body.items() if KINDS[each.kind].sets else ():
            writes[each.kind, each.subject, field] += [(value, a) for a in each.attempts]
    for (kind, subject, field), attempts in writes.items():
        last = max((attempt.sent for _, attempt in attempts if attempt.succeeded), default=None)
        allowed = [v for v, a in attempts if a.in_doubt or (a.succeeded and a.ended >= last)]
        if last and (now := seen.settings[kind, subject][field]) not in allowed:
            yield f"{field} of {subject} is {now}, and not one of {allowed}"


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
    for each, _, found in seen.shelved():
        if any(len(reports) > each.possible for reports in found.values()):
            yield f"{each.body['id']} took effect too often"
    confirms, extensions, fulfilments = map(seen.by_order, ("confirm", "extend", "fulfil"))
    shipped = seen.shipped()
    for each in seen.asked("reserve"):
        # A late payment takes the stock again.
        allowed = each.possible + sum(confirm.possible for confirm in confirms[each.order_id])
        allowed += sum(len(extend.attempts) for extend in extensions[each.order_id])
        if is_plain(each) and any(len(taken) > allowed for taken in takes[each.order_id].values()):
            yield f"{each.order_id} took stock more than {allowed} times"
        if shipped[each.order_id] > sum(f.possible for f in fulfilments[each.order_id]):
            yield f"{each.order_id} shipped too often"


def all_or_nothing(seen):
    takes, amendments = seen.takes(), seen.by_order("amend")
    for each in filter(is_plain, seen.asked("reserve")):
        taken = takes[each.order_id]
        times = max(map(len, taken.values()), default=int(each.order_id in seen.orders))
        if taken != {sku: [units] * times for sku, units in each.quantities.items() if times}:
            yield f"{each.order_id} asked for {each.quantities} and took {dict(taken)}"
    for each in seen.asked("reserve"):
        asked = [o.quantities for o in (each, *amendments[each.order_id]) if o.possible]
        if (order := seen.orders.get(each.order_id)) and order["lines"] not in asked:
            yield f"{each.order_id} has {order['lines']}, which is none of {asked}"
    for each, expected, found in seen.shelved():
        if found and {level: reports[0] for level, reports in found.items()} != expected:
            yield f"{each.body['id']} asked for {expected} and left {dict(found)}"


def stock_comes_back(seen):
    held = seen.total(lambda m: (m["order_id"], m["sku"]), lambda m: m["reserved"])
    shipped = seen.total(lambda m: (m["order_id"], m["sku"]), lambda m: max(-m["reported"], 0))
    releases, expiries, extensions = map(seen.by_order, ("release", "expire", "extend"))
    for each in seen.asked("reserve"):
        if not (order := seen.orders.get(name := each.order_id)):
            continue
        state, wanted = order["state"], in_parts(order["lines"])
        for sku in {*in_parts(each.quantities), *wanted}:
            due = 0 if state in ("expired", "released") else wanted[sku] - shipped[name, sku]
            if held[name, sku] != due:
                yield f"{name} is {state} with {held[name, sku]} {sku} taken"
        brief = each.body.get("ttl_seconds") == 1
        if state == "held" and order["overdue"]:
            yield f"{name} is still held after its deadline"
        if state == "held" and brief and order["distant"] and not _possible(extensions[name]):
            yield f"{name} is held for longer than it asked"
        lasting = not brief or any(extend.acknowledged for extend in extensions[name])
        if state == "expired" and lasting and not _possible(expiries[name]):
            yield f"{name} expired early"
        if state == "released" and not _possible(releases[name]):
            yield f"{name} was released unasked"


def _possible(operations):
    return any(operation.possible for operation in operations)


def one_holder(seen):
    fulfilments, releases = seen.by_order("fulfil"), seen.by_order("release_lock")
    for order_id, locks in seen.by_order("lock", "extend_lock").items():
        yield from _fenced(order_id, locks, fulfilments[order_id])
        if seen.met_a_clock_step(locks):
            continue  # The leases' times cannot be compared.
        freed = {each.body["token"] for each in releases[order_id] if each.possible}
        leases = sorted(
            (seconds(a["expires_at"]), a["fence"], lock.body["token"], lock.body["ttl_seconds"])
            for lock in locks
            for a in lock.answers
        )
        for (ends, fence, token, _), (later, next_fence, other, ttl) in combinations(leases, 2):
            overlap = round(later - ttl - ends, 3) < 0 and token not in freed
            if token != other and (overlap or next_fence <= fence):
                yield f"{order_id} had two holders, with fences {fence} and {next_fence}"
        for fulfilment in fulfilments[order_id]:
            token = fulfilment.body["lock_token"]
            if any(lock.in_doubt and lock.body["token"] == token for lock in locks):
                continue  # It may hold a lease that it never heard of.
            ends = max((lease[0] for lease in leases if lease[2] == token), default=0)
            if fulfilment.acknowledged and min(a.sent for a in fulfilment.attempts) > ends:
                yield f"{order_id} was shipped by a lapsed holder"


def _fenced(order_id, locks, fulfilments):
    """What needs no clock. Each token is done with locking before the next one begins."""
    shippers = {each.body["lock_token"]: each for each in fulfilments if each.acknowledged}
    for earlier, later in combinations((lock for lock in locks if lock.acknowledged), 2):
        token = earlier.body["token"]
        if token == later.body["token"] or any(lock.in_doubt for lock in locks):
            continue
        if max(a["fence"] for a in earlier.answers) >= min(a["fence"] for a in later.answers):
            yield f"{order_id}'s fence did not rise"
        if token in shippers and shippers[token].attempts[0].sent > later.attempts[0].ended:
            yield f"{order_id} was shipped by a holder that had been replaced"


def every_unit_explained(seen):
    for count in ("on_hand", "reserved"):
        moved = seen.total(lambda m: m["sku"], lambda m, count=count: m[count])
        counted = [(sku, level[count]) for sku, level in seen.levels.items()]
        for sku, units in counted + [(stock["sku"], stock[count]) for stock in seen.served]:
            if units != moved[sku]:
                yield f"{sku} has {units} {count}, but its movements sum to {moved[sku]}"


def late_news_is_harmless(seen):
    """The timed SKU ends on its latest count, with all that happened from then on."""
    level, counts, changes = (flows.TIMED, "default"), [], []
    for each, expected, found in seen.shelved():
        if level in found:
            moment = seconds(each.body.get("as_of") or each.body["happened_at"])
            (counts if KINDS[each.kind].counts else changes).append((moment, expected[level]))
    latest = max((moment for moment, _ in counts), default=0)
    since = sum(units for moment, units in changes if moment >= latest)
    allowed = [units + since for moment, units in counts if moment == latest]
    if (on_hand := seen.levels[flows.TIMED]["on_hand"]) not in allowed:
        yield f"{flows.TIMED} has {on_hand} on hand, but its news comes to {allowed}"


def nothing_left_waiting(seen):
    """No backorder could be covered with what is free, and that no older one has a claim on."""
    free = seen.total(
        lambda m: m["sku"], lambda m: m["on_hand"] - m["reserved"] if m["location"] else 0
    )
    waiting = seen.total(
        lambda m: (m["order_id"], m["sku"]), lambda m: 0 if m["location"] else m["reserved"]
    )
    for order_id, order in seen.orders.items():
        one = in_parts(dict.fromkeys(order["lines"], 1))  # Those that may wait have one line.
        if any(waiting[order_id, sku] for sku in one):
            if all(free[sku] >= units for sku, units in one.items()):
                yield f"{order_id} waits, though {[(sku, free[sku]) for sku in one]} are free"
            free.subtract({sku: waiting[order_id, sku] for sku in one})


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
    late_news_is_harmless,
    nothing_left_waiting,
    no_failure,
)


def violations(evidence):
    """What went wrong, by the name of the check that saw it."""
    return {check.__name__: found for check in _CHECKS if (found := list(check(evidence)))}
