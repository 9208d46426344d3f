"""Which words, pieces and phrases get a sentence row, and what each row starts from."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, pairwise
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, eye_array, vstack

from staticlookup._encode.sentence_rows import SentenceRowEncoder
from staticlookup._maths.linalg import Floats, row_norms, unit
from staticlookup._store.data import CONTINUATION, Part, SentenceRows, TableData
from staticlookup._text.normalise import has_latin_letter
from staticlookup._text.pipeline import ENGLISH
from staticlookup._text.tokens import is_number
from staticlookup_builder.lexicon.inflect import FUNCTION_WORDS
from staticlookup_builder.train.sif import sentence_sums

_PHRASE_SHARE = 0.15  # of the rows
_MOST_WORDS = 4
_FEWEST_WORDS, _FEWEST_NUMBERS, _FEWEST_PAIRS = 4, 10, 25  # occurrences
_PAIR_SURPRISE = 10  # how much likelier two words must be together than apart
_ANOTHER_MEANING = 0.7  # the cosine under which a name is not its word in lower case
_PIECE_LENGTH = 0.4  # against a rare word's
_EMOJI = (range(0x231A, 0x23FB), range(0x2600, 0x27C0), range(0x2B50, 0x2B56), range(0x1F000, 0x1FB00))
_ALPHABET = "abcdefghijklmnopqrstuvwxyz0123456789"


class Keys(NamedTuple):
    """A tied key's row is the sum of the rows of its text, so that `don't` is `do not` whatever is learned."""

    free: list[bytes]
    tied: dict[bytes, str]

    @property
    def all(self) -> list[bytes]:
        return [*self.free, *self.tied]

    def counts(self, texts: Sequence[str]) -> csr_array:
        """How often each text adds each free key's row."""
        return _counts(self.all, texts) @ self.expansion()

    def expansion(self) -> csr_array:
        """Each key as a sum of free keys."""
        itself = eye_array(len(self.free), dtype=np.float32, format="csr")
        return vstack([itself, _counts(self.free, list(self.tied.values()))], format="csr")


def choose_keys(data: TableData, texts: Sequence[str], most: int) -> Keys:
    """The table's words and the corpus's come first in order of how common they are, as far as `most` allows."""
    words, tokens = data.parts["words"], [SentenceRowEncoder.key(text).split() for text in texts]
    counts = Counter(chain.from_iterable(tokens))
    is_latin = sum(has_latin_letter(word.decode()) for word, _ in counts.most_common(1000)) > min(len(counts), 1000) / 2
    # Without its apostrophe a contraction may be a word of another language.
    is_english = b"not" in counts and b"do" in counts
    ties = ENGLISH.full_forms if is_english else {}
    tied = {key.encode(): text for key, text in ties.items()}
    # A phrase with one of these would be found in `do not know` and not in `don't know`.
    of_ties = {*tied, *" ".join(ties.values()).encode().split()} - {b"to"}

    hidden = words.numbers.get("minor", np.zeros(len(words.keys)))
    own = list(map(SentenceRowEncoder.key, words.keys))
    searchable = [key for key, is_hidden in zip(own, hidden.tolist(), strict=True) if not is_hidden]
    common = [
        word for word, count in counts.most_common() if count >= (_FEWEST_NUMBERS if is_number(word) else _FEWEST_WORDS)
    ]
    phrases = chain(_common_pairs(tokens, counts), filter(_is_phrase, searchable))
    first = [
        *(SentenceRowEncoder.ANY_NUMBER, b"$", b"%"),
        *(f"{start}{letter}".encode() for start in ("", CONTINUATION) for letter in _ALPHABET),
        *(chr(code).encode() for code in chain(*_EMOJI) if unicodedata.category(chr(code)) == "So"),
        *_pieces(data.parts.get("pieces"), is_latin),
        *_names_apart(words, hidden),
        *islice(dict.fromkeys(key for key in phrases if of_ties.isdisjoint(key.split())), int(_PHRASE_SHARE * most)),
    ]
    singles = (key for key in chain(common, own) if key and b" " not in key and _is_word(key, counts, is_latin))
    keys = dict.fromkeys(key for key in chain(first, singles) if key not in tied)
    return Keys(
        [b""] * SentenceRows.HASHED + list(keys)[: max(most - SentenceRows.HASHED - len(tied), len(first))], tied
    )


