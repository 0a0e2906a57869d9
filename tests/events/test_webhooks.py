import asyncio
import socket
from ipaddress import ip_network

import pytest
import standardwebhooks
from aiohttp.abc import AbstractResolver

from inventory.contract import limits
from inventory.events import addresses
from inventory.events.courier import Courier, new_secret
from inventory.ledger.subscribers.deliveries import Parcel
from inventory.ledger.subscribers.webhooks import backlog
from inventory.workers.pruning import prune
from inventory.workers.webhooks import Dispatcher
from tests.events.hooks import (
    change_deliveries,
    deliver,
    hook,
    log,
    two_alerts,
    types,
    wait_an_hour,
)
from tests.support.process import eventually, free_port
from tests.support.shop import Shop, ok, refusal

pytestmark = pytest.mark.usefixtures("two_slow_retries")


async def test_deliveries_are_the_feeds_events_signed_to_the_standard(hooked, receiver):
    await two_alerts(hooked, "before")
    made = await hook(hooked, receiver.url)
    await hook(hooked, f"{receiver.url}/orders", "orders", types=["reservation.held"])
    await two_alerts(hooked, 'é "q"')
    await deliver(hooked)
    await deliver(hooked)
    sent = [each for each in receiver.received if each.path == "/"]
    verifier = standardwebhooks.Webhook(made["secret"])
    feed = ok(await hooked.http.get("/v1/events?types=stock.low,stock.out"))["items"]
    assert [verifier.verify(each.body, each.headers) for each in sent] == feed[2:]
    with pytest.raises(standardwebhooks.WebhookVerificationError):
        verifier.verify(sent[0].body, sent[1].headers)
    assert types(receiver.events("/orders")) == ["reservation.held"]
    newest, oldest = await log(hooked)
    assert (newest["type"], newest["state"], newest["status"]) == ("stock.out", "delivered", 204)
    assert await log(hooked, limit=1, after=newest["id"]) == [oldest]


async def test_a_failed_delivery_waits_its_time_and_holds_back_later_ones(hooked, receiver):
    await hook(hooked, receiver.url)
    receiver.statuses = [500, 503]
    await two_alerts(hooked)
    await deliver(hooked)
    [pending] = await log(hooked, state="pending")
    assert (pending["attempts"], pending["error"]) == (1, "answered 500")
    assert ok(await hooked.http.get("/v1/webhooks/w"))["waiting_since"]
    assert (await backlog(hooked.service.ledger)).waiting == 1
    for _ in range(2):
        await wait_an_hour(hooked)
        await deliver(hooked)
    assert types(receiver.events()) == ["stock.low"] * 3 + ["stock.out"]
    assert len({each.headers["webhook-id"] for each in receiver.received}) == 2
    assert [each["attempts"] for each in await log(hooked, state="delivered")] == [1, 3]
    assert (await backlog(hooked.service.ledger)).waiting == 0


async def test_a_delivery_that_was_given_up_on_can_be_sent_again(hooked, receiver):
    await hook(hooked, receiver.url)
    receiver.statuses = [400] * 3
    await two_alerts(hooked)
    await deliver(hooked)
    [pending] = await log(hooked)
    again = f"/v1/webhooks/w/deliveries/{pending['id']}/redeliver"
    for _ in range(2):
        assert ok(await hooked.post(again))["id"] == pending["id"]
        await deliver(hooked)
    assert [each["state"] for each in await log(hooked)] == ["delivered", "failed"]
    assert ok(await hooked.post(again))["state"] == "pending"
    await deliver(hooked)
    first, *_, last = receiver.received
    assert (last.body, last.headers["webhook-id"]) == (first.body, first.headers["webhook-id"])
    assert types(receiver.events())[3:] == ["stock.out", "stock.low"]
    for missing in ("0", "x", "9" * 30):
        response = await hooked.post(f"/v1/webhooks/w/deliveries/{missing}/redeliver")
        assert refusal(response) == (404, "not_found")


async def test_endpoints_that_hang_delay_no_other(hooked, receiver, monkeypatch):
    monkeypatch.setattr(limits, "ATTEMPT_SECONDS", 60)
    for number in range(20):
        await hook(hooked, f"{receiver.url}/hang", f"dead{number}")
    await hook(hooked, receiver.url, types=["stock.low"])
    dispatcher = Dispatcher(hooked.service)
    for count, sku in enumerate("AB", start=1):
        await two_alerts(hooked, sku)
        await dispatcher.tick()
        await asyncio.to_thread(eventually, lambda: len(dispatcher.sending) == 20, 20)
        assert len(receiver.events()) == count
    await dispatcher.stop()


async def test_competing_senders_send_each_event_once(hooked, receiver):
    await hook(hooked, receiver.url)
    await two_alerts(hooked)
    await asyncio.gather(*(deliver(hooked) for _ in range(4)))
    await deliver(hooked)
    assert types(receiver.events()) == ["stock.low", "stock.out"]


async def test_a_test_says_how_it_went_and_follows_no_redirect(hooked, receiver, monkeypatch):
    async def result(id):
        delivery = ok(await hooked.post(f"/v1/webhooks/{id}/test"))
        return delivery["state"], delivery["error"]

    secret = (await hook(hooked, receiver.url))["secret"]
    await hook(hooked, f"{receiver.url}/hang", "slow")
    await hook(hooked, f"http://127.0.0.1:{free_port()}", "shut")
    receiver.statuses = [200, 307]
    assert await result("w") == ("delivered", None)
    assert await result("w") == ("failed", "answered 307, and redirects are not followed")
    first, _ = receiver.received
    assert standardwebhooks.Webhook(secret).verify(*first[:0:-1])["type"] == "webhook.test"
    assert await result("shut") == ("failed", "cannot connect: Connection refused")
    monkeypatch.setattr(limits, "ATTEMPT_SECONDS", 0.2)
    assert await result("slow") == ("failed", "no answer within 0.2 s")


