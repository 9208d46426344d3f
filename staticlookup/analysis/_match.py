"""Choosing a control word for each stimulus, and reporting how well the two lists are balanced."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

import numpy as np

from staticlookup._errors import InputError, UnavailableError
from staticlookup._files.outputs import check_outputs, headed
from staticlookup._files.sheets import heading_key
from staticlookup._lookup.arguments import whole
from staticlookup._lookup.list_case import keys_meant
from staticlookup._lookup.senses import pos_letter
from staticlookup._maths.linalg import Array, Floats, unit
from staticlookup._table import TableOrSource, lexicon_of
from staticlookup.analysis._ambiguity import words_of
from staticlookup.analysis._assignment import matched, standardised_difference
from staticlookup.analysis._columns import Cell, as_text_cell, headings_of, steady_cells
from staticlookup.analysis._finding import Finder
from staticlookup.analysis._inputs import PathLike, Stimuli, described, stimuli_of
from staticlookup.analysis._measures import (
    FAMILIAR,
    NO_FREQUENCIES,
    Measurer,
    Variable,
    Word,
    WordMeasures,
    as_names,
    as_sources,
)
from staticlookup.analysis._result import Result, record, save_records

_LENGTH, _ZIPF, _POS = _DEFAULTS = Variable("length"), Variable("zipf"), Variable("pos")
_REPORTED = ("meanings", "dominance", "entropy", "relatedness")
_POS_HEADINGS = ("pos", "partofspeech", "wordclass")
_MOST_CONTROLS, _LARGEST_POOL = 1000, 50_000
_MOST_UNNAMED_NORMS = 4
_POORLY_BALANCED = 0.25  # in standard deviations
_SKEWED = 3  # a mean over so many times the median
_LEAST_SHARE = 0.05  # of a meaning that a control must be unrelated to
_WORDS_SAMPLED, _UNRELATED_PERCENTILE = 500, 75


@dataclass(frozen=True, kw_only=True)
class MatchedWord(WordMeasures):
    """Its `role` is `stimulus` or `control`, and the two share the number `pair`. A control has its `cosine` with the
    stimulus."""

    role: str
    pair: int
    cosine: float = math.nan


@dataclass(frozen=True)
class Balance:
    """One variable among the stimuli that have a control, and among the controls. `matched` says whether they were
    matched on it. `difference` is the stimuli's mean less the controls', in pooled standard deviations, and `p` is
    from Welch's t test."""

    name: str
    matched: bool
    stimuli_mean: float
    stimuli_sd: float
    controls_mean: float
    controls_sd: float
    difference: float
    p: float


is_own_balance = headed([each.name for each in fields(Balance)])


@dataclass(frozen=True, kw_only=True, eq=False)
class Matching(Result):
    """`words` has each stimulus and then its controls, which is what `save` writes. `pairs` has just the two words."""

    _analysis = "match"
    _headings = ("word", "role", "pair")

    pairs: list[tuple[str, str]] = field(repr=False)
    balance: list[Balance]
    words: list[MatchedWord] = field(repr=False)

    def save_balance(self, path: PathLike, *, overwrite: bool = False) -> None:
        """Write a row to each variable, as CSV or .xlsx. Raises `InputError` for another format or, without
        `overwrite`, for an existing file that holds something else; and `OSError`."""
        check_outputs([(path := Path(path).expanduser(), is_own_balance)], (), overwrite)
        save_records(path, self.balance)

    def _write(self, path: Path | None) -> None:
        save_records(path, self.words, self._headings)


