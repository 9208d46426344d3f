"""Two logistic regressions over `features`, fitted to SemCor and WordNet's examples by `scripts/train_grammar.py`."""

import json
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from staticlookup._sentences.tagging.features import Features
from staticlookup._sentences.tagging.lexicon import PARTS_OF_SPEECH

WEIGHTS_FILE = Path(__file__).with_name("grammar.json")
NO_CONTENT = "-"  # a function word, or a name that WordNet lacks
CLASSES = PARTS_OF_SPEECH + NO_CONTENT


class Grammar(NamedTuple):
    common: frozenset[str]
    word_weights: Mapping[str, Sequence[float]]  # one to each of CLASSES
    phrase_weights: Mapping[str, float]

    def log_chances(self, features: Features) -> dict[str, float]:
        """Of each of CLASSES."""
        known = [name for name in features if name in self.word_weights]
        scores = np.dot([features[name] for name in known], [self.word_weights[name] for name in known])
        return dict(zip(CLASSES, (scores - np.logaddexp.reduce(scores)).tolist(), strict=True))

    def is_phrase(self, features: Features) -> bool:
        """Whether words that can be a phrase are one here, as `look up` is not in `look up the road`."""
        return sum(self.phrase_weights.get(name, 0) * value for name, value in features.items()) > 0


@cache
def english_grammar() -> Grammar:
    stored = json.loads(WEIGHTS_FILE.read_text(encoding="utf-8"))
    return Grammar(frozenset(stored["common"]), stored["words"], stored["phrases"])
