"""Changing tables in memory, and writing them."""

from staticlookup._editing.card import (
    SCORES_HEADING,
    SOURCES_HEADING,
    knowledge_text,
    render_card,
    render_notice,
    without_paths,
)
from staticlookup._editing.credits import END_OF_CARD, LICENCE_ID, Credits, credits_in, credits_of
from staticlookup._editing.cutting import append_rows, drop_kept_texts, keep_levels, keep_words
from staticlookup._editing.history import coverage_of, record_step
from staticlookup._editing.mapping import map_table, with_vectors
from staticlookup._editing.markdown import UNKNOWN, code, grid, listed, number
from staticlookup._editing.target import check_replaceable, check_target
from staticlookup._editing.write import write_language, write_table

__all__ = [
    "END_OF_CARD",
    "LICENCE_ID",
    "SCORES_HEADING",
    "SOURCES_HEADING",
    "UNKNOWN",
    "Credits",
    "append_rows",
    "check_replaceable",
    "check_target",
    "code",
    "coverage_of",
    "credits_in",
    "credits_of",
    "drop_kept_texts",
    "grid",
    "keep_levels",
    "keep_words",
    "knowledge_text",
    "listed",
    "map_table",
    "number",
    "record_step",
    "render_card",
    "render_notice",
    "with_vectors",
    "without_paths",
    "write_language",
    "write_table",
]
