"""The model's rules for stock and its policies, in the manner of those for orders."""

from collections import Counter

from tests.model.books import DEFAULT_LOCATION, DEFAULT_POLICY, Refused, refuse_if, summed


def _check(books, levels, creates=False):
    refuse_if(
        unknown_location=any(at not in books.locations for _, at in levels),
        unknown_sku=not creates and any(sku not in books.policies for sku, _ in levels),
        not_stocked=any(books.is_kit(sku) for sku, _ in levels),
    )
    for sku, _ in levels:
        books.policies.setdefault(sku, dict(DEFAULT_POLICY))


def _move(books, route, id, changes, happened_at):
    deltas = Counter()
    for sku, at, units in changes:
        deltas[sku, at] += units
    if books.is_repeat((route, id), (dict(deltas), happened_at)):
        return 200
    _check(books, deltas, creates=route == "restock")
    for (sku, at), units in deltas.items():
        had = books.on_hand(sku, at)
        if units:
            books.move(sku, at, units, happened_at)
        if route == "transfer":
            left = books.on_hand(sku, at) if happened_at else books.free(sku, at)
            refuse_if(insufficient_stock=books.on_hand(sku, at) < had and left < 0)
        refuse_if(insufficient_on_hand=books.on_hand(sku, at) < 0)
    return 201


def restock(books, id, lines, happened_at=None):
    changes = [(n["sku"], n["location"], n["quantity"]) for n in lines]
    return _move(books, "restock", id, changes, happened_at)


def adjust(books, id, lines, happened_at=None):
    changes = [(n["sku"], n["location"], n["delta"]) for n in lines]
    return _move(books, "adjust", id, changes, happened_at)


def transfer(books, id, lines, happened_at=None, **route):
    ends = (route["from"], -1), (route["to"], 1)
    changes = [(sku, at, sign * n) for sku, n in summed(lines).items() for at, sign in ends]
    return _move(books, "transfer", id, changes, happened_at)


def count(books, id, lines, as_of=None):
    counted = {(line["sku"], line["location"]): line for line in lines}
    if books.is_repeat(("count", id), (counted, as_of)):
        return 200, {"skipped": books.requests["count", id]["skipped"]}
    _check(books, counted, creates=True)
    skipped, conflicts = [], []
    for (sku, at), line in counted.items():
        level = books.level(sku, at)
        found = {"sku": sku, "location": at, "on_hand": level.on_hand}
        if (as_of or books.now) < level.counted_at:
            skipped.append({**found, "reason": "newer_count"})
        elif line["expected_on_hand"] not in (None, level.on_hand):
            conflicts.append(found)
        else:
            level.count(line["on_hand"], as_of or books.now)
    if conflicts:
        raise Refused("count_conflict", conflicts=conflicts)
    books.requests["count", id]["skipped"] = skipped
    return 201, {"skipped": skipped}


def _as_kept(fields):
    return {k: dict(summed(v)) if k == "components" else v for k, v in dict(fields).items()}


def _must_be(record, expected):
    refuse_if(policy_conflict=record != record | _as_kept(expected))


def set_policy(books, sku, expected=(), **fields):
    old = books.policies.get(sku, DEFAULT_POLICY)
    _must_be(old, expected)
    policy = books.policies[sku] = old | _as_kept(fields)
    held = any(line.placed.total() or line.waiting for line in books.lines_taking(sku))
    unfit_for_a_kit = (
        held
        or any(books.on_hand(sku, at) for at in books.locations)
        or any(map(books.is_kit, policy["components"]))
        or any(sku in other["components"] for other in books.policies.values())
        or policy["safety_stock"]
        or policy["backorder_limit"]
        or not policy["tracked"]
    )
    refuse_if(
        policy_conflict=unfit_for_a_kit if policy["components"] else held and not policy["tracked"],
        unknown_sku=set(policy["components"]) - set(books.policies),
    )
    return 200


def set_location(books, code, expected=(), **fields):
    _must_be(books.locations.get(code, {}), expected)
    location = books.locations[code] = books.locations.get(code, DEFAULT_LOCATION) | fields
    if "priority" not in location:
        raise Refused("invalid_request", field="priority")
    return 200, location


def set_store(books, rate_limit, rate_window_seconds):
    books.rate_limit = rate_limit
    return 200, {"rate_limit": rate_limit, "rate_window_seconds": rate_window_seconds}
