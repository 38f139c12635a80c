import pytest

from tests.support.api import listening
from tests.support.sessions import Guard


@pytest.fixture
async def run(start):
    return start(Guard)


@pytest.fixture
async def http(run):
    async with listening(run) as http:
        yield http
