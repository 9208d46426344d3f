"""LangChain's own tests of a vector store. They need a later langchain-core than our lower bound."""

import pytest

import staticlookup
from staticlookup.adapters.langchain import IndexVectorStore
from staticlookup.documents import Index

suite = pytest.importorskip("langchain_tests.integration_tests")


@pytest.fixture(scope="module")
def bundled():
    return staticlookup.load()


class TestIndexVectorStore(suite.VectorStoreIntegrationTests):
    @pytest.fixture
    def vectorstore(self, bundled):
        return IndexVectorStore(Index(table=bundled))
