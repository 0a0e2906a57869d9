import pytest

from tests.api.wire import serving


@pytest.fixture
async def served(app, shop, caplog):
    """The store has 1,000 of A, and its key is known. uvicorn must have nothing to complain of."""
    await shop.restock({"A": 1000})
    async with serving(app) as served:
        yield served
    assert [record.getMessage() for record in caplog.get_records("call")] == []
