from typing import get_args, get_origin

import msgspec
import pytest

from inventory.api.endpoint import Reply
from inventory.api.handlers import ENDPOINTS
from inventory.contract.operations import OPERATIONS


def fits(used, declared):
    """A handler may leave a list's items as raw JSON."""
    if get_args(used) == (msgspec.Raw,):
        return get_origin(used) is get_origin(declared)
    return used == declared


def test_every_operation_has_one_handler_of_its_own_name():
    handled = sorted((each.operation.name, each.handler.__name__) for each in ENDPOINTS)
    assert handled == sorted((each.name, each.name) for each in OPERATIONS)


@pytest.mark.parametrize("endpoint", ENDPOINTS, ids=lambda each: each.operation.name)
def test_a_handler_takes_and_gives_what_is_declared(endpoint):
    operation, types = endpoint.operation, endpoint.types
    if taken := types.get("body") or types.get("query"):
        assert fits(taken, operation.takes)
    else:
        assert not operation.takes.__struct_fields__
    given = types["return"]
    if not operation.media_type:
        assert fits(get_args(given)[0] if get_origin(given) is Reply else given, operation.gives)
    if endpoint.fast:
        assert not operation.media_type
        assert not types.keys() & {"query", "headers", "upload"}
