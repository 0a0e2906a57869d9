"""The commands that call the service."""

import json
import subprocess
import sys
from functools import partial

import click
import pytest

from inventory.cli import main
from inventory.client import AdjustLine, Client, Line, RestockLine
from tests.client.doubles import Network
from tests.client.screens import in_a_terminal, table

MARKUP = "[red]A[/] :smile: [/nope]"


def test_restock_shows_the_new_stock_and_acts_once_for_an_id(run, store):
    for _ in range(2):
        assert table(run("restock", "01", 3, "TEE", 1200, "--id=po-1", "--reason=Van"))[1:] == [
            ["01", "3", "0", "3", "low", "default 3"],
            ["TEE", "1,200", "0", "1,200", "ok", "default 1,200"],
        ]
    assert store.list_movements().items[0].reason == "Van"
    totals = [json.loads(run("restock", "01", 1, "--json").stdout)["items"] for _ in range(2)]
    assert [stock["on_hand"] for [stock] in totals] == [4, 5]


def test_a_locations_stock_has_that_locations_figures(run, store):
    store.set_location("shop", 1, explicit_only=True)
    store.restock("in", [RestockLine("A", 15), RestockLine("A", 5, "shop")])
    assert table(run("stock"))[1][:5] == ["A", "20", "0", "15", "ok"]
    assert table(run("stock", "--location=shop"))[1] == ["A", "5", "0", "5", "low", "shop 5"]


def test_stock_is_filtered_and_says_what_needs_attention(run, store):
    store.restock("in", [RestockLine(sku, 20) for sku in ("fine", "low", "out", "short")])
    store.reserve("1", [Line("low", 15), Line("out", 20), Line("short", 5)])
    store.adjust("lost", [AdjustLine("short", -18)])
    store.set_policy("kit", components=[Line("fine", 2)])
    store.set_policy("untracked", tracked=False)
    store.set_policy("inactive", active=False)
    assert [row[4] for row in table(run("stock"))[1:]] == [
        *("ok", "inactive", "kit", "low", "out", "short", "untracked")
    ]
    for arguments, skus in [
        (["--short"], ["short"]),
        (["--out", "--search=OU"], ["out"]),
        (["--low", "--search=fine"], []),
        (["low", "fine"], ["low", "fine"]),
    ]:
        assert [row[0] for row in table(run("stock", *arguments))[1:]] == skus


def test_a_table_says_when_it_is_cut_short_and_json_is_whole(run, store):
    store.restock("in", [RestockLine(f"{number}", 1) for number in range(1100)])
    first = run("stock")
    assert (len(table(first)), "first 100" in first.stderr) == (101, True)
    assert len(table(run("stock", "--all"))) == 1101
    whole = run("stock", "--json")
    assert (len(json.loads(whole.stdout)), whole.stderr) == (1100, "")
    assert len(json.loads(run("stock", "--json", "--limit=1000").stdout)) == 1000


def test_reservations_are_listed_newest_first_or_shown_with_their_lines(run, store):
    store.restock("in", [RestockLine("TEE", 9)])
    store.reserve("old", [Line("TEE", 1)], confirm=True)
    store.reserve("new", [Line("TEE", 2)], customer_id="c")
    rows = table(run("reservations"))[1:]
    assert [(*row[:3], row[-1]) for row in rows] == [
        ("new", "held", "c", "2 x TEE"),
        ("old", "confirmed", "-", "1 x TEE"),
    ]
    [paid] = json.loads(run("reservations", "--state=confirmed", "--json").stdout)
    assert paid["order_id"] == "old"
    assert table(run("reservations", "new"))[-1] == ["new", "TEE", "2", *"000", "default 2"]


def test_users_text_stays_text_in_a_terminal(served, key, store):
    store.restock("in", [RestockLine(MARKUP, 1), RestockLine("B\u202e", 1)])
    shown = in_a_terminal(served, key, "stock")
    assert MARKUP in shown
    assert "B\\u202e" in shown
    assert f"no SKU {MARKUP}\\u202e." in in_a_terminal(served, key, "stock", f"{MARKUP}\u202e")


def test_exit_codes_tell_failures_apart(run, key):
    refused = run("restock", "TEE", 1, "--location=moon", "--json")
    assert (refused.exit_code, json.loads(refused.stdout)["locations"]) == (1, ["moon"])
    for result, code, cause in [
        (run("restock", "TEE"), 2, "needs a quantity"),
        (run("restock", "TEE", "1.5"), 2, "not a valid integer"),
        (run("stock", "\x1b[2J"), 2, "no control characters"),
        (run("stock", "--search=\udcff"), 2, "UTF-8"),
        (run("stock", "TEE", "--low"), 2, "not both"),
        (run("stock", api_key=None), 2, "INVENTORY_API_KEY is not set"),
        (run("stock", url="localhost"), 2, "INVENTORY_URL"),
        (run("reservations", "none"), 3, "no reservation for the order none"),
        (run("stock", api_key="wrong", admin_key=key), 4, "unknown or revoked"),
    ]:
        assert (result.exit_code, result.stdout) == (code, "")
        assert cause in result.stderr
    assert run("stock", api_key=None, admin_key=key).exit_code == 0


@pytest.mark.parametrize(("fault", "code"), [(Network.LOSE_ANSWER, 5), (KeyboardInterrupt(), 130)])
def test_a_write_with_no_answer_says_how_to_repeat_it_safely(run, store, monkeypatch, fault, code):
    with monkeypatch.context() as patch:
        patch.setattr(
            "inventory.client.Client", partial(Client, retries=0, transport=Network(fault))
        )
        lost = run("restock", "TEE", 5)
    assert lost.exit_code == code
    assert run("restock", "TEE", 5, *lost.stderr.split()[-2:]).exit_code == 0
    assert store.get_stock("TEE").on_hand == 5


def test_help_loads_nothing_heavy():
    script = "import sys, inventory.cli; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    heavy = (
        "aiohttp asyncio asyncpg httpx litestar openpyxl redis rich sqlalchemy structlog uvicorn"
    )
    assert not set(heavy.split()) & set(loaded)


def test_the_reference_has_every_command_and_option(request):
    def check(name, command):
        [section] = [each for each in sections if each.startswith(f"`{name}")]
        for each in command.params:
            assert not isinstance(each, click.Option) or each.opts[0] in section, name
        for subcommand in getattr(command, "commands", {}).values():
            assert f"{name} {subcommand.name}" in section
            check(name, subcommand)

    sections = (request.config.rootpath / "docs/command-line.md").read_text().split("\n### ")
    for name, command in main.commands.items():
        check(name, command)
