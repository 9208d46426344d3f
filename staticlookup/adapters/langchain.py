"""A table as LangChain's `Embeddings`."""

from staticlookup import InputError
from staticlookup.adapters._shared import TableOrSource, as_table, needing_extra

with needing_extra("langchain"):
    from langchain_core.embeddings import Embeddings

__all__ = ["TableEmbeddings"]


class TableEmbeddings(Embeddings):
    """Embeds documents and queries alike, by `encode`. `table` is a `Table` or anything that `load` takes."""

    def __init__(self, table: TableOrSource = None) -> None:
        self.table = as_table(table)

    def embed_documents(self, texts: list[str]) -> list[list[float]]:
        """A unit vector for each text. Raises `InputError` for a lone string, or an item that is no string."""
        if isinstance(texts, str):
            raise InputError("expected a list of texts, found one string; `embed_query` takes that")
        vectors: list[list[float]] = self.table.encode(texts).tolist()
        return vectors

    def embed_query(self, text: str) -> list[float]:
        """The text's unit vector. Raises `InputError` if it is no string."""
        return self.embed_documents([text])[0]
