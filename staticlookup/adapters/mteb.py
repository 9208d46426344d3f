"""A table as an encoder for MTEB, the Massive Text Embedding Benchmark."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

import staticlookup
from staticlookup._table import TableOrSource, as_table
from staticlookup.adapters import _needing_extra

with _needing_extra("mteb"):
    from mteb.models.model_meta import ModelMeta, ScoringFunction
    from mteb.similarity_functions import cos_sim, pairwise_cos_sim

__all__ = ["TableEncoder"]


class TableEncoder:
    """What `mteb.evaluate` takes as a model. `table` is a `Table` or anything that `load` takes.

    MTEB files results under `name`, and under a revision made of the table's digest and this library's version, so its
    cache never answers for other vectors.
    """

    def __init__(self, table: TableOrSource = None, *, name: str = "staticlookup/table") -> None:
        self.table = as_table(table)
        self.mteb_model_meta = ModelMeta.create_empty(
            {
                "name": name,
                "revision": f"{self.table.digest}-{staticlookup.__version__}",
                "embed_dim": self.table.vector_size,
                "framework": ["NumPy"],
                "similarity_fn_name": ScoringFunction.COSINE,
                "use_instructions": False,
            }
        )

    def encode(self, inputs: Iterable[Mapping[str, Any]], **options: Any) -> NDArray[np.float32]:
        """A unit row for each text in MTEB's batches. The task and the prompt make no difference. Raises
        `InputError` for a `precision` other than float32, under which MTEB would file the scores of float32."""
        if (precision := options.get("precision")) not in (None, "float32"):
            raise staticlookup.InputError(
                f"precision is {precision!r:.40}, but a table encodes in float32; "
                "to score fewer bits, wrap the encoder in mteb.models.CompressionWrapper"
            )
        return self.table.encode([text for batch in inputs for text in batch["text"]])

    def similarity(self, embeddings1: Any, embeddings2: Any) -> Any:
        """The cosine of each row of the first with each row of the second, as a tensor."""
        return cos_sim(embeddings1, embeddings2)

    def similarity_pairwise(self, embeddings1: Any, embeddings2: Any) -> Any:
        """The cosine of each row of the first with the same row of the second, as a tensor."""
        return pairwise_cos_sim(embeddings1, embeddings2)
