"""One stored-function call a request. See postgres.sql."""

import os

import asyncpg
from litestar import Litestar, Response, post
from litestar.datastructures import State

from benchmarks.baselines.orders import Order


async def _no_reset(_: object) -> None:
    """asyncpg's default would add a round trip to every request."""


async def connect(app: Litestar) -> None:
    url = os.environ["INVENTORY_DATABASE_URL"]
    app.state.pool = await asyncpg.create_pool(url, min_size=8, max_size=8, reset=_no_reset)


@post("/v1/reservations")
async def reserve(data: Order, state: State) -> Response[dict[str, str]]:
    skus, quantities = [line.sku for line in data.lines], [line.quantity for line in data.lines]
    try:
        await state.pool.execute(
            "SELECT baseline.reserve($1, $2, $3)", data.order_id, skus, quantities
        )
    except asyncpg.RaiseError:
        return Response({"code": "insufficient_stock"}, status_code=409)
    return Response({"order_id": data.order_id}, status_code=201)


app = Litestar([reserve], on_startup=[connect], openapi_config=None)
