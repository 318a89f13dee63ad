import pytest

from tests.support.stores import empty_store


@pytest.fixture
async def store(tmp_path):
    async with empty_store(tmp_path) as database:
        yield database
