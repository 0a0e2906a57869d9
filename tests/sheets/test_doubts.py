"""Where a file could mean two things, the caller is asked. These need no server."""

import pytest

from tests.sheets.files import Read, repacked, workbook

NORTH = ["default", "north"]
PRODUCTS = "Handle,Option1 Name,Option1 Value,Variant SKU,Variant Grams,Variant Price\n"


@pytest.mark.parametrize(
    "content", [PRODUCTS + "h,Size,S,A,90,7.00", "Handle,SKU,Grams\nh,A,90", "SKU,Oslo\nA,90"]
)
def test_bare_headings_become_locations_only_in_shopifys_inventory_export(content):
    read = Read(content, create_locations=True)
    assert "no quantity column" in read.fault
    assert set(read.uses.values()) == {"sku", None}


def test_a_refusal_lists_every_heading():
    headings = ["sku", *(f"h{number}" for number in range(40))]
    read = Read(",".join(headings))
    assert (list(read.uses), "'h39'" in read.fault) == (headings, True)
    assert Read("Report\nRef;Menge\nA;1").uses == {"Ref": None, "Menge": None}


def test_any_table_can_be_read_by_naming_its_columns():
    content = "Bestand Mai\nsku;Réf.;qty;Menge;Ort;location\nx;A;1;4;north;B7"
    given = {"sku_column": "RÉF", "quantity_column": "Menge", "location_column": "ort"}
    read = Read(content, NORTH, **given)
    assert read.levels == {("A", "north"): 4}
    assert list(read.uses.values()) == [None, "sku", None, "quantity", "location", None]
    assert "`quantity_column` 'Anzahl' is not" in Read(content, quantity_column="Anzahl").fault
    assert "two uses" in Read(content, sku_column="qty", quantity_column="qty").fault
    assert "more than one" in Read("sku,n,n\nA,1,2", quantity_column="n").fault
    assert Read(workbook([["Ref", "N"], ["A", 2]]), sku_column="Ref", quantity_column="N").levels


def test_a_listings_number_is_not_taken_for_the_sku():
    read = Read("Item number,Custom label (SKU),Available quantity\n5501,A,4\n5502,,1")
    assert (read.levels, list(read.skipped)) == ({"A": 4}, [3])
    other = "Item number,Merchant SKU,qty\n5501,A,4"
    assert "'Item number' and 'Merchant SKU'" in Read(other).fault
    assert Read(other, sku_column="Merchant SKU").levels == {"A": 4}


def test_a_product_that_shopify_does_not_track_is_not_sold_out():
    read = Read("Variant SKU,Variant Inventory Tracker,Variant Inventory Qty\nA,shopify,4\nB,,0")
    assert (read.levels, "'B' has no tracker" in read.skipped[3]) == ({"A": 4}, True)


def test_a_column_that_names_the_stores_locations_is_not_passed_over():
    assert Read("sku,site,qty\nA,north,4", NORTH).levels == {("A", "north"): 4}
    content = "sku,depot,qty\nA,Unknown,1\nB,North,4"
    assert "'depot' names the store's locations" in Read(content, NORTH, skip_errors=True).fault
    assert Read(content, NORTH, location_column="depot").levels == {("B", "north"): 4}
    assert Read(content, NORTH, location="default").levels == {"A": 1, "B": 4}
    assert Read("sku,depot,qty\nA,Köln,4".encode("cp1252"), ["default", "Köln"]).fault
    assert Read("sku,location,depot,qty\nA,B7,north,4", NORTH, create_locations=True).fault
    assert "'qty' and 'north'" in Read("sku,north,qty\nA,1,4", NORTH).fault
    assert Read("sku,north,qty\nA,1,4", NORTH, quantity_column="north").levels == {
        ("A", "north"): 1
    }


@pytest.mark.parametrize(
    "content",
    [
        "sku,set,qty\nA,Default,4",
        "sku,price,qty\nA,1,4\nB,25,",
        "sku,location,location name,qty\nA,default,Default,4",
    ],
)
def test_a_column_that_agrees_or_matches_by_chance_is_no_doubt(content):
    assert Read(content, ["default", "1"]).levels == {"A": 4}


