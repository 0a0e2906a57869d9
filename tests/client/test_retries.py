from datetime import UTC, datetime, timedelta
from email.utils import format_datetime
from types import SimpleNamespace

import httpx
import pytest

from inventory.client import Line, RestockLine, connection, errors
from inventory.contract.refusals import Refusal
from tests.client.doubles import Network


def unavailable(retry_after="1"):
    problem = Refusal("unavailable").problem()
    return httpx.Response(503, json=problem, headers={"Retry-After": retry_after})


@pytest.fixture
def waits(monkeypatch):
    """The client's sleeps, which are noted instead of taken."""
    noted = []

    async def note(seconds):
        noted.append(seconds)

    monkeypatch.setattr(connection, "time", SimpleNamespace(sleep=noted.append))
    monkeypatch.setattr(connection, "asyncio", SimpleNamespace(sleep=note))
    return noted


@pytest.fixture
def over(connect, served, key, waits):
    return lambda network, **options: connect(served.url, key, transport=network, **options)


def test_a_write_whose_answer_is_lost_takes_effect_once(over, store):
    network = Network(Network.LOSE_ANSWER, unavailable(), httpx.Response(502), Network.LOSE_ANSWER)
    over(network).restock("in", [RestockLine("TEE", 5)])
    assert (len(network.requests), store.get_stock("TEE").on_hand) == (5, 5)


def test_it_waits_as_long_as_it_is_told(over, waits):
    date = format_datetime(datetime.now(UTC) + timedelta(seconds=50), usegmt=True)
    over(Network(unavailable("7"), unavailable(date), unavailable("soon"))).get_store()
    assert 7 < waits[0] < 8
    assert 30 < waits[1] < 51
    assert 0 < waits[2] < 1


def test_told_to_wait_very_long_it_fails_instead(over, waits):
    with pytest.raises(errors.Unavailable):
        over(Network(unavailable("3600"))).get_store()
    assert waits == []


def test_retries_are_bounded_and_back_off(over, waits):
    with pytest.raises(errors.ConnectionFailed, match=r"No answer from http://127.0.0.1:\d+: no"):
        over(Network(*[httpx.ReadTimeout("no")] * 4), retries=3).get_store()
    assert len(waits) == 3
    assert waits == sorted(waits)


@pytest.mark.parametrize(
    "call",
    [
        lambda client: client.amend("1", [Line("TEE", 1)]),
        lambda client: client.test_webhook("erp"),
        lambda client: client.redeliver("erp", "1"),
        lambda client: client.delete_webhook("erp"),
    ],
)
def test_what_is_not_safe_to_repeat_is_retried_only_if_it_never_left(over, call):
    with pytest.raises(errors.ConnectionFailed):
        call(over(Network(Network.LOSE_ANSWER)))
    with pytest.raises(errors.Unavailable):
        call(over(Network(unavailable())))
    with pytest.raises(errors.NotFound):
        call(over(Network(httpx.ConnectError("refused"))))


def test_an_amendment_with_a_version_is_repeated(over, store):
    store.restock("in", [RestockLine("TEE", 5)])
    store.reserve("1", [Line("TEE", 1)])
    client = over(Network(Network.LOSE_ANSWER))
    assert client.amend("1", [Line("TEE", 2)], expected_version=1).version == 2


@pytest.mark.parametrize("status", [200, 301, 404, 500])
def test_another_sites_answer_is_named_as_such(over, status):
    with pytest.raises(errors.UnexpectedAnswer, match=f"HTTP {status}"):
        over(Network(httpx.Response(status, html="<h1>Welcome</h1>"))).get_store()


def test_a_code_from_a_newer_service_is_still_a_refusal(over):
    problem = Refusal("locked").problem() | {"code": "newer", "extra": 1}
    with pytest.raises(errors.Refused) as raised:
        over(Network(httpx.Response(409, json=problem))).get_store()
    assert raised.value.code == "newer"
