"""Whatever a file holds, it gives the right values or a clear error."""

import csv
import io
import re
import unicodedata
import zipfile
from decimal import Decimal

from hypothesis import example, given, settings
from hypothesis import strategies as st

from inventory.contract import limits
from inventory.sheets.cells import BadCell, Figure, name_in
from inventory.sheets.reading.quantities import Quantities, is_blank
from tests.sheets.files import Read, workbook

seeded = settings(max_examples=300, derandomize=True, database=None, deadline=None)


def joined(*pieces, most):
    return st.lists(st.sampled_from(pieces), max_size=most).map("".join)


NUMERIC = joined(*"0123459.,.,-+() 'eE_−\u00a0²٣１", "000", "E+", "nan", "inf", most=8)  # noqa: RUF001
NAMES = joined(*"aB7 '\"=+-@,;\t\n\0é\u200b\x85", "#N/A", '="', "1E+5", "007", most=5)
HEADINGS = st.text(max_size=4) | st.sampled_from(
    [
        *("sku", "SKU ", "Variant SKU", "Item Number", "location", "Site", "default", "north", ""),
        *("qty", "on_hand", "On hand (new)", "On hand (current)", "Available", "Stock", "status"),
        *("In stock?", "Handle", "Option1 Name", "New Quantity north", "Current Quantity x"),
        *("source_code", "Variant Inventory Tracker", "name", "low_stock_threshold", "Received"),
        *("expected_on_hand", "exported_at", "last_movement", "expected_low_stock_threshold"),
    ]
)
CELLS = NUMERIC | NAMES | st.sampled_from(["A", "5", "north", "2027-01-02T10:00:00Z", "Total"])
OPTIONS = st.fixed_dictionaries(
    {},
    optional={
        "quantity_is": st.sampled_from(["on_hand", "available", "received"]),
        "quantity_column": st.sampled_from(["qty", "north", "?"]),
        "location": st.just("north"),
        "as_of": st.just("export"),
    },
)


def quantity(cell, point):
    quantities = Quantities(point)
    quantities.file_is_read = True
    try:
        return quantities.read(cell)
    except BadCell:
        return None


def as_csv(rows, separator=","):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, quoting=csv.QUOTE_ALL).writerows(rows)
    return text.getvalue()


def assert_values_or_clear_errors(read):
    assert all(message.strip() for message in read.errors.values())
    assert not (read.fault and read.levels)
    for units in read.levels.values():
        assert units is None or abs(units) <= limits.LEVEL


@seeded
@given(
    st.integers(-limits.LEVEL, limits.LEVEL) | st.integers(-9999, 9999),
    st.sampled_from([",.", ".,", " ,", "'.", "\u00a0,", "."]),
    st.sampled_from(["", "0", "00", "000", "0000", "5", "50", "500", "001"]),
    st.sampled_from(["-{}", "{}-", "({})", "\N{MINUS SIGN}{}"]),
    st.booleans(),
)
def test_a_number_as_any_country_writes_it_is_itself_or_an_error(
    number, marks, fraction, negative, point_is_known
):
    group, point = marks[:-1], marks[-1]
    text = f"{abs(number):,}".replace(",", group) + (point + fraction if fraction else "")
    found = quantity(negative.format(text) if number < 0 else text, point * point_is_known or None)
    right = None if fraction.strip("0") else number
    assert found == right or (found is None and not point_is_known)


@settings(seeded, max_examples=1000)
@given(NUMERIC | st.text(max_size=6), st.sampled_from([None, ".", ","]))
@example("9" * 5000, None)
@example("1.0000000000000000000000000000001", None)
def test_an_accepted_quantity_has_the_digits_that_were_written(cell, point):
    if is_blank(cell) or (found := quantity(cell, point)) is None:
        return
    mantissa = cell.lower().partition("e")[0]
    digits = "".join(str(unicodedata.decimal(each)) for each in mantissa if each.isdecimal())
    assert digits, "a quantity was made of no digits"
    assert str(abs(found)).strip("0") == digits.strip("0")
    assert found >= 0 or set(cell) & set("-(\N{MINUS SIGN}\N{EN DASH}")


@seeded
@given(st.floats(allow_nan=False, allow_infinity=False) | st.integers())
def test_a_workbooks_number_is_itself_or_an_error(number):
    fits = number == int(number) and abs(number) <= limits.LEVEL
    assert quantity(Figure(Decimal(repr(number))), ",") == (number if fits else None)


@seeded
@given(NAMES.filter(str.strip))
def test_an_accepted_name_has_lost_only_its_wrapping(cell):
    try:
        name = name_in(cell, "SKU")
    except BadCell:
        return
    assert cell.strip() in (name, f"'{name}", f'="{name}"')
    assert name == name.strip() != ""
    assert not any(unicodedata.category(each) == "Cc" for each in name)


@seeded
@given(
    st.lists(HEADINGS, max_size=5).flatmap(lambda some: st.permutations(["sku", *some])),
    st.lists(st.lists(CELLS, max_size=7), max_size=4),
    OPTIONS,
)
def test_any_table_gives_values_or_clear_errors(headings, rows, options):
    assert_values_or_clear_errors(Read(as_csv([headings, *rows]), ("default", "north"), **options))


@seeded
@given(st.lists(st.tuples(st.integers(0, 60), st.binary(max_size=2) | NAMES.map(str.encode))))
def test_any_damage_to_a_file_gives_values_or_clear_errors(damage):
    content = b'sku,location,on_hand\r\nA,default,4\r\n"B,1",north,"1,200.0"\r\n'
    for at, piece in damage:
        content = content[:at] + piece + content[at + 1 :]
    assert_values_or_clear_errors(Read(content, ("default", "north")))


@seeded
@given(
    st.permutations(["SKU", "Qty", "Notes"]),
    st.lists(st.tuples(st.integers(0, limits.LEVEL), NAMES | NUMERIC), min_size=1, max_size=4),
    st.sampled_from(",;\t|"),
)
def test_no_note_changes_the_figures_beside_it(headings, rows, separator):
    cells = [{"SKU": f"S{n}", "Qty": row[0], "Notes": row[1]} for n, row in enumerate(rows)]
    read = Read(as_csv([headings, *([row[h] for h in headings] for row in cells)], separator))
    assert (read.fault, read.levels) == (None, {row["SKU"]: row["Qty"] for row in cells})


with zipfile.ZipFile(io.BytesIO(workbook([["sku", "qty"], ["A", 4], [7, "=1+1"]]))) as book:
    # Its dates would make each run's bytes differ.
    PARTS = {name: book.read(name) for name in book.namelist() if "docProps" not in name}


@settings(seeded, max_examples=150)
@given(
    st.sampled_from(["xl/worksheets/sheet1.xml"] * 6 + sorted(PARTS)),
    st.integers(0, 999),
    st.sampled_from(["", "x", "-1", "0", "99", "1e999", "NaN", "s", "b", "d", "e", "A0", "<", "&"]),
)
def test_any_value_in_a_workbooks_xml_gives_values_or_clear_errors(part, which, value):
    pieces = re.split(r'((?<==")[^"]*|(?<=<v>)[^<]*)', PARTS[part].decode())
    pieces[which % (len(pieces) // 2) * 2 + 1] = value
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as damaged:
        for name, text in (PARTS | {part: "".join(pieces)}).items():
            damaged.writestr(name, text)
    assert_values_or_clear_errors(Read(content.getvalue()))