def word_space_rows(data: TableData, keys: Sequence[bytes]) -> Floats:
    """What each key adds to a sum of the table's weighted word rows. A phrase adds what its words do not."""
    texts = [
        b"" if key == SentenceRowEncoder.ANY_NUMBER or key.startswith(CONTINUATION.encode()) else key for key in keys
    ]
    distinct = {text: row for row, text in enumerate(dict.fromkeys([*texts, *b" ".join(texts).split()]))}
    weights, rest = sentence_sums(data, [text.decode() for text in distinct])
    sums = weights @ unit(data.parts["words"].matrix) + rest
    rows: Floats = sums[[distinct[text] for text in texts]]
    pieces = data.parts.get("pieces")
    piece_rows = {} if pieces is None else {key.encode(): row for row, key in enumerate(pieces.keys)}
    for row, key in enumerate(keys):
        if b" " in key:
            rows[row] -= sums[[distinct[word] for word in key.split()]].sum(axis=0)
        elif pieces is not None and key in piece_rows and not texts[row]:
            rows[row] = _PIECE_LENGTH * unit(pieces.matrix[piece_rows[key]])
    return rows


def full_length(rows: Floats) -> float:
    """Gives the length of a rare word's row, which is the median since most words are rare."""
    lengths = row_norms(rows[SentenceRows.HASHED :])
    return float(np.median(lengths[lengths > 0])) if lengths.any() else 1.0


def _counts(keys: Sequence[bytes], texts: Sequence[str]) -> csr_array:
    rows = list(map(SentenceRowEncoder(SentenceRows.of(keys, np.zeros((len(keys), 1), np.float32))).rows, texts))
    bounds = np.cumsum([0, *map(len, rows)])
    found = np.fromiter(chain.from_iterable(rows), np.int32, bounds[-1])
    return csr_array((np.ones(len(found), np.float32), found, bounds), (len(texts), len(keys)))


def _is_word(key: bytes, counts: Counter[bytes], is_latin: bool) -> bool:
    """A stray letter of another script would read every word that starts with it."""
    if is_number(key):
        return counts[key] >= _FEWEST_NUMBERS
    text = key.decode()
    return key != SentenceRowEncoder.BREAK and (not is_latin or len(text) > 1 or not text.isalpha() or text.isascii())


def _is_phrase(key: bytes) -> bool:
    return 0 < key.count(b" ") < _MOST_WORDS


def _pieces(pieces: Part | None, is_latin: bool) -> Iterator[bytes]:
    for piece in pieces.keys if pieces else ():
        bare = piece.removeprefix(CONTINUATION)
        if (
            bare.isalnum()
            and bare == bare.lower()
            and not is_number(piece.encode())
            and (bare.isascii() or not is_latin)
        ):
            yield piece.encode()


def _names_apart(words: Part, hidden: Iterable[int]) -> Iterator[bytes]:
    """Names such as `Turkey` and `WHO` get their own rows. Any other word has one row for all its cases."""
    row_of = {key: row for row, key in enumerate(words.keys)}
    for (key, row), is_hidden in zip(row_of.items(), hidden, strict=True):
        twin = row_of.get(key.lower(), row)
        is_name = twin != row and not is_hidden and len(key) > 1 and SentenceRowEncoder.tokens(key) == [key.encode()]
        if is_name and unit(words.matrix[row]) @ unit(words.matrix[twin]) < _ANOTHER_MEANING:
            yield key.encode()


def _common_pairs(tokens: list[list[bytes]], counts: Counter[bytes]) -> Iterator[bytes]:
    total, light = counts.total(), {SentenceRowEncoder.BREAK, *(word.encode() for word in FUNCTION_WORDS)}
    for (first, second), count in Counter(chain.from_iterable(map(pairwise, tokens))).most_common():
        if count < _FEWEST_PAIRS:
            return
        if (
            first not in light
            and second != SentenceRowEncoder.BREAK
            and count * total > _PAIR_SURPRISE * counts[first] * counts[second]
        ):
            yield first + b" " + second
