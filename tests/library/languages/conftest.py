"""These tests read the languages that are shipped, beside the bundled table."""

import pytest

import staticlookup


@pytest.fixture(scope="package")
def english():
    return staticlookup.load()


@pytest.fixture(scope="package")
def spanish(english):
    return english.language("es")
