"""A table as LangChain's `Embeddings`, and an index as its `VectorStore`."""

from collections.abc import Iterable, Sequence
from typing import Any, Self
from uuid import uuid4

import numpy as np

from staticlookup import InputError
from staticlookup._lookup.arguments import as_list, as_texts
from staticlookup._table import TableOrSource, as_table
from staticlookup.adapters import _needing_extra
from staticlookup.documents import Hit, Index

with _needing_extra("langchain"):
    from langchain_core.documents import Document
    from langchain_core.embeddings import Embeddings
    from langchain_core.runnables.config import run_in_executor
    from langchain_core.vectorstores import VectorStore
    from langchain_core.vectorstores.utils import maximal_marginal_relevance

__all__ = ["IndexVectorStore", "TableEmbeddings"]


class TableEmbeddings(Embeddings):
    """Embeds documents and queries alike, by `encode`. `table` is a `Table` or anything that `load` takes."""

    def __init__(self, table: TableOrSource = None) -> None:
        self.table = as_table(table)

    def embed_documents(self, texts: list[str]) -> list[list[float]]:
        """A unit vector for each text. Texts with nothing to read, such as `???`, all get the same arbitrary one, since
        vector stores refuse zeros. Raises `InputError` for a lone string, or an item that is no string."""
        if isinstance(texts, str):
            raise InputError("expected a list of texts, found one string; `embed_query` takes that")
        vectors, width = self.table.encode(texts), self.table.vector_size
        vectors[~vectors.any(axis=1)] = np.resize([1, -1], width) / np.sqrt(width)
        rows: list[list[float]] = vectors.tolist()
        return rows

    def embed_query(self, text: str) -> list[float]:
        """The text's unit vector. Raises `InputError` if it is no string."""
        return self.embed_documents([text])[0]


class IndexVectorStore(VectorStore):
    """Keeps documents in `index`, by default a new one; `store.index.save(folder)` saves them. A search takes `filter`,
    which is the `where` of `Index.search`, and that method's other options, such as `mode`."""

    def __init__(self, index: Index | None = None) -> None:
        if not isinstance(index, Index | None):
            raise InputError(f"expected an Index, such as Index(table=...) or Index.open(folder), found {index!r:.80}")
        self.index = Index() if index is None else index

    @classmethod
    def from_texts(
        cls,
        texts: list[str],
        embedding: Embeddings | None = None,
        metadatas: list[dict[str, Any]] | None = None,
        *,
        ids: list[str] | None = None,
        **kwargs: Any,
    ) -> Self:
        """A new store. Raises `InputError` unless `embedding` is a `TableEmbeddings`, or None for the bundled table."""
        if not isinstance(embedding, TableEmbeddings | None):
            raise InputError(f"an index encodes by a table, so give TableEmbeddings, not {type(embedding).__name__}")
        store = cls(Index(table=None if embedding is None else embedding.table), **kwargs)
        store.add_texts(texts, metadatas, ids=ids)
        return store

    @property
    def embeddings(self) -> TableEmbeddings:
        """Those of the index's table."""
        return TableEmbeddings(self.index.table)

    def add_texts(
        self,
        texts: Iterable[str],
        metadatas: list[dict[str, Any]] | None = None,
        *,
        ids: Sequence[str | None] | None = None,
        **kwargs: Any,
    ) -> list[str]:
        """Returns the ids, of which missing ones are made up. An id that is there is replaced. Raises `InputError` if
        the lists differ in length, or for metadata that JSON cannot hold."""
        listed = as_texts(texts)
        given = [None] * len(listed) if ids is None else as_list(ids, "ids")
        filled = [str(uuid4()) if each is None else str(each) for each in given]
        self.index.add(listed, ids=filled, metadata=metadatas or None)
        return filled

    def delete(self, ids: list[str] | None = None, **kwargs: Any) -> bool:
        """Removes those of the documents that are there. Raises `InputError` if given anything but `ids`."""
        if ids is None or kwargs:
            raise InputError("give the ids of the documents to delete, and nothing else")
        self.index.remove(ids)
        return True

    def get_by_ids(self, ids: Sequence[str], /) -> list[Document]:
        """Those of the documents that are there."""
        index = self.index
        places = {each: index.position(each) for each in ids if each in index}
        return [_document(each, index.text(i), index.metadata(i), index.source(i)) for each, i in places.items()]

    def similarity_search(self, query: str, k: int = 4, **kwargs: Any) -> list[Document]:
        """The `k` best documents."""
        return list(map(_found, self._hits(query, k, **kwargs)))

    def similarity_search_with_score(self, query: str, k: int = 4, **kwargs: Any) -> list[tuple[Document, float]]:
        """The same, each with its `Hit.score`: the higher, the better."""
        return [(_found(hit), hit.score) for hit in self._hits(query, k, **kwargs)]

    def max_marginal_relevance_search(
        self, query: str, k: int = 4, fetch_k: int = 20, lambda_mult: float = 0.5, **kwargs: Any
    ) -> list[Document]:
        """Of the `fetch_k` best documents, `k` whose passages are near the query and unlike each other."""
        hits, embeddings = self._hits(query, fetch_k, **kwargs), self.embeddings
        vectors = embeddings.embed_documents([hit.passage for hit in hits])
        chosen = maximal_marginal_relevance(np.array(embeddings.embed_query(query)), vectors, lambda_mult, k)
        return [_found(hits[i]) for i in chosen]

    def _similarity_search_with_relevance_scores(
        self, query: str, k: int = 4, **kwargs: Any
    ) -> list[tuple[Document, float]]:
        """A threshold needs a score that means the same for every query, so this is the passage's cosine."""
        hits, encode = self._hits(query, k, **kwargs), self.index.table.encode
        cosines = (encode([hit.passage for hit in hits]) @ encode(query)).clip(0, 1)
        return list(zip(map(_found, hits), cosines.tolist(), strict=True))

    async def _asimilarity_search_with_relevance_scores(
        self, query: str, k: int = 4, **kwargs: Any
    ) -> list[tuple[Document, float]]:
        return await run_in_executor(None, self._similarity_search_with_relevance_scores, query, k, **kwargs)

    def _hits(self, query: str, k: int, filter: dict[str, Any] | None = None, **options: Any) -> list[Hit]:
        return self.index.search(query, k, where=filter, **options)


def _found(hit: Hit) -> Document:
    return _document(hit.id, hit.text, hit.metadata, hit.source)


def _document(key: str | int | None, text: str, metadata: dict[str, Any] | None, source: str | None) -> Document:
    """LangChain's own loaders put a document's file under `source`."""
    known = {} if source is None else {"source": source}
    return Document(text, id=None if key is None else str(key), metadata=known | (metadata or {}))
