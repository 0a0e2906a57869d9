"""Real servers for the whole run, and a store of its own for each test."""

import signal

import pytest

from inventory import logs, runtime, settings
from inventory.api.app import create_app
from inventory.embedded.servers import attach
from tests.support.clock import Clock
from tests.support.process import Deployment, new_database, scratch
from tests.support.shop import Shop

# A shell's background job ignores SIGINT, and the processes that tests start would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def urls():
    with scratch() as folder, attach(folder, settings.load().cache_dir) as urls:
        yield urls


@pytest.fixture(scope="session")
async def service(urls):
    """A worker in this process, with no background work: tests run that by hand."""
    logs.configure("info")
    async with runtime.connect(urls) as service:
        yield service


@pytest.fixture(scope="session")
def app(service):
    return create_app(service)


@pytest.fixture(scope="session")
def clock(service):
    return Clock(service)


@pytest.fixture
async def shop(service, app):
    """Every test that uses it ends with the invariant check."""
    shop = await Shop.open(service, app)
    yield shop
    assert await shop.differences() == []


@pytest.fixture
async def deployment(urls, tmp_path):
    """For running `inventory` as a process, on a database of its own."""
    with Deployment.on(await new_database(urls), tmp_path) as deployment:
        yield deployment
