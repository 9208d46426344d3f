"""Choosing a control word for each stimulus, and reporting how well the two lists are balanced."""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, fields
from itertools import chain, compress
from pathlib import Path
from typing import Any

import numpy as np

from staticlookup._errors import InputError
from staticlookup._files.outputs import check_outputs, headed
from staticlookup._lookup.arguments import whole
from staticlookup._maths.linalg import Array
from staticlookup._table import TableOrSource
from staticlookup.analysis._ambiguity import words_of
from staticlookup.analysis._assignment import standardised_difference
from staticlookup.analysis._design import LENGTH, POS, ZIPF, Design
from staticlookup.analysis._finding import Finder
from staticlookup.analysis._inputs import PathLike, Stimuli, described
from staticlookup.analysis._measures import Measurer, Variable, Word, WordMeasures, as_names, as_sources
from staticlookup.analysis._result import Result, record, save_records

_REPORTED = ("meanings", "dominance", "entropy", "relatedness")
_MOST_CONTROLS = 1000
_POORLY_BALANCED = 0.25  # in standard deviations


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

    They have its part of speech, and are as near as can be in `length`, in `zipf` and `corpus_count`, and in the
    variables in `on`. `ignore` drops `pos`, `length`, `corpus_count` or, as `zipf`, both frequencies. `norms` and
    `where` are as for `ambiguity`, and every norm is matched if none is named.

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
    design = Design(Measurer(finder.table, norms), listed, pool, notes)
    if (count := len(design.stimuli) * controls) > _MOST_CONTROLS:
        raise InputError(f"that makes {count:,} controls; the limit is {_MOST_CONTROLS:,}")
    design.choose_variables(as_names(on, "on"), as_names(ignore, "ignore"), dict(within or {}), where)
    if unrelated and max_cosine is None:
        max_cosine = design.typical_cosine()
    groups = design.controls(int(controls), max_cosine)
    balance = list(_balances(design, groups))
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
    rows = list(_rows(design, groups))
    pairs = [(design.stimuli[each.pair - 1].text, each.word) for each in rows if each.role == "control"]
    return Matching(**made, stimuli=found, notes=notes, pairs=pairs, balance=balance, words=rows)


def _rows(design: Design, groups: list[list[Word]]) -> Iterator[MatchedWord]:
    """Controls take the stimuli's capitals, if those all have the same."""
    used = [each.name for each in design.variables if each.is_users]
    texts = [word.text for word in design.stimuli]
    styles = (each for each in (str.upper, str.capitalize) if all(each(text) == text != text.lower() for text in texts))
    styled = next(styles, str) if len(texts) > 1 else str
    for pair, (stimulus, group) in enumerate(zip(design.stimuli, groups, strict=True), 1):
        for word in (stimulus, *group):
            measures: dict[str, Any] = design.measurer.measures(word, used) | {"pos": design.value(word, POS)}
            if word is not stimulus:
                cosine = round(float(np.prod(design.vectors([word, stimulus]), axis=0).sum()), 6)
                measures |= {"word": styled(word.text), "cosine": cosine}
            yield MatchedWord(**measures, role="stimulus" if word is stimulus else "control", pair=pair)


def _balances(design: Design, groups: list[list[Word]]) -> Iterator[Balance]:
    sides = list(compress(design.stimuli, groups)), list(chain(*groups))
    for variable in dict.fromkeys([*design.variables, LENGTH, ZIPF, *map(Variable, _REPORTED)]):
        known = [[word for word in side if isinstance(design.value(word, variable), int | float)] for side in sides]
        if all(known):
            first, second = (design.numbers(side, [variable]) for side in known)
            yield _balance(design.name_of(variable), variable in design.matched, first, second)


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
