import pytest

from tests.faults.rig import Rig


@pytest.fixture(scope="module")
async def rig():
    async with Rig.open() as rig:
        yield rig


@pytest.fixture
async def trial(rig):
    """Clients trade throughout the test, and the checker has the last word."""
    async with rig.checked_trial() as trial:
        yield trial
    await rig.tamper("undo")
