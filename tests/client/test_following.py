import itertools

import httpx
import pytest

from inventory.client import Client, RestockLine, errors
from inventory.contract.refusals import Refusal
from tests.client.doubles import Network
from tests.support.process import ADMIN_KEY

NOWHERE = "http://127.0.0.1:1"  # Never dialled: these tests' networks answer everything.


def stream(content):
    return httpx.Response(200, content=content, headers={"content-type": "text/event-stream"})


def frame(id):
    data = f'{{"id":"{id}","type":"stock.low","store":"s","timestamp":"t"}}'
    return f"id: {id}\nevent: stock.low\ndata: {data}\n\n"


def test_no_event_is_missed_or_repeated_across_a_restart(connect, deployment):
    first, other = deployment.serve(), deployment.serve()
    skus = ["A\u2028data: x", "B", "C"]
    events = connect(first.url, ADMIN_KEY).stream_events(["stock.changed"], after="0")
    with Client(other.url, ADMIN_KEY) as writer:
        writer.restock("0", [RestockLine(skus[0], 1)])
        heard = [next(events)]
        first.stop()
        writer.restock("1", [RestockLine(skus[1], 1)])
        deployment.serve(port=first.port)
        heard.append(next(events))
        writer.restock("2", [RestockLine(skus[2], 1)])
        heard.append(next(events))
        assert heard == writer.list_events("stock.changed").items
    assert [event.sku for event in heard] == skus


def test_it_resumes_from_the_last_whole_frame_and_outlasts_its_retries(connect):
    down = [httpx.ConnectError("refused")] * 2
    network = Network(
        stream("retry: 1000\nid: 4\n\n"), stream(frame(5) + frame(6)[:30]), *down, stream(frame(6))
    )
    events = connect(NOWHERE, "key", transport=network, retries=0).stream_events()
    assert [event.id for event in itertools.islice(events, 2)] == ["5", "6"]
    assert [each.url.params.get("after") for each in network.requests] == [None, "4", *"555"]


def test_a_wrong_address_is_an_error_and_not_an_endless_wait(connect):
    network = Network(httpx.ConnectError("refused"), httpx.Response(200, html="Welcome"))
    client = connect(NOWHERE, "key", transport=network, retries=0)
    for error in errors.ConnectionFailed, errors.UnexpectedAnswer:
        with pytest.raises(error):
            next(client.stream_events())


def test_a_gap_is_raised_and_not_passed_over(connect):
    pruned = httpx.Response(410, json=Refusal("cursor_expired", oldest="9").problem())
    events = connect(NOWHERE, "key", transport=Network(stream(frame(1)), pruned)).stream_events()
    next(events)
    with pytest.raises(errors.CursorExpired) as raised:
        next(events)
    assert raised.value.problem.oldest == "9"
