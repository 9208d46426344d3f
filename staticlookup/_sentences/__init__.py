"""Sentence vectors: the sum of the words' directions, weighted by smooth inverse frequency.

Text is cut at white space into chunks, such as `(Dogs,`. What a chunk stands for is worked out once and remembered,
so that encoding is recognising chunks and adding up rows.
"""

from staticlookup._sentences.training import TermWeights, term_weights

__all__ = ["TermWeights", "term_weights"]
