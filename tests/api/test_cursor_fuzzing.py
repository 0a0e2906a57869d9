"""Whatever is sent as a cursor gets a page, or a refusal that names it."""

from urllib.parse import quote

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from inventory.contract.operations import OPERATIONS
from tests.events.conftest import hooked
from tests.events.hooks import hook, two_alerts
from tests.support.shop import ok, refusal

__all__ = ["hooked"]

EDGES = [str(base + step) for base in (2**31, 2**53, 10**16, 10**18, 2**63) for step in (-1, 0)]
ODD = [
    "",
    "now",
    "NOW",
    "-1",
    "+1",
    "1\n",
    " 1",
    "1.0",
    "1e3",
    "1_0",
    "\u0661",
    "²",
    "\0",
    "9" * 5000,
]
CURSORS = (
    st.sampled_from(EDGES + ODD).map(str.encode)
    | st.integers(-2, 20).map(b"%d".__mod__)
    | st.from_regex(rb"[0-9]{1,24}", fullmatch=True)
    | st.text(max_size=8).map(str.encode)
    | st.binary(max_size=8)
)
LISTS = [each for each in OPERATIONS if "after" in getattr(each.takes, "__struct_fields__", ())]

seeded = settings(
    max_examples=100,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)


@pytest.fixture
async def traded(hooked):
    await two_alerts(hooked)
    await hook(hooked, "http://127.0.0.1:1", "A")
    return hooked


def assert_refused_by_name(response, name):
    assert refusal(response) == (400, "invalid_request")
    assert name in response.json()["detail"].lower() or "UTF-8" in response.json()["detail"]


@pytest.mark.parametrize("route", [e for e in LISTS if not e.media_type], ids=lambda e: e.name)
@seeded
@given(cursor=CURSORS)
async def test_a_lists_cursor(traded, route, cursor):
    path = route.path.format_map(dict.fromkeys(route.ids, "A"))
    response = await traded.http.get(f"{path}?after={quote(cursor)}")
    if response.is_success:
        assert "items" in response.json()
    else:
        assert_refused_by_name(response, "after")


@seeded
@given(cursor=CURSORS, in_header=st.booleans())
async def test_a_streams_cursor_is_judged_as_the_feeds_is(traded, cursor, in_header):
    page = await traded.http.get(f"/v1/events?after={quote(cursor)}")
    if page.is_success:  # The stream would never end.
        assert cursor == b"now" or int(cursor) <= int(ok(page)["next"])
    elif in_header and cursor:
        response = await traded.http.get("/v1/events/stream", headers={b"last-event-id": cursor})
        assert_refused_by_name(response, "last-event-id")
    else:
        response = await traded.http.get(f"/v1/events/stream?after={quote(cursor)}")
        assert_refused_by_name(response, "after")
