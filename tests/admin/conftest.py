import pytest

from inventory.admin.app import with_dashboard
from tests.admin.pages import Visitor


@pytest.fixture(scope="session")
def site(app, service):
    return with_dashboard(app, service)


@pytest.fixture
async def admin(site, shop):
    return await Visitor(site).sign_in(shop)
