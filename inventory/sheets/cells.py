"""What a cell holds, and how a SKU or location stays itself on its way through a spreadsheet."""

import re

from inventory.contract import limits
from inventory.contract.fields import ID_PATTERN

SHEET_ROWS = 1_048_576
"""The most that the .xlsx format allows."""
NOT_IN_XML = {"\ufffe": "_xFFFE_", "\uffff": "_xFFFF_"}
"""The characters that a SKU may hold and XML may not, and how a workbook writes them."""

_SHOWN = 60
_FORMULA = r"[=+\-@]"
_ROUNDED = r"\d(?:[.,]\d+)?E\+\d+$"
_FAILED = r"#(?:N/A|(?:REF|VALUE|DIV/0|NUM|NULL|SPILL)!|NAME\?)$"
_TEXT_FORMULA = r'="([^"]*)"$'

# Shopify marks SKUs that are all digits. Marking them in an export would only puzzle scripts.
_is_marked = re.compile(rf"'+(?:{_FORMULA}|{_ROUNDED}|{_FAILED}|\d+$)").match
_is_misread = re.compile(rf"{_ROUNDED}|{_FAILED}|{_TEXT_FORMULA}").match
_is_formula = re.compile(_FORMULA).match
_is_id = re.compile(ID_PATTERN).match


class Figure(str):
    """A workbook's number. Unlike text, its point is a decimal point in every country."""


class Date(str):
    """A workbook's date or time, which is often what it made of something else."""


class BadCell(Exception):
    """Its row is an error."""


class BadFile(Exception):
    """No row can be trusted."""

    def __init__(self, message: str, row: int = 1, *, too_large: bool = False) -> None:
        super().__init__(message)
        self.row = row
        self.too_large = too_large


def shown(text: str) -> str:
    """For messages: short, and with what cannot be seen spelled out."""
    return repr(text if len(text) <= _SHOWN else text[:_SHOWN] + "…")


def marked(name: str, *, is_text_cell: bool = False) -> str:
    """Behind an apostrophe, if a spreadsheet would run it or `name_in` would not give it back."""
    needed = _is_marked(name) or _is_misread(name) or (_is_formula(name) and not is_text_cell)
    return "'" + name if needed else name


def name_in(cell: str, kind: str) -> str:
    """The SKU or location in a cell that is not blank."""
    name = cell.strip()
    if _is_marked(name):
        name = name[1:]
    elif (misread := _is_misread(name)) and misread[1]:
        name = misread[1]
    elif misread or isinstance(cell, Date):
        raise BadCell(
            f"The spreadsheet has put {shown(name)} in place of a {kind}. "
            "Format the column as text, and enter it again."
        )
    if len(name) > limits.ID_LENGTH:
        raise BadCell(f"The {kind} {shown(name)} is over {limits.ID_LENGTH} characters long.")
    if not _is_id(name):
        raise BadCell(f"The {kind} {shown(name)} holds a line break or control character.")
    return name
