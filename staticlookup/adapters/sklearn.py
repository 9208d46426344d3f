"""A table as a scikit-learn transformer."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from staticlookup import InputError, Table, TableError
from staticlookup._table import TableOrSource, as_table
from staticlookup.adapters import _needing_extra

with _needing_extra("sklearn"):
    from sklearn.base import BaseEstimator, TransformerMixin

__all__ = ["TextVectorizer"]


class TextVectorizer(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Turns texts into their `encode` vectors. `table` is a `Table` or anything that `load` takes.

    It learns nothing from the texts. `fit` opens the table as `table_` and keeps its digest as `digest_`, so that a
    stored pipeline refuses a table whose vectors have changed since its later steps were fitted.
    """

    def __init__(self, table: TableOrSource = None) -> None:
        self.table = table

    def fit(self, X: Any, y: Any = None) -> Self:
        """Open the table, and return this transformer. Raises as `load` does, or `InputError` for several columns."""
        _one_column(X)
        self.table_ = as_table(self.table)
        self.digest_ = self.table_.digest
        return self

    def transform(self, X: Any) -> NDArray[np.float32]:
        """A unit row for each text of a list or a single column. Raises `InputError` for an item that is no string,
        and `TableError` if the table has changed since `fit`."""
        return self._opened().encode(_one_column(X))

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        """`textvectorizer0`, `textvectorizer1` and so on."""
        prefix = type(self).__name__.lower()
        return np.array([f"{prefix}{i}" for i in range(self._opened().vector_size)], object)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        tags.transformer_tags.preserves_dtype = []
        tags.requires_fit = False
        return tags

    def _opened(self) -> Table:
        if not hasattr(self, "table_"):
            return as_table(self.table)
        if self.table_.digest != self.digest_:
            raise TableError(
                f"this TextVectorizer was fitted with another table (digest {self.digest_}, not {self.table_.digest}); "
                "fit the pipeline again, or put that table back"
            )
        return self.table_


def _one_column(texts: Any) -> Any:
    """A `ColumnTransformer` hands over a frame of one column, if that was named in a list."""
    if isinstance(texts, str | bytes | dict):
        raise InputError(f"expected a list or a column of texts, found one {type(texts).__name__}")
    if len(shape := getattr(texts, "shape", ())) < 2:
        return texts
    if tuple(shape[1:]) != (1,):
        raise InputError(f"expected one column of texts, found the shape {tuple(shape)}; choose or join the columns")
    return np.asarray(texts, object).ravel()
