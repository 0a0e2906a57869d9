"""Finds the table in a CSV file."""

import codecs
import csv
import io
import re
from collections.abc import Iterator
from functools import partial
from itertools import islice
from typing import IO

from inventory.contract import limits
from inventory.contract.imports import ImportOptions
from inventory.sheets.cells import BadFile, wrong_encoding
from inventory.sheets.reading.rows import (
    BLOCK_BYTES,
    Broken,
    Row,
    Table,
    header_among,
    too_many_rows,
)

_SEPARATORS = ",;\t|"


def table_in(file: IO[bytes], options: ImportOptions) -> Table:
    csv.field_size_limit(limits.CELL_CHARACTERS)
    blocks = iter(partial(file.read, BLOCK_BYTES), b"")
    line_ends = sum(max(block.count(b"\n"), block.count(b"\r")) for block in blocks)
    encoding = codecs.lookup(options.encoding or "utf-8").name
    # A byte that does not decode is kept, and is an error only in a cell that is read.
    text = io.TextIOWrapper(
        file, "utf-8-sig" if encoding == "utf-8" else encoding, "surrogateescape", newline=""
    )
    read = partial(_rows, text)
    headers = {each: header_among(read(each, strict=False), options) for each in _SEPARATORS}
    separator, header = max(headers.items(), key=lambda each: each[1].rank)
    if "\0" in "".join(header.row[1]):
        raise wrong_encoding("The file is", 1)
    if line_ends > limits.FILE_ROWS:
        filled = (row for row in islice(read(separator), header.row[0], None) if any(row[1]))
        if next(islice(filled, limits.FILE_ROWS, None), None):
            raise too_many_rows()
    rows = islice(read(separator), header.row[0], None)
    return Table(header.row, rows, is_delimited=True, titles=header.above)


def _rows(text: IO[str], separator: str, *, strict: bool = True) -> Iterator[Row]:
    taken: list[str] = []

    def noted(line: str) -> str:
        taken.append(line)
        return line

    parse = partial(csv.reader, delimiter=separator, skipinitialspace=True)
    try:
        text.seek(0)
        # Excel takes this line as a hint, and does not show it as a row.
        if not re.fullmatch(r'"?sep=.?"?\s*', text.readline(16)):
            text.seek(0)
        rows = parse(map(noted, text), strict=strict)
        for number in range(1, limits.CSV_ROWS + 2):
            taken.clear()
            try:
                cells = next(rows)
            except StopIteration:
                return
            except csv.Error as error:
                if not strict:
                    return
                if not _read_to_last_quote(text, taken):
                    message = f"A quotation mark is out of place or never closed ({error})."
                    raise BadFile(message, number) from None
                cells = _broken(next(parse(taken)), len(taken))
            if len(cells) > limits.COLUMNS:
                raise BadFile(f"Row {number} has over {limits.COLUMNS:,} cells.", too_large=True)
            yield number, cells
    except UnicodeError:
        raise wrong_encoding("The file is", 1) from None
    raise too_many_rows()


def _read_to_last_quote(text: IO[str], taken: list[str]) -> bool:
    """A broken row ends where its quotation marks pair up. False if they never do."""
    quotes, size = sum(map(_quotes, taken)), sum(map(len, taken))
    while quotes % 2 and size < limits.CELL_CHARACTERS and (line := text.readline()):
        taken.append(line)
        quotes, size = quotes + _quotes(line), size + len(line)
    return not quotes % 2 and size < limits.CELL_CHARACTERS


def _quotes(line: str) -> int:
    return line.count('"') - line.count('\\"')


def _broken(cells: list[str], lines: int) -> Broken:
    row = Broken(cells)
    extent = f", so that {lines:,} lines were taken for this one row" if lines > 1 else ""
    row.why = f'A quotation mark is out of place{extent}. Inside quotes, write it twice: "".'
    row.lines = lines
    return row
