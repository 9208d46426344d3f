"""A table as LangChain's `Embeddings`."""

import numpy as np

from staticlookup import InputError
from staticlookup._table import TableOrSource, as_table
from staticlookup.adapters import _needing_extra

with _needing_extra("langchain"):
    from langchain_core.embeddings import Embeddings

__all__ = ["TableEmbeddings"]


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
