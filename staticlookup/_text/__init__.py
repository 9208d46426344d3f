"""Functions of strings: folding, case and splitting. What holds for English alone is in `english`."""

from staticlookup._text.english import counted
from staticlookup._text.folding import as_lemma, as_phrase, as_root, as_scanned, bare_word, letters, spaced, tidy
from staticlookup._text.spellings import Case, case_of, other_spellings
from staticlookup._text.words import blank_punctuation, has_word, names_and_words, split_words

__all__ = [
    "Case",
    "as_lemma",
    "as_phrase",
    "as_root",
    "as_scanned",
    "bare_word",
    "blank_punctuation",
    "case_of",
    "counted",
    "has_word",
    "letters",
    "names_and_words",
    "other_spellings",
    "spaced",
    "split_words",
    "tidy",
]
