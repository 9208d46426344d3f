"""A vector for text that has no row, from the words and subwords in it and the words spelt nearly like it."""

import hashlib
from abc import ABC, abstractmethod
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import count
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from staticlookup._forking import cached_property
from staticlookup._lookup.lexicon import LONGEST_WORD, WordLexicon
from staticlookup._lookup.relatives import Relatives
from staticlookup._lookup.typos import MOST_EDITS
from staticlookup._maths.linalg import Floats, row_norms, unit
from staticlookup._store.data import CONTINUATION, UNKNOWN_PIECE
from staticlookup._store.read import StoredPart
from staticlookup._text.english import split_apostrophes
from staticlookup._text.normalise import has_latin_letter, symbol_names, unaccented
from staticlookup._text.tokens import has_word

if TYPE_CHECKING:
    from staticlookup._lookup.language import Language

_LETTERS_READ = 100
_LONGEST_PIECE = 24
_SHORTEST_STEM = 3
# Each correction reads through the keys, and in a long text no one word matters much.
_MOST_WORDS_TO_CORRECT = 50
_CORRECTION_SHARE = 0.7
_PIECES_SHARE = np.float32(0.12)  # beside the words that start or end alike
_STEM_NOISE = np.float32(0.5)  # a word that only starts like another is not its synonym
_SHORTEST_PART, _SHORTEST_RARE_PART, _SHORTEST_INFLECTED_HEAD = 4, 3, 5
# The least that a stem is, in letters and as a share of the word. Chosen on the translations of Wesnoth and Django.
_CLOSE_STEM, _LOOSE_STEM, _FOREIGN_STEM = (5, 0.5), (4, 0.4), (5, 0.6)

Parts = tuple[str, ...]


class Composed(NamedTuple):
    vector: Floats
    parts: Parts
    corrections: tuple[tuple[str, str], ...] = ()


class Composer(ABC):
    def __init__(self, words: WordLexicon) -> None:
        self._words = words
        self._width = words.table.manifest.dimensions

    def compose(self, text: str, correct: bool) -> Composed:
        """`text` must hold a letter or digit. The result is as long as a typical row."""
        words: Counter[str] = Counter()
        for token, times in Counter(filter(has_word, self._words.pipeline.words(text))).items():
            for word in self._words_of(token):
                words[word] += times
        total = np.zeros(self._width, np.float32)
        parts: list[str] = []
        corrections: list[tuple[str, str]] = []
        for word, times in words.items():
            if (row := self._words.find(word)) is not None:
                total += times * self._words.weights.of([row]) @ unit(self._words.part.take([row]))
                parts.append(self._words.keys[row])
            else:
                guess = self._unknown_word(word, may_be_typo=correct and len(words) <= _MOST_WORDS_TO_CORRECT)
                total += times * guess.vector
                parts += guess.parts
                corrections += guess.corrections
        if names := symbol_names(text):
            total += self.arbitrary(names).sum(axis=0)  # or C# and C++ would both be C
        vector = unit(total if total.any() else self.arbitrary([text])[0]) * self._typical_length
        return Composed(vector, tuple(parts), tuple(corrections))

    @abstractmethod
    def from_subwords(self, words: list[str]) -> tuple[Floats, list[Parts]]:
        """Gives each word a unit vector from its pieces or from the table's words inside it, and the keys of those."""

    def is_foreign(self, word: str) -> bool:
        """Tells whether its pieces say nothing, since it is in a script that the table's words do not use."""
        return False

    def arbitrary(self, words: Iterable[str]) -> Floats:
        """Gives directions fixed by the spelling, so that words the table knows nothing of do not pass for synonyms."""
        spellings = (word.casefold().encode(errors="surrogatepass") for word in words)
        digests = b"".join(hashlib.shake_128(spelling).digest(self._width) for spelling in spellings)
        return unit(np.frombuffer(digests, np.uint8).reshape(-1, self._width) - np.float32(127.5))

    def _words_of(self, token: str) -> list[str]:
        return [token]

    def _edits_allowed(self, word: str, parts: Parts) -> int | None:
        """Gives None for a word that is spelt right, as one is that is a piece in itself."""
        return None if parts == (word.lower(),) else MOST_EDITS

    def _blended(self, corrected: Composed, uncorrected: Composed) -> Composed:
        return corrected

    def _unknown_word(self, word: str, may_be_typo: bool) -> Composed:
        (vector,), (parts,) = self.from_subwords([word])
        edits = self._edits_allowed(word, parts) if may_be_typo else None
        if edits and (typo := self._words.near.likeliest(word, edits)):
            meant = self._words.keys[typo.position]
            corrected = Composed(unit(self._words.part.take([typo.position]))[0], (meant,), ((word, meant),))
            if not typo.edits:
                return corrected
            return self._blended(corrected, self._with_relatives(word, Composed(vector, parts)))
        if not parts or UNKNOWN_PIECE in parts:
            return Composed(unit(vector + self.arbitrary([word])[0]), parts)
        return self._with_relatives(word, Composed(vector, parts))

    def _with_relatives(self, word: str, guess: Composed) -> Composed:
        return guess

    @cached_property
    def _typical_length(self) -> np.float32:
        lengths = row_norms(self._words.part.take(slice(1000)))
        return np.float32(lengths.mean() if lengths.any() else 1)


