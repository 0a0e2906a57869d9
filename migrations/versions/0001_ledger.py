"""The ledger's tables and the write path's functions."""

from pathlib import Path

from alembic import op
from sqlalchemy.util import await_

revision = "0001"
down_revision = None


def upgrade() -> None:
    # SQLAlchemy prepares what it runs, which allows one statement at a time. asyncpg takes a file.
    driver = op.get_bind().connection.driver_connection
    assert driver is not None
    for path in sorted((Path(__file__).parent.parent / "sql" / revision).glob("*.sql")):
        await_(driver.execute(path.read_text()))
