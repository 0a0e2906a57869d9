from datetime import timedelta

from sqlalchemy import text

from inventory.workers.follow_ups import resume_follow_ups
from inventory.workers.sweeper import Sweeper


def running_ahead(seconds):
    """The statement that sets the ledger's clock."""
    return (
        "CREATE OR REPLACE FUNCTION inventory.clock() RETURNS timestamptz LANGUAGE sql "
        f"STABLE AS $$ SELECT statement_timestamp() + interval '{seconds} seconds' $$"
    )


class Clock:
    """Moves the ledger's clock, which is the only one that deadlines are judged by."""

    def __init__(self, service):
        self._service = service
        self._ahead = 0

    async def advance(self, seconds):
        self._ahead += seconds
        await self._service.ledger.query(text(running_ahead(self._ahead)))

    async def now(self, seconds=0):
        """The ledger's time, or that many seconds after it, as a caller would write it."""
        [(now,)] = await self._service.ledger.query(text("SELECT inventory.clock()"))
        return (now + timedelta(seconds=seconds)).isoformat()

    async def sweep(self):
        sweeper = Sweeper(self._service)
        await sweeper.tick()
        for task in list(sweeper.sweeping.values()):
            await task
        for task in await resume_follow_ups(self._service):
            await task

    async def expire(self, seconds=901):
        await self.advance(seconds)
        await self.sweep()
