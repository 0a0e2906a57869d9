import pickle
import subprocess
import sys
from datetime import UTC, datetime

import pytest

from inventory.client import (
    AdjustLine,
    Client,
    CountLine,
    Line,
    Reserve,
    RestockLine,
    errors,
)
from inventory.contract.refusals import KINDS
from tests.events.subscribers import Receiver
from tests.support.process import ADMIN_KEY


def test_every_refusal_has_an_exception_named_after_it():
    assert set(errors.Refused.by_code) == set(KINDS)
    for code, kind in errors.Refused.by_code.items():
        assert kind is getattr(errors, code.title().replace("_", ""))


def test_importing_it_loads_no_server_library():
    script = "import sys, inventory.client; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    servers = "aiohttp alembic asyncpg httptools jinja2 litestar openpyxl prometheus_client rattler"
    assert not {*servers.split(), "redis", "sqlalchemy", "structlog", "uvicorn", "uvloop"} & set(
        loaded
    )
    ours = {name.split(".")[1] for name in loaded if name.startswith("inventory.")}
    assert ours == {"client", "contract"}


def test_an_order_from_hold_to_return(client):
    client.restock("in", [RestockLine("TEE", 10)])
    held = client.reserve("1", [Line("TEE", 2)], ttl_seconds=60, customer_id="c")
    assert client.extend("1", 600).expires_at > held.expires_at
    assert client.amend("1", [Line("TEE", 3)]).lines[0].quantity == 3
    assert client.confirm("1").state == "confirmed"
    assert client.lock("1", "secret").fence == client.extend_lock("1", "secret", 60).fence
    assert client.fulfil("1", "parcel", lock_token="secret").state == "fulfilled"
    assert client.release_lock("1", "secret").released
    assert client.take_back("1", "back", [Line("TEE", 1)]) == client.get_reservation("1")
    assert client.availability(["TEE", "NONE"]).items[0].available == 8
    kinds = ["restock", "reserve", "amend", "fulfil", "return"]
    assert [each.kind for each in client.iter_movements(limit=2)] == kinds
    assert [each.kind for each in client.iter_sku_movements("TEE", kind="amend")] == ["amend"]
    assert [each.order_id for each in client.list_events("reservation.shipped").items] == ["1"]


def test_stock_and_setup(client):
    assert client.live() == client.ready()
    assert client.set_location("north", 1, name="North").name == "North"
    assert [each.code for each in client.iter_locations(limit=1)] == ["default", "north"]
    client.count("c", [CountLine("TEE", 9)], as_of=datetime.now(UTC))
    client.adjust("a", [AdjustLine("TEE", -1)], reason="torn")
    [stock] = client.transfer("t", source="default", to="north", lines=[Line("TEE", 3)]).items
    assert [level.on_hand for level in stock.locations] == [5, 3]
    client.set_policy("TEE", max_per_customer=2)
    assert client.set_policy("TEE", safety_stock=1).max_per_customer == 2
    assert client.set_policy("TEE", max_per_customer=None).max_per_customer is None
    assert client.set_store(rate_limit=7) == client.get_store()
    assert (len(client.list_stock(low=True).items), client.list_stock(low=False).items) == (1, [])


def test_metrics(connect, served):
    assert "inventory_webhooks_waiting" in connect(served.url, ADMIN_KEY).get_metrics()


def test_webhooks(client):
    with Receiver() as receiver:
        assert client.create_webhook("erp", receiver.url).secret
        assert list(client.iter_webhooks()) == [client.get_webhook("erp")]
        delivery = client.test_webhook("erp")
        assert list(client.iter_deliveries("erp")) == [delivery]
        assert client.redeliver("erp", delivery.id).message_id == delivery.message_id
        assert client.rotate_webhook_secret("erp", "yearly").old_secret_expires_at
        assert client.enable_webhook("erp").disabled_at is None
        assert client.delete_webhook("erp").deleted


def test_ids_arrive_as_they_were_written(client):
    ids = ["A/B 10%", "#1?x=1", "gid://shop/Order/7", ".", "..", "%2F", "{sku}", "É+&🧦"]
    client.restock("in", [RestockLine(sku, 1) for sku in ids])
    for each in ids:
        assert client.get_stock(each).sku == each
        client.reserve(each, [Line(each, 1)])
        assert [order.order_id for order in client.iter_reservations(sku=each)] == [each]
        assert client.release(each).order_id == each
    assert sorted(stock.sku for stock in client.iter_stock(limit=1)) == sorted(ids)
    with pytest.raises(errors.InvalidRequest, match="`sku`: must not be empty"):
        client.get_stock("")


def test_a_refusal_is_raised_with_its_fields(client):
    client.restock("in", [RestockLine("TEE", 1)])
    with pytest.raises(errors.InsufficientStock, match=r"TEE \(2 requested") as raised:
        client.reserve("1", [Line("TEE", 2)])
    copy = pickle.loads(pickle.dumps(raised.value))  # As task queues do.
    [short] = copy.problem.shortages
    assert (copy.status, short.sku, short.requested, short.available) == (409, "TEE", 2, 1)
    assert copy.request_id
    with pytest.raises(errors.InvalidRequest, match=r"lines\[0\].quantity"):
        client.reserve("1", [Line("TEE", 0)])


def test_a_batch_gives_each_order_its_reservation_or_refusal(client):
    client.restock("in", [RestockLine("TEE", 1)])
    won, lost = client.reserve_batch([Reserve(each, [Line("TEE", 1)]) for each in "ab"])
    assert (won.state, type(lost)) == ("held", errors.InsufficientStock)


def test_a_rate_limit_is_raised_and_not_waited_out(client):
    client.set_store(rate_limit=1, rate_window_seconds=50)
    client.restock("in", [RestockLine("TEE", 9)])
    client.reserve("1", [Line("TEE", 1)], customer_id="c")
    with pytest.raises(errors.RateLimited) as raised:
        client.reserve("2", [Line("TEE", 1)], customer_id="c")
    assert 0 < raised.value.problem.retry_after <= 50


@pytest.mark.parametrize(
    ("url", "secret"),
    [
        ("127.0.0.1:8000", "secret"),
        ("http://", "secret"),
        ("http://127.0.0.1:99999", "secret"),
        ("http://127.0.0.1/?secret", "secret"),
        ("http://127.0.0.1", "secret\n"),
        ("http://127.0.0.1", ""),
    ],
)
def test_a_bad_url_or_key_is_refused_at_once_and_not_shown(url, secret):
    with pytest.raises(ValueError, match="must be") as raised:
        Client(url, secret)
    assert "secret" not in str(raised.value)
