"""An import's plan, in chunks, and what each chunk did."""

import asyncio
from collections.abc import AsyncGenerator
from itertools import count
from typing import IO

import msgspec
from sqlalchemy import BigInteger, Text, cast, func, insert, literal, select
from sqlalchemy.ext.asyncio import AsyncConnection

from inventory.contract import limits
from inventory.contract.plans import ChunkResult, Step
from inventory.contract.records import OPERATION
from inventory.ledger.database.connection import Ledger
from inventory.ledger.database.tables import import_chunks, records

_steps = msgspec.json.Decoder(list[Step])
_result = msgspec.json.Decoder(ChunkResult)


class Chunk(msgspec.Struct):
    number: int
    steps: list[Step]
    result: ChunkResult | None
    """None until it is applied, and if it has nothing to apply."""


def operation_of(import_id: str, number: int | str) -> str:
    return f"import\t{import_id}\t#{number}"


async def keep(
    connection: AsyncConnection, store_id: int, import_id: str, lines: IO[bytes]
) -> None:
    """Each of the lines is one chunk's steps, as JSON."""
    numbers = count()
    while some := lines.readlines(limits.PLAN_BYTES):
        rows = [
            {"store_id": store_id, "import_id": import_id, "number": next(numbers), "steps": line}
            for line in some
        ]
        async with asyncio.timeout(limits.SURVEY_SECONDS):
            await connection.execute(insert(import_chunks), rows)


async def chunks(ledger: Ledger, store_id: int, import_id: str) -> AsyncGenerator[Chunk, None]:
    number = import_chunks.c.number
    name = literal(OPERATION + operation_of(import_id, ""), Text) + cast(number, Text)
    result = select(records.c.record["result"].astext).where(
        records.c.store_id == store_id, records.c.name == name
    )
    query = select(number, import_chunks.c.steps, result.scalar_subquery()).where(
        import_chunks.c.store_id == store_id, import_chunks.c.import_id == import_id
    )
    for first in count(0, limits.PLAN_CHUNKS):
        some = query.where(number.between(first, first + limits.PLAN_CHUNKS - 1)).order_by(number)
        rows = await ledger.query(some)
        for at, steps, done in rows:
            yield Chunk(at, _steps.decode(steps), _result.decode(done) if done else None)
        if len(rows) < limits.PLAN_CHUNKS:
            return


async def changed_before(ledger: Ledger, store_id: int, import_id: str) -> int:
    """By an import that began without a plan. Its chunks' numbers have no `#`."""
    prefix = f"{OPERATION}import\t{import_id}\t"
    changed = cast(records.c.record["result"]["changed"].astext, BigInteger)
    query = select(func.coalesce(func.sum(changed), 0)).where(
        records.c.store_id == store_id,
        records.c.name >= f"{prefix}0",
        records.c.name < f"{prefix}:",
    )
    [(total,)] = await ledger.query(query)
    return int(total)
