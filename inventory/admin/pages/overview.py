"""What needs attention, and how trade is going."""

from inventory.admin import charts, limits, order_counts, reads
from inventory.admin.order_counts import PERIODS
from inventory.admin.rendering import Html
from inventory.admin.visit import Visit, page
from inventory.contract.refusals import invalid
from inventory.contract.roles import READ
from inventory.ledger.stock import summaries


@page("", READ)
async def overview(visit: Visit) -> Html:
    ledger, store_id = visit.ledger, visit.store.id
    if not (period := PERIODS.get(visit.query.get("period", "day"))):
        raise invalid("period", f"expected one of {', '.join(PERIODS)}")
    edges = period.edges(visit.now)
    counts = await order_counts.between(ledger, store_id, edges, visit.now)
    labels = [edge.astimezone(visit.zone).strftime(period.style) for edge in edges[:-1]]
    urgent = await summaries.most_urgent(ledger, store_id, limits.GLANCE_ROWS)
    return visit.show(
        "overview",
        totals=await summaries.totals(ledger, store_id, limits.COUNTED + 1),
        urgent=await reads.stock_of(visit, urgent),
        has_stock=bool(urgent) or await summaries.has_more_skus_than(ledger, store_id, 0),
        holds=await reads.newest_orders(visit, limits.GLANCE_ROWS, state="held"),
        periods=PERIODS,
        period=period,
        counts=counts,
        chart=charts.bar_chart(labels, counts),
    )
