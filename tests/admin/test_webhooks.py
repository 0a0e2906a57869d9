from tests.events.conftest import hooked, receiver
from tests.events.hooks import deliver, hook, two_alerts
from tests.support.shop import ok

__all__ = ["hooked", "receiver"]


async def test_a_webhook_is_added_tested_resent_and_deleted(admin, hooked, receiver):
    typed = {"id": "erp/1", "url": receiver.url, "ticked": ["stock.low", "reservation.held"]}
    added = await admin.send(await admin.open("/webhooks"), "/webhooks/add", **typed)
    [stored] = ok(await hooked.http.get("/v1/webhooks"))["items"]
    assert (stored["id"], stored["types"]) == ("erp/1", ["reservation.held", "stock.low"])
    assert "whsec_" in added.text

    receiver.statuses.append(500)
    failed = await admin.send(added, "/webhook/test")
    assert "was not delivered" in failed.text
    assert "whsec_" not in failed.text
    assert "was delivered" in (await admin.send(failed, "/webhook/test")).text
    assert [event["type"] for event in receiver.events()] == ["webhook.test"] * 2

    resent = await admin.send(failed, "/webhook/redeliver")
    assert "Pending" in [cell.split()[0] for cell in resent.column(2)]
    for _ in range(2):
        assert "No webhooks yet" in (await admin.send(resent, "/webhook/delete")).text


async def test_a_refused_webhook_names_the_cause_and_keeps_its_events(admin, hooked, receiver):
    page = await admin.open("/webhooks")
    await admin.send(page, "/webhooks/add", id="erp", url=receiver.url)
    for typed, message in [
        ({"id": "new", "url": "nowhere", "ticked": ["stock.out"]}, "URL: expected an http://"),
        ({"id": "new", "url": receiver.url, "ticked": []}, "Events: choose at least one."),
        ({"id": "erp", "url": receiver.url, "ticked": ["stock.out"]}, "Name: another webhook"),
    ]:
        refused = await admin.send(page, "/webhooks/add", **typed)
        assert (refused.status, message in refused.text) == (400, True)
        assert typed.items() <= refused.form("/webhooks/add")[1].items()


async def test_a_disabled_webhook_is_shown_and_enabled(admin, hooked, receiver):
    await hook(hooked, receiver.url)
    receiver.statuses = [410]
    await two_alerts(hooked)
    await deliver(hooked)
    assert (await admin.open("/webhooks")).column(2) == ["Disabled"]
    page = await admin.open("/webhook", id="w")
    assert "answered 410 Gone" in page.text
    assert (await admin.send(page, "/webhook/enable")).form("/webhook/enable") is None
    await deliver(hooked)
    assert (await admin.open("/webhooks")).column(2) == ["Up to date"]


async def test_a_new_secret_is_made_once_however_often_its_form_is_sent(admin, hooked, receiver):
    old = (await hook(hooked, receiver.url))["secret"]
    page = await admin.open("/webhook", id="w")
    shown = [await admin.send(page, "/webhook/rotate") for _ in range(2)]
    [new] = {word for each in shown for word in each.text.split() if word.startswith("whsec_")}
    assert new != old
    assert "Old secret signs until" in shown[1].text
