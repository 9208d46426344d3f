"""The words and phrases of a corpus side by side, each with what the table knows of it."""

from collections.abc import Iterator

import numpy as np
from rapidfuzz.distance import OSA
from rapidfuzz.process import extract

from staticlookup._adapt.phrases import Phrases
from staticlookup._adapt.vocabulary import Vocabulary
from staticlookup._lookup.lexicon import WordLexicon
from staticlookup._lookup.senses import pos_of_sense
from staticlookup._maths.linalg import Array, Floats, unit
from staticlookup._tagging.scorer import prior_weights
from staticlookup._text.tokens import word_parts

_RAREST = 1e-7  # as a share of text
_UNTOLD_KEYNESS = 1.0
_RIGHT_SPELLINGS = 20  # to each typo, at least
_SHORTEST_TYPO = 5


class Terms:
    """The words come first. `rows` are -1 for a term that is new, whose unit vector is composed from its parts."""

    def __init__(self, vocabulary: Vocabulary, phrases: Phrases, lexicon: WordLexicon) -> None:
        self.vocabulary, self.phrases, self._lexicon = vocabulary, phrases, lexicon
        words, found = vocabulary.words, phrases.found
        self.spellings = [*(word.spellings for word in words), *([phrase.text] for phrase in found)]
        rows = [*(word.row for word in words), *(lexicon.find(phrase.text) for phrase in found)]
        self.rows: Array = np.array([-1 if row is None else row for row in rows], np.int64)
        self.is_new, self.is_word = self.rows < 0, np.arange(len(rows)) < len(words)
        self.lemmas: Array = np.concatenate([vocabulary.lemmas[: len(words)], np.arange(len(words), len(rows))])
        self.counts: Array = np.array([*vocabulary.counts.tolist(), *(phrase.uses for phrase in found)], np.int64)
        self.uses: Array = np.bincount(self.lemmas, self.counts, len(rows))  # a lemma's, with those of its forms
        self.has_content = np.concatenate([vocabulary.is_content[: len(words)], np.ones(len(found), bool)])
        self.has_content[list(self._typos())] = False
        self.vectors: Floats = np.zeros((len(rows), lexicon.table.manifest.dimensions), np.float32)
        self.vectors[~self.is_new] = unit(lexicon.part.take(self.rows[~self.is_new]))
        for term in np.flatnonzero(self.is_new & self.has_content & self.is_word).tolist():
            self.vectors[term] = unit(lexicon.lookup(in_parts(self.spellings[term][0]), correct=False).vector)
        self.compose_phrases(self.vectors)

    def __len__(self) -> int:
        return len(self.rows)

    def compose_phrases(self, vectors: Floats) -> None:
        """Gives each new phrase the sum of its words."""
        for term, phrase in enumerate(self.phrases.found, len(self.vocabulary)):
            if self.is_new[term]:
                vectors[term] = unit(self.vocabulary.weights[list(phrase.words)] @ vectors[list(phrase.words)])

    def keys(self, term: int) -> list[str]:
        """Gives the keys that the usual spellings of a term have in the table, or else the one to add."""
        lexicon, spellings = self._lexicon, self.spellings[term]
        rows = (lexicon.key_row(each if each in lexicon.keys else each.lower()) for each in spellings)
        keys = [lexicon.keys[row] for row in rows if row is not None]
        if not keys and not self.is_word[term] and not self.is_new[term]:
            return [lexicon.keys[self.rows[term]]]
        return keys or [next(filter(str.islower, spellings), spellings[0])]

    def general_shares(self) -> Array | None:
        """Gives each lemma's share of the text that the table was made from, if it tells."""
        if (shares := self._lexicon.weights.shares(self.rows[~self.is_new].tolist())) is None:
            return None
        distinct = np.unique(self.rows[~self.is_new], return_index=True)[1]
        return np.bincount(self.lemmas[~self.is_new][distinct], shares[distinct], len(self))

    def keyness(self) -> Array:
        """Gives the log of how many times commoner each lemma is in the corpus than in general."""
        if (shares := self.general_shares()) is None:
            return np.full(len(self), _UNTOLD_KEYNESS)
        return np.asarray(np.log(self.uses.clip(1) / self.vocabulary.corpus.size / (shares + _RAREST)))

    def noun_shares(self, is_asked: Array) -> Array:
        """Gives the share of each of these terms' general use that is as a noun, and 1 where that is unknown."""
        shares, senses = np.ones(len(self)), self._lexicon.table.optional_part("senses")
        for term in np.flatnonzero(is_asked).tolist():
            if senses is not None and (rows := self._lexicon.senses(self.spellings[term][0])):
                are_nouns = [pos_of_sense(senses.keys[row]) in ("n", None) for row in rows]
                shares[term] = np.average(are_nouns, weights=prior_weights(senses, rows))
        return shares

    def _typos(self) -> Iterator[int]:
        """A new word is one if a slip inside a far commoner word of the corpus gives it. `pickler` is none."""
        texts, counts = list(self.vocabulary.numbers), self.vocabulary.counts
        commoner = np.searchsorted(-counts, -_RIGHT_SPELLINGS * counts, "right")
        for term in np.flatnonzero(self.is_new & self.is_word & (self.lemmas == np.arange(len(self)))).tolist():
            if len(text := texts[term]) >= _SHORTEST_TYPO and text.isalpha():
                found = extract(text, texts[: commoner[term]], scorer=OSA.distance, score_cutoff=1)
                if any((meant[0], meant[-1]) == (text[0], text[-1]) for meant, _, _ in found):
                    yield term


def in_parts(word: str) -> str:
    """Puts spaces in a name such as `getUserName`."""
    parts = [part.decode(errors="ignore") for part in word_parts(word.encode())]
    return " ".join(parts) if "".join(parts) == word else word
