"""What the adapters share: how a table is given, and the message for a missing extra."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from staticlookup import Table

TableOrSource = Table | str | os.PathLike[str] | None


@contextmanager
def needing_extra(name: str) -> Iterator[None]:
    try:
        yield
    except ImportError as error:
        raise ImportError(f"this adapter needs `pip install 'staticlookup[{name}]'` ({error})") from error
