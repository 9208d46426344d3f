"""How a language is stored: each word's row as weights on the rows of an English table, and which are its senses."""

import gzip
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np

from staticlookup._arrays import Array
from staticlookup._errors import TableError
from staticlookup._format.tensors import view_tensors

LANGUAGE_KEYS = "words.keys.txt.gz"
LARGEST_WEIGHT = 63
NO_LEMMA = -1
RUNNING_WORDS = 10**9  # what `frequency` is a share of
_STEPS_TO_A_DECADE = 25
_WIDE = ("rows", "lemmas")


class Mixtures(NamedTuple):
    """A word has `sizes` consecutive entries of `rows` and `weights`; the first `senses` of them are its synsets, each
    with an entry of `priors`. `rows` count through the English words and then through the synsets."""

    english: Array  # the bytes of that table's digest, which thus enters the language's own
    rarity: Array
    minor: Array
    lemmas: Array  # for an inflected form, its lemma's position
    sizes: Array
    senses: Array
    rows: Array
    weights: Array
    priors: Array

    @property
    def frequency(self) -> Array:
        return np.rint(RUNNING_WORDS * 10 ** (self.rarity / -_STEPS_TO_A_DECADE)).astype(np.int64)

    @staticmethod
    def rarity_of(shares: Array) -> Array:
        return np.asarray(np.rint(-_STEPS_TO_A_DECADE * np.log10(shares.clip(1 / RUNNING_WORDS, 1))), np.uint8)

    def packed(self) -> bytes:
        from safetensors.numpy import save

        tensors = {
            name: _planes(each) if name in _WIDE else each.astype(np.uint8) for name, each in self._asdict().items()
        }
        return gzip.compress(save(tensors), mtime=0)


def read_mixtures(unpacked: bytes, path: Path, words: int, english: Mapping[str, int]) -> Mixtures:
    """`english` gives the size of each of that table's parts."""
    tensors = view_tensors(unpacked, path)
    if tensors.keys() == set(Mixtures._fields) and all(
        each.dtype == np.uint8 and (each.shape[:-1] == (4,) if name in _WIDE else each.ndim == 1)
        for name, each in tensors.items()
    ):
        found = Mixtures(**{name: _whole(each) if name in _WIDE else each for name, each in tensors.items()})
        if _is_sound(found, words, english["words"], english.get("synsets", 0)):
            return found
    raise TableError(f"{path} is damaged; install or build the language again")


def sense_entries(mixtures: Mixtures) -> Array:
    """The places among `rows` that are senses."""
    starts = np.cumsum(mixtures.sizes, dtype=np.int64) - mixtures.sizes
    before = np.cumsum(mixtures.senses, dtype=np.int64) - mixtures.senses
    return np.repeat(starts - before, mixtures.senses) + np.arange(len(mixtures.priors))


def _is_sound(found: Mixtures, words: int, english_words: int, synsets: int) -> bool:
    return bool(
        all(len(each) == words for each in (found.rarity, found.minor, found.lemmas, found.sizes, found.senses))
        and len(found.rows) == len(found.weights) == found.sizes.sum()
        and len(found.priors) == found.senses.sum()
        and (found.senses <= found.sizes).all()
        and ((found.lemmas >= NO_LEMMA) & (found.lemmas < words)).all()
        and ((found.rows >= 0) & (found.rows < english_words + synsets)).all()
        and (found.rows[sense_entries(found)] >= english_words).all()
    )


def _planes(numbers: Array) -> Array:
    """All the lowest bytes, then all the next, and so on, which compresses far better."""
    return np.ascontiguousarray(numbers.astype("<i4").view(np.uint8).reshape(-1, 4).T)


def _whole(planes: Array) -> Array:
    return np.ascontiguousarray(planes.T).view("<i4").ravel()
