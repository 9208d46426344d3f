"""The known words that start or end as an unknown one does. They carry its stems and affixes, such as `-ectomy`."""

from bisect import bisect_left
from collections.abc import Iterable

_FEWEST_LETTERS = 4
# These were chosen by predicting the rows of rare words that were hidden from the table.
_EACH_WAY, _SHARPNESS, _DAMPING = 8, 4, 0.3
_ENDING_WEIGHT = 0.85


class Relatives:
    def __init__(self, words: Iterable[str]) -> None:
        self._forwards = sorted(filter(str.isalpha, words))
        self._backwards = sorted(word[::-1] for word in self._forwards)

    def of(self, word: str) -> dict[str, float]:
        """Gives each a weight. They add up to more where more of the word is shared."""
        weights = _starting_alike(self._forwards, word)
        for backwards, weight in _starting_alike(self._backwards, word[::-1]).items():
            weights[backwards[::-1]] = weights.get(backwards[::-1], 0) + _ENDING_WEIGHT * weight
        return weights


def _starting_alike(words: list[str], word: str) -> dict[str, float]:
    from rapidfuzz.distance import Prefix

    place = bisect_left(words, word)
    near = words[max(0, place - _EACH_WAY) : place + _EACH_WAY]
    shared = {other: count for other in near if (count := Prefix.similarity(other, word)) >= _FEWEST_LETTERS}
    most = max(shared.values(), default=0)
    weights = {other: (count / most) ** _SHARPNESS * count / len(other) for other, count in shared.items()}
    scale = most / len(word) / (sum(weights.values()) + _DAMPING)
    return {other: scale * weight for other, weight in weights.items()}
