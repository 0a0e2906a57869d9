"""Finds the table in a CSV file or a workbook: its header, and the rows below that."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import IO, Any
from zipfile import ZipFile, ZipInfo

from inventory.contract import limits
from inventory.sheets.cells import NOT_IN_XML, SHEET_ROWS, BadFile, Date, Figure, shown
from inventory.sheets.columns import likeness

_SEPARATORS = ",;\t|"
_BLOCK_BYTES = 1024 * 1024

Row = tuple[int, Sequence[str]]
"""Its number as a spreadsheet shows it, and its cells."""


@dataclass
class Table:
    header: Row
    rows: Iterator[Row]
    is_delimited: bool
    """A separator inside a value can then push cells beyond the header."""


def table_in(file: IO[bytes]) -> Table:
    is_workbook = file.read(4) == b"PK\x03\x04"
    file.seek(0)
    return _workbook_table(file) if is_workbook else _csv_table(file)


def too_many_rows() -> BadFile:
    return BadFile(f"The file has over {limits.FILE_ROWS:,} rows. Split it.", too_large=True)


def _header_among(rows: Iterable[Row]) -> Row | None:
    """A title may mention the SKU, so the best of the first rows wins."""
    best = max(islice(rows, limits.HEADER_ROWS), key=_rank, default=None)
    return best if best and likeness(best[1]) else None


def _rank(row: Row) -> tuple[int, bool]:
    return likeness(row[1]), sum(map(bool, row[1])) > 1


def _no_header() -> BadFile:
    return BadFile(
        f"There is no column named `sku` in the first {limits.HEADER_ROWS} rows. Add a header "
        "row, such as `sku,location,on_hand`, and save the file as CSV UTF-8 or .xlsx."
    )


def _csv_table(file: IO[bytes]) -> Table:
    csv.field_size_limit(limits.CELL_CHARACTERS)
    blocks = iter(partial(file.read, _BLOCK_BYTES), b"")
    line_ends = sum(max(block.count(b"\n"), block.count(b"\r")) for block in blocks)
    read = partial(_csv_rows, io.TextIOWrapper(file, encoding="utf-8-sig", newline=""))
    headers = {
        separator: header
        for separator in _SEPARATORS
        if (header := _header_among(read(separator, strict=False)))
    }
    if not headers:
        raise _no_header()
    separator, header = max(headers.items(), key=lambda each: _rank(each[1]))
    if line_ends > limits.FILE_ROWS:
        filled = (row for row in islice(read(separator), header[0], None) if any(row[1]))
        if next(islice(filled, limits.FILE_ROWS, None), None):
            raise too_many_rows()
    return Table(header, islice(read(separator), header[0], None), is_delimited=True)


def _csv_rows(text: IO[str], separator: str, *, strict: bool = True) -> Iterator[Row]:
    number = 0
    try:
        text.seek(0)
        # Excel takes this line as a hint, and does not show it as a row.
        if not re.fullmatch(r'"?sep=.?"?\s*', text.readline(16)):
            text.seek(0)
        rows = csv.reader(text, delimiter=separator, skipinitialspace=True, strict=strict)
        for number, cells in enumerate(rows, 1):
            if number > limits.CSV_ROWS:
                raise too_many_rows()
            if len(cells) > limits.COLUMNS:
                raise BadFile(f"Row {number} has over {limits.COLUMNS:,} cells.", too_large=True)
            yield number, cells
    except UnicodeDecodeError:
        raise BadFile("The file is not UTF-8 text. Save it as CSV UTF-8, or as .xlsx.") from None
    except csv.Error as error:
        if strict:
            message = f"A quotation mark is out of place or never closed ({error})."
            raise BadFile(message, number + 1) from None


@contextmanager
def _unpacking() -> Iterator[None]:
    """A damaged workbook can make openpyxl raise nearly anything."""
    try:
        yield
    except (BadFile, MemoryError):
        raise
    except Exception:
        message = "The file is not a readable workbook. Save it again as .xlsx, or as CSV UTF-8."
        raise BadFile(message) from None


def _workbook_table(file: IO[bytes]) -> Table:
    from openpyxl import load_workbook  # Slow to import, and a CSV file does not need it.

    with _unpacking():
        _check_size(ZipFile(file))
        book = load_workbook(file, read_only=True, data_only=True, keep_links=False)
    found = [
        (sheet, header)
        for sheet in book.worksheets
        if sheet.sheet_state == "visible" and (header := _header_among(_sheet_rows(sheet)))
    ]
    found = [each for each in found if likeness(each[1][1]) == 2] or found
    if not found:
        raise _no_header()
    if len(found) > 1:
        both = " and ".join(shown(sheet.title) for sheet, _ in found[:2])
        raise BadFile(f"The sheets {both} could each be the stock. Hide or remove one.")
    [(sheet, header)] = found
    return Table(header, islice(_sheet_rows(sheet), header[0], None), is_delimited=False)


def _check_size(archive: ZipFile) -> None:
    # ZipFile gives no more of a part than its declared size.
    if sum(part.file_size for part in archive.infolist()) > limits.UNPACKED_BYTES:
        message = (
            f"The workbook unpacks to over {limits.UNPACKED_BYTES >> 20} MiB. Save it as CSV UTF-8."
        )
        raise BadFile(message, too_large=True)
    if any(_filled_rows(archive, part) > limits.FILE_ROWS + 1 for part in archive.infolist()):
        raise too_many_rows()


def _filled_rows(archive: ZipFile, part: ZipInfo) -> int:
    """No more than there are, and far quicker than reading them."""
    ending, rest, count = b"</c></row>", b"", 0
    with archive.open(part) as xml:
        while block := xml.read(_BLOCK_BYTES):
            count += (rest + block).count(ending)
            rest = block[1 - len(ending) :]
    return count


def _sheet_rows(sheet: Any) -> Iterator[Row]:
    sheet.reset_dimensions()  # Some programs declare a smaller sheet than they write.
    with _unpacking():
        for number, cells in enumerate(sheet.iter_rows(), 1):
            if number > SHEET_ROWS:
                raise too_many_rows()
            yield number, [_text(cell) for cell in cells]


def _text(cell: Any) -> str:
    value = cell.value
    if value is None:
        return ""
    if isinstance(value, str | bool):
        text = str(value)
        for character, code in NOT_IN_XML.items():
            text = text.replace(code, character)
        return text
    if not isinstance(value, int | float):
        return Date(value)
    if isinstance(value, float) or abs(value) >= 10**15:
        # A spreadsheet keeps 15 digits. Beyond them are noise, or zeros where digits were.
        return Figure(f"{value:.15G}")
    # The format 00000 is how a spreadsheet keeps a number's leading zeros.
    style = cell.number_format
    return Figure(str(value).zfill(0 if style.strip("0") else len(style)))
