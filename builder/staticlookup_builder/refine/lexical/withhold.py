"""Steps that hide slurs, obscenities and misspellings from the lists of neighbours. Hidden words keep their rows."""

from functools import cached_property
from pathlib import Path
from typing import Annotated, ClassVar

import numpy as np

from staticlookup._files.pairs import read_word_pairs
from staticlookup._files.word_lists import read_word_list
from staticlookup._lookup.lexicon import Lexicon
from staticlookup._maths.linalg import Array, Floats, blocks, unit
from staticlookup._search.exact import nearest_rows
from staticlookup._store.data import TableData
from staticlookup._text.normalise import as_phrase
from staticlookup_builder.lexicon.inflect import plural
from staticlookup_builder.lexicon.wordnet import WordNet, is_offensive
from staticlookup_builder.refine.lexical.constraints import WithWordNet
from staticlookup_builder.refine.propagation import lemmas_by_form
from staticlookup_builder.refine.step import Outcome, Step, file_or, with_minor

# 'frog' has an offensive sense, but its row is far nearer the animal.
_MARGIN = 0.1
# 'Indian' and 'Tom' have offensive senses too, but no corpus uses a slur so often.
_EVERYDAY_SHARE = 2e-6
_SMALLEST_CORPUS = 10_000_000
_NEIGHBOURS, _OFFENSIVE_NEIGHBOURS = 4, 2


class Withhold(WithWordNet):
    """Hides a word if its row means an offensive sense, or if WordNet lacks it and its neighbours are such."""

    name: ClassVar = "withhold"
    main: ClassVar = "also"
    needs: ClassVar = {"synsets": 1, "words": 1}
    names_synsets: ClassVar = True
    also: Annotated[str | Path, file_or("none")] = "none"

    @cached_property
    def requested(self) -> set[str]:
        words = read_word_list(self.also) if isinstance(self.also, Path) else []
        return {form for word in map(as_phrase, words) for form in (word, plural(word))}

    def apply(self, data: TableData) -> Outcome:
        words = data.parts["words"]
        hidden = words.numbers.get("minor", np.zeros(len(words.keys))) != 0
        offensive, known = _by_senses(data, self.wordnet())
        corpus_size = max(int(data.about.get("corpus_words") or 0), _SMALLEST_CORPUS)
        is_everyday = words.numbers.get("frequency", np.zeros(len(hidden))) > _EVERYDAY_SHARE * corpus_size
        offensive &= ~is_everyday
        offensive |= np.array([as_phrase(key) in self.requested for key in words.keys])
        offensive |= _by_neighbours(words.matrix, offensive, ~hidden, ~(hidden | known | offensive | is_everyday))
        findings = {"withheld": int((offensive & ~hidden).sum())}
        return Outcome(with_minor(data, hidden | offensive), True, findings=findings)


def _by_senses(data: TableData, wordnet: WordNet) -> tuple[Array, Array]:
    """Which words are offensive, and which WordNet has at all."""
    words, synsets, lemmas = data.parts["words"], data.parts["synsets"], lemmas_by_form(data)
    rows = {name: row for row, name in enumerate(synsets.keys) if name in wordnet.synsets}
    marked = {name for name in rows if is_offensive(wordnet.synsets[name])}
    offensive, known = np.zeros((2, len(words.keys)), bool)
    for row, word in enumerate(map(as_phrase, words.keys)):
        senses = (sense for lemma in (word, *lemmas(word)) for sense in wordnet.senses_by_lemma.get(lemma, ()))
        names = [sense.synset for sense in senses if sense.synset in rows]
        known[row] = bool(names)
        if any(is_marked := [name in marked for name in names]):
            cosines = unit(synsets.matrix[[rows[name] for name in names]]) @ unit(words.matrix[row])
            offensive[row] = cosines[is_marked].max() >= cosines.max() - _MARGIN
    return offensive, known


def _by_neighbours(vectors: Floats, offensive: Array, searchable: Array, unknown: Array) -> Array:
    pool, rows, found = np.flatnonzero(offensive | searchable), np.flatnonzero(unknown), np.zeros_like(offensive)
    candidates = vectors[pool]
    for block in blocks(len(rows) if offensive.any() else 0):
        nearest = nearest_rows(vectors[rows[block]], candidates, min(_NEIGHBOURS + 1, len(pool)))[0]
        found[rows[block]] = offensive[pool[nearest]].sum(axis=1) >= _OFFENSIVE_NEIGHBOURS
    return found


class Respell(Step):
    """The first word of each pair takes the second's row and is hidden, unless WordNet has it."""

    name: ClassVar = "respell"
    main: ClassVar = "pairs"
    pairs: Annotated[Path, file_or()]

    @cached_property
    def respellings(self) -> list[tuple[str, str]]:
        return read_word_pairs(self.pairs)

    def apply(self, data: TableData) -> Outcome:
        words = data.parts["words"]
        find, unknown = Lexicon(words.keys).find, np.zeros(len(words.keys))
        is_word, hidden = (words.numbers.get(column, unknown) != 0 for column in ("pos", "minor"))
        row_of = {key: row for row, key in enumerate(words.keys) if not is_word[row]}
        found = {row_of[form]: find(word) for form, word in self.respellings if form in row_of}
        meant = {row: other for row, other in found.items() if other not in (None, row)}
        vectors = words.matrix.copy()
        vectors[list(meant)], hidden[list(meant)] = words.matrix[np.array(list(meant.values()), np.int64)], True
        respelt = with_minor(data.with_vectors(words=vectors), hidden)
        return Outcome(respelt, False, findings={"respelt": len(meant)})
