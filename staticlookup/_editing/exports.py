"""A level of a table on its way to a vector file: checked, and with the table's licence and credits."""

from staticlookup._editing.card import render_notice
from staticlookup._editing.credits import credits_of
from staticlookup._exchange.notice import as_notice
from staticlookup._exchange.writing import LABELS, Level
from staticlookup._format.read import StoredPart


def level_of(part: StoredPart) -> Level:
    table = part.table
    table.check_checksums()
    credits = credits_of(table)
    notice = as_notice(credits.licence, render_notice(table.manifest, credits))
    labels = {column: list(lines) for column in LABELS if (lines := part.texts(column))}
    return Level(list(part.keys), table.manifest.dimensions, part.take, labels, notice)