class PieceComposer(Composer):
    """It cuts a word into the teacher's subword pieces or, in a table with none, into the table's own words."""

    def from_subwords(self, words: list[str]) -> tuple[Floats, list[Parts]]:
        cut = _split_stems if self._pieces is None else _split_pieces
        splits = [[] if self.is_foreign(word) else cut(self._subwords, word[:_LETTERS_READ].lower()) for word in words]
        used = {position for positions in splits for position in positions}
        keys, rows = {}, {}
        pieces, whole = [i for i in used if i >= 0], [i for i in used if i < 0]
        for part, positions in ((self._pieces, pieces), (self._words.part, whole)):
            if part is not None and positions:
                places = [max(position, ~position) for position in positions]
                for position, place, row in zip(positions, places, part.take(places), strict=True):
                    keys[position] = key = part.keys[place]
                    rows[position] = row * len(key.removeprefix(CONTINUATION))
        totals = np.zeros((len(words), self._width), np.float32)
        for total, positions in zip(totals, splits, strict=True):
            for position in positions:
                total += rows[position]
        return unit(totals), [tuple(keys[position] for position in positions) for positions in splits]

    def is_foreign(self, word: str) -> bool:
        """A teacher may have pieces for the letters of another script, but they are all alike."""
        return not word.isascii() and self._pieces is not None and self._is_latin and not has_latin_letter(word)

    def _words_of(self, token: str) -> list[str]:
        return split_apostrophes(token) if "'" in token and not self._words.match(token) else [token]

    def _blended(self, corrected: Composed, uncorrected: Composed) -> Composed:
        """The key that was meant does not replace the pieces, since the word may be a rare one and no typo."""
        vector = unit(_CORRECTION_SHARE * corrected.vector + (1 - _CORRECTION_SHARE) * uncorrected.vector)
        return Composed(vector, tuple(dict.fromkeys(corrected.parts + uncorrected.parts)), corrected.corrections)

    def _with_relatives(self, word: str, guess: Composed) -> Composed:
        """A teacher's pieces seldom follow a rare word's morphemes: `nano ##com ##po ##sit ##e`. A name has
        none, and would only be drawn to other people's."""
        if word.istitle() or (len(guess.parts) == 1 and guess.parts[0].lower() == word.lower()):
            return guess
        if not (weights := self._relatives.of(word[:_LETTERS_READ].lower())):
            return guess
        rows = [~self._subwords[key] for key in weights]
        total = np.fromiter(weights.values(), np.float32) @ unit(self._words.part.take(rows))
        return Composed(unit(total + _PIECES_SHARE * guess.vector), guess.parts)

    @cached_property
    def _relatives(self) -> Relatives:
        return Relatives(key for key, position in self._subwords.items() if position < 0)

    @cached_property
    def _pieces(self) -> StoredPart | None:
        return self._words.table.optional_part("pieces")

    @cached_property
    def _is_latin(self) -> bool:
        words = [key for key in self._words.keys[:1000] if key.isalpha()]
        return sum(map(has_latin_letter, words)) >= 0.9 * len(words)

    @cached_property
    def _subwords(self) -> dict[str, int]:
        """Gives each piece's row, and as `~row` each word in lower case that may stand in for a piece."""
        subwords: dict[str, int] = {} if self._pieces is None else dict(zip(self._pieces.keys, count()))
        if self._pieces is None or self._words.has_names:
            words = self._words.near.lowered
            subwords.update(zip(reversed(words), count(-len(words))))
        return subwords


def _split_stems(words: dict[str, int], word: str) -> list[int]:
    """Takes the longest match each time, passing over letters that start no word."""
    positions = []
    start = 0
    while start < len(word):
        for end in range(min(len(word), start + _LONGEST_PIECE), start + _SHORTEST_STEM - 1, -1):
            if (position := words.get(word[start:end])) is not None:
                positions.append(position)
                start = end
                break
        else:
            start += 1
    return positions


def _split_pieces(pieces: dict[str, int], word: str) -> list[int]:
    """Takes the longest match each time, as WordPiece does."""
    find = pieces.get
    if not word.isascii() and any(find(character) is None for character in word):
        word = unaccented(word)
    positions = []
    start = 0
    while start < len(word):
        prefix = CONTINUATION if start else ""
        for end in range(min(len(word), start + _LONGEST_PIECE), start, -1):
            if (position := find(prefix + word[start:end])) is not None:
                break
        else:
            position = find(word[start])
            position = find(UNKNOWN_PIECE) if position is None else position
        if position is not None:
            positions.append(position)
        start = end
    return positions


