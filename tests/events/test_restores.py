"""A restore loses events that were heard. Their ids are never given to others."""

import asyncio
import subprocess
from contextlib import aclosing, suppress
from ipaddress import ip_network

import pytest

from inventory import runtime
from inventory.api.app import create_app
from inventory.contract.events import ALERT_TYPES, EVENT_TYPES
from inventory.contract.refusals import Refusal, Unavailable
from inventory.events.courier import Courier
from inventory.ledger.subscribers import events
from inventory.settings import ServerUrls
from inventory.workers.pruning import prune
from tests.events.hooks import deliver, hook, two_alerts
from tests.faults.servers import PostgresServer, program
from tests.support.process import scratch, until
from tests.support.shop import Shop, ok, refusal


class Dump:
    """Loads a dump into the same database, while the server runs on."""

    def __init__(self, postgres, folder):
        self._url, self._file = postgres.url, folder / "dump"

    def back_up(self):
        self._run("pg_dump", "--format=custom", "--schema=inventory", "--file", self._file)

    def restore(self):
        self._run("pg_restore", "--clean", "--single-transaction", self._file)

    def _run(self, name, *options):
        subprocess.run([program(name), "--dbname", self._url, *options], check=True)


@pytest.fixture(params=["a dump", "the server's files"])
async def restorable(own_redis, tmp_path, request):
    with scratch() as folder, PostgresServer(folder) as postgres:
        async with runtime.connect(ServerUrls(own_redis.url, postgres.url)) as service:
            service.courier = Courier((ip_network("127.0.0.1"),))
            shop = await Shop.open(service, create_app(service))
            shop.postgres = postgres
            shop.backups = Dump(postgres, tmp_path) if request.param == "a dump" else postgres
            yield shop


async def go_back(shop):
    await asyncio.to_thread(shop.backups.restore)
    await shop.service.ledger.close()  # As a restart of the service would.
    await shop.service.engine.redis.flushall()  # Or its last entries would be committed again.


async def feed(shop, **query):
    return await shop.http.get("/v1/events", params=query)


@pytest.mark.parametrize("before", ["", "A"], ids=["an empty store", "a store with events"])
async def test_a_lost_events_id_is_not_reused_and_its_cursor_is_refused(
    restorable, receiver, before
):
    shop, lost = restorable, []
    await hook(shop, receiver.url, types=sorted(EVENT_TYPES))
    for sku in before:
        await two_alerts(shop, sku)
    kept = ok(await feed(shop))
    for sku in "BC":
        if sku == "B" or not isinstance(shop.backups, Dump):  # The files are used up.
            await asyncio.to_thread(shop.backups.back_up)
        await two_alerts(shop, sku)
        await deliver(shop)
        lost += [event["id"] for event in ok(await feed(shop, after=kept["next"]))["items"]]
        await go_back(shop)
        assert refusal(await feed(shop, after=lost[-1])) == (400, "invalid_request")
    for sku in "DEF":
        await two_alerts(shop, sku)
    await deliver(shop)

    new = ok(await feed(shop, after=kept["next"]))["items"]
    assert {event["sku"] for event in new if "sku" in event} == set("DEF")
    assert ok(await feed(shop))["items"] == ok(await feed(shop, after=0))["items"]
    assert ok(await feed(shop))["items"] == kept["items"] + new
    assert ok(await feed(shop, after=new[0]["id"]))["items"] == new[1:]
    ids = [int(kept["next"]), *map(int, lost), *(int(event["id"]) for event in new)]
    assert ids == sorted(set(ids))
    assert ids[-1] < 2**53
    for cursor in lost:
        stream = await shop.http.get("/v1/events/stream", headers={"Last-Event-ID": cursor})
        for response in (stream, await feed(shop, after=cursor, types="stock.low")):
            assert refusal(response) == (400, "invalid_request")
            assert f"events break off at {kept['next']}," in response.json()["detail"]
    assert receiver.events()[-len(new) :] == new
    sent = {(each.headers["webhook-id"], each.body) for each in receiver.received}
    assert len(sent) == len(dict(sent)) == len(ids) - 1 + len(kept["items"])

    await shop.sql(f"UPDATE inventory.events SET at = '2000-01-01' WHERE last_id <= {kept['next']}")
    await prune(shop.service.ledger, days=7)
    assert ok(await feed(shop, after=kept["next"]))["items"] == new
    assert refusal(await feed(shop, after=lost[0])) == (400, "invalid_request")


@pytest.mark.parametrize("types", [ALERT_TYPES, EVENT_TYPES], ids=["alerts", "all"])
@pytest.mark.parametrize("restorable", ["a dump"], indirect=True)
async def test_a_stream_that_slept_through_a_restore_is_refused(restorable, types, monkeypatch):
    async def away(*_):
        raise Unavailable("Postgres is unavailable")

    shop = restorable
    await asyncio.to_thread(shop.backups.back_up)
    await two_alerts(shop)
    async with aclosing(shop.service.followers.follow(shop.id, 0, types)) as following:
        await anext(following)
        with monkeypatch.context() as patch:
            patch.setattr(events, "newest", away)
            await go_back(shop)
            await shop.restock({f"no alert {number}": 50 for number in range(20)})
        with pytest.raises(Refusal, match="restored"):
            await asyncio.wait_for(anext(following), 30)


@pytest.mark.parametrize("restorable", ["the server's files"], indirect=True)
async def test_a_restart_of_postgres_breaks_no_cursor_or_stream(restorable):
    async def answers():
        with suppress(Unavailable):
            return await events.span(shop.service.ledger, shop.id)

    shop = restorable
    await two_alerts(shop)
    async with aclosing(shop.service.followers.follow(shop.id, 0, EVENT_TYPES)) as following:
        _, cursor = await anext(following)
        await asyncio.to_thread(shop.postgres.crash)
        await asyncio.to_thread(shop.postgres.start)
        await until(answers)
        await shop.restock({"B": 50})
        [heard], _ = await asyncio.wait_for(anext(following), 30)
    [event] = ok(await feed(shop, after=cursor))["items"]
    assert (event["sku"], event["id"]) == ("B", str(heard.id))
