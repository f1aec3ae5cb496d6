import pytest

from tests.extras import require_parsers


@pytest.fixture
def parsers():
    require_parsers()
