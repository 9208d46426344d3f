import pytest

import staticlookup


@pytest.fixture(scope="package")
def bundled():
    return staticlookup.load()
