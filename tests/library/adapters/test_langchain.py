import asyncio
import importlib
import sys

import pytest
from langchain_core.vectorstores import InMemoryVectorStore

from staticlookup import InputError
from staticlookup.adapters.langchain import TableEmbeddings


def test_a_vector_store_retrieves_by_meaning(folder):
    store = InMemoryVectorStore.from_texts(["money on the bank", "the cat", "ice cream"], TableEmbeddings(folder))
    retriever = store.as_retriever(search_kwargs={"k": 1})
    assert retriever.invoke("dog")[0].page_content == "the cat"
    assert asyncio.run(retriever.ainvoke("flavor"))[0].page_content == "ice cream"


def test_vectors_are_lists_of_floats(table):
    embeddings = TableEmbeddings(table)
    assert embeddings.embed_query("cat") == pytest.approx(table.encode("cat").tolist())
    assert type(embeddings.embed_documents(["cat"])[0][0]) is float
    assert embeddings.embed_documents([]) == []
    with pytest.raises(InputError, match="embed_query"):
        embeddings.embed_documents("cat")


@pytest.mark.parametrize(
    ("extra", "module"),
    [("langchain", "langchain_core.embeddings"), ("sklearn", "sklearn.base"), ("mteb", "mteb.models.model_meta")],
)
def test_a_missing_extra_says_what_to_install(monkeypatch, extra, module):
    monkeypatch.setitem(sys.modules, module, None)
    monkeypatch.delitem(sys.modules, f"staticlookup.adapters.{extra}", raising=False)
    with pytest.raises(ImportError, match=rf"pip install 'staticlookup\[{extra}\]'"):
        importlib.import_module(f"staticlookup.adapters.{extra}")
