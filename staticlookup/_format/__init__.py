"""The table format, described in docs/format.md. Everything that reads or writes a table goes through here."""

from staticlookup._format.data import CONTINUATION, LEVELS, POS_BITS, UNKNOWN_PIECE, Part, TableData
from staticlookup._format.encoder import ENCODER, MARK_ROWS, MOST_SENTENCE_ROWS, SentenceRows
from staticlookup._format.levels import WORD_PARTS
from staticlookup._format.manifest import CARD, MANIFEST, Manifest, is_table, read_manifest
from staticlookup._format.mixtures import LARGEST_WEIGHT, NO_LEMMA, RUNNING_WORDS, Mixtures
from staticlookup._format.provenance import left_out_by_step, read_knowledge, table_digest, wordnet_version
from staticlookup._format.read import StoredTable
from staticlookup._format.storage import check_dtype, dtype_after_moving
from staticlookup._format.tensors import save_tensors, view_tensors
from staticlookup._format.text import fold

__all__ = [
    "CARD",
    "CONTINUATION",
    "ENCODER",
    "LARGEST_WEIGHT",
    "LEVELS",
    "MANIFEST",
    "MARK_ROWS",
    "MOST_SENTENCE_ROWS",
    "NO_LEMMA",
    "POS_BITS",
    "RUNNING_WORDS",
    "UNKNOWN_PIECE",
    "WORD_PARTS",
    "Manifest",
    "Mixtures",
    "Part",
    "SentenceRows",
    "StoredTable",
    "TableData",
    "check_dtype",
    "dtype_after_moving",
    "fold",
    "is_table",
    "left_out_by_step",
    "read_knowledge",
    "read_manifest",
    "save_tensors",
    "table_digest",
    "view_tensors",
    "wordnet_version",
]
