# TEMPORARY
# ruff: noqa
from staticlookup._lookup.senses import pos_of_sense, pos_of_synset
from staticlookup._store.read import StoredPart, StoredTable

number_at, text_at, optional_part = StoredPart.number_at, StoredPart.text_at, StoredTable.optional_part