def test_a_blank_location_that_could_mean_as_above_is_an_error():
    content = "sku,location,qty\nA,north,1\nB,,2"
    assert "could be 'north', as above, or 'default'" in Read(content, NORTH).errors[3]
    assert Read(content, NORTH, location="default").levels["B"] == 2
    assert Read(content + "\nC,north,1", NORTH).levels["B"] == 2
    assert Read("sku,location,qty\nZ,,1\nA,north,1\nB,,2", NORTH).levels["B"] == 2


def test_a_location_may_be_written_by_its_name():
    names = {"default": None, "n": "Dépôt nord", "s": "Shop", "shop": None}
    content = "sku,location,qty\nA,DE\u0301PÔT NORD,1\nB,shop,2\nC,SHOP,3"
    read = Read(content, names, create_locations=True)
    assert (read.levels, read.findings.new_locations) == ({("A", "n"): 1, ("B", "shop"): 2}, [])
    assert "'s' or 'shop'" in read.errors[4]
    assert Read("sku,Dépôt nord\nA,1", names).levels == {("A", "n"): 1}


def test_a_rejected_cell_settles_nothing():
    read = Read('sku,on_hand\nA,"3,000"\nB,"7,5"')
    assert (read.levels, read.errors[2].startswith("'A': '3,000' is ambiguous")) == ({}, True)


def test_the_decimal_mark_of_our_export_is_a_point():
    read = Read('sku,on_hand,expected_on_hand\nA,3.000,1\nB,"3,000",1\nC,1.200,1')
    assert (read.levels, "whole" in read.errors[4]) == ({"A": 3, "B": 3000}, True)


def test_squares_catalogue_has_two_columns_for_each_location():
    header = "SKU,Price,Current Quantity Pier,New Quantity Pier,Stock Alert Count Pier,"
    content = header + "Current Quantity north,New Quantity north\nA,9.00,4,,2,1,6"
    read = Read(content, NORTH, create_locations=True)
    assert read.levels == {("A", "Pier"): 4, ("A", "north"): 6}
    assert read.uses["Stock Alert Count Pier"] is None


def test_only_cells_that_are_read_must_be_in_the_encoding():
    assert Read("sku,libellé,qty\nA,Thé,4".encode("cp1252")).levels == {"A": 4}
    for encoding in "cp1252", "utf-16", "utf-16-be", "mac-roman":
        content = "sku,qty\nTHÉ,4".encode(encoding)
        assert "`encoding`" in Read(content).fault
        assert Read(content, encoding=encoding).levels == {"THÉ": 4}
    assert "`encoding`" in Read("Réf,qty\nA,4".encode("cp1252"), sku_column="Réf").fault
    assert "`encoding`" in Read("sku,qty\nA,4", encoding="utf-16").fault


def test_a_row_with_stray_quotes_is_one_error_and_no_part_of_it_is_a_row():
    read = Read('sku,qty,note\nA,4,\nB,2,"<a b=\\"c\\">"\nC,1,"5\\" wide\nD,9\nhigh"\nE,3,')
    assert (read.levels, list(read.errors)) == ({"A": 4, "E": 3}, [3, 4])
    assert read.errors[4].startswith("'C': A quotation mark is out of place, so that 3 lines")


def test_a_formula_counts_only_if_a_spreadsheet_has_worked_it_out():
    def saved_as(value):
        return rb"</f><v ?/>|</f><v></v>", b"</f><v>%d</v>" % value

    by_a_library = workbook([["sku", "qty", "value"], ["A", "=2+2"], ["B", 3, "=B3*2"]])
    for content in by_a_library, repacked(by_a_library, saved_as(0)):
        read = Read(content)
        assert (read.levels, "'=2+2' has never been worked" in read.errors[2]) == ({"B": 3}, True)
    worked_out = repacked(by_a_library, saved_as(4), (rb' fullCalcOnLoad="1"', b""))
    assert Read(worked_out).levels == {"A": 4, "B": 3}


