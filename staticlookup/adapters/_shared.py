"""What every adapter needs: its library, and a table."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from staticlookup import Table, load

TableOrSource = Table | str | os.PathLike[str] | None


@contextmanager
def needing_extra(name: str) -> Iterator[None]:
    try:
        yield
    except ImportError as error:
        raise ImportError(f"this adapter needs `pip install 'staticlookup[{name}]'` ({error})") from error


def as_table(table: TableOrSource) -> Table:
    return table if isinstance(table, Table) else load(table)
