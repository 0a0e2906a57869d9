import pytest

from inventory.admin.app import Dashboard
from inventory.api.app import create_app
from tests.admin.pages import Visitor


@pytest.fixture(scope="session")
def site(service):
    return create_app(service, [Dashboard()])


@pytest.fixture
async def admin(site, shop):
    return await Visitor(site).sign_in(shop)