async def test_webhooks_are_created_once_listed_without_secrets_and_deleted(hooked, receiver):
    made = await hook(hooked, receiver.url, "a/b")
    assert ok(await hooked.post("/v1/webhooks", id="a/b", url=receiver.url), 200) == made
    reused = await hooked.post("/v1/webhooks", id="a/b", url=receiver.url, types=["stock.low"])
    assert refusal(reused) == (409, "id_reused")
    del made["secret"]
    assert ok(await hooked.http.get("/v1/webhooks")) == {"items": [made], "next": None}
    reader, other = await hooked.client("read"), await Shop.open(hooked.service, hooked.app)
    assert refusal(await reader.get("/v1/webhooks")) == (403, "forbidden")
    assert refusal(await other.http.delete("/v1/webhooks/a%2Fb")) == (404, "not_found")
    await two_alerts(hooked)
    ok(await hooked.http.delete("/v1/webhooks/a%2Fb"))
    await deliver(hooked)
    assert receiver.received == []
    assert refusal(await hooked.http.get("/v1/webhooks/a%2Fb")) == (404, "not_found")


async def test_a_store_has_only_so_many_webhooks(hooked, receiver, monkeypatch):
    monkeypatch.setattr(limits, "WEBHOOKS", 2)
    asked = (hooked.post("/v1/webhooks", id=str(n), url=receiver.url) for n in range(4))
    assert sorted(each.status_code for each in await asyncio.gather(*asked)) == [201, 201, 409, 409]
    first = ok(await hooked.http.get("/v1/webhooks?limit=1"))
    second = ok(await hooked.http.get(f"/v1/webhooks?limit=1&after={first['next']}"))
    assert (len(second["items"]), second["next"]) == (1, None)
    assert second["items"] != first["items"]


@pytest.mark.parametrize(
    "url",
    ["ftp://127.0.0.1", "http://", "http://127.0.0.1:99999", "http://u:p@127.0.0.1", "http://[::1"]
    + [f"http://127.0.0.1/{odd}" for odd in ("\r\nx: y", "\0", "a b")],
)
async def test_a_malformed_url_is_refused(hooked, url):
    response = await hooked.post("/v1/webhooks", id="w", url=url)
    assert (*refusal(response), response.json()["field"]) == (400, "invalid_request", "url")


async def test_pruning_keeps_pending_deliveries_and_owns_up_to_unsent_events(hooked, receiver):
    await hook(hooked, receiver.url)
    await hook(hooked, f"{receiver.url}/well", "well", types=["stock.back_in"])
    ok(await hooked.post("/v1/webhooks/w/test"))
    receiver.statuses = [500]
    await two_alerts(hooked)
    await deliver(hooked)
    await hooked.restock({"B": 50})
    await change_deliveries(hooked, "created_at = now() - interval '8 days'")
    await hooked.sql("UPDATE inventory.events SET at = '2000-01-01' WHERE store_id = {id}")
    await prune(hooked.service.ledger, days=7)
    assert [each["state"] for each in await log(hooked)] == ["pending"]
    stuck, well = ok(await hooked.http.get("/v1/webhooks"))["items"]
    assert stuck["lost_through"]
    assert well["lost_through"] is None
    await wait_an_hour(hooked)
    await two_alerts(hooked, "C")
    await deliver(hooked)
    assert [event["sku"] for event in receiver.events()[2:]] == ["A", "C", "C"]


class Loopback(AbstractResolver):
    """Every name is the tests' own receiver, so even a broken guard could reach nothing else."""

    async def resolve(self, host, port=0, family=socket.AF_INET):
        found = {"hostname": host, "host": "127.0.0.1", "port": port}
        return [{**found, "family": socket.AF_INET, "proto": 0, "flags": 0}]

    async def close(self):
        pass


@pytest.mark.parametrize("host", ["shop.example", "127.0.0.1"])
@pytest.mark.parametrize("allowed", [[], ["127.0.0.2"], ["127.0.0.0/8"]])
async def test_the_address_is_judged_as_it_is_dialled(receiver, host, allowed):
    courier = Courier(tuple(map(ip_network, allowed)), Loopback())
    parcel = Parcel("m", 1, "stock.low", b"{}")
    await courier.attempt(f"http://{host}:{receiver.server_port}", [new_secret()], parcel)
    await courier.close()
    expected = (None, 1) if allowed == ["127.0.0.0/8"] else (addresses.REFUSED, 0)
    assert (parcel.error, len(receiver.received)) == expected


async def test_loopback_is_refused_by_default(shop, receiver):
    response = await shop.post("/v1/webhooks", id="w", url=receiver.url)
    assert "INVENTORY_WEBHOOK_ALLOWED_NETWORKS" in response.json()["detail"]


def test_only_public_addresses_are_allowed():
    """`is_allowed` only computes: nothing here opens a socket."""
    public = ["93.184.215.14", "2606:2800:21f::1", "::ffff:93.184.215.14", "64:ff9b::5db8:d70e"]
    others = [
        *("127.0.0.1", "0.0.0.0", "10.0.0.1", "172.16.0.1", "192.168.0.1", "169.254.0.1"),
        *("100.64.0.1", "224.0.0.1", "255.255.255.255", "192.0.0.100", "2130706433", "127.1"),
        *("::", "::1", "fd00::1", "fe80::1%lo", "fec0::1", "ff02::1", "::ffff:10.0.0.1"),
        *("::10.0.0.1", "64:ff9b::a00:1", "2002:a00:1::"),
    ]
    assert [host for host in public + others if addresses.is_allowed(host, ())] == public