def match(
    stimuli: Stimuli,
    *,
    table: TableOrSource = None,
    norms: Any = None,
    on: str | Iterable[str] = (),
    ignore: str | Iterable[str] = (),
    within: Mapping[str, float] | None = None,
    where: str | Iterable[str] = (),
    unrelated: bool = False,
    max_cosine: float | None = None,
    pool: Stimuli | None = None,
    controls: int = 1,
) -> Matching:
    """Returns so many `controls` for each stimulus, from the table's common words or from a `pool`, each used once.

    They have its part of speech, and are as near as can be in `length`, `zipf` and the variables in `on`; `ignore`
    drops any of the first three. `norms` and `where` are as for `ambiguity`, and norms count in `on` if none is named.
    `within` gives the most that a pair may differ by, as `{"length": 0}`. With `unrelated`, a control's cosine with
    the stimulus and its meanings is at most `max_cosine`, by default the upper quartile of random pairs. Raises
    `InputError` for an unknown variable, over 1,000 controls or none found; and `StaticLookupError` if frequencies are
    needed without the extra `stimuli`.
    """
    if whole(controls, "controls") < 1:
        raise InputError(f"controls should be 1 or more, found {controls}")
    if max_cosine is not None and not -1 <= max_cosine <= 1:
        raise InputError(f"the largest cosine should be from -1 to 1, found {max_cosine}")
    finder, where = Finder(table, "word", compose=False), as_names(where, "where")
    listed, found, notes = words_of(stimuli, finder, "matched only on what is known of them")
    words = _distinct(listed, notes)
    if len(words) * controls > _MOST_CONTROLS:
        raise InputError(f"that makes {len(words) * controls:,} controls; the limit is {_MOST_CONTROLS:,}")
    design = _Design(Measurer(finder.table, norms), words, pool, notes)
    design.choose_variables(as_names(on, "on"), as_names(ignore, "ignore"), dict(within or {}), where)
    if unrelated and max_cosine is None:
        max_cosine = _typical_cosine(design.measurer)
    groups = design.controls(int(controls), max_cosine)
    balance = list(design.balance(groups))
    if poor := [each.name for each in balance if each.matched and abs(each.difference) > _POORLY_BALANCED]:
        notes.append(f"the lists still differ in {', '.join(poor)}; allow more candidates, or drop the extreme stimuli")
    made = record(
        finder,
        stimuli=described(stimuli),
        pool=described(pool),
        norms=list(map(described, as_sources(norms))),
        on=list(map(design.name_of, design.matched)),
        within={each.name: most for each, most in design.matched.items() if most < math.inf},
        where=where,
        max_cosine=max_cosine,
        controls=int(controls),
        frequencies=design.measurer.source_of_frequencies(),
    )
    rows = list(design.rows(groups))
    pairs = [(words[each.pair - 1].text, each.word) for each in rows if each.role == "control"]
    return Matching(**made, stimuli=found, notes=notes, pairs=pairs, balance=balance, words=rows)


def _distinct(words: list[Word], notes: list[str]) -> list[Word]:
    groups: dict[str, list[Word]] = {}
    for word in words:
        groups.setdefault(word.text.casefold(), []).append(word)
    if repeated := [group[0].text for group in groups.values() if len(group) > 1]:
        notes.append(f"{len(repeated):,} on several rows, and taken once: {', '.join(repeated):.200}")
    cells = steady_cells([[word.cells for word in group] for group in groups.values()])
    return [Word(group[0].text, each) for group, each in zip(groups.values(), cells, strict=True)]


