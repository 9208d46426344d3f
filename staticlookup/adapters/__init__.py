"""Tables inside other libraries: the modules `sklearn`, `langchain` and `mteb`, each with an extra of its name."""

from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def _needing_extra(name: str) -> Iterator[None]:
    try:
        yield
    except ImportError as error:
        raise ImportError(f"this adapter needs `pip install 'staticlookup[{name}]'` ({error})") from error
