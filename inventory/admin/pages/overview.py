"""What needs attention, and how trade is going."""

from inventory.admin import charts, limits, order_counts, reads
from inventory.admin.order_counts import PERIODS
from inventory.admin.rendering import Html
from inventory.admin.routing import PageRequest, page
from inventory.contract.operations import Operations
from inventory.contract.refusals import invalid
from inventory.ledger.stock import summaries


@page("", Operations.list_stock)
async def overview(request: PageRequest) -> Html:
    ledger, store_id = request.ledger, request.store.id
    if not (period := PERIODS.get(request.query.get("period", "day"))):
        raise invalid("period", f"expected one of {', '.join(PERIODS)}")
    edges = period.edges(request.now)
    counts = await order_counts.between(ledger, store_id, edges, request.now)
    labels = [edge.astimezone(request.zone).strftime(period.style) for edge in edges[:-1]]
    urgent = await summaries.most_urgent(ledger, store_id, limits.GLANCE_ROWS)
    return request.show(
        "overview",
        totals=await summaries.totals(ledger, store_id, limits.COUNTED + 1),
        urgent=await reads.stock_of(request, urgent),
        has_stock=bool(urgent) or await summaries.has_more_skus_than(ledger, store_id, 0),
        holds=await reads.newest_orders(request, limits.GLANCE_ROWS, state="held"),
        periods=PERIODS,
        period=period,
        counts=counts,
        chart=charts.bar_chart(labels, counts),
    )
