"""`hold` and `locked`."""

import asyncio
import time

import pytest

from inventory.client import AsyncClient, Client, Line, RestockLine, errors
from tests.client.doubles import Network
from tests.support.process import eventually

CART = [Line("TEE", 2)]


@pytest.fixture(autouse=True)
def stocked(store):
    store.restock("in", [RestockLine("TEE", 5)])
    store.reserve("paid", CART, confirm=True)


def fail_in(block, first=lambda: None):
    with block:
        first()
        raise KeyError("declined")


def test_a_hold_outlasts_a_block_that_succeeds(client):
    with client.hold("1", CART, ttl_seconds=60) as reservation:
        assert reservation.state == "held"
    assert client.get_reservation("1") == reservation


def test_a_block_that_fails_gives_the_stock_back(client):
    with pytest.raises(KeyError):
        fail_in(client.hold("1", CART))
    assert (client.get_reservation("1").state, client.get_stock("TEE").available) == ("expired", 3)


def test_a_second_card_takes_the_hold_up_again(client):
    with pytest.raises(KeyError):
        fail_in(client.hold("1", CART))
    with client.hold("1", CART) as reservation:
        assert (reservation.state, client.get_stock("TEE").available) == ("held", 1)
        assert client.confirm("1").state == "confirmed"


def test_a_hold_that_cannot_be_ended_is_noted_on_the_blocks_own_error(client, monkeypatch):
    def fail(order_id):
        raise errors.ConnectionFailed("no answer")

    for kind in (Client, AsyncClient):
        monkeypatch.setattr(kind, "expire", staticmethod(fail))
    with pytest.raises(KeyError) as raised:
        fail_in(client.hold("1", CART))
    assert raised.value.__notes__ == ["The hold was not ended: no answer"]


def test_a_block_that_fails_after_payment_keeps_the_sale(client):
    with pytest.raises(KeyError):
        fail_in(client.hold("1", CART), lambda: client.confirm("1"))
    assert client.get_reservation("1").state == "confirmed"


async def test_a_cancelled_task_gives_the_stock_back(served, key, store):
    async with AsyncClient(served.url, key) as client:
        with pytest.raises(TimeoutError):
            async with asyncio.timeout(None) as limit, client.hold("1", CART):
                await asyncio.sleep(limit.reschedule(0) or 60)
    assert store.get_reservation("1").state == "expired"


def test_a_lock_is_renewed_past_its_ttl_and_then_freed(client, store):
    with client.locked("paid", ttl_seconds=3) as lock:
        time.sleep(3.5)
        with pytest.raises(errors.Locked):
            store.lock("paid", "rival")
        assert client.fulfil("paid", "parcel", lock_token=lock.token).state == "fulfilled"
    assert store.lock("paid", "rival").fence == lock.fence + 1


def test_a_block_that_fails_frees_the_lock(client, store):
    with pytest.raises(KeyError):
        fail_in(client.locked("paid"))
    assert store.lock("paid", "rival").fence == 2


def test_a_lost_lock_is_reported_and_never_taken_again(client, store):
    def lose_it():
        with client.locked("paid", ttl_seconds=2) as lock:
            store.release_lock("paid", lock.token)
            eventually(lambda: lock.lost)
            assert store.lock("paid", "rival").fence == lock.fence + 1

    with pytest.raises(errors.LockLost):
        lose_it()
    assert store.release_lock("paid", "rival").released


def test_a_lock_that_cannot_be_renewed_counts_as_lost(connect, served, key):
    network = Network()

    def cut_off():
        client = connect(served.url, key, transport=network, retries=0)
        with client.locked("paid", ttl_seconds=1) as lock:
            network.cut = True
            eventually(lambda: lock.lost)

    with pytest.raises(errors.LockLost):
        cut_off()
