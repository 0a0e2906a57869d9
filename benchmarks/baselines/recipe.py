"""The usual Redis recipe: one EVALSHA a request, which records nothing. Also one MGET a read."""

import os
from pathlib import Path

from litestar import Litestar, Response, post
from msgspec import Struct
from redis.asyncio import Redis

from benchmarks.baselines.orders import Order

redis = Redis.from_url(os.environ["INVENTORY_REDIS_URL"], max_connections=1024)
deduct = redis.register_script(Path(__file__).with_suffix(".lua").read_text())


class Skus(Struct):
    skus: list[str]


@post("/v1/reservations")
async def reserve(data: Order) -> Response[dict[str, str]]:
    keys = [f"stock:{line.sku}" for line in data.lines]
    if await deduct(keys, [line.quantity for line in data.lines]):
        return Response({"order_id": data.order_id}, status_code=201)
    return Response({"code": "insufficient_stock"}, status_code=409)


@post("/v1/availability", status_code=200)
async def availability(data: Skus) -> dict[str, list[dict[str, object]]]:
    counts = await redis.mget([f"stock:{sku}" for sku in data.skus])
    pairs = zip(data.skus, counts, strict=True)
    return {"items": [{"sku": sku, "available": int(count or 0)} for sku, count in pairs]}


app = Litestar([reserve, availability], openapi_config=None)
