from ipaddress import ip_network

import pytest

from inventory import settings
from inventory.contract import limits
from inventory.embedded.layout import Layout
from inventory.embedded.programs import Redis
from inventory.embedded.servers import programs
from inventory.events.courier import Courier
from tests.events.subscribers import Receiver
from tests.support.process import scratch


@pytest.fixture
def receiver():
    with Receiver() as receiver:
        yield receiver


@pytest.fixture
async def hooked(shop, monkeypatch):
    """A shop whose webhooks may go to loopback, and are deleted afterwards."""
    courier = Courier((ip_network("127.0.0.1"),))
    monkeypatch.setattr(shop.service, "courier", courier)
    yield shop
    await shop.sql("DELETE FROM inventory.webhooks WHERE store_id = {id}")
    await courier.close()


@pytest.fixture
def two_slow_retries(monkeypatch):
    monkeypatch.setattr(limits, "RETRY_SECONDS", (600, 600))


@pytest.fixture
def own_redis():
    """A server that a test may kill or reconfigure."""
    with scratch() as folder:
        layout = Layout(folder)
        layout.run.mkdir()
        server = Redis(layout, programs(settings.load().cache_dir))
        server.url = layout.urls().redis
        server.start()
        server.await_ready()
        yield server
        server.stop()
