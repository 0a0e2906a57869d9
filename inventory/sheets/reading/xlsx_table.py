"""Finds the table in a workbook."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from typing import IO, Any
from zipfile import ZipFile, ZipInfo

from inventory.contract import limits
from inventory.contract.imports import ImportOptions
from inventory.sheets.cells import NOT_IN_XML, SHEET_ROWS, BadFile, Date, Figure, Formula, shown
from inventory.sheets.reading.rows import BLOCK_BYTES, Row, Table, header_among, too_many_rows

_CHARACTERS = {code: character for character, code in NOT_IN_XML.items()}
_coded = re.compile("|".join(_CHARACTERS))
_full_calculation = re.compile(rb"""\sfullCalcOnLoad\s*=\s*["'](?:1|true)["']""").search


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


def table_in(file: IO[bytes], options: ImportOptions) -> Table:
    from openpyxl import load_workbook  # Slow to import, and a CSV file does not need it.

    with _unpacking():
        _check_size(archive := ZipFile(file))
        trusted = not _awaits_calculation(archive)
        book = load_workbook(file, read_only=True, data_only=trusted, keep_links=False)
    found = [
        (sheet, header_among(_sheet_rows(sheet), options))
        for sheet in book.worksheets
        if sheet.sheet_state == "visible"
    ]
    if not found:
        raise BadFile("The workbook has no visible sheet.")
    sheet, header = max(found, key=lambda each: each[1].rank)
    alike = [each for each, other in found if other.likeness == header.likeness > 0]
    if len(alike) > 1:
        both = " and ".join(shown(each.title) for each in alike[:2])
        raise BadFile(f"The sheets {both} could each be the stock. Hide or remove one.")
    rows = islice(_sheet_rows(sheet), header.row[0], None)
    return Table(header.row, rows, is_delimited=False, titles=[*header.above, (1, [sheet.title])])


def _awaits_calculation(archive: ZipFile) -> bool:
    """Libraries that write formulas save 0 or nothing as their values, and set this flag.

    openpyxl reports the flag as set when it is absent.
    """
    parts = (name for name in archive.namelist() if name.endswith("workbook.xml"))
    return any(_full_calculation(archive.read(name)) for name in parts)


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
        while block := xml.read(BLOCK_BYTES):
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
    if cell.data_type == "f":
        return Formula(value if isinstance(value, str) else "=…")
    if isinstance(value, str | bool):
        return _coded.sub(lambda code: _CHARACTERS[code[0]], str(value))
    if not isinstance(value, int | float):
        return Date(value)
    if isinstance(value, float) or abs(value) >= 10**15:
        # A spreadsheet keeps 15 digits. Beyond them are noise, or zeros where digits were.
        return Figure(f"{value:.15G}")
    # The format 00000 is how a spreadsheet keeps a number's leading zeros.
    style = cell.number_format if cell.has_style else ""
    return Figure(str(value).zfill(0 if style.strip("0") else len(style)))
