"""What Standard Webhooks asks of a sender, and endpoints as they are on the internet."""

import socket
import ssl
import time
from datetime import datetime
from email.utils import formatdate

import pytest
import standardwebhooks
import trustme

from inventory.contract import limits
from inventory.ledger.database import checkup
from inventory.ledger.subscribers.webhooks import backlog
from tests.events.hooks import deliver, hook, log, two_alerts, types, wait_an_hour
from tests.events.subscribers import Receiver
from tests.support.shop import Shop, ok, refusal

pytestmark = pytest.mark.usefixtures("two_slow_retries")


async def error_of_a_test(shop, id="w"):
    return ok(await shop.post(f"/v1/webhooks/{id}/test"))["error"]


async def warnings(shop):
    found = checkup.findings(shop.service.ledger)
    return [each.fact async for each in found if each.level != "ok" and "webhooks" in each.fact]


def wait_of(delivery):
    last, coming = (
        datetime.fromisoformat(delivery[f"{n}_at"]) for n in ("attempted", "next_attempt")
    )
    return (coming - last).total_seconds()


@pytest.mark.parametrize("failures", [0, 2], ids=["first attempt", "last attempt"])
async def test_a_410_disables_a_webhook_and_enabling_it_loses_nothing(hooked, receiver, failures):
    await hook(hooked, receiver.url)
    receiver.statuses = [500] * failures + [410]
    await two_alerts(hooked)
    for _ in range(failures + 2):
        await deliver(hooked)
        await wait_an_hour(hooked)
    await two_alerts(hooked, "B")
    await deliver(hooked)
    assert len(receiver.received) == failures + 1
    assert ok(await hooked.http.get("/v1/webhooks/w"))["disabled_at"]
    assert await warnings(hooked) == ["Postgres: webhooks disabled by a 410: 1"]
    assert (await backlog(hooked.service.ledger)).waiting == 0

    other = await Shop.open(hooked.service, hooked.app)
    assert refusal(await other.post("/v1/webhooks/w/enable")) == (404, "not_found")
    assert ok(await hooked.post("/v1/webhooks/w/enable"))["disabled_at"] is None
    await deliver(hooked)
    assert types(receiver.events())[failures + 1 :] == ["stock.low", "stock.out"] * 2
    assert await warnings(hooked) == []


@pytest.mark.parametrize(
    ("header", "least"),
    [("1800", 1800), ("date", 1700), ("9" * 5000, 3600), ("1", 600)]
    + [(odd, 600) for odd in ("-9000", "nan", "soon", "²", "Fri, 99 Jan 99999999999 00:00:00 GMT")],
    ids=lambda value: str(value)[:8],
)
async def test_retry_after_lengthens_a_wait_up_to_a_bound(hooked, receiver, header, least):
    await hook(hooked, receiver.url)
    await two_alerts(hooked)
    date = formatdate(time.time() + 1750, usegmt=True)
    receiver.statuses, receiver.headers = [429], {"retry-after": header.replace("date", date)}
    await deliver(hooked)
    [pending] = await log(hooked)
    assert least <= wait_of(pending) <= least * 1.25


async def test_webhooks_that_failed_together_are_tried_again_apart(hooked, receiver):
    for name in "abcde":
        await hook(hooked, receiver.url, name)
    receiver.statuses = [503] * 5
    await two_alerts(hooked)
    await deliver(hooked)
    assert len({wait_of(each) for name in "abcde" for each in await log(hooked, name)}) > 2


@pytest.mark.parametrize("status", [400, 410])
async def test_a_failed_test_has_no_bearing_on_events(hooked, receiver, status):
    await hook(hooked, receiver.url)
    receiver.statuses = [status] * 2
    failed = ok(await hooked.post("/v1/webhooks/w/test"))
    ok(await hooked.post(f"/v1/webhooks/w/deliveries/{failed['id']}/redeliver"))
    await two_alerts(hooked)
    await deliver(hooked)
    assert types(receiver.events()) == ["webhook.test"] * 2 + ["stock.low", "stock.out"]
    assert [each["state"] for each in await log(hooked)] == ["delivered"] * 2 + ["failed"] * 2


async def test_a_resent_event_is_retried_and_holds_back_no_new_one(hooked, receiver):
    await hook(hooked, receiver.url, types=["stock.out"])
    await two_alerts(hooked, "A")
    await deliver(hooked)
    [sent] = await log(hooked)
    receiver.statuses = [400]
    ok(await hooked.post(f"/v1/webhooks/w/deliveries/{sent['id']}/redeliver"))
    await two_alerts(hooked, "B")
    await deliver(hooked)
    assert [event["sku"] for event in receiver.events()] == ["A", "A", "B"]
    await wait_an_hour(hooked)
    await deliver(hooked)
    assert [event["sku"] for event in receiver.events()] == ["A", "A", "B", "A"]


