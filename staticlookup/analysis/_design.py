"""What controls are matched on, which words may be one, and the choice among them."""

import math
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from staticlookup._errors import InputError, UnavailableError
from staticlookup._files.sheets import heading_key
from staticlookup._lookup.senses import pos_letter, pos_of_sense, pos_of_synset
from staticlookup._maths.linalg import Array, Floats, spread_sample, unit
from staticlookup._store.data import POS_BITS
from staticlookup._table import lexicon_of
from staticlookup.analysis._assignment import matched
from staticlookup.analysis._columns import Cell, as_text_cell, headings_of, label_key, steady_cells
from staticlookup.analysis._inputs import Stimuli, stimuli_of
from staticlookup.analysis._measures import FAMILIAR, NO_FREQUENCIES, Condition, Measurer, Variable, Word

# Of two words that are as common in wordfreq's mixture of sources, the one that is rarer in an encyclopaedia is the
# more often spoken. So matching both frequencies also matches that of speech.
LENGTH, ZIPF, _COUNT, POS = _DEFAULTS = tuple(map(Variable, ("length", "zipf", "corpus_count", "pos")))

_POS_HEADINGS = ("pos", "partofspeech", "wordclass")
_LARGEST_POOL = 50_000
_MOST_UNNAMED_NORMS = 4
_ZIPF_REACH = 1  # beyond the rarest and the commonest stimulus
_SKEWED = 3  # a mean over so many times the median
_LEAST_SHARE = 0.05  # of a meaning that a control must be unrelated to
_WORDS_SAMPLED, _UNRELATED_PERCENTILE = 500, 75


