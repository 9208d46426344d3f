import asyncio
import importlib
import math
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


@pytest.mark.parametrize("text", ["", " \n", "???", "\u200b"])
def test_a_text_with_nothing_to_read_is_a_unit_vector_that_matches_nothing(text):
    embeddings = TableEmbeddings()
    assert math.hypot(*embeddings.embed_query(text)) == pytest.approx(1)
    store = InMemoryVectorStore.from_texts(["money in the bank", "the cat sleeps"], embeddings)
    assert store.similarity_search_with_score(text)[0][1] < 0.2
    store.add_texts([text])
    assert store.similarity_search("kitten")[0].page_content == "the cat sleeps"
