"""`inventory import` and `inventory export`."""

import shutil
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime
from tempfile import TemporaryFile
from typing import IO, TYPE_CHECKING, Any

import click

from inventory.cli import remote, terminal
from inventory.cli.connected import checked_name
from inventory.contract import limits

if TYPE_CHECKING:
    from inventory.client import Client
    from inventory.contract.imports import ColumnUse, ImportReport, RowNote

_POLL_SECONDS = 0.3


def _moment(_: click.Context, __: click.Parameter, text: str | None) -> datetime | str | None:
    if text in (None, "export"):
        return text
    with suppress(ValueError):
        if (moment := datetime.fromisoformat(text or "")).tzinfo:
            return moment
    raise click.BadParameter(
        "must be `export`, or a time with an offset, such as 2027-01-02T10:00:00+01:00"
    )


@click.command("import")
@click.argument("file", type=click.File("rb"))
@click.option("--dry-run", is_flag=True, help="List the changes, and make none.")
@click.option("--as-of", metavar="TIME", callback=_moment, help="When it was counted, or `export`.")
@click.option("--location", callback=checked_name, help="For rows that name none.")
@click.option("--sku-column", metavar="HEADING", help="The column that holds the SKU.")
@click.option("--quantity-column", metavar="HEADING", help="The column that holds the quantity.")
@click.option("--location-column", metavar="HEADING", help="The column that holds the location.")
@click.option(
    "--quantity-is",
    type=click.Choice(["on_hand", "available", "received"]),
    help="What the quantities mean.",
)
@click.option("--missing", type=click.Choice(["zero"]), help="For levels that the file omits.")
@click.option("--encoding", metavar="NAME", help="Of a CSV file that is not UTF-8.")
@click.option("--create-locations", is_flag=True, help="Create the locations that are unknown.")
@click.option("--skip-errors", is_flag=True, help="Import the good rows of a file with errors.")
@remote.id_option
@remote.json_option
def import_(file: IO[bytes], id: str, as_json: bool, **options: Any) -> None:
    """Set what is on hand from a CSV or .xlsx FILE. `-` is standard input."""
    from inventory.client.errors import InvalidFile

    content = file.read(limits.FILE_BYTES + 1)
    if len(content) > limits.FILE_BYTES:
        raise click.ClickException(f"The file is over {limits.FILE_BYTES >> 20} MiB. Split it.")
    with remote.calling(as_json, None if options["dry_run"] else id) as client:
        try:
            with _showing_progress(client, id):
                report = client.import_stock(content, id, **options)
        except InvalidFile as refused:
            if not as_json:
                _print_notes(error=refused.problem.errors)
                _print_columns(refused.problem.columns)
            raise
    if as_json:
        terminal.print_json(report)
    else:
        _print_report(report)


@contextmanager
def _showing_progress(client: "Client", id: str) -> Iterator[None]:
    from inventory.client.errors import InventoryError

    ended = threading.Event()

    def poll(advance: terminal.Advance) -> None:
        while not ended.wait(_POLL_SECONDS):
            # It is not found while its file is being checked, and the client may close meanwhile.
            with suppress(InventoryError, RuntimeError):
                found = client.get_import(id)
                advance(f"Importing {found.total_rows:,} rows", found.done_rows, found.total_rows)

    with terminal.progress() as advance:
        advance("Checking the file", 0, None)
        if terminal.is_watched():
            threading.Thread(target=poll, args=[advance], daemon=True).start()
        try:
            yield
        finally:
            ended.set()


def _print_report(report: "ImportReport") -> None:
    if report.changes:
        terminal.print_table(
            ["Row", "SKU", "Location", "Before", "After"],
            [(c.row, c.sku, c.location, c.before, c.after) for c in report.changes],
        )
    if report.detail_changes:
        terminal.print_table(
            ["Row", "SKU", "Field", "After"],
            [(c.row, c.sku, c.field, c.after) for c in report.detail_changes],
        )
    if report.dry_run:
        _print_columns(report.columns)
    _print_notes(error=report.errors, skipped=report.skipped, warning=report.warnings)
    if report.new_locations:
        terminal.print_table(["New location"], [[code] for code in report.new_locations])
    counts = {
        "Rows": report.rows,
        "Would change" if report.dry_run else "Changed": report.changed,
        **({"Names and thresholds": report.details_changed} if report.details_changed else {}),
        "Skipped": report.skipped_count,
        "Errors": report.error_count,
        "Warnings": report.warning_count,
    }
    click.echo(" ".join(f"{label}: {count:,}." for label, count in counts.items()))


def _print_notes(**kinds: Sequence["RowNote"]) -> None:
    rows = [(note.row, kind, note.message) for kind, notes in kinds.items() for note in notes]
    if rows:
        terminal.print_table(["Row", "Kind", "Note"], sorted(rows, key=lambda row: row[0] or 0))


def _print_columns(columns: Sequence["ColumnUse"]) -> None:
    if columns:
        terminal.print_table(["Column", "Read as"], [(each.heading, each.use) for each in columns])


@click.command()
@click.argument("file", default="-", type=click.Path(dir_okay=False, allow_dash=True))
def export(file: str) -> None:
    """Write every level to FILE, or to standard output: as CSV, unless FILE ends in .xlsx."""
    with TemporaryFile() as whole:  # A download that is cut off must not replace a good file.
        with remote.calling() as client, terminal.progress() as advance:
            advance("Exporting", 0, None)
            download = client.export_xlsx if file.lower().endswith(".xlsx") else client.export_csv
            for chunk in download():
                whole.write(chunk)
                advance(f"Exported {whole.tell() // 1000:,} kB", whole.tell(), None)
        whole.seek(0)
        try:
            with click.open_file(file, "wb") as target:
                shutil.copyfileobj(whole, target)
        except BrokenPipeError:
            raise  # Click ends quietly.
        except OSError as error:
            raise click.BadParameter(f"cannot write {file!r}: {error.strerror}") from None
