"""The known words behind a word that a language's table lacks: the parts of a compound, or a word with its stem."""

from bisect import bisect_left
from collections.abc import Iterator

import numpy as np

from staticlookup._forking import cached_property
from staticlookup._lookup.language import LONGEST_WORD, Language
from staticlookup._lookup.lexicon import find_key
from staticlookup._maths.linalg import Floats, unit

_SHORTEST_PART, _SHORTEST_RARE_PART, _SHORTEST_INFLECTED_HEAD = 4, 3, 5
# The least that a stem is, in letters and as a share of the word. Chosen on the translations of Wesnoth and Django.
_CLOSE_STEM, _LOOSE_STEM, _FOREIGN_STEM = (5, 0.5), (4, 0.4), (5, 0.6)


class Stems:
    def __init__(self, language: Language) -> None:
        self._language = language

    def compose(self, word: str) -> tuple[Floats, tuple[str, ...]]:
        """A sum of unit rows, and their keys. Names, emoji and loans that a language lacks are in its English table."""
        part, english = self._language.words, self._language.english
        own = None if english is None else find_key(english, word)
        rows = [] if own is not None and not word.islower() else self._find(word, is_english=own is not None)
        if english is not None and own is not None and not rows:
            part, rows = english, [own]
        return unit(part.take(np.array(rows, np.int64))).sum(axis=0), tuple(part.keys[row] for row in rows)

    def _find(self, word: str, is_english: bool) -> list[int]:
        """The rows of a compound's two or three words, or of one word that starts alike, or none."""
        pipeline = self._language.pipeline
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
        """Of the ways to cut it into the fewest words, the one whose rarest word is commonest."""

        def ways() -> Iterator[list[int]]:
            for cut in range(shortest, len(folded) - shortest + 1):
                forms = self._language.pipeline.before_joint(folded[:cut])
                first = next((form for form in forms if len(form) >= shortest and form in self._rows), None)
                if first and (rest := self._head(folded[cut:]) or further(folded[cut:])):
                    yield [self._rows[first][0], *rest]

        def further(rest: str) -> list[int]:
            return self._compound(rest, most - 1, shortest) if most > 2 else []

        return max(ways(), key=lambda rows: (-len(rows), min(map(self._language.share, rows))), default=[])

    def _head(self, folded: str) -> list[int]:
        """A compound's last word carries its inflection."""
        if folded in self._rows or len(folded) < _SHORTEST_INFLECTED_HEAD:
            return self._rows.get(folded, [])[:1]
        found = self._language.find(folded.capitalize())  # as a German noun is, and else in lower case
        return [found[0]] if found else []

    def _relative(self, folded: str, letters: int, share: float) -> list[int]:
        """The shortest of the words with the longest start in common, if that is long enough."""
        from rapidfuzz.distance import Prefix

        words, place = self._alphabetical, bisect_left(self._alphabetical, folded)
        shared = max((Prefix.similarity(folded, word) for word in words[max(0, place - 1) : place + 1]), default=0)
        if shared < max(letters, share * len(folded)):
            return []
        stem = folded[:shared]
        alike = words[bisect_left(words, stem) : bisect_left(words, stem + "\U0010ffff")]
        return self._rows[min(alike, key=lambda word: (len(word), -self._language.share(self._rows[word][0])))][:1]

    @property
    def _rows(self) -> dict[str, list[int]]:
        return self._language.rows_by_fold

    @cached_property
    def _alphabetical(self) -> list[str]:
        return sorted(folded for folded in self._rows if " " not in folded)
