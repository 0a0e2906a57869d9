"""What the ledger knows of the levels that a file names."""

from collections.abc import Sequence
from typing import Any

import msgspec
from sqlalchemy import ARRAY, BigInteger, Boolean, Text, cast, func, select

from inventory.contract import limits
from inventory.ledger.database.connection import Ledger
from inventory.ledger.database.tables import functions, milliseconds, stores


class Asked(msgspec.Struct, gc=False):
    sku: str
    likeness: str
    may_lack_zeros: bool
    location: str
    last_movement: int | None
    """Those after it are news. None where news does not matter."""
    exported_ms: int | None


class LevelFacts(msgspec.Struct, array_like=True, gc=False):
    is_known: bool
    twin: str | None
    """For a SKU that is not known: one that looks the same, or has the zeros that it lacks."""
    on_hand: int | None
    """None where the level does not exist."""
    reserved: int
    moved: int
    """The sum of what is news."""
    missed: int
    """Of that, what was decided before the export's time, and committed too late to be in it."""
    is_own_work: bool
    """Some of the news is of this import's making."""
    elsewhere: str | None
    """For `default`: where the SKU is stocked instead."""
    unshipped: int
    """Units that were paid for and had not left, at the time that was asked about."""


_level_facts = msgspec.json.Decoder(list[LevelFacts])


async def of(
    ledger: Ledger,
    store_id: int,
    asked: Sequence[Asked],
    *,
    unshipped_at_ms: int | None,
    own_reason: str | None,
) -> list[LevelFacts]:
    if not asked:
        return []
    kinds = Text, Text, Boolean, Text, BigInteger, BigInteger
    columns = zip(*map(msgspec.structs.astuple, asked), strict=True)
    level_facts = functions.level_facts(
        cast(store_id, BigInteger),
        *(cast(list(each), ARRAY(kind)) for each, kind in zip(columns, kinds, strict=True)),
        cast(unshipped_at_ms, BigInteger),
        cast(own_reason, Text),
    )
    [(found,)] = await ledger.query(select(cast(level_facts, Text)), limits.SURVEY_SECONDS)
    return _level_facts.decode(found)


async def recalled(
    ledger: Ledger, store_id: int, skus: Sequence[str], others: Sequence[str]
) -> tuple[dict[str, Any], int]:
    """The records that a script would be given, less those that do not exist, and the time."""
    found = functions.preview_records(
        cast(store_id, BigInteger), cast(skus, ARRAY(Text)), cast(list(others), ARRAY(Text))
    )
    now_ms = func.greatest(milliseconds(functions.clock()), stores.c.at_ms)
    query = select(cast(found, Text), now_ms).where(stores.c.id == store_id)
    [(records, at_ms)] = await ledger.query(query, limits.SURVEY_SECONDS)
    return msgspec.json.decode(records), at_ms
