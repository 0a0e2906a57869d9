"""The model's rules for stock and its policies, in the manner of those for orders."""

from collections import Counter

from tests.model.books import DEFAULT_POLICY, Refused, refuse_if, summed


def _check(books, levels, creates=False):
    refuse_if(
        unknown_location=any(at not in books.locations for _, at in levels),
        unknown_sku=not creates and any(sku not in books.policies for sku, _ in levels),
        not_stocked=any(books.is_kit(sku) for sku, _ in levels),
    )
    for sku, _ in levels:
        books.policies.setdefault(sku, dict(DEFAULT_POLICY))


def _move(books, route, id, changes):
    deltas = Counter()
    for sku, at, units in changes:
        deltas[sku, at] += units
    if books.is_repeat((route, id), dict(deltas)):
        return 200
    _check(books, deltas, creates=route == "restock")
    for (sku, at), units in deltas.items():
        if route == "transfer":
            refuse_if(insufficient_stock=units < 0 and books.free(sku, at) + units < 0)
        books.level(sku, at).moves.append((books.now, units))
        refuse_if(insufficient_on_hand=books.on_hand(sku, at) < 0)
    return 201


def restock(books, id, lines):
    return _move(books, "restock", id, [(n["sku"], n["location"], n["quantity"]) for n in lines])


def adjust(books, id, lines):
    return _move(books, "adjust", id, [(n["sku"], n["location"], n["delta"]) for n in lines])


def transfer(books, id, lines, **route):
    ends = (route["from"], -1), (route["to"], 1)
    changes = [(sku, at, sign * n) for sku, n in summed(lines).items() for at, sign in ends]
    return _move(books, "transfer", id, changes)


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
            level.counted, level.counted_at = line["on_hand"], as_of or books.now
            level.counted -= min(0, level.on_hand)
    if conflicts:
        raise Refused("count_conflict", conflicts=conflicts)
    books.requests["count", id]["skipped"] = skipped
    return 201, {"skipped": skipped}


def set_policy(books, sku, **fields):
    if "components" in fields:
        fields["components"] = dict(summed(fields["components"]))
    policy = books.policies[sku] = {**books.policies.get(sku, DEFAULT_POLICY), **fields}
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


def set_location(books, code, **fields):
    books.locations[code] = {"sellable": True, "explicit_only": False, **fields}
    return 200


def set_store(books, rate_limit, rate_window_seconds):
    books.rate_limit = rate_limit
    return 200, {"rate_limit": rate_limit, "rate_window_seconds": rate_window_seconds}
