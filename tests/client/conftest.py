"""One served process for each module, and a store of its own for each test."""

import uuid
from contextlib import ExitStack

import pytest
from anyio.from_thread import start_blocking_portal
from click.testing import CliRunner

from inventory import runtime
from inventory.cli import main
from inventory.client import AsyncClient, Client
from inventory.ledger.access import keys, stores
from inventory.service.verify import verify
from tests.client.doubles import Awaited
from tests.support.process import Deployment, new_database


@pytest.fixture(scope="module")
async def served(urls, tmp_path_factory):
    own = await new_database(urls)
    with Deployment.on(own, tmp_path_factory.mktemp("served")) as deployment:
        deployment.configure(webhook_allowed_networks="127.0.0.1")
        deployment.url = deployment.serve().url
        async with runtime.connect(own) as deployment.service:
            yield deployment


@pytest.fixture
async def key(served):
    service = served.service
    store_id = await stores.create(service.ledger, f"test-{uuid.uuid4()}")
    yield await keys.create(service.ledger, store_id, "admin")
    assert (await verify(service.engine, service.ledger, store_id)).differences == []


@pytest.fixture(params=["blocking", "async"])
def connect(request):
    """Makes clients of one kind. Tests call the async kind as if it blocked."""
    with ExitStack() as stack:
        portal = stack.enter_context(start_blocking_portal())

        def connect(url, key, **options):
            if request.param == "blocking":
                return stack.enter_context(Client(url, key, **options))
            opened = portal.wrap_async_context_manager(AsyncClient(url, key, **options))
            return Awaited(stack.enter_context(opened), portal)

        yield connect


@pytest.fixture
def client(connect, served, key):
    return connect(served.url, key)


@pytest.fixture
def store(served, key):
    """A blocking client, for tests that are about something else."""
    with Client(served.url, key) as store:
        yield store


@pytest.fixture
def run(served, key):
    def run(*arguments, **settings):
        environment = {"url": served.url, "api_key": key, "admin_key": None} | settings
        environment = {f"INVENTORY_{name.upper()}": value for name, value in environment.items()}
        return CliRunner().invoke(
            main, [*map(str, arguments)], env=environment, catch_exceptions=False
        )

    return run
