"""What a cell holds, and how a SKU or location stays itself on its way through a spreadsheet."""

import re
import unicodedata
from contextlib import suppress

from inventory.contract import limits
from inventory.contract.fields import ID_PATTERN

SHEET_ROWS = 1_048_576
"""The most that the .xlsx format allows."""
NOT_IN_XML = {
    chr(code): f"_x{code:04X}_" for code in (*range(1, 9), *range(11, 32), 0xFFFE, 0xFFFF)
}
"""The characters that text may hold and XML does not keep, and how a workbook writes them."""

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
_undecoded = re.compile("[\ud800-\udfff]")
_invisible = re.compile(
    r"[\u00ad\u034f\u061c\u115f\u1160\u180e\u200b-\u200f\u202a-\u202e\u2060-\u206f\u3164"
    r"\ufe00-\ufe0f\ufeff\uffa0\U000e0000-\U000e0fff]"
)
# What honest text, such as `É®`, turns into when it is taken for garbled.
_by_chance = re.compile(r"[\u0200-\u036f\u0530-\u07ff]").search
_joiners = re.compile(r"[\u200c\u200d\ufe00-\ufe0f\U000e0000-\U000e0fff]*").fullmatch
_space = re.compile(r"[\u00a0\u2000-\u200a\u202f\u205f\u3000]")


class Figure(str):
    """A workbook's number. Unlike text, its point is a decimal point in every country."""


class Date(str):
    """A workbook's date or time, which is often what it made of something else."""


class Formula(str):
    """In a workbook that says its saved values were never worked out."""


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
    return repr(legible(text if len(text) <= _SHOWN else text[:_SHOWN] + "…"))


def legible(text: str) -> str:
    """With a mark for each byte that the file's encoding does not have."""
    return str(text) if text.isascii() else _undecoded.sub("\N{REPLACEMENT CHARACTER}", text)


_FOLDED_LENGTH = 48
"""In a longer name only Latin capitals count as their small letters, as in the ledger."""


def folded(name: str) -> str:
    """The same for names that look alike. The ledger keeps it for each SKU, as `likeness`."""
    if name.isascii():
        return name.lower()
    seen = _space.sub(" ", _invisible.sub("", unicodedata.normalize("NFD", name)))
    if len(name) > _FOLDED_LENGTH:
        return re.sub("[ßẞ]", "ss", seen).strip(" ").encode().lower().decode()
    return seen.strip(" ").casefold()


def ungarbled(name: str) -> str:
    """As it was, if a spreadsheet opened UTF-8 as Windows-1252. For finding a twin, never kept."""
    if not name.isascii():
        with suppress(UnicodeError):
            mended = name.encode("cp1252").decode()
            return name if _by_chance(mended) else mended
    return name


def hidden_flaw(name: str) -> str | None:
    """Why nobody who reads it could type it. Joiners belong in some scripts, and in emoji."""
    if name.isascii():
        return None
    if ungarbled(name) != name:
        return f"is {shown(ungarbled(name))} read in the wrong encoding"
    if not unicodedata.is_normalized("NFC", name):
        return "has an accent or a letter in an unusual encoding (it is not NFC)"
    unseen = _invisible.findall(name) + _space.findall(name)
    is_joined = not _invisible.sub("", name).isascii() and _joiners("".join(unseen))
    return "has an invisible character" if unseen and not is_joined else None


def check_decoded(cell: str, row: int) -> None:
    if not cell.isascii() and _undecoded.search(cell):
        raise wrong_encoding(f"{shown(cell)} is", row)


def wrong_encoding(what: str, row: int) -> BadFile:
    return BadFile(
        f"{what} not in the expected encoding, which is UTF-8 unless given. "
        "Give `encoding`, such as windows-1252, or save the file as CSV UTF-8 or .xlsx.",
        row,
    )


def check_worked_out(cell: str) -> None:
    if isinstance(cell, Formula):
        raise BadCell(
            f"The formula {shown(cell)} has never been worked out. "
            "Recalculate the workbook in a spreadsheet and save it, or write the value."
        )


def marked(name: str, *, is_text_cell: bool = False) -> str:
    """Behind an apostrophe, if a spreadsheet would run it or `text_in` would not give it back."""
    needed = _is_marked(name) or _is_misread(name) or (_is_formula(name) and not is_text_cell)
    return "'" + name if needed else name


def text_in(cell: str, kind: str) -> str:
    check_worked_out(cell)
    text = cell.strip()
    if _is_marked(text):
        text = text[1:]
    elif (misread := _is_misread(text)) and misread[1]:
        text = misread[1]
    elif misread or isinstance(cell, Date):
        raise BadCell(
            f"The spreadsheet has put {shown(text)} in place of a {kind}. "
            "Format the column as text, and enter it again."
        )
    if len(text) > limits.ID_LENGTH:
        raise BadCell(f"The {kind} {shown(text)} is over {limits.ID_LENGTH} characters long.")
    if "\0" in text:
        raise BadCell(f"The {kind} {shown(text)} holds a control character.")
    return text


def name_in(cell: str, kind: str) -> str:
    """The SKU or location in a cell that is not blank."""
    name = text_in(cell, kind)
    if not _is_id(name):
        raise BadCell(f"The {kind} {shown(name)} holds a line break or control character.")
    return name
