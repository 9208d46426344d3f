"""Users' files: read as people and spreadsheets save them, and written whole or not at all."""

from staticlookup._userfiles.columns import choose_column, reading_notes, split_choices, word_column
from staticlookup._userfiles.decoding import read_text
from staticlookup._userfiles.disk import explaining_no_room, is_litter, names_in, sha256
from staticlookup._userfiles.drafts import drafting, swap_file, swap_folder
from staticlookup._userfiles.headers import find_header
from staticlookup._userfiles.norms import Norms, read_norms
from staticlookup._userfiles.outputs import check_outputs, headed, start_of
from staticlookup._userfiles.places import expand_wildcards, is_same_place, lies_within
from staticlookup._userfiles.rated_pairs import Pairs, read_rated_pairs
from staticlookup._userfiles.sheets import read_sheet, write_csv
from staticlookup._userfiles.word_facts import read_glossary, read_word_counts
from staticlookup._userfiles.word_lists import clean_word_list, read_word_list
from staticlookup._userfiles.word_pairs import WordPair, read_named_words, read_word_pairs

__all__ = [
    "Norms",
    "Pairs",
    "WordPair",
    "check_outputs",
    "choose_column",
    "clean_word_list",
    "drafting",
    "expand_wildcards",
    "explaining_no_room",
    "find_header",
    "headed",
    "is_litter",
    "is_same_place",
    "lies_within",
    "names_in",
    "read_glossary",
    "read_named_words",
    "read_norms",
    "read_rated_pairs",
    "read_sheet",
    "read_text",
    "read_word_counts",
    "read_word_list",
    "read_word_pairs",
    "reading_notes",
    "sha256",
    "split_choices",
    "start_of",
    "swap_file",
    "swap_folder",
    "word_column",
    "write_csv",
]
