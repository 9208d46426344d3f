"""From a text to its row, senses and neighbours, by the rules of the table's language."""

from staticlookup._lookup.english import English
from staticlookup._lookup.lexicon import WordLexicon
from staticlookup._store.read import StoredTable


def open_lexicon(table: StoredTable) -> WordLexicon:
    """Chooses the rules for a table's words. A table that names no language follows English's."""
    if table.language is None or "words" not in table.manifest.parts:
        return English(table)
    from staticlookup._lookup.language import Language

    return Language(table, table.language)
