from ipaddress import ip_network

import pytest

from inventory.core.courier import Courier
from tests.events.subscribers import Receiver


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
