"""Converting between tables and vector files."""

from pathlib import Path

from staticlookup._exchange.reading import read_vectors
from staticlookup._format.data import TableData
from staticlookup._format.write import check_destination, write_table


def convert(source: str, target: Path) -> None:
    check_destination(target)
    write_table(target, TableData({"words": read_vectors(Path(source))}))
