"""The pages of a text, each of which ends with a form feed, as `pdftotext` writes them."""

import re


def page_at(text: str, offset: int) -> int | None:
    """Counts from 1. Gives None if the text has no pages."""
    return text.count("\f", 0, offset) + 1 if "\f" in text else None


def page_spans(text: str) -> list[tuple[int, int]]:
    """Gives where each page that holds anything starts and ends."""
    return [page.span() for page in re.finditer("[^\f]+", text) if not page[0].isspace()]