def test_the_column_that_is_read_is_the_one_for_what_the_quantities_are():
    content = "sku,On hand,Available,Received\nA,9,7,2"
    means = [None, "on_hand", "available", "received"]
    assert [Read(content, quantity_is=each).levels["A"] for each in means] == [9, 9, 7, 2]


@pytest.mark.parametrize("heading", ["bin", "Lot no.", "Batch", "Serial number", "Shelf", "Expiry"])
@pytest.mark.parametrize("second", [4, 5])
def test_rows_for_parts_of_a_level_are_not_repeats(heading, second):
    content = f"sku,{heading},qty\nA,x,4\nA,y,{second}\nB,x,1\nB,x,1"
    read = Read(content)
    assert read.levels == {"B": 1}
    assert f"differ in '{heading}': 'x' and 'y'. Each could be a part" in read.errors[3]
    assert Read(content, quantity_is="received").levels == {"A": 4 + second, "B": 2}


def test_rows_that_differ_only_in_a_description_are_repeats():
    assert Read("sku,title,binding,qty\nA,x,x,4\nA,y,y,4").levels == {"A": 4}


@pytest.mark.parametrize("weak", ["In stock", "Units"])
@pytest.mark.parametrize("other", ["Qty available", "On hand (current)", "Total qty"])
def test_a_weak_heading_does_not_beat_another_quantity(weak, other):
    content = f"sku,{weak},{other}\nA,1,40"
    assert f"'{weak}' and '{other}' could each be the quantity" in Read(content).fault
    assert Read(content, quantity_column=other).levels == {"A": 40}
    assert Read(content, quantity_column=weak).levels == {"A": 1}
    assert Read(f"sku,{weak},price\nA,1,40").levels == {"A": 1}


@pytest.mark.parametrize("heading", ["received", "Qty delivered"])
def test_a_file_that_may_be_a_delivery_note_is_not_taken_for_a_count(heading):
    content = f"sku,qty,{heading}\nA,10,4"
    for given in (None, "qty", heading):
        assert "`received` or `on_hand`" in Read(content, quantity_column=given).fault
    assert Read(content, quantity_is="received").levels == {"A": 4}
    assert Read(content, quantity_is="on_hand").levels == {"A": 10}
    assert Read(content.replace("qty", "on hand")).levels == {"A": 10}


@pytest.mark.parametrize(
    "content",
    [
        "Location: north\nsku,qty\nA,4",
        "Count of NORTH (May)\n\nsku,location,qty\nA,,4",
        "Branch:,York\nsku,qty\nA,4",
        "Inventur Köln\nsku,qty\nA,4".encode("cp1252"),
        workbook([["north"], ["sku", "qty"], ["A", 4]]),
        workbook([["sku", "qty"], ["A", 4]], edit=lambda b: setattr(b.active, "title", "North")),
    ],
    ids=range(6),
)
def test_a_location_in_a_title_is_not_passed_over(content):
    assert "or at 'default'. Say which with `location`" in Read(content, [*NORTH, "Köln"]).fault
    assert Read(content, NORTH, location="north").levels == {("A", "north"): 4}


@pytest.mark.parametrize(
    "above", ["Location: default", "Northern lines, 1 May", "Location:", "Site: North yard"]
)
def test_a_title_that_names_no_other_location_is_no_doubt(above):
    names = {"default": "North yard", "north": None, "1": None}
    assert Read(f"{above}\nsku,qty\nA,4", names).levels == {"A": 4}
    assert Read("north\nsku,location,qty\nA,default,4", names).levels == {"A": 4}


@pytest.mark.parametrize("heading", ["branch", "Outlet", "Store name"])
def test_a_column_that_may_hold_new_locations_is_not_passed_over(heading):
    content = f"sku,{heading},qty\nA,York,4"
    assert "could hold new locations, such as 'York'" in Read(content).fault
    assert Read(content, location_column=heading, create_locations=True).levels == {
        ("A", "York"): 4
    }
    assert Read(content, location="default").levels == {"A": 4}
    assert Read(content.replace("York", "")).levels == {"A": 4}
