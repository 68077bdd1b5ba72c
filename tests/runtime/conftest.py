from collections.abc import Iterator

import pytest

from .runner import Runner


@pytest.fixture(scope="session")
def runner() -> Iterator[Runner]:
    started = Runner()
    yield started
    started.close()
