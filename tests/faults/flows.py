"""The shop that the clients trade in, and what each of them does again and again."""

import asyncio
import time
from datetime import UTC, datetime

from tests.support.shop import lines

PLAIN = ("A", "B", "C", "D")
"""Scarce, at one location, and changed only by restocks and by orders that keep their lines."""
SPREAD = ("E", "F")
"""At both locations."""
PARTS = ("P", "Q")
KITS = {"KIT": {"P": 2, "Q": 1}}
NEVER_COMES = "W"
BACKORDER_LIMITS = dict.fromkeys((*PARTS, NEVER_COMES), 12)
TIMED = "T"
"""All news of it carries a time."""
IMPORTED = ("I", "J")
SKUS = (*PLAIN, *SPREAD, *BACKORDER_LIMITS, TIMED, *IMPORTED)
LOCATIONS = ("default", "north")


async def set_up(shop):
    await shop.ask("set_location", "north", priority=1)
    await asyncio.gather(
        shop.restock(dict.fromkeys((*PLAIN, *SPREAD), 8) | dict.fromkeys(IMPORTED, 1)),
        shop.restock(dict.fromkeys(SPREAD, 4), location="north"),
        _count_timed(shop, 1000, _moment(ago=5)),
        *(shop.ask("set_policy", sku, backorder_limit=n) for sku, n in BACKORDER_LIMITS.items()),
    )
    await asyncio.gather(
        shop.reserve({NEVER_COMES: 1}),
        *(shop.ask("set_policy", kit, components=lines(parts)) for kit, parts in KITS.items()),
    )


def _cart(random, skus):
    chosen = random.sample(skus, random.randint(1, min(len(skus), 3)))
    return {sku: random.randint(1, 3) for sku in chosen}


def _moment(ago):
    return datetime.fromtimestamp(time.time() - ago, UTC).isoformat(timespec="milliseconds")


async def _reserve(shop, random, skus=PLAIN, **options):
    wanted = _cart(random, skus)
    made = await shop.reserve(wanted, **options)
    # Stock stays scarce: it arrives only after a refusal, and not after each.
    if not made.acknowledged and random.random() < 0.6:
        await shop.restock(wanted)
    return made


async def shopper(shop, random):
    made = await _reserve(shop, random, ttl_seconds=random.choice((1, 900)))
    if made.acknowledged:
        endings = [], ["confirm"], ["release"], ["release"], ["confirm", "release"]
        await asyncio.gather(*(shop.ask(end, made.order_id) for end in random.choice(endings)))


async def ditherer(shop, random):
    """Moves holds' deadlines, in orders that were sent together."""
    for made in await shop.reserve_batch([_cart(random, PLAIN) for _ in range(2)], ttl_seconds=1):
        if made.acknowledged:
            for kind in random.sample(("extend", "expire", "confirm"), 2):
                body = {"ttl_seconds": 900} if kind == "extend" else {}
                await shop.ask(kind, made.order_id, **body)


async def packer(shop, random):
    """One packer stalls with the lock. A second waits for it, and then both try to ship."""
    made = await _reserve(shop, random, confirm=True)
    if not made.acknowledged:
        return
    order, unit = made.order_id, lines({next(iter(made.quantities)): 1})
    await shop.ask("lock", order, token="first", ttl_seconds=1)
    await shop.ask("extend_lock", order, token="first", ttl_seconds=1)
    while not shop.stopping and random.random() < 0.95:
        if (await shop.ask("lock", order, token="second", ttl_seconds=1)).acknowledged:
            break
        await asyncio.sleep(0.1)
    for token in ("first", "second"):
        await shop.ask("fulfil", order, id=token, lock_token=token, lines=unit)
    await shop.ask("release_lock", order, token="second")
    await shop.ask("lock", order, token="third", ttl_seconds=1)


async def clerk(shop, random):
    """Amends a paid order, ships a unit of it, takes that back, and cancels the rest."""
    made = await _reserve(shop, random, SPREAD, confirm=True)
    if not made.acknowledged:
        return
    order, wanted = made.order_id, _cart(random, SPREAD)
    change = {"lines": lines(wanted), "locations": random.sample(LOCATIONS, 2)}
    await shop.ask("amend", order, expected_version=1, if_state="confirmed", **change)
    unit = lines({next(iter(wanted)): 1})
    await shop.ask("fulfil", order, id="parcel", lines=unit, shipped_at=_moment(ago=0))
    await shop.ask("return", order, id=shop.name("return"), lines=unit, location="north")
    await shop.ask("release", order, if_state="confirmed")


async def backorderer(shop, random):
    """Orders what is not there, kits too. Deliveries and cancellations then serve the queue."""
    made = [
        await shop.reserve({random.choice((*PARTS, *KITS)): random.randint(1, 2)}) for _ in range(2)
    ]
    await shop.restock(_cart(random, PARTS))
    if made[0].acknowledged and random.random() < 0.5:
        await shop.ask("release", made[0].order_id)


async def storekeeper(shop, random):
    sku, (here, there) = random.choice(SPREAD), random.sample(LOCATIONS, 2)
    route = {"from": here, "to": there}
    await shop.ask("transfer", None, id=shop.name("van"), lines=lines({sku: 1}), **route)
    torn = [{"sku": sku, "location": here, "delta": random.choice((-2, -1, 1))}]
    await shop.ask("adjust", None, id=shop.name("torn"), lines=torn)
    found = {"sku": sku, "location": here, "on_hand": random.randint(0, 8)}
    await shop.ask("count", None, id=shop.name("count"), lines=[found | {"expected_on_hand": None}])


async def late_reporter(shop, random):
    first, second, third = (_moment(ago=random.uniform(0, 2)) for _ in range(3))
    torn = [{"sku": TIMED, "delta": -1}]
    await asyncio.gather(
        _count_timed(shop, random.randint(1000, 2000), first),
        shop.restock({TIMED: 3}, happened_at=second),
        shop.ask("adjust", None, id=shop.name("torn"), lines=torn, happened_at=third),
    )


async def _count_timed(shop, on_hand, as_of):
    found = [{"sku": TIMED, "on_hand": on_hand}]
    await shop.ask("count", None, id=shop.name("count"), lines=found, as_of=as_of)


async def manager(shop, random):
    await shop.ask("set_policy", random.choice(SPREAD), safety_stock=random.randint(0, 2))
    await shop.ask("set_location", "north", name=shop.name("North"))
    await shop.ask("set_store", None, rate_limit=random.randint(100, 1000))


async def importer(shop, _):
    """Each figure is new, since a row that changes nothing leaves no movement."""
    rows = [{"sku": sku, "on_hand": 2 + len(shop.history)} for sku in IMPORTED]
    await shop.ask("import", None, id=shop.name("file"), lines=rows)


CLIENTS = [
    *[(shopper, 0.02)] * 6,
    *[(packer, 0.02)] * 2,
    *((flow, 0.2) for flow in (ditherer, clerk, backorderer, storekeeper, late_reporter, manager)),
    (importer, 5),
]
"""Each client's flow, and the longest that it pauses between two rounds, in seconds."""
