"""A table as any kind of file gives it, and how its header is told from the rows above."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from inventory.contract import limits
from inventory.contract.imports import ImportOptions
from inventory.sheets.cells import BadFile
from inventory.sheets.reading.headings import likeness

BLOCK_BYTES = 1024 * 1024

Row = tuple[int, Sequence[str]]
"""Its number as a spreadsheet shows it, and its cells."""


class Broken(list[str]):
    """The cells of a row whose quotation marks are out of place, as well as they can be told."""

    why: str
    lines: int


@dataclass
class Table:
    header: Row
    rows: Iterator[Row]
    is_delimited: bool
    """A separator inside a value can then push cells beyond the header."""
    titles: list[Row]
    """The rows above the header, and a sheet's name."""


@dataclass
class Header:
    row: Row
    likeness: int
    width: int
    above: list[Row]

    @property
    def rank(self) -> tuple[int, int]:
        """Where no heading is known, the widest row is the one to show the caller."""
        return self.likeness, min(self.width, 2) if self.likeness else self.width


def header_among(rows: Iterable[Row], options: ImportOptions) -> Header:
    """A title may mention the SKU, so the best of the first rows wins."""
    first = list(islice(rows, limits.HEADER_ROWS))
    headers = (
        Header(row, likeness(row[1], options), sum(map(bool, row[1])), first[:at])
        for at, row in enumerate(first)
    )
    return max(headers, key=lambda header: header.rank, default=Header((1, []), 0, 0, []))


def too_many_rows() -> BadFile:
    return BadFile(f"The file has over {limits.FILE_ROWS:,} rows. Split it.", too_large=True)
