"""Functions of strings: folding, case and splitting. What holds for English alone is in `english`."""

from staticlookup._text.cleaning import all_emoji
from staticlookup._text.conjugations import GRAMMARS, Grammar
from staticlookup._text.english import DIGITS_OF, contractions, counted
from staticlookup._text.folding import (
    as_lemma,
    as_phrase,
    as_root,
    as_scanned,
    bare_word,
    has_latin_letter,
    letters,
    spaced,
    tidy,
)
from staticlookup._text.languages import Writing
from staticlookup._text.spellings import Case, case_of, other_spellings
from staticlookup._text.tokens import BREAK, is_number
from staticlookup._text.turkish import likeliest_turkish_lemma, turkish_lemmas
from staticlookup._text.words import blank_punctuation, has_word, names_and_words, split_words

__all__ = [
    "BREAK",
    "DIGITS_OF",
    "GRAMMARS",
    "Case",
    "Grammar",
    "Writing",
    "all_emoji",
    "as_lemma",
    "as_phrase",
    "as_root",
    "as_scanned",
    "bare_word",
    "blank_punctuation",
    "case_of",
    "contractions",
    "counted",
    "has_latin_letter",
    "has_word",
    "is_number",
    "letters",
    "likeliest_turkish_lemma",
    "names_and_words",
    "other_spellings",
    "spaced",
    "split_words",
    "tidy",
    "turkish_lemmas",
]
