"""The subword pieces that a table keeps, so that it can compose a vector for a word it lacks."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain

from staticlookup._format import CONTINUATION, UNKNOWN_PIECE
from staticlookup_builder.teacher.tokenizer import UNKNOWN_SYMBOL, Tokenizer

_FEWEST = 2000
_PER_WORD = 4


def choose_pieces(tokenizer: Tokenizer, words: Sequence[str], limit: int) -> dict[str, int]:
    """Each piece's key in the table and id in the model: single characters, the vocabulary's own, then the earliest.

    A small vocabulary gets fewer, so that they are never most of the work.
    """
    limit = min(limit, max(_FEWEST, _PER_WORD * len(words)))
    if not limit:
        return {}
    backend = tokenizer.backend
    used = Counter(chain.from_iterable(tokenizer.ids([tokenizer.word_prefix + word for word in words])))
    letters = tokenizer.ids([tokenizer.word_prefix + "a"])[0]
    added = backend.get_added_tokens_decoder()
    ids = [number for number in sorted(backend.get_vocab().values()) if number not in added]
    # Decoded after another word, a piece shows whether it starts a word, whatever the tokenizer's own marks.
    lead = len(backend.decode(letters))
    written = dict(
        zip(ids, (text[lead:] for text in backend.decode_batch([[*letters, number] for number in ids])), strict=True)
    )

    def rank(number: int) -> tuple[bool, bool, int, bool]:
        text = written[number].strip()
        return text != text.lower(), not (len(text) == 1 and text.isascii()), -used[number], len(text) == 1

    pieces = {UNKNOWN_PIECE: tokenizer.ids([UNKNOWN_SYMBOL])[0][-1]}
    for number in sorted((number for number in ids if written[number].strip().isalnum()), key=rank):
        if len(pieces) < limit:
            text = written[number].lower()
            pieces.setdefault(text.strip() if text[0].isspace() else CONTINUATION + text.strip(), number)
    return pieces