class Design:
    """`matched` has the variables to match on, each with the most that a pair may differ by. It adds to `notes`."""

    def __init__(self, measurer: Measurer, stimuli: list[Word], pool: Stimuli | None, notes: list[str]) -> None:
        self.measurer, self._notes = measurer, notes
        self._lexicon, self._has_pool = lexicon_of(measurer.table), pool is not None
        notes += measurer.notes
        self.stimuli = self._distinct(stimuli)
        measurer.read_capitals(self.stimuli)
        if pool is None:
            self._pool = [Word(text, {}) for text in measurer.candidates()]
        else:
            items, more, cells, _ = stimuli_of(pool, measurer.table, _LARGEST_POOL)
            if not 0 < len(items) <= _LARGEST_POOL:
                raise InputError(f"the pool has {len(items):,} words; it needs from 1 to {_LARGEST_POOL:,}")
            notes += more
            self._pool = self._distinct([Word(item.word, each) for item, each in zip(items, cells, strict=True)])
            measurer.read_capitals(self._pool)
        self.matched: dict[Variable, float] = {}
        self._conditions: list[Condition] = []
        self._logged: set[Variable] = set()

    def choose_variables(self, on: list[str], ignore: list[str], within: dict[str, float], where: list[str]) -> None:
        measurer, of_pool = self.measurer, headings_of(word.cells for word in self._pool)
        shared = [name for name in headings_of(word.cells for word in self.stimuli) if name in of_pool]
        self._conditions = measurer.conditions(where, of_pool)
        named = [measurer.variable(name, shared) for name in [*on, *within]]
        if not any(each.is_users and each.name in measurer.norms for each in [*named, *self.variables]):
            if len(measurer.norms) > _MOST_UNNAMED_NORMS:
                raise InputError(f"choose the norms to match with --on; there are {', '.join(measurer.norms):.400}")
            named += [Variable(name, is_users=True) for name in measurer.norms]
        dropped = {heading_key(name).replace("frequency", "zipf") for name in ignore}
        if unknown := dropped.difference(heading_key(each.name) for each in _DEFAULTS):
            raise InputError(f"cannot ignore {min(unknown)!r}; the defaults are length, zipf, corpus_count and pos")
        dropped.update(heading_key(each.name) for each in named if each.is_users)
        if "pos" not in dropped and "sense" not in measurer.table.levels:
            self._notes.append("the table has no senses, so the parts of speech are not matched")
            dropped.add("pos")
        if "zipf" in dropped or measurer.counts is None:
            dropped.add(heading_key(_COUNT.name))
        if "zipf" not in dropped and not measurer.has_frequencies:
            raise UnavailableError(f"{NO_FREQUENCIES}; or match on your own, with --ignore zipf")
        defaults = [each for each in _DEFAULTS if heading_key(each.name) not in dropped]
        self.matched = dict.fromkeys([*defaults, *named], math.inf)
        for name, most in within.items():
            if not (isinstance(most, int | float) and most >= 0):
                raise InputError(f"the most that {name} may differ by should be 0 or more, found {most!r}")
            self.matched[measurer.variable(name, shared)] = most
        if not self.matched:
            raise InputError("nothing is left to match on")
        if measurer.has_frequencies and not (self._has_pool or measurer.norms or ZIPF in self.variables):
            self._conditions += measurer.conditions(f"zipf>={FAMILIAR}")

    @property
    def variables(self) -> list[Variable]:
        return list(dict.fromkeys([*self.matched, *(each.variable for each in self._conditions)]))

    def name_of(self, variable: Variable) -> str:
        return f"log {variable.name}" if variable in self._logged else variable.name

    def typical_cosine(self) -> float:
        keys = list(self.measurer.candidates())
        if len(keys) < 2:
            raise InputError("the table has too few words to tell what is unrelated; give --max-cosine")
        rows = unit(self.measurer.table[keys[spread_sample(len(keys), _WORDS_SAMPLED)]])
        return round(float(np.percentile((rows @ rows.T)[np.triu_indices(len(rows), 1)], _UNRELATED_PERCENTILE)), 2)

    def controls(self, each: int, max_cosine: float | None) -> list[list[Word]]:
        """Gives each stimulus's."""
        needed = [variable for variable in self.matched if variable != POS]
        places = [place for place, word in enumerate(self.stimuli) if self._has_values(word, needed)]
        words = [self.stimuli[place] for place in places]
        groups: list[list[Word]] = [[] for _ in self.stimuli]
        if words and (pool := self._usable_pool(words, needed)):
            for place, row in zip(places, self._choose(words, pool, each, max_cosine).tolist(), strict=True):
                groups[place] = [pool[i] for i in row if i >= 0]
        self._note_shortfall(groups, needed, each)
        return groups

    def value(self, word: Word, variable: Variable) -> Cell:
        """A study knows best in which part of speech it uses a word."""
        for heading, cell in word.cells.items() if variable == POS else ():
            if heading_key(heading) in _POS_HEADINGS:
                with suppress(InputError):
                    return pos_letter(as_text_cell(cell))
            elif heading == "sense" and isinstance(cell, str) and (pos := pos_of_sense(cell) or pos_of_synset(cell)):
                return pos
        return self.measurer.value(word, variable)

    def numbers(self, words: Sequence[Word], variables: list[Variable]) -> Array:
        values = np.array([[self.value(word, each) for each in variables] for word in words], float)
        for column, variable in enumerate(variables):
            if variable in self._logged:
                values[:, column] = np.log10(1 + values[:, column])
        return values

    def vectors(self, words: Sequence[Word]) -> Floats:
        """A word with no row has NaN, and so cannot count as unrelated."""
        rows = [self._lexicon.find(self.measurer.keys.get(word.text, word.text)) for word in words]
        vectors = unit(self._lexicon.part.take([row or 0 for row in rows]))
        vectors[[row is None for row in rows]] = np.nan
        return vectors

    def _distinct(self, words: list[Word]) -> list[Word]:
        groups: dict[str, list[Word]] = {}
        for word in filter(lambda word: word.text, words):
            groups.setdefault(word.text.casefold(), []).append(word)
        if repeated := [group[0].text for group in groups.values() if len(group) > 1]:
            self._notes.append(f"{len(repeated):,} on several rows, and taken once: {', '.join(repeated):.200}")
        cells = steady_cells([[word.cells for word in group] for group in groups.values()])
        return [Word(group[0].text, each) for group, each in zip(groups.values(), cells, strict=True)]

    def _has_values(self, word: Word, variables: list[Variable]) -> bool:
        return all(self.value(word, variable) is not None for variable in variables)

    def _usable_pool(self, words: list[Word], needed: list[Variable]) -> list[Word]:
        quick = [each for each in self._conditions if not each.variable.is_slow]
        if ZIPF in self.matched and not self._has_pool:
            known = self.numbers(words, [ZIPF])
            low, high = known.min() - _ZIPF_REACH, known.max() + _ZIPF_REACH
            quick.append(Condition(ZIPF, lambda zipf: low <= zipf <= high))
        needed = sorted(needed, key=lambda variable: variable.is_slow)
        return [word for word in self._pool if self.measurer.meets(word, quick) and self._has_values(word, needed)]

    def _choose(self, words: list[Word], pool: list[Word], each: int, max_cosine: float | None) -> Array:
        """Texts, such as a category's name, must be equal; numbers must be near."""
        both = words + pool
        exact = [v for v in self.matched if v == POS or any(isinstance(self.value(word, v), str) for word in both)]
        scaled = [variable for variable in self.matched if variable not in exact]
        unbounded = (variable for variable in scaled if self.matched[variable] == math.inf)
        self._logged = {v for v in unbounded if v == _COUNT or (v.is_users and _is_skewed(self.numbers(both, [v])))}
        kinds = np.array([self._kinds(word, exact) for word in words], object)
        own = {root for word in self.stimuli for root in self._lexicon.roots(word.text)}

        def allows(place: int) -> Array:
            word = pool[place]
            is_fit = own.isdisjoint(self._lexicon.roots(word.text)) and (
                self._has_pool or self.measurer.is_plain(word.text)
            )
            if not (is_fit and self.measurer.meets(word, self._conditions)):
                return np.zeros(len(words), bool)
            return np.asarray(((kinds == self._kinds(word, exact)) | (kinds == "")).all(axis=1))

        within = np.array([self.matched[variable] for variable in scaled])
        possible = self._possible(words, pool, max_cosine)
        return matched(self.numbers(words, scaled), self.numbers(pool, scaled), within, possible, allows, each)

    def _kinds(self, word: Word, variables: list[Variable]) -> list[str]:
        return [label_key(self.value(word, variable)) for variable in variables]

    def _possible(self, words: list[Word], pool: list[Word], max_cosine: float | None) -> Array:
        """Rules out the pairs that need no look at the candidate's meanings."""
        possible = np.ones((len(words), len(pool)), bool)
        if POS in self.matched and not self._has_pool and (bits := self._lexicon.part.numbers("pos")) is not None:
            wanted = np.array([POS_BITS.get(as_text_cell(self.value(word, POS)), 0) for word in words])[:, None]
            possible &= (wanted == 0) | (wanted & bits[[self._lexicon.require(word.text) for word in pool]] != 0)
        if max_cosine is not None:
            offered = self.vectors(pool)
            for row, word, vector in zip(possible, words, self.vectors(words), strict=True):
                meanings = [each.vector for each in self.measurer.meanings(word.text) if each.share >= _LEAST_SHARE]
                row &= (np.array([vector, *meanings]) @ offered.T <= max_cosine).all(axis=0)
        return possible

    def _note_shortfall(self, groups: list[list[Word]], needed: list[Variable], each: int) -> None:
        causes: dict[str, list[str]] = {}
        for word, group in zip(self.stimuli, groups, strict=True):
            if lacking := [variable.name for variable in needed if self.value(word, variable) is None]:
                causes.setdefault(f"with no {lacking[0]}, and so no control", []).append(word.text)
            elif len(group) < each:
                causes.setdefault("for which too few candidates meet the conditions", []).append(word.text)
            elif POS in self.matched and self.value(word, POS) is None:
                causes.setdefault("with no part of speech, so their controls may have any", []).append(word.text)
        lines = [f"{len(texts):,} {cause}: {', '.join(texts):.200}" for cause, texts in causes.items()]
        if not any(groups):
            raise InputError(f"no stimulus has a control; {'; '.join(lines)}")
        self._notes += lines


def _is_skewed(values: Array) -> bool:
    """Such are raw counts, of which a difference of 100 is vast for a rare word and nothing for a common one."""
    return bool(values.min() >= 0 and values.max() > 10 and values.mean() > _SKEWED * np.median(values))
