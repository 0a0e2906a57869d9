"""What files mean. These call the check itself, and need no server."""

import io
import zipfile
from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from inventory.sheets.cells import marked, name_in
from tests.sheets.files import Read, workbook

STOCK = {"HAT-S": 4, "007": 0, "7": 25, "PÂTÉ": 3500}
CLEAN = "sku,location,on_hand\nHAT-S,default,4\n007,default,0\n7,default,25\nPÂTÉ,default,3500\n"
SHORT = CLEAN.replace(",location", "").replace(",default", "")


SAVED_AS = {
    "clean": CLEAN,
    "no location": SHORT,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "separator hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "no last newline": CLEAN.strip(),
    "spaces": CLEAN.replace(",", " , "),
    "quoted": '"' + CLEAN.strip().replace(",", '", "').replace("\n", '"\n"') + '"',
    "letter case": CLEAN.replace("sku,location,on_hand", "SKU,LOCATION,On-Hand"),
    "location's case": CLEAN.replace("default", "DEFAULT"),
    "title": 'Count of "May, by SKU\nSKU\n\n' + CLEAN,
    "empty rows and columns": CLEAN.replace("\n", ",,\n,,,,\n\n"),
    "header again": CLEAN + CLEAN,
    "sum": CLEAN + "Total,,3529\n",
    "kept as text": CLEAN.replace("007", "'007").replace("\n7,", '\n="7",'),
    **{name: CLEAN.replace("on_hand", name) for name in ("Qty", "Quantity", "Stock", "Counted")},
    "magento": "source_code,sku,status,quantity\n"
    "default,HAT-S,1,4.0000\ndefault,007,1,0.0000\ndefault,7,1,25\ndefault,PÂTÉ,1,3500.0000\n",
    "woocommerce": "ID,SKU,Description,In stock?,Stock,Low stock amount\n"
    '1,HAT-S,"Warm,\nred",1,4,2\n2,007,,0,0,\n3,7,,1,25,\n4,PÂTÉ,,1,3500,\n5,V,,1,parent,\n',
    "shopify by state": "Handle,SKU,Location,Available (not editable),"
    "On hand (current),On hand (new)\n"
    "h,HAT-S,default,1,9,4\nb,007,default,0,0,\ns,7,default,20,25,\np,PÂTÉ,default,1,1,3500\n",
    "shopify by location": "Handle,Title,Option1 Name,Option1 Value,SKU,HS Code,COO,default,Notes\n"
    "h,Hat,Size,2,HAT-S,6505,FR,4,recount\nb,B,,,007,,,0,\ns,S,,,7,,,25,\np,P,,,PÂTÉ,,,3500,\n",
    "shopify products": SHORT.replace("sku,on_hand", "Variant SKU,Variant Inventory Qty"),
    "workbook": workbook([["Notes"]], [["May"], [], ["SKU", "Qty"], *STOCK.items()]),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_a_file_as_people_save_it_reads_as_a_clean_one(form):
    read = Read(SAVED_AS[form])
    assert (read.levels, read.errors) == (STOCK, {})


@pytest.mark.parametrize(
    ("written", "quantity"),
    [
        *[
            (text, 3)
            for text in ("3.0000", "3,0", "3,00", " 3 ", "+3", "003", "'3", "3E+00", "30e-1")
        ],
        *[(text, 1200) for text in ("1 200", "1\xa0200", "1'200", "1,200.00", "1.200,00")],
        *[(text, 1200000) for text in ("1.200.000", "1,200,000", "12,00,000")],
        ("1200.000", 1200),
        ("0.000", 0),
        ("1.2340E+03", 1234),
        ("1000000000000", 10**12),
    ],
)
def test_a_quantity_may_be_spelled_in_any_plain_way(written, quantity):
    assert Read(f"sku;qty\nA;{written}").levels == {"A": quantity}


@pytest.mark.parametrize(
    ("written", "cause"),
    [
        ("10.55", "whole"),
        ("0,5", "whole"),
        *[(text, "rounded") for text in ("1.23E+03", "1e3")],
        *[(text, "ambiguous") for text in ("1.200", "1,200", "3.000")],
        *[(text, "not a quantity") for text in ("ten", "NaN", "1_0", "1,2,3", "-", "²")],
        ("1000000000001", "more than a level holds"),
        ("9" * 5000, "not a quantity"),
    ],
    ids=lambda text: text[:20],
)
def test_a_quantity_that_is_not_surely_whole_is_an_error(written, cause):
    read = Read(f"sku;qty\nA;{written}")
    assert read.levels == {}
    assert cause in read.errors[2]
    assert written[:20] in read.errors[2]


def test_other_quantities_settle_what_a_separator_means():
    assert Read("sku;qty\nA;1.200\nB;2,00").levels == {"A": 1200, "B": 2}
    assert Read("sku;qty\nA;3.000\nB;2.0").levels == {"A": 3, "B": 2}
    assert Read("sku;qty\nA;1,200\nB;1,000,000").levels == {"A": 1200, "B": 10**6}
    assert "whole" in Read("sku;qty\nA;1.200\nB;2.0").errors[2]
    assert "ambiguous" in Read("sku;qty\nA;1.200\nB;2.0\nC;2,0").errors[2]


def test_blanks_are_skipped_and_listed_under_the_spreadsheets_row_numbers():
    read = Read('Title\n\nsku,note,qty\nA,"two\nlines",\n,,4\n\nB,,Not stocked\nC\nD,,1')
    assert (read.levels, list(read.skipped), read.findings.rows) == ({"D": 1}, [4, 5, 7, 8], 5)


def test_a_negative_quantity_and_magentos_status_0_are_zero_and_said():
    read = Read("source_code,sku,status,quantity\n,A,1,-2\n,B,0.0,9\n,C,1,(4)\n,D,2,1")
    assert (read.levels, list(read.warnings)) == ({"A": 0, "B": 0, "C": 0}, [2, 3, 4])
    assert "status" in read.errors[5]
    assert Read("sku,status,quantity\nB,0,9").levels == {"B": 9}


def test_a_level_given_twice_counts_once_or_is_an_error_that_names_both_rows():
    read = Read("sku,location,qty\nA,default,1\nB,,2\nA,Default,1.0\nB,default,3")
    assert read.levels == {"A": 1}
    assert read.errors[5].startswith("Rows 3 and 5 disagree about 'B'")


def test_an_exact_location_wins_and_a_loose_one_must_be_the_only_fit():
    text = "sku,location,qty\nA,Oslo,1\nA,oslo,2\nB,OSLO,3\nB, bern ,4\nB,Rome,5"
    read = Read(text, ["default", "Oslo", "oslo", "Bern"])
    assert read.levels == {("A", "Oslo"): 1, ("A", "oslo"): 2, ("B", "Bern"): 4}
    assert "'Oslo' or 'oslo'" in read.errors[4]
    assert "no location 'Rome'" in read.errors[6]


def test_a_column_for_each_location_must_name_one_that_is_known_or_may_be_created():
    content = "Handle,Option1 Name,SKU,default,Oslo\nh,Size,A,1,2"
    assert Read(content, create_locations=True).levels == {"A": 1, ("A", "Oslo"): 2}
    assert "no location 'Oslo'" in Read(content).errors[2]
    other = Read("SKU,default,Price\nA,1,2", create_locations=True)
    assert other.levels == {"A": 1}
    assert "'Price'" in other.warnings[1]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("A,1,200", "3 cells"),
        ("5.01235E+12,1", "Format the column as text"),
        ("#N/A,1", "'#N/A'"),
        ("A\0B,1", "control character"),
        ("A" * 256 + ",1", "over 255"),
    ],
    ids=lambda text: repr(text[:12]),
)
def test_a_damaged_row_is_an_error(row, cause):
    read = Read(f"sku,qty\n{row}")
    assert read.levels == {}
    assert cause in read.errors[2]


