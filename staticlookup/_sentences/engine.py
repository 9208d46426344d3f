"""The compiled tokeniser where it was built, and otherwise the Python one, which gives the same."""

from typing import TYPE_CHECKING

from staticlookup._sentences.vocabulary import Vocabulary
from staticlookup._text.cleaning import clean
from staticlookup._text.tokens import split_tokens

__all__ = ["IS_COMPILED", "Vocabulary", "tokens_of"]

IS_COMPILED = False
if not TYPE_CHECKING:
    try:
        from staticlookup._sentences._compiled import Vocabulary, split_tokens
    except ImportError:
        pass
    else:
        IS_COMPILED = True


def tokens_of(text: str, accents: bool = True) -> list[bytes]:
    return split_tokens(clean(text, accents))
