"""`staticlookup convert`."""

from pathlib import Path


def convert(source: str, target: Path) -> None:
    """Turn a vector file into a table."""
    from staticlookup._exchange.convert import convert

    convert(source, target)
