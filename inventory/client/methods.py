"""The client's methods: one for each declared operation, and an iterator for each list."""

from collections.abc import AsyncIterator, Callable, Iterator
from typing import Any, Concatenate, Generic, ParamSpec, Self, TypeVar, overload

from inventory.client import errors
from inventory.client.preparing import prepare
from inventory.contract.answers import BatchResults, Page, Reservation
from inventory.contract.declaring import Awaits, Blocks, Operation
from inventory.contract.operations import Operations

P = ParamSpec("P")
T = TypeVar("T")
S = TypeVar("S")
C = TypeVar("C")


class Each(Generic[P, T]):
    """Iterates over a list's items, and asks for each page as it is reached."""

    def __init__(self, listing: Operation[P, Page[T]]) -> None:
        self._listing = listing

    @overload
    def __get__(self, client: None, owner: type) -> Self: ...
    @overload
    def __get__(self, client: Blocks, owner: type) -> Callable[P, Iterator[T]]: ...
    @overload
    def __get__(self, client: Awaits, owner: type) -> Callable[P, AsyncIterator[T]]: ...
    def __get__(self, client: Any, owner: type) -> Any:
        if client is None:
            return self
        return lambda *args, **kwargs: client._each(prepare(self._listing, *args, **kwargs))


def _by_order(
    batch: Operation[P, BatchResults],
) -> Operation[P, list[Reservation | errors.Refused]]:
    """Tells type checkers what the client makes of a batch's results."""
    return batch  # type: ignore[return-value]


class Methods(Operations):
    reserve_batch = _by_order(Operations.reserve_batch)
    """Gives each order's reservation or refusal, in order."""

    iter_reservations = Each(Operations.list_reservations)
    iter_stock = Each(Operations.list_stock)
    iter_movements = Each(Operations.list_movements)
    iter_sku_movements = Each(Operations.list_sku_movements)
    iter_locations = Each(Operations.list_locations)
    iter_imports = Each(Operations.list_imports)
    iter_webhooks = Each(Operations.list_webhooks)
    iter_deliveries = Each(Operations.list_deliveries)


def taking(
    kind: Callable[P, S],
) -> Callable[[Callable[[C, S], T]], Callable[Concatenate[C, P], T]]:
    """Makes a method that takes a request into one that takes the request's fields."""

    def decorate(method: Callable[[C, S], T]) -> Callable[Concatenate[C, P], T]:
        def spread(client: C, /, *args: P.args, **kwargs: P.kwargs) -> T:
            return method(client, kind(*args, **kwargs))

        spread.__doc__ = method.__doc__
        return spread

    return decorate
