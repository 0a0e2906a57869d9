"""The model's rules for orders. Each takes a request's fields, and gives the answer's status.

A rule may refuse halfway: the caller then goes back to a copy of the books.
"""

from collections import Counter
from copy import deepcopy

from tests.model.books import Line, Order, refuse_if, summed
from tests.model.placing import place, trim


def reserve_content(lines, **options):
    return summed(lines), options


def reserve(books, order_id, lines, ttl_seconds, **options):
    if books.is_repeat(order_id, reserve_content(lines, ttl_seconds=ttl_seconds, **options)):
        state = books.orders[order_id].state
        refuse_if(reservation_expired=state == "expired", reservation_released=state == "released")
        return 200
    order = books.orders[order_id] = Order(
        order_id,
        options.get("customer_id"),
        ttl_seconds,
        options.get("locations"),
        options.get("split", True),
    )
    _take(books, order, summed(lines), options.get("force"))
    if options.get("confirm"):
        changed(books, order, "confirmed", state="confirmed", paid=True)
    else:
        changed(books, order, "held", state="held", deadline=books.now + ttl_seconds)
    return 201


def changed(books, order, event, **fields):
    vars(order).update(fields, version=order.version + 1)
    books.order_events += [(event, order.id)] if event else []


def _quantities(order):
    return {sku: line.quantity for sku, line in order.lines.items()}


def _take(books, order, wanted, force=False, counted=None):
    """`counted` is what the order already counts towards its customer's limits."""
    books.must_know(wanted, order.locations)
    had = {} if order.state == "expired" else _quantities(order)
    lines, grown = {}, set()
    for sku, quantity in wanted.items():
        line = lines[sku] = deepcopy(order.lines.get(sku)) or Line({})
        if sku not in had:
            line.components = line.components or books.policies[sku]["components"]
        if quantity > had.get(sku, 0):
            line.parts = books.tracked_parts(sku, line.components)
            grown |= {sku, *line.components}
        line.quantity = quantity
        trim(line, line.unshipped)
    parts = {part for line in lines.values() if line.unshipped for part in line.parts}
    refuse_if(not_stocked=any(map(books.is_kit, parts)))
    if not force:
        refuse_if(not_for_sale=any(not books.policies[sku]["active"] for sku in grown))
        _check_limits(books, order, lines, counted or Counter())
    place(books, order, lines, force)
    order.lines = lines


def _check_limits(books, order, lines, counted):
    others = [o for o in books.orders.values() if o is not order and o.customer == order.customer]
    elsewhere = sum((other.bought() for other in others), Counter())
    for sku, units in Order("", None, 0, None, True, "held", lines=lines).bought().items():
        limit = books.policies[sku]["max_per_customer"]
        if limit and units > counted[sku]:
            refuse_if(purchase_limit=not order.customer or units + elsewhere[sku] > limit)


def confirm(books, order, expected_version=None, force=False):
    refuse_if(reservation_released=order.state == "released")
    refuse_if(version_conflict=expected_version not in (None, order.version, order.confirmed_from))
    if order.state == "expired":
        _take(books, order, _quantities(order), force)
    if order.state in ("held", "expired"):
        order.confirmed_from = order.version
        changed(books, order, "confirmed", state="confirmed", paid=True, deadline=None)
    return 200


def extend(books, order, ttl_seconds):
    refuse_if(reservation_released=order.state == "released")
    deadline = books.now + ttl_seconds
    if order.state == "expired":
        _take(books, order, _quantities(order))
        changed(books, order, "held", state="held", deadline=deadline)
    elif order.state == "held" and deadline > order.deadline:
        changed(books, order, None, deadline=deadline)
    return 200


def amend(books, order, lines, if_state=None, lock_token=None, **options):
    wanted, expected = summed(lines), options.get("expected_version")
    refuse_if(reservation_released=order.state == "released")
    if expected and order.last_amendment == (wanted, options):
        return 200
    refuse_if(
        **_guards(books, order, if_state, lock_token),
        version_conflict=expected not in (None, order.version),
        invalid_request=len({order.customer, options.get("customer_id")} - {None}) > 1,
        below_fulfilled=any(wanted[sku] < line.fulfilled for sku, line in order.lines.items()),
    )
    old = deepcopy(order)
    order.customer = order.customer or options.get("customer_id")
    order.locations = options.get("locations", order.locations)
    order.split = options.get("split", order.split)
    counted = old.bought() if old.customer == order.customer else Counter()
    moves = (order.locations, order.split) != (old.locations, old.split)
    if order.state == "expired" or moves or wanted - Counter(_quantities(order)):
        _take(books, order, wanted, counted=counted)
    elif order == old and wanted == _quantities(order):
        return 200
    else:
        _reduce(order, wanted)
        _check_limits(books, order, order.lines, counted)
    if order.state == "expired":
        order.state, order.deadline = "held", books.now + order.ttl
    if order.state == "confirmed":
        _note_reshaping(books, old, order)
    changed(books, order, "amended", last_amendment=(wanted, options))
    finish(order)
    return 200


def _note_reshaping(books, old, order):
    if _quantities(old) != _quantities(order):
        order.resized_at = books.now
    for sku, line in old.lines.items():
        placed = +order.lines.get(sku, Line({})).placed
        if any(placed.keys() - {at} for at in line.placed - placed):
            order.moved_at = books.now


def _reduce(order, wanted):
    order.lines = {sku: order.lines[sku] for sku in wanted}
    for sku, line in order.lines.items():
        line.quantity = wanted[sku]
        trim(line, line.unshipped)


def finish(order):
    if not any(line.unshipped for line in order.lines.values()):
        order.state = "fulfilled"


def release(books, order, if_state=None, lock_token=None):
    if order.state != "released":
        refuse_if(**_guards(books, order, if_state, lock_token))
        for line in order.lines.values():
            line.let_go = line.placed
        give_up(books, order, "released")
        order.deadline = None
    return 200


def expire(books, order):
    if order.state == "held":
        give_up(books, order, "expired")
        order.deadline = min(order.deadline, books.now)
    return 200


def give_up(books, order, state):
    for line in order.lines.values():
        trim(line, 0)
    changed(books, order, state, state=state)


def _guards(books, order, if_state, lock_token):
    return {
        "already_fulfilled": order.state == "fulfilled",
        "already_confirmed": order.state == "confirmed" and if_state != "confirmed",
        "wrong_state": if_state not in (None, order.state),
        **lock_guards(books, order, lock_token),
    }


def _holder(books, order):
    return order.token if order.locked_until > books.now else None


def lock_guards(books, order, token):
    holder = _holder(books, order)
    return {"locked": holder and not token, "lock_lost": token and token != holder}


def lock(books, order, token, ttl_seconds):
    refuse_if(locked=_holder(books, order) not in (None, token))
    order.fence += not _holder(books, order)
    order.token, order.locked_until = token, max(order.locked_until, books.now + ttl_seconds)
    return 200, {"fence": order.fence}


def extend_lock(books, order, token, ttl_seconds):
    refuse_if(lock_lost=_holder(books, order) != token)
    return lock(books, order, token, ttl_seconds)


def release_lock(books, order, token):
    if released := _holder(books, order) == token:
        order.locked_until = 0
    return 200, {"released": released}
