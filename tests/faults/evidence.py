"""What the checker judges: the clients' history, and the ledger's tables, read directly."""

import json
from collections import Counter, defaultdict
from dataclasses import dataclass

from tests.faults import flows
from tests.faults.kinds import KINDS

_LEASE_SECONDS = 1
# Backordered units are reserved at no location.
_LEVELS = """
SELECT sku, sum(on_hand) AS on_hand, sum(reserved) + (
  SELECT coalesce((record -> 'backordered')::numeric, 0) FROM inventory.skus
  WHERE store_id = $1 AND sku = levels.sku) AS reserved
FROM inventory.levels WHERE store_id = $1 GROUP BY sku
"""
_ORDERS = """
SELECT order_id, state, (record::jsonb ->> 'version')::int AS version,
  record::jsonb ->> 'lines' AS lines, expires_at < now() - interval '1 second' AS overdue,
  expires_at > now() + interval '2 seconds' AS distant
FROM inventory.reservations WHERE store_id = $1 ORDER BY number
"""
_MOVEMENTS = """
SELECT sku, location, order_id, operation_id, reason, on_hand_delta AS on_hand,
  reserved_delta AS reserved, coalesce(reported, on_hand_delta) AS reported
FROM inventory.movements WHERE store_id = $1 ORDER BY id
"""


@dataclass
class Evidence:
    history: list
    served: list
    """Stock as the API reported it once all was quiet."""
    settings: dict
    clock_steps: list
    """When each step of the ledger's clock began, and when it had been put right."""
    levels: dict
    orders: dict
    """Oldest first."""
    movements: list

    @classmethod
    async def gather(cls, connection, store_id, *told):
        async with connection.transaction(isolation="repeatable_read"):
            levels, orders, movements = [
                [dict(row) for row in await connection.fetch(query, store_id)]
                for query in (_LEVELS, _ORDERS, _MOVEMENTS)
            ]
        for order in orders:
            order["lines"] = {line["sku"]: line["quantity"] for line in json.loads(order["lines"])}
        levels = {level.pop("sku"): level for level in levels}
        return cls(*told, levels, {order["order_id"]: order for order in orders}, movements)

    def asked(self, *kinds):
        return [operation for operation in self.history if operation.kind in kinds]

    def by_order(self, *kinds):
        found = defaultdict(list)
        for operation in self.asked(*kinds):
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
        return self.total(lambda m: m["order_id"], lambda m: max(-m["reported"], 0))

    def restocked(self):
        return self.total(lambda m: (m["reason"], m["sku"]), lambda m: max(m["reported"], 0))

    def shelved(self):
        """Each stock operation, what it should report at each level, and the reports it left."""
        found = defaultdict(lambda: defaultdict(list))
        for each in self.movements:
            found[each["operation_id"]][each["sku"], each["location"]].append(each["reported"])
        return [
            (each, shelves(each.body), found[each.body["id"]])
            for each in self.history
            if (shelves := KINDS[each.kind].shelves)
        ]

    def met_a_clock_step(self, operations):
        return any(
            began - _LEASE_SECONDS < attempt.ended and attempt.sent < ended
            for began, ended in self.clock_steps
            for operation in operations
            for attempt in operation.attempts
        )


def is_plain(order):
    return order.quantities.keys() <= {*flows.PLAIN}


def in_parts(quantities):
    parts = Counter()
    for sku, units in quantities.items():
        parts.update({part: n * units for part, n in flows.KITS.get(sku, {sku: 1}).items()})
    return parts
