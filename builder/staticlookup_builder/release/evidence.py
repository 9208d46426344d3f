"""How a term is used today, judged by a companion's vectors beside WordNet's glosses."""

import re
from collections.abc import Container, Iterable
from math import log

import numpy as np

from staticlookup import Table
from staticlookup._maths.linalg import Array, fit_spectrum, unit
from staticlookup_builder.lexicon.inflect import FUNCTION_WORDS
from staticlookup_builder.lexicon.vocabulary import Morphology, letters

# A term belongs to the subject whose words it is nearest to.
SUBJECTS = {
    "software": "software server database programming developer framework browser encryption",
    "devices": "phone laptop wireless charger headphones camera battery gadget",
    "online": "online website blog posts followers video chat account",
    "games": "gaming console multiplayer players anime",
    "slang": "lol omg dude funny awesome gonna",
    "shopping": "shopping store retailer discount shipping checkout brand",
    "clothes": "jacket shoes dress jeans handbag fabric",
    "beauty": "makeup shampoo lotion lipstick salon",
    "home": "furniture kitchen appliance mattress cleaner tools",
    "vehicles": "car vehicle sedan bike tires",
    "food": "sauce chicken salad dessert snack drink recipe",
    "illness": "symptoms disease disorder infection surgery diagnosis",
    "medicine": "medication dose prescription pills supplement",
    "fitness": "workout exercise diet wellness therapy",
    "work": "employee manager hiring workplace salary career",
    "business": "marketing sales customer business strategy",
    "money": "payment loan bank tax insurance investment currency",
}
OTHER_SUBJECTS = (
    "Michael Sarah David Jessica Kevin",
    "Johnson Miller Rodriguez Schmidt Patel",
    "Springfield Ohio Yorkshire Mumbai Sydney county",
    "league coach championship quarterback",
    "government senator election court",
    "album singer film actor novel",
    "church theology university professor",
    "porn sex nude escort casino",
    "der und que les della",
    "protein molecule equation species",
    "however something rather certain important",
)
_NAMES = [*SUBJECTS, *OTHER_SUBJECTS]
ROWS, COMMON_ROWS = 150_000, 50_000  # of the companion, whose rows come commonest first
_ENDINGS = (("s", ""), ("ies", "y"), ("ed", ""), ("ed", "e"))
_WORD = re.compile(r"[A-Za-z][A-Za-z0-9]*[+#]*|\d[A-Za-z]+")


class Evidence:
    """What the companion and WordNet know of a term."""

    def __init__(self, companion: Table, morphology: Morphology) -> None:
        self._morphology = morphology
        keys = companion.index_to_key[:ROWS]
        self.place = {key: place for place, key in enumerate(keys)}
        self._written = {key.lower(): key for key in reversed(keys)}  # in its commonest case
        rows = unit(companion[range(len(keys))])
        self._rows = unit(fit_spectrum(rows[:COMMON_ROWS], power=0.5)(rows))
        self._all_subjects = self._vectors([*SUBJECTS.values(), *OTHER_SUBJECTS])
        self._subjects = self._all_subjects[: len(SUBJECTS)]
        self._nearest: dict[str, tuple[str, float]] = {}
        self.words = [key for key in keys if self._written[key.lower()] == key and self._is_lemma(key)]

    def relevance(self, text: str, subjects: Container[str] = SUBJECTS) -> float:
        """Its cosine with the nearest subject, or 0 if that is not among `subjects`."""
        if text not in self._nearest:
            vector = self._rows[self._places(text)].sum(0)
            cosines = self._all_subjects @ vector / (np.sqrt(vector @ vector) or 1)
            best = int(cosines.argmax())
            self._nearest[text] = _NAMES[best], float(cosines[best])
        subject, cosine = self._nearest[text]
        return cosine if subject in subjects else 0

    def drift(self, word: str) -> float:
        """High for a common word that is used in a subject, and in a way, that none of WordNet's glosses tells of."""
        [vector], glosses = self._vectors([word]), self._glosses(word)
        gain = self._subjects @ vector - (self._subjects @ glosses.T).max(1).clip(0)
        return float(gain.max() - (glosses @ vector).max() / 2 - 0.03 * log(1 + self.place[word]))

    def novelty(self, word: str, glosses: list[str]) -> float:
        """High if one of `glosses` is nearer to a subject than to any of WordNet's for the word."""
        vectors = self._vectors(glosses, without=word)
        return float(((vectors @ self._subjects.T).max(1) - (vectors @ self._glosses(word).T).max(1)).max())

    def support(self, word: str, gloss: str) -> float:
        """High if the word is used as `gloss` says, in one of SUBJECTS, and none of WordNet's glosses is like it."""
        [used], [vector] = self._vectors([word]), self._vectors([gloss], without=word)
        return float(used @ vector + (self._subjects @ vector).max() / 2 - (self._glosses(word) @ vector).max())

    def rank(self, term: str) -> int:
        return self.place.get(self._written.get(letters(term), ""), ROWS)

    def is_known(self, term: str) -> bool:
        return bool(self._morphology.readings(term))

    def is_new_phrase(self, phrase: str) -> bool:
        parts = phrase.lower().replace("-", " ").split()
        is_closed = len(set(parts)) > 1 and FUNCTION_WORDS.isdisjoint([parts[0], parts[-1]])
        return (
            is_closed and all(len(part) > 1 and part in self._written for part in parts) and not self.is_known(phrase)
        )

    def ends_in_noun(self, term: str) -> bool:
        word = term.lower().split()[-1]
        senses = self._morphology.readings(word)
        balance = sum((sense.tag_count + 1) * (2 if sense.pos == "n" else -1) for sense in senses)
        return balance >= 0 and self._is_lemma(word)

    def _is_lemma(self, key: str) -> bool:
        word = key.lower()
        if len(key) == 1 or not _WORD.fullmatch(key) or word in FUNCTION_WORDS:
            return False
        if senses := self._morphology.readings(key):
            return any(letters(sense.lemma) == word for sense in senses)
        stems = (word.removesuffix(ending) + added for ending, added in _ENDINGS if key.endswith(ending))
        return not any(len(stem) > 2 and self.rank(stem) < min(3 * self.rank(word), ROWS) for stem in stems)

    def _glosses(self, word: str) -> Array:
        wordnet = self._morphology.wordnet
        names = {sense.synset for sense in self._morphology.readings(word)}
        glosses = (" ".join([*wordnet.lemmas_of(name), wordnet.synsets[name].definition]) for name in names)
        return self._vectors(glosses, without=word)

    def _vectors(self, texts: Iterable[str], without: str = " ") -> Array:
        return unit(np.stack([self._rows[self._places(text, without.lower())].sum(0) for text in texts]))

    def _places(self, text: str, without: str = " ") -> list[int]:
        words = ((word, word.lower()) for word in _WORD.findall(text) if word in self.place)
        return [self.place[word] for word, low in words if low not in FUNCTION_WORDS and not low.startswith(without)]