def _zip_of_text():
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr("stock.csv", CLEAN)
    return content.getvalue()


UNREADABLE = {
    "empty": (b"", "no column named `sku`"),
    "no header": (b"A,1\n", "no column named `sku`"),
    "no quantity": (b"sku,price\nA,1", "no quantity column among 'sku', 'price'"),
    "two quantities": (b"sku,qty,stock\nA,1,2", "'qty' and 'stock'"),
    "latin-1": (CLEAN.encode("cp1252"), "Give `encoding`"),
    "utf-16": (CLEAN.encode("utf-16"), "Give `encoding`"),
    "open quote": (b'sku,qty,note\nA,1,"x\nB,2,y\n', "quotation mark"),
    "cut workbook": (SAVED_AS["workbook"][:900], "not a readable workbook"),
    "other zip": (_zip_of_text(), "not a readable workbook"),
    "two sheets": (workbook(*[[["sku", "qty"]]] * 2), "'Sheet' and 'Sheet1'"),
}


@pytest.mark.parametrize("fault", UNREADABLE)
def test_a_file_that_cannot_be_read_says_why(fault):
    content, cause = UNREADABLE[fault]
    assert cause in Read(content).fault


def test_a_workbooks_numbers_are_read_as_it_shows_them():
    def pad(book):
        book.active["A2"].number_format = "00000"

    rows = [[42, 1], [42, 2.0], [5012345678900, 2.9999999999999996], ["A", 1.234]]
    rows += [[date(2030, 3, 1), 1], [12345678901234567890, 1], ["B", True]]
    read = Read(workbook([["sku", "qty"], *rows], edit=pad))
    assert read.levels == {"00042": 1, "42": 2, "5012345678900": 3}
    assert list(read.errors) == [5, 6, 7, 8]
    assert "whole" in read.errors[5]


@given(
    st.lists(st.sampled_from([*"'=+-@\"1A", "E+1", "#N/A"]), min_size=1).map("".join), st.booleans()
)
def test_any_name_comes_back_from_its_cell(name, is_text_cell):
    cell = marked(name[:255], is_text_cell=is_text_cell)
    assert name_in(cell, "SKU") == name[:255]
    assert is_text_cell or cell[0] not in "=+-@"
