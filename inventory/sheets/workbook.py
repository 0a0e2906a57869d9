"""Writes an .xlsx file of one sheet, as its rows come. openpyxl gives no byte before the last."""

import re
from collections.abc import Iterable, Sequence
from string import ascii_uppercase
from typing import IO, Self, cast
from xml.sax.saxutils import escape
from zipfile import ZIP_DEFLATED, ZipFile

from inventory.sheets.cells import NOT_IN_XML

_SCHEMAS = "http://schemas.openxmlformats.org"
_MAIN = f'xmlns="{_SCHEMAS}/spreadsheetml/2006/main"'
_RELATIONS = f"{_SCHEMAS}/officeDocument/2006/relationships"
_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml"
_DECLARATION = '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n'


def _relations(**targets: str) -> str:
    listed = "".join(
        f'<Relationship Id="{kind}" Type="{_RELATIONS}/{kind}" Target="{target}"/>'
        for kind, target in targets.items()
    )
    return f'<Relationships xmlns="{_SCHEMAS}/package/2006/relationships">{listed}</Relationships>'


_PARTS = {
    "[Content_Types].xml": f'<Types xmlns="{_SCHEMAS}/package/2006/content-types">'
    '<Default Extension="rels" '
    'ContentType="application/vnd.openxmlformats-package.relationships+xml"/>'
    f'<Override PartName="/xl/workbook.xml" ContentType="{_TYPE}.sheet.main+xml"/>'
    f'<Override PartName="/xl/styles.xml" ContentType="{_TYPE}.styles+xml"/>'
    f'<Override PartName="/xl/worksheets/sheet1.xml" ContentType="{_TYPE}.worksheet+xml"/></Types>',
    "_rels/.rels": _relations(officeDocument="xl/workbook.xml"),
    "xl/_rels/workbook.xml.rels": _relations(
        worksheet="worksheets/sheet1.xml", styles="styles.xml"
    ),
    "xl/workbook.xml": f'<workbook {_MAIN} xmlns:r="{_RELATIONS}">'
    '<sheets><sheet name="Stock" sheetId="1" r:id="worksheet"/></sheets></workbook>',
    # Style 1 is the format Text, in which a SKU that somebody types keeps its leading zeros.
    "xl/styles.xml": f'<styleSheet {_MAIN}><fonts><font><sz val="11"/><name val="Calibri"/></font>'
    '</fonts><fills><fill><patternFill patternType="none"/></fill></fills>'
    '<borders><border/></borders><cellStyleXfs><xf numFmtId="0"/></cellStyleXfs>'
    '<cellXfs><xf numFmtId="0" xfId="0"/><xf numFmtId="49" xfId="0" applyNumberFormat="1"/>'
    '</cellXfs><cellStyles><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles>'
    "</styleSheet>",
}
_SHEET_START = (
    f'{_DECLARATION}<worksheet {_MAIN}><sheetViews><sheetView workbookViewId="0">'
    '<pane ySplit="1" topLeftCell="A2" state="frozen"/></sheetView></sheetViews>'
    '<cols><col min="1" max="2" width="28" style="1" customWidth="1"/>'
    '<col min="3" max="5" width="18" customWidth="1"/>'
    '<col min="6" max="6" width="36" style="1" customWidth="1"/>'
    '<col min="7" max="11" width="26" customWidth="1"/></cols><sheetData>'
)
_CODES = str.maketrans(NOT_IN_XML)
# Excel reads _x0041_ as A, unless it is split between two runs of text.
_before_code = re.compile(r"(?<=_)(?=x[0-9A-Fa-f]{4}_)").split


class _Pipe(list[bytes]):
    def write(self, data: bytes) -> int:
        self.append(bytes(data))
        return len(data)

    def flush(self) -> None:
        """ZipFile expects it of a file."""


class Workbook:
    def __enter__(self) -> Self:
        self._pipe, self._rows = _Pipe(), 0
        self._archive = ZipFile(cast(IO[bytes], self._pipe), "w", ZIP_DEFLATED, compresslevel=1)
        for name, xml in _PARTS.items():
            self._archive.writestr(name, _DECLARATION + xml)
        self._sheet = self._archive.open("xl/worksheets/sheet1.xml", "w")
        self._sheet.write(_SHEET_START.encode())
        return self

    def __exit__(self, *_: object) -> None:
        with self._archive, self._sheet:
            self._sheet.write(b"</sheetData></worksheet>")

    def add(self, rows: Iterable[Sequence[str | int]]) -> bytes:
        xml = [_row(number, row) for number, row in enumerate(rows, self._rows + 1)]
        self._rows += len(xml)
        self._sheet.write("".join(xml).encode())
        return self.written()

    def written(self) -> bytes:
        """The bytes that have not been given yet."""
        data = b"".join(self._pipe)
        self._pipe.clear()
        return data


def _row(number: int, values: Sequence[str | int]) -> str:
    cells = [
        f'<c r="{column}{number}"><v>{value}</v></c>'
        if isinstance(value, int)
        else f'<c r="{column}{number}" s="1" t="inlineStr"><is>{_text(value)}</is></c>'
        for column, value in zip(ascii_uppercase, values, strict=False)
        if value != ""
    ]
    return f'<row r="{number}">{"".join(cells)}</row>'


def _text(value: str) -> str:
    runs = [f"<t>{escape(run).translate(_CODES)}</t>" for run in _before_code(value)]
    return runs[0] if len(runs) == 1 else "".join(f"<r>{run}</r>" for run in runs)