class StemComposer(Composer):
    """It finds the known words behind another language's word: the parts of a compound, or a word with its stem. They
    are too loose a guess to blend with a correction."""

    _words: "Language"

    def from_subwords(self, words: list[str]) -> tuple[Floats, list[Parts]]:
        vectors, parts = zip(*map(self._sum_of_stems, words), strict=True)
        is_guess = [len(keys) == 1 and keys[0].lower() != word.lower() for word, keys in zip(words, parts, strict=True)]
        return unit(np.array(vectors) + _STEM_NOISE * np.c_[is_guess] * self.arbitrary(words)), list(parts)

    def _edits_allowed(self, word: str, parts: Parts) -> int | None:
        """A name is no typo, and one character of Chinese is no slip. Nor is a compound, though a typo often holds a
        short word by chance."""
        if parts == (word,) or self._words.pipeline.is_run(word):
            return None
        if len(parts) > 1:
            return None if min(map(len, parts)) > _SHORTEST_STEM else 1
        return super()._edits_allowed(word, parts)

    def _sum_of_stems(self, word: str) -> tuple[Floats, Parts]:
        """Names, emoji and loans that a language lacks are in its English table."""
        part, english = self._words.part, self._words.english
        own = None if english is None else english.key_row(word)
        rows = [] if own is not None and not word.islower() else self._find(word, is_english=own is not None)
        if english is not None and own is not None and not rows:
            part, rows = english.part, [own]
        return unit(part.take(np.array(rows, np.int64))).sum(axis=0), tuple(part.keys[row] for row in rows)

    def _find(self, word: str, is_english: bool) -> list[int]:
        """Finds the rows of a compound's two or three words, or of one word that starts alike, or none."""
        pipeline = self._words.pipeline
        folded = pipeline.fold(pipeline.normal(word))[:LONGEST_WORD]
        if any(map(str.isdigit, folded)):
            return []
        may_be_foreign = is_english or (word[:1].isupper() and not pipeline.capitalises_nouns)
        close, loose = (_FOREIGN_STEM, _FOREIGN_STEM) if may_be_foreign else (_CLOSE_STEM, _LOOSE_STEM)
        if pipeline.joins_compounds:
            rows = self._compound(folded, 3, _SHORTEST_PART)
            rows = rows or ([] if may_be_foreign else self._compound(folded, 2, _SHORTEST_RARE_PART))
        else:  # where `isolatamente` is no `mente`
            rows = self._relative(folded, *close) or self._compound(folded, 2, _SHORTEST_PART)
        return rows or self._relative(folded, *loose)

    def _compound(self, folded: str, most: int, shortest: int) -> list[int]:
        """Of the ways to cut it into the fewest words, it takes the one whose rarest word is commonest."""

        def ways() -> Iterator[list[int]]:
            for cut in range(shortest, len(folded) - shortest + 1):
                forms = (form for form in self._words.pipeline.before_joint(folded[:cut]) if len(form) >= shortest)
                first = next(filter(None, map(self._words.rows_by_fold.get, forms)), None)
                if first and (rest := self._head(folded[cut:]) or further(folded[cut:])):
                    yield [first[0], *rest]

        def further(rest: str) -> list[int]:
            return self._compound(rest, most - 1, shortest) if most > 2 else []

        return max(ways(), key=lambda rows: (-len(rows), min(map(self._words.share, rows))), default=[])

    def _head(self, folded: str) -> list[int]:
        """A compound's last word carries its inflection."""
        if folded in self._words.rows_by_fold or len(folded) < _SHORTEST_INFLECTED_HEAD:
            return self._words.rows_by_fold.get(folded, [])[:1]
        row = self._words.key_row(folded.capitalize())  # as a German noun is, and else in lower case
        return [] if row is None else [row]

    def _relative(self, folded: str, letters: int, share: float) -> list[int]:
        """Finds the shortest of the words with the longest start in common, if that is long enough."""
        from rapidfuzz.distance import Prefix

        words, place = self._alphabetical, bisect_left(self._alphabetical, folded)
        shared = max((Prefix.similarity(folded, word) for word in words[max(0, place - 1) : place + 1]), default=0)
        if shared < max(letters, share * len(folded)):
            return []
        stem = folded[:shared]
        alike = words[bisect_left(words, stem) : bisect_left(words, stem + "\U0010ffff")]
        rows = self._words.rows_by_fold
        return rows[min(alike, key=lambda word: (len(word), -self._words.share(rows[word][0])))][:1]

    @cached_property
    def _alphabetical(self) -> list[str]:
        return sorted(folded for folded in self._words.rows_by_fold if " " not in folded)