def _typical_cosine(measurer: Measurer) -> float:
    keys = list(measurer.candidates())
    rows = unit(measurer.table[keys[:: max(1, len(keys) // _WORDS_SAMPLED)]])
    if len(rows) < 2:
        raise InputError("the table has too few words to tell what is unrelated; give the largest cosine")
    return round(float(np.percentile((rows @ rows.T)[np.triu_indices(len(rows), 1)], _UNRELATED_PERCENTILE)), 2)


class _Design:
    """`matched` has the variables to match on, each with the most that a pair may differ by."""

    def __init__(self, measurer: Measurer, words: list[Word], pool: Stimuli | None, notes: list[str]) -> None:
        self.measurer, self._words, self._notes = measurer, words, notes
        self._lexicon, self._has_pool = lexicon_of(measurer.table), pool is not None
        notes += measurer.notes
        if pool is None:
            self._pool = [Word(text, {}) for text in measurer.candidates()]
        else:
            items, more, cells, _ = stimuli_of(pool, measurer.table, _LARGEST_POOL)
            if not 0 < len(items) <= _LARGEST_POOL:
                raise InputError(f"the pool has {len(items):,} words; it needs from 1 to {_LARGEST_POOL:,}")
            notes += more
            self._pool = _distinct([Word(i.word, each) for i, each in zip(items, cells, strict=True) if i.word], notes)
        lists = (words, self._pool) if self._has_pool else (words,)
        self._keys = {k: v for each in lists for k, v in keys_meant(self._lexicon, [w.text for w in each]).items()}
        self.matched: dict[Variable, float] = {}
        self._logged: set[Variable] = set()

    def choose_variables(self, on: list[str], ignore: list[str], within: dict[str, float], where: list[str]) -> None:
        measurer, of_pool = self.measurer, headings_of(word.cells for word in self._pool)
        shared = [name for name in headings_of(word.cells for word in self._words) if name in of_pool]
        self._conditions = measurer.conditions(where, of_pool)
        named = [measurer.variable(name, shared) for name in [*on, *within]]
        if not any(each.name in measurer.norms for each in [*named, *(variable for variable, _ in self._conditions)]):
            if len(measurer.norms) > _MOST_UNNAMED_NORMS:
                raise InputError(f"choose the norms to match with --on; there are {', '.join(measurer.norms):.400}")
            named += [Variable(name, is_users=True) for name in measurer.norms]
        dropped = {heading_key(name).replace("frequency", "zipf") for name in ignore}
        if unknown := dropped.difference(each.name for each in _DEFAULTS):
            raise InputError(f"only length, zipf and pos are matched unasked, so {min(unknown)!r} cannot be ignored")
        dropped.update(heading_key(each.name) for each in named if each.is_users)
        if "sense" not in measurer.table.levels and "pos" not in dropped:
            self._notes.append("the table has no senses, so the parts of speech are not matched")
            dropped.add("pos")
        if "zipf" not in dropped and not measurer.has_frequencies:
            raise UnavailableError(f"{NO_FREQUENCIES}; or match on your own, with --ignore zipf")
        self.matched = dict.fromkeys([*(each for each in _DEFAULTS if each.name not in dropped), *named], math.inf)
        for name, most in within.items():
            if not (isinstance(most, int | float) and most >= 0):
                raise InputError(f"the most that {name} may differ by should be 0 or more, found {most!r}")
            self.matched[measurer.variable(name, shared)] = most
        if not self.matched:
            raise InputError("nothing is left to match on")
        is_limited = self._has_pool or measurer.norms or _ZIPF in (*self.matched, *(v for v, _ in self._conditions))
        if not is_limited and measurer.has_frequencies:
            self._conditions += measurer.conditions(f"zipf>={FAMILIAR}")

    def name_of(self, variable: Variable) -> str:
        return f"log {variable.name}" if variable in self._logged else variable.name

    def controls(self, each: int, max_cosine: float | None) -> list[list[Word]]:
        """Gives each stimulus's."""
        measurer = self.measurer
        needed = [variable for variable in self.matched if variable != _POS]
        places = [i for i, word in enumerate(self._words) if self._has_values(word, needed)]
        words, pool = [self._words[i] for i in places], self._usable_pool(needed)
        exact = [v for v in self.matched if v == _POS or any(isinstance(self._value(w, v), str) for w in words + pool)]
        scaled = [variable for variable in self.matched if variable not in exact]
        groups: list[list[Word]] = [[] for _ in self._words]
        if words and pool:
            self._logged = {
                v
                for v in scaled
                if v.is_users and self.matched[v] == math.inf and _is_skewed(self._numbers(words + pool, [v]))
            }
            kinds = np.array([[self._kind(word, v) for v in exact] for word in words], object).reshape(len(words), -1)
            directions = None if max_cosine is None else self._directions(words)
            own = {root for word in self._words for root in self._lexicon.roots(word.text)}

            def allows(place: int) -> Array:
                word = pool[place]
                is_usable = own.isdisjoint(self._lexicon.roots(word.text)) and (
                    self._has_pool or measurer.is_plain(word.text)
                )
                if not (is_usable and measurer.meets(word, self._conditions)):
                    return np.zeros(len(words), bool)
                allowed = ((kinds == [self._kind(word, v) for v in exact]) | (kinds == "")).all(axis=1)
                return np.asarray(
                    allowed
                    if directions is None
                    else allowed & ((directions @ self._vector(word)).max(axis=1) <= max_cosine)
                )

            within = np.array([self.matched[variable] for variable in scaled])
            chosen = matched(self._numbers(words, scaled), self._numbers(pool, scaled), within, allows, each)
            for place, row in zip(places, chosen.tolist(), strict=True):
                groups[place] = [pool[i] for i in row if i >= 0]
        self._note_shortfall(groups, needed, each)
        return groups

    def _usable_pool(self, needed: list[Variable]) -> list[Word]:
        quick = [each for each in self._conditions if not each.variable.is_slow]
        needed = sorted(needed, key=lambda variable: (variable.is_slow, not variable.is_users))
        own = {word.text.casefold() for word in self._words}
        others = (word for word in self._pool if word.text.casefold() not in own)
        return [word for word in others if self.measurer.meets(word, quick) and self._has_values(word, needed)]

    def _note_shortfall(self, groups: list[list[Word]], needed: list[Variable], each: int) -> None:
        causes: dict[str, list[str]] = {}
        for word, group in zip(self._words, groups, strict=True):
            if lacking := [variable.name for variable in needed if self._value(word, variable) is None]:
                causes.setdefault(f"with no {lacking[0]}, and so no control", []).append(word.text)
            elif len(group) < each:
                causes.setdefault("for which too few candidates meet the conditions", []).append(word.text)
            elif _POS in self.matched and self._value(word, _POS) is None:
                causes.setdefault("with no part of speech, so their controls may have any", []).append(word.text)
        lines = [f"{len(texts):,} {cause}: {', '.join(texts):.200}" for cause, texts in causes.items()]
        if not any(groups):
            raise InputError(f"no stimulus has a control; {'; '.join(lines)}")
        self._notes += lines

    def balance(self, groups: list[list[Word]]) -> Iterator[Balance]:
        sides = [word for word, group in zip(self._words, groups, strict=True) if group], [w for g in groups for w in g]
        reported = map(Variable, _REPORTED if "sense" in self.measurer.table.levels else ())
        for variable in dict.fromkeys([*self.matched, _LENGTH, _ZIPF, *(v for v, _ in self._conditions), *reported]):
            known = [[w for w in side if isinstance(self._value(w, variable), int | float)] for side in sides]
            if all(known):
                first, second = (self._numbers(side, [variable]) for side in known)
                yield _balance(self.name_of(variable), variable in self.matched, first, second)

    def rows(self, groups: list[list[Word]]) -> Iterator[MatchedWord]:
        """Controls take the stimuli's capitals, if those all have the same."""
        used = [v.name for v in [*self.matched, *(v for v, _ in self._conditions)] if v.is_users]
        styles = (str.upper, str.capitalize) if not self._lexicon.pipeline.capitalises_nouns else (str.upper,)
        styled = next((s for s in styles if all(s(w.text) == w.text != w.text.lower() for w in self._words)), str)
        for pair, (stimulus, group) in enumerate(zip(self._words, groups, strict=True), 1):
            for word in (stimulus, *group):
                measures = self.measurer.measures(word, used) | {"pos": self._value(word, _POS)}
                if word is not stimulus:
                    cosine = round(float(self._vector(word) @ self._vector(stimulus)), 6)
                    measures |= {"word": styled(word.text), "cosine": cosine}
                yield MatchedWord(**measures, role="stimulus" if word is stimulus else "control", pair=pair)

    def _value(self, word: Word, variable: Variable) -> Cell:
        """A study knows best in which part of speech it uses a word."""
        for heading, cell in word.cells.items() if variable == _POS else ():
            if heading_key(heading) in _POS_HEADINGS:
                with suppress(InputError):
                    return pos_letter(as_text_cell(cell))
        return self.measurer.value(word, variable)

    def _has_values(self, word: Word, variables: list[Variable]) -> bool:
        return all(self._value(word, variable) is not None for variable in variables)

    def _kind(self, word: Word, variable: Variable) -> str:
        return as_text_cell(self._value(word, variable)).casefold()

    def _numbers(self, words: Sequence[Word], variables: list[Variable]) -> Array:
        values = np.array([[self._value(word, each) for each in variables] for word in words], float)
        for column, variable in enumerate(variables):
            if variable in self._logged:
                values[:, column] = np.log10(1 + values[:, column])
        return values

    def _vector(self, word: Word) -> Floats:
        """It is NaN for a word with no row, which therefore cannot count as unrelated."""
        row = self._lexicon.find(self._keys.get(word.text, word.text))
        return (
            np.full(self.measurer.table.vector_size, np.nan, np.float32)
            if row is None
            else self._lexicon.vector(row, norm=True)
        )

    def _directions(self, words: list[Word]) -> Floats:
        """Gives each stimulus's vector and those of its meanings, with repeats to make their numbers equal."""
        own = [
            [self._vector(w), *(m.vector for m in self.measurer.meanings(w.text) if m.share >= _LEAST_SHARE)]
            for w in words
        ]
        most = max(map(len, own))
        return np.array([each + each[:1] * (most - len(each)) for each in own])


def _is_skewed(values: Array) -> bool:
    """Such are raw counts, of which a difference of 100 is vast for a rare word and nothing for a common one."""
    return bool(values.min() >= 0 and values.max() > 10 and values.mean() > _SKEWED * np.median(values))


def _balance(name: str, is_matched: bool, first: Array, second: Array) -> Balance:
    from scipy.special import stdtr

    means, sds, difference, p = [first.mean(), second.mean()], [math.nan] * 2, math.nan, math.nan
    if min(len(first), len(second)) > 1:
        sds, [difference] = [first.std(ddof=1), second.std(ddof=1)], standardised_difference(first, second)
        sizes = np.array([len(first), len(second)])
        if (errors := np.square(sds) / sizes).sum() > 1e-20:
            freedom = errors.sum() ** 2 / (errors**2 / (sizes - 1)).sum()
            p = 2 * stdtr(freedom, -abs(means[0] - means[1]) / np.sqrt(errors.sum()))
    figures = [round(float(each), 6) for each in (means[0], sds[0], means[1], sds[1], difference)]
    return Balance(name, is_matched, *[*figures, float(p)])
