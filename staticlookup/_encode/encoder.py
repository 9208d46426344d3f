"""A text's vector is the direction of a sum of rows: sentence rows if the table has them, and else word rows."""

from typing import Protocol

from staticlookup._encode.sentence_rows import SentenceRowEncoder
from staticlookup._lookup.lexicon import WordLexicon
from staticlookup._maths.linalg import Floats


class Encoder(Protocol):
    def encode(self, texts: list[str]) -> Floats: ...

    def encode_one(self, text: str) -> Floats: ...

    def guessed_words(self, text: str) -> list[str]:
        """Lists the words that are out of vocabulary, each once."""


def open_encoder(words: WordLexicon) -> Encoder:
    if words.table.language is None and (rows := words.table.sentence_rows()) is not None:
        return SentenceRowEncoder(rows)
    # The bundled table's first vector does not wait for this import.
    from staticlookup._encode.word_rows import open_sif_encoder

    return open_sif_encoder(words, hashed=True)
