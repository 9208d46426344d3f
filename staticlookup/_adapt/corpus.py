"""A corpus as numbered tokens in a temporary file, so that it is read once and no more than a block is in memory."""

import random
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import IO

import numpy as np

from staticlookup._encode.sentence_rows import tokens_of
from staticlookup._lookup.lexicon import LONGEST_WORD, WordLexicon
from staticlookup._maths.linalg import Array

END, NO_WORD = 0, 1  # the numbers of a text's end, and of punctuation or a number

_MOST_SPELLINGS = 1_000_000
_BLOCK_TOKENS = 1 << 18
_PASSAGE_CHARACTERS = 2_000
_SAMPLED_PASSAGES = 16_000
# It starts at the first joint, which is many times quicker to search for.
_JOINTS = re.compile(r"(?>[-_](?<=[^\W_].)[^\W_]++)++")
_SPACE = re.compile(r"(?<=[^-\s])\s")  # not where a line's end parts a word


class _Numbers(dict[bytes, int]):
    def __init__(self) -> None:
        self.spellings = ["", ""]

    def __missing__(self, token: bytes) -> int:
        if len(self) >= _MOST_SPELLINGS or token[:1].isdigit():
            return NO_WORD
        word = token.decode()
        if not word.lstrip(".")[:1].isalpha() or len(word) > LONGEST_WORD:
            return self.setdefault(token, NO_WORD) if len(word) == 1 else NO_WORD
        self.spellings.append(word)
        return self.setdefault(token, len(self.spellings) - 1)


class Corpus:
    """Its tokens are those of `encode`. `compounds` counts the runs of them that hyphens or underscores join, and
    `sample` has passages that were drawn evenly from all of it."""

    def __init__(self, texts: Iterable[str], lexicon: WordLexicon, spool: IO[bytes]) -> None:
        self._spool, self._sizes = spool, list[int]()
        self.counts: Array = np.zeros(0, np.int64)
        self.compounds: Counter[str] = Counter()
        numbers, block = _Numbers(), list[int]()
        self.spellings, self.sample, draw = numbers.spellings, list[str](), random.Random(0).randint
        self.passages = 0
        for seen, passage in enumerate(passage for text in texts for passage in _passages(text)):
            self.passages += 1
            block += map(numbers.__getitem__, read_tokens(passage, lexicon))
            block.append(END)
            self._count_compounds(passage)
            if (place := seen if seen < _SAMPLED_PASSAGES else draw(0, seen)) < _SAMPLED_PASSAGES:
                self.sample[place : place + 1] = [passage]
            if len(block) >= _BLOCK_TOKENS:
                self._write(block)
        self._write(block)
        self.counts[[END, NO_WORD]] = 0
        self.size = int(self.counts.sum())

    def blocks(self) -> Iterator[Array]:
        """Each ends with `END`."""
        self._spool.seek(0)
        return (np.frombuffer(self._spool.read(4 * size), np.int32) for size in self._sizes if size)

    def _write(self, block: list[int]) -> None:
        numbers, before = np.array(block, np.int32), self.counts
        self.counts = np.bincount(numbers, minlength=len(self.spellings))
        self.counts[: len(before)] += before
        self._spool.write(numbers.tobytes())
        self._sizes.append(len(block))
        block.clear()
        if len(self.compounds) > _MOST_SPELLINGS // 4:
            self.compounds = Counter(dict(self.compounds.most_common(_MOST_SPELLINGS // 8)))

    def _count_compounds(self, text: str) -> None:
        for found in _JOINTS.finditer(text):
            start = found.start()
            head = re.split(r"[\W_]", text[max(0, start - LONGEST_WORD) : start].rpartition(" ")[2])[-1]
            self.compounds[head + found[0][: 2 * LONGEST_WORD]] += 1


def read_tokens(text: str, lexicon: WordLexicon) -> list[bytes]:
    pipeline = lexicon.pipeline
    text = pipeline.with_spaces(lexicon.mend(text).text)
    return tokens_of(pipeline.lower(text) if pipeline.is_dotless else text)


def _passages(text: str) -> Iterator[str]:
    start = 0
    while start < len(text):
        space = _SPACE.search(text, start + _PASSAGE_CHARACTERS, start + 2 * _PASSAGE_CHARACTERS)
        yield text[start : (start := space.end() if space else start + 2 * _PASSAGE_CHARACTERS)]
