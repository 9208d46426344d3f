import asyncio
import importlib
import math
import sys

import pytest
from langchain_core.documents import Document
from langchain_core.embeddings import FakeEmbeddings
from langchain_core.indexing import InMemoryRecordManager
from langchain_core.indexing import index as index_documents
from langchain_core.vectorstores import InMemoryVectorStore

from staticlookup import InputError
from staticlookup.adapters.langchain import IndexVectorStore, TableEmbeddings
from staticlookup.documents import Index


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


@pytest.fixture
def filled(table):
    texts, years = ["the cat", "a cat", "the dog", "money on the bank"], [{"year": 2020 + i} for i in range(4)]
    return IndexVectorStore.from_texts(texts, TableEmbeddings(table), years, ids=list("abcd"))


def retrieved(filled, query, search_type="similarity", **options):
    retriever = filled.as_retriever(search_type=search_type, search_kwargs=options)
    assert asyncio.run(retriever.ainvoke(query)) == retriever.invoke(query)
    return {document.id for document in retriever.invoke(query)}


def test_a_retriever_takes_filters_modes_thresholds_and_variety(filled):
    assert retrieved(filled, "cat", k=1, filter={"year": {"gte": 2022}}) == {"c"}
    assert retrieved(filled, "cat", mode="keyword") == {"a", "b"}
    assert retrieved(filled, "money", "similarity_score_threshold", score_threshold=0.6) == {"d"}
    assert len(retrieved(filled, "cat", "mmr", k=2, lambda_mult=0.2) & {"a", "b"}) == 1
    for kind in ("mmr", "similarity_score_threshold"):
        assert (
            retrieved(filled, "cat", kind, filter={"year": 1999}, **{"score_threshold": 0.1} if "_" in kind else {})
            == set()
        )


def test_a_saved_index_is_a_store_and_gives_its_sources(filled, table, tmp_path):
    filled.index.add(["the river"], sources=["notes.txt"])
    filled.index.save(tmp_path / "index")
    opened = IndexVectorStore(Index.open(tmp_path / "index", table))
    assert opened.get_by_ids(["d", "z"]) == [Document("money on the bank", id="d", metadata={"year": 2023})]
    assert opened.similarity_search("river", 1) == [Document("the river", metadata={"source": "notes.txt"})]


@pytest.mark.filterwarnings("ignore:Using SHA-1")
def test_langchain_s_indexing_keeps_a_store_in_step(table):
    filled, records = IndexVectorStore(Index(table=table)), InMemoryRecordManager("test")
    for texts in (["cat", "dog"], ["dog", "river"]):
        index_documents(list(map(Document, texts)), records, filled, cleanup="full")
    assert sorted(each.page_content for each in filled.similarity_search("cat")) == ["dog", "river"]


@pytest.mark.parametrize(
    "mistake",
    [
        lambda filled: filled.delete(),
        lambda filled: filled.delete(["a"], filter={"year": 1999}),
        lambda filled: filled.add_texts("one text"),
        lambda filled: filled.add_texts(["cat", "dog"], ids=["x"]),
        lambda filled: IndexVectorStore(filled.embeddings),
        lambda filled: IndexVectorStore.from_texts(["cat"], FakeEmbeddings(size=2)),
    ],
)
def test_a_mistake_is_refused_and_changes_nothing(filled, mistake):
    with pytest.raises(InputError):
        mistake(filled)
    assert len(filled.index) == 4