async def test_a_replaced_secret_signs_beside_the_new_one_for_a_while(hooked, receiver):
    async def rotate(rotation_id, **options):
        return await hooked.post("/v1/webhooks/w/rotate-secret", rotation_id=rotation_id, **options)

    async def accepted(*secrets):
        await two_alerts(hooked, str(len(receiver.received)))
        await deliver(hooked)
        ok(await hooked.post("/v1/webhooks/w/test"))
        [found] = {tuple(verifies(s, sent) for s in secrets) for sent in receiver.received[-3:]}
        return found

    assert refusal(await rotate("1")) == (404, "not_found")
    first = (await hook(hooked, receiver.url))["secret"]
    made = ok(await rotate("1"), 201)
    assert made["old_secret_expires_at"] > made["created_at"]
    assert ok(await rotate("1"), 200) == made
    assert refusal(await rotate("1", overlap_seconds=5)) == (409, "id_reused")
    assert await accepted(first, made["secret"]) == (True, True)

    await hooked.sql(
        "UPDATE inventory.webhooks SET old_secret_expires_at = old_secret_expires_at "
        "- interval '24 hours' WHERE store_id = {id}"
    )
    assert await accepted(first, made["secret"]) == (False, True)
    last = ok(await rotate("2", overlap_seconds=0), 201)
    assert last["old_secret_expires_at"] is None
    assert ok(await rotate("1"), 200) == last
    assert await accepted(first, made["secret"], last["secret"]) == (False, False, True)


def verifies(secret, sent):
    try:
        return bool(standardwebhooks.Webhook(secret).verify(sent.body, sent.headers))
    except standardwebhooks.WebhookVerificationError:
        return False


@pytest.mark.parametrize(
    ("written", "sent"),
    [
        *((same, same) for same in ("/in?sig=ab%2Fc&to=a%2bb+c&x", "/a/../%7Eb//c%2f", "/a?")),
        ("/100%?f[a]=%zz|{}", "/100%?f[a]=%zz|{}"),
        ("?a=%3D", "/?a=%3D"),
        ("/é?ü=%2F#part", "/%C3%A9?%C3%BC=%2F"),
    ],
)
async def test_the_url_goes_out_as_written(hooked, receiver, written, sent):
    await hook(hooked, receiver.url + written)
    assert await error_of_a_test(hooked) is None
    assert [each.path for each in receiver.received] == [sent]


@pytest.mark.parametrize(
    "headers",
    [
        {"content-security-policy": "x" * 100_000},
        {f"x-{number}": "1" for number in range(limits.ANSWER_HEADERS - 10)},
        {"content-encoding": "br", "content-length": "5"},
    ],
    ids=["long", "many", "compressed"],
)
async def test_a_200_is_a_success_whatever_its_headers(hooked, receiver, headers):
    await hook(hooked, receiver.url)
    receiver.statuses, receiver.headers = [200], headers
    assert await error_of_a_test(hooked) is None


def test_an_endpoint_is_reached_by_name_over_tls_if_its_certificate_is_good(deployment, tmp_path):
    def receiver_signed_by(authority):
        context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        authority.issue_cert("localhost").configure_cert(context)
        return Receiver(context)

    def error_at(host, receiver):
        asked = {
            "id": f"{host}-{receiver.server_port}",
            "url": f"https://{host}:{receiver.server_port}",
        }
        ok(http.post("/v1/webhooks", json=asked))
        return ok(http.post(f"/v1/webhooks/{asked['id']}/test"))["error"]

    trusted = trustme.CA()
    trusted.cert_pem.write_to_path(tmp_path / "authority.pem")
    deployment.environment["SSL_CERT_FILE"] = str(tmp_path / "authority.pem")
    deployment.configure(webhook_allowed_networks="127.0.0.1")
    http = deployment.serve().http
    with receiver_signed_by(trusted) as good, receiver_signed_by(trustme.CA()) as unknown:
        assert error_at("localhost", good) is None
        assert "not trusted: IP address mismatch" in error_at("127.0.0.1", good)
        assert "not trusted: unable to get local issuer" in error_at("localhost", unknown)
    assert [each.headers["Host"] for each in good.received] == [f"localhost:{good.server_port}"]
    assert unknown.received == []


async def test_a_name_that_does_not_resolve_is_a_failed_attempt(hooked, monkeypatch):
    def unknown(*_):
        raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")

    monkeypatch.setattr(socket, "getaddrinfo", unknown)
    await hook(hooked, "https://nowhere.invalid")
    await two_alerts(hooked)
    await deliver(hooked)
    [pending] = await log(hooked, state="pending")
    assert pending["error"] == "the host name does not resolve"
