# TEMPORARY
from staticlookup._store.data import ENCODER, SentenceRows
from staticlookup._store.read import StoredTable

__all__ = ["ENCODER", "SentenceRows"]
MARK_ROWS, MOST_SENTENCE_ROWS, read_sentence_rows = SentenceRows.HASHED, SentenceRows.MOST, StoredTable.sentence_rows
