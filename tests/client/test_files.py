import json
from datetime import UTC, datetime

import httpx
import pytest

from inventory.client import Client, RestockLine, errors
from tests.client.doubles import Network
from tests.client.screens import in_a_terminal, table


@pytest.fixture
def sheet(tmp_path):
    def write(*rows):
        (tmp_path / "in.csv").write_text("\n".join(["sku,on_hand", *rows]))
        return tmp_path / "in.csv"

    return write


class CutOff(httpx.SyncByteStream, httpx.AsyncByteStream):
    def __iter__(self):
        yield b"sku,on_hand\n"
        raise httpx.ReadError("lost")

    async def __aiter__(self):
        for chunk in self:
            yield chunk


def cut_off():
    return Network(httpx.Response(200, stream=CutOff(), headers={"content-type": "text/csv"}))


def test_an_import_is_sent_whole_again_and_both_exports_import_with_no_change(
    connect, served, key, client
):
    lossy = connect(served.url, key, transport=Network(Network.LOSE_ANSWER))
    report = lossy.import_stock(b"sku,on_hand\n01,3\n", id="a/b", as_of=datetime.now(UTC))
    assert (report.changed, client.get_import("a/b").report) == (1, report)
    for name, export in ("csv", client.export_csv), ("xlsx", client.export_xlsx):
        again = client.import_stock(b"".join(export()), name)
        assert (again.rows, again.changed) == (1, 0)


def test_past_imports_and_their_rows_can_be_read(client):
    client.import_stock(b"sku,on_hand\nA,3\n", id="a/b")
    assert [(each.id, each.changed) for each in client.iter_imports()] == [("a/b", 1)]
    assert b"2,A,default,changed,,3" in b"".join(client.get_import_rows("a/b"))


def test_part_of_an_export_or_another_sites_page_never_passes_for_it(connect, served, key):
    with pytest.raises(errors.ConnectionFailed, match="cut off"):
        list(connect(served.url, key, transport=cut_off()).export_csv())
    page = Network(httpx.Response(200, html="Sign in"))
    with pytest.raises(errors.UnexpectedAnswer):
        list(connect(served.url, key, transport=page).export_csv())


def test_import_previews_and_then_applies(run, sheet, store):
    file = sheet("TEE,12", "CAP,")
    preview = table(run("import", file, "--dry-run"))
    assert preview[1][1:] == ["2", "TEE", "default", "-", "12"]
    assert preview[-1] == ["Rows: 2. Would change: 1. Skipped: 1. Errors: 0. Warnings: 0."]
    assert store.list_stock().items == []
    assert json.loads(run("import", file, "--json").stdout)["changed"] == 1
    assert store.get_stock("TEE").on_hand == 12


def test_import_names_bad_rows_and_applies_nothing_unless_told_to(run, sheet, store):
    file = sheet("TEE,12", "CAP,\x1b[2Jmany")
    refused = run("import", file)
    assert (refused.exit_code, store.list_stock().items) == (1, [])
    assert "3  error" in refused.stdout
    assert json.loads(run("import", file, "--json").stdout)["errors"][0]["row"] == 3
    assert run("import", file, "--as-of=2020-01-01T10:00").exit_code == 2
    options = "--skip-errors", "--location=north", "--create-locations", "--as-of=2020-01-01T10:00Z"
    assert ["north"] in table(run("import", file, *options))
    assert store.get_stock("TEE").locations[0].location == "north"


def test_import_shows_the_columns_and_takes_the_answers_to_its_doubts(run, store, tmp_path):
    store.restock("in", [RestockLine("GONE", 5)])
    (file := tmp_path / "in.csv").write_bytes("Réf;Nombre;Lieu\nTHÉ;4;default".encode("cp1252"))
    options = ["--encoding=cp1252", "--sku-column=Réf", "--location-column=Lieu"]
    assert ["Nombre", "-"] in map(str.split, run("import", file, *options).stdout.splitlines())
    options.append("--quantity-column=Nombre")
    assert run("import", file, *options, "--missing=zero").exit_code == 0
    assert run("import", file, *options, "--quantity-is=received").exit_code == 0
    assert [store.get_stock(sku).on_hand for sku in ("THÉ", "GONE")] == [8, 0]
    run("export", file)
    assert run("import", file, "--as-of=export").exit_code == 0


def test_a_terminal_shows_progress_and_obeys_nothing_in_the_file(served, key, sheet):
    file = sheet("CAP,\x1b]0;title\x07", *(f"{number},1" for number in range(20_000)))
    shown = in_a_terminal(served, key, "import", file, "--skip-errors")
    assert "Importing 20,001 rows" in shown
    assert "Changed: 20,000." in shown
    assert "\x1b]" not in shown


def test_export_writes_the_kind_of_file_that_is_named(run, store, tmp_path):
    store.restock("in", [RestockLine("TEE", 5)])
    assert "TEE" in run("export").stdout
    for name in "out.csv", "out.XLSX":
        assert run("export", tmp_path / name).exit_code == 0
        assert (tmp_path / name).read_bytes().startswith(b"PK") == (name == "out.XLSX")
        assert "Rows: 1. Changed: 0." in run("import", tmp_path / name).stdout
    assert run("export", tmp_path / "none" / "out.csv").exit_code == 2


def test_an_export_that_is_cut_off_leaves_the_old_file(run, sheet, monkeypatch):
    monkeypatch.setattr("inventory.client.Client", lambda *to: Client(*to, transport=cut_off()))
    file = sheet("TEE,1")
    assert (run("export", file).exit_code, file.read_text()) == (5, "sku,on_hand\nTEE,1")
