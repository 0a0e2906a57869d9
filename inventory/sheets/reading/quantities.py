"""Quantities as people write them. A file's other quantities settle what `1.200` means."""

import re
from decimal import Decimal

from inventory.contract import limits
from inventory.sheets.cells import BadCell, Figure, check_worked_out, shown

_NONE_KEPT = frozenset({"not stocked", "parent"})
"""Shopify's word for a level that does not exist, and WooCommerce's for stock kept on a parent."""
_MINUS = "-\N{MINUS SIGN}\N{EN DASH}"
_GAPS = " '\N{RIGHT SINGLE QUOTATION MARK}\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}\N{THIN SPACE}"
_DIGITS = 40
_negative = re.compile(rf"[{_MINUS}]\s*(.+)|(.+)-|\((.+)\)").fullmatch
_doubtful = re.compile(r"[1-9]\d{0,2}([.,])\d{3}").fullmatch
# Groups are of three digits, or in India of two before the last.
_number = re.compile(
    rf"(?P<whole>\d*|[1-9]\d{{0,2}}(?P<group>[.,{_GAPS}])(?:\d{{2,3}}(?P=group))*\d{{3}})"
    r"(?:(?!(?P=group))(?P<point>[.,])(?P<fraction>\d+))?"
).fullmatch
_scientific = re.compile(r"\d{1,30}(?:[.,](\d{1,30}))?[Ee]([+-]?\d\d?)").fullmatch
_OTHER = {".": ",", ",": "."}


class Unsettled(Exception):
    """Ask again when the whole file has been read."""


def is_blank(cell: str) -> bool:
    text = cell.strip()
    return not text or text.lower() in _NONE_KEPT


class Quantities:
    def __init__(self, point: str | None) -> None:
        self._points = {point} if point else set()
        """The decimal marks that the file has shown, in quantities that were accepted."""
        self.file_is_read = False

    def read(self, cell: str) -> int:
        """Of a cell that is not blank. It may be negative."""
        if len(cell) < 10 and cell.isdecimal():
            return int(cell)
        check_worked_out(cell)
        value, point = (Decimal(cell), None) if isinstance(cell, Figure) else self._written(cell)
        if abs(value) > limits.LEVEL:
            raise BadCell(f"{shown(cell)} is more than a level holds, which is {limits.LEVEL:,}.")
        if value != int(value):
            raise BadCell(f"{shown(cell)} is not a whole number. Quantities are whole.")
        if point:
            self._points.add(point)
        return int(value)

    def _written(self, cell: str) -> tuple[Decimal, str | None]:
        """Its value, and the decimal mark that it shows."""
        text, sign = cell.strip().removeprefix("'").removeprefix("+"), ""
        if negative := _negative(text):
            text, sign = negative[negative.lastindex or 0], "-"
        if doubtful := _doubtful(text):
            mark = doubtful[1]
            plain = text.replace(mark, "." if self._is_point(mark, text) else "")
            return Decimal(sign + plain), None
        if scientific := _scientific(text):
            if int(scientific[2]) > len(scientific[1] or ""):
                raise BadCell(f"{shown(cell)} may have been rounded. Write all its digits.")
            return Decimal(sign + text.replace(",", ".")), None
        number = _number(text) if 0 < len(text) < _DIGITS else None
        if not number:
            raise BadCell(f"{shown(cell)} is not a quantity. Write a whole number, such as 12.")
        group = number["group"] or ""
        plain = f"{sign}{number['whole'].replace(group, '')}.{number['fraction'] or 0}"
        return Decimal(plain), number["point"] or _OTHER.get(group)

    def _is_point(self, mark: str, text: str) -> bool:
        if not self.file_is_read:
            raise Unsettled
        if len(self._points) != 1:
            grouped, fraction = text.replace(mark, ""), Decimal(text.replace(mark, "."))
            raise BadCell(
                f"{shown(text)} is ambiguous: {mark!r} could separate thousands ({grouped}) or "
                f"decimals ({fraction.normalize():f}). Write it with no separator."
            )
        return mark in self._points
