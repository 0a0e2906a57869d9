"""Shapes that new features fit without a rewrite: general records, SKUs' identities, decimals."""

from pathlib import Path

from alembic import op

from inventory.ledger.database.migrate import run_files

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    run_files(op.get_bind(), Path(__file__).parent.parent / "sql" / revision)
