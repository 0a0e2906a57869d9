"""Data that a release stored opens, whole, under the current code."""

import json
import subprocess
from pathlib import Path

import httpx
import pytest
from sqlalchemy import text

from inventory import runtime, settings
from inventory.api.app import create_app
from inventory.embedded.servers import programs
from inventory.service.verify import verify
from tests.support.clock import Clock
from tests.support.process import ADMIN_KEY, new_database
from tests.support.shop import lines, ok, part_of, refusal

DUMPS = sorted(Path(__file__).with_name("releases").glob("*.sql"))
# Where the changelog gives a figure a new meaning. A has 2 more at an `explicit_only` shop.
REDEFINED = {("0.1.0", "A"): {"available": 12}}


def load(dump, urls, *more):
    psql = programs(settings.load().cache_dir) / "psql"
    files = [f"--file={each}" for each in (dump, *more)]
    subprocess.run([psql, "-qX", "-v", "ON_ERROR_STOP=1", *files, urls.database], check=True)
    known = json.loads(dump.with_suffix(".json").read_text())
    for stock in known["answers"]["/v1/stock"]["items"]:
        stock |= REDEFINED.get((dump.stem, stock["sku"]), {})
    return known


def test_there_is_a_dump():
    assert DUMPS


@pytest.mark.parametrize("dump", DUMPS, ids=lambda dump: dump.stem)
async def test_a_releases_data_is_whole_and_its_open_orders_go_on(urls, dump):
    urls = await new_database(urls)
    known = load(dump, urls)
    async with runtime.connect(urls, upgrade=True) as service:
        # Back to the moment of the dump, when its holds and its lock were live.
        since = "SELECT extract(epoch FROM max(changed_at) - now()) FROM inventory.stores"
        [(seconds,)] = await service.ledger.query(text(since))
        await (clock := Clock(service)).advance(int(seconds))
        http = httpx.AsyncClient(
            transport=httpx.ASGITransport(create_app(service)),
            base_url="http://inventory",
            headers={"Authorization": f"Bearer {ADMIN_KEY}"},
        )
        for method, path, body in known["sent"]:
            if body.get("id") or body.get("order_id") in ("held", "collect", "waiting"):
                ok(await http.request(method, path, json=body), 200)
        for path, answer in known["answers"].items():
            assert part_of(ok(await http.get(path)), answer) == answer

        orders = "/v1/reservations"
        locked = await http.post(f"{orders}/part-shipped/fulfilments", json={"id": "2"})
        assert refusal(locked) == (423, "locked")
        ok(await http.post(f"{orders}/held/confirm"))
        ok(await http.post(f"{orders}/held/fulfilments", json={"id": "1"}), 201)
        ok(await http.post("/v1/restocks", json={"id": "new", "lines": lines({"C": 2})}))
        assert ok(await http.get(f"{orders}/waiting"))["lines"][0]["backordered"] == 0
        await clock.expire(31 * 86400)
        assert ok(await http.get(f"{orders}/collect"))["state"] == "expired"
        store_id = await service.default_store_id()
        assert (await verify(service.engine, service.ledger, store_id)).differences == []


@pytest.mark.parametrize("dump", DUMPS, ids=lambda dump: dump.stem)
async def test_a_releases_cursors_go_on_and_its_admin_key_ends_with_the_setting(deployment, dump):
    old = load(dump, deployment.urls)["answers"]["/v1/events"]["items"]
    http = deployment.serve().http
    ok(http.post("/v1/restocks", json={"id": "new", "lines": lines({"new": 50})}))
    later = ok(http.get("/v1/events", params={"after": old[-2]["id"]}))["items"]
    assert later[0] == old[-1]
    assert "new" in [event.get("sku") for event in later]
    # The release may have gone on to raise this one after the dump was made.
    lost = http.get("/v1/events", params={"after": int(old[-1]["id"]) + 1})
    assert refusal(lost) == (400, "invalid_request")
    deployment.configure(admin_key="")
    assert deployment.serve().http.get("/v1/events").status_code == 401
