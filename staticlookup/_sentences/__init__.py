"""Vectors for running text: the sum of a table's sentence rows if it has them, and else of its weighted word rows."""

from staticlookup._sentences.engine import tokens_of
from staticlookup._sentences.sentence_rows import key_of, open_vocabulary
from staticlookup._sentences.training import TermWeights, term_weights
from staticlookup._sentences.vocabulary import ANY_NUMBER

__all__ = ["ANY_NUMBER", "TermWeights", "key_of", "open_vocabulary", "term_weights", "tokens_of"]
