"""Representational similarity analysis (Kriegeskorte, Mur and Bandettini 2008) of a study's matrices and controls."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations, compress
from pathlib import Path
from typing import Any

import numpy as np

from staticlookup._errors import InputError
from staticlookup._files.outputs import check_outputs
from staticlookup._maths.linalg import Array, cosine_matrix
from staticlookup._maths.rsa import (
    Agreement,
    agreements,
    correlation_interval,
    difference_test,
    jackknife,
    noise_ceiling,
    permutation_p,
    upper_triangle,
)
from staticlookup._report import ScatterPlot
from staticlookup._table import Table, TableOrSource, stored_of
from staticlookup._text.normalise import as_phrase
from staticlookup.analysis._colours import Colouring
from staticlookup.analysis._columns import (
    Cells,
    column_values,
    heading_named,
    headings_beside,
    headings_of,
    label_key,
)
from staticlookup.analysis._figure import is_own_figure, save_scatter
from staticlookup.analysis._finding import Finder, Found, FoundItems
from staticlookup.analysis._inputs import (
    PathLike,
    Stimuli,
    StimulusList,
    as_file,
    as_item,
    bare_words,
    described,
    stimuli_of,
)
from staticlookup.analysis._matrix_files import Matrices, check_objects, clustering_sign, matrices_of, of_objects
from staticlookup.analysis._result import Result, one_line, plain_numbers, record, save_rows

_FEWEST_STIMULI = 4
_FEWEST_TO_TRUST = 12
_CLEARLY_RISING = 0.3  # a correlation of supposed distances with the cosines
_ENOUGH_EVIDENCE = 1.0  # in standard errors
_MOST_PERMUTATIONS = 1_000_000
_GIVE_KIND = "give --kind similarity or --kind distance"


@dataclass(frozen=True)
class RsaComparison:
    """The other table's `digest`, `score` and 95% interval. `difference` is the first table's score less that one, with
    its own interval and its two-sided `p`."""

    digest: str
    score: float
    low: float
    high: float
    difference: float
    difference_low: float
    difference_high: float
    p: float


@dataclass(frozen=True, kw_only=True, eq=False)
class Rsa(Result):
    """`score` is the mean of the participants' `scores`, and is positive for agreement whether the data are
    similarities or distances. `low` and `high` bound its 95% interval, and `p` is one-sided. `noise_ceiling` has a
    lower and an upper bound. `objects` and `pairs` count what was used. `participants` has the file, the
    ids and the other cells of each of `scores`. `save` writes a row to each pair."""

    _analysis = "rsa"
    _headings = ("word1", "word2")

    score: float
    low: float
    high: float
    p: float | None
    objects: int
    pairs: int
    scores: list[float] = field(repr=False)
    noise_ceiling: tuple[float, float] | None
    comparison: RsaComparison | None
    participants: list[Cells] = field(repr=False)
    _pairs: tuple[list[Found], Array, Array] = field(repr=False)  # stimuli, cosines, and the participants' means
    _cells: dict[tuple[int, int], Cells] = field(repr=False)  # from a list of pairs, by the places of the stimuli

    def save_figure(self, path: PathLike, *, colour: str | None = None, overwrite: bool = False) -> None:
        """Draw the pairs' values against their cosines, as .svg, .png or .pdf. `colour` is a column of the list of
        pairs, or one of the stimuli, whose value a pair then shares or not. Raises `InputError` for another ending or
        column or, without `overwrite`, for an existing file from another program; and `StaticLookupError` without
        matplotlib."""
        check_outputs([(path := Path(path).expanduser(), is_own_figure)], (), overwrite)
        name = f"{'Partial ' if self.settings['controls'] else ''}{self.settings['method'].title()}"
        title = f"{name} r = {self.score:z.2f} [{self.low:z.2f}, {self.high:z.2f}], {self.objects:,} stimuli"
        measure = self.settings["kind"] + (f", mean of {len(self.scores):,}" if len(self.scores) > 1 else "")
        _, cosines, values = self._pairs
        rated = ~np.isnan(values)
        x_label, x = "cosine in the table", cosines[rated]
        if self.settings["kind"] == "distance":
            x_label, x = "cosine distance in the table", 1 - x
        colouring = None if colour is None else self._colouring(colour, rated)
        save_scatter(path, ScatterPlot(title, x_label, measure, x, values[rated]), one_line(self), colouring)

    def _colouring(self, colour: str, rated: Array) -> Colouring:
        found = self._pairs[0]
        pairs = list(compress(combinations(range(len(found)), 2), rated))
        if name := heading_named(colour, headings_of(self._cells.values())):
            return Colouring(name, [self._cells.get(pair, {}).get(name) for pair in pairs])
        name, cells = column_values(colour, [*(each.columns for each in found), *self._cells.values()], "to colour by")
        keys = list(map(label_key, cells))
        ends = ((keys[a], keys[b]) for a, b in pairs)
        return Colouring(name, [("same" if a == b else "different") if a and b else None for a, b in ends])

    def _write(self, path: Path | None) -> None:
        found, cosines, values = self._pairs
        of_pairs, of_stimuli = headings_of(self._cells.values()), headings_of(each.columns for each in found)
        names = [*of_pairs, *(f"{name}{end}" for name in of_stimuli for end in "12")]
        own = [*self._headings, self.settings["kind"], "cosine"]
        rows = (
            [found[a].label, found[b].label, value, cosine, *map(self._cells.get((a, b), {}).get, of_pairs)]
            + [found[end].columns.get(name) for name in of_stimuli for end in (a, b)]
            for (a, b), value, cosine in zip(
                combinations(range(len(found)), 2), plain_numbers(values), plain_numbers(cosines), strict=True
            )
        )
        save_rows(path, [*own, *headings_beside(own, names)], rows)


def rsa(
    matrices: Any,
    stimuli: Stimuli | None = None,
    *,
    table: TableOrSource = None,
    other: TableOrSource = None,
    controls: Any = (),
    kind: str | None = None,
    method: str = "spearman",
    permutations: int = 10_000,
    seed: int = 0,
    power: float | None = None,
    level: str | None = None,
    compose: bool = False,
) -> Rsa:
    """Returns how well the table's cosines agree with `matrices`: a file, an array, a DataFrame, or a list of them.

    Each is square or condensed, and holds one matrix or one to a participant. `stimuli` names the rows, if the matrix
    does not, or gives their senses. `kind` is `similarity` or `distance`; by default the diagonal tells, if the values
    agree. `method` is `spearman` or `pearson`. `controls` are more matrices, to be partialled out, and `other` is a
    table to compare with on the stimuli that both have. `power` is as in `similarity_matrix`. Raises `InputError` for
    data that cannot be read or matched, or that do not vary.
    """
    if method not in ("spearman", "pearson"):
        raise InputError(f"method should be 'spearman' or 'pearson', found {method!r}")
    if kind not in (None, "similarity", "distance"):
        raise InputError(f"kind should be 'similarity' or 'distance', found {kind!r}")
    if not 0 <= permutations <= _MOST_PERMUTATIONS or seed < 0:
        raise InputError(f"permutations should be from 0 to {_MOST_PERMUTATIONS:,}, and the seed 0 or more")
    finders = [Finder(each, level, compose) for each in ([table] if other is None else [table, other])]
    matrices, controls = _each_source(matrices), _each_source(controls)
    study = _Study(matrices, stimuli, controls, kind, finders[0].table)
    rows = [finder.find(study.items, study.cells, together=True) for finder in finders]
    kept = _shared_stimuli(finders, rows)
    data = _Data(study, kept, ranked=method == "spearman")
    cosines, *rival = (upper_triangle(cosine_matrix(each.vectors[kept], power)) for each in rows)
    found = jackknife(data.agreements(cosines), len(kept))
    if study.by_diagonal and study.kind == "distance":
        data.check_distances(cosines)
    made = record(
        finders[0],
        matrices=list(map(described, matrices)),
        stimuli=described(stimuli),
        controls=list(map(described, controls)),
        kind=study.kind,
        method=method,
        permutations=int(permutations),
        seed=int(seed),
        power=power,
    )
    return Rsa(
        **made,
        **correlation_interval(found)._asdict(),
        stimuli=rows[0].found,
        notes=[*study.notes, *_notes(finders, rows, data, assumed=None if kind else study.kind)],
        p=permutation_p(cosines, data.people, data.controls, data.ranked, permutations, seed) if permutations else None,
        objects=len(kept),
        pairs=int(np.isfinite(data.means).sum()),
        scores=found.scores,
        noise_ceiling=noise_ceiling(data.people, data.controls, data.ranked) if len(data.people) > 1 else None,
        comparison=data.compare(cosines, rival[0], finders[1].table.digest) if rival else None,
        participants=study.participants,
        _pairs=([rows[0].found[i] for i in kept], cosines, data.means),
        _cells=study.cells_of_pairs(kept),
    )


class _Study:
    """`people` and `controls` have a condensed matrix to a row, in the order of `items`. `names` are the people's."""

    def __init__(
        self, matrices: list[Any], stimuli: Stimuli | None, controls: list[Any], kind: str | None, table: Table
    ) -> None:
        if not matrices:
            raise InputError("there is no matrix to compare with")
        stored = [matrices_of(source, f"matrix {number}") for number, source in enumerate(matrices, 1)]
        self.items, self.notes, self.cells, _ = (
            StimulusList([], [], []) if stimuli is None else stimuli_of(stimuli, table)
        )
        labels = next((each.labels for each in stored if each.labels), None)
        if labels is None:
            if stimuli is None:
                raise InputError(f"{stored[0].name} does not name its stimuli; list them in its order, with --stimuli")
            labels = [item.word or item.sense or "" for item in self.items]
        elif stimuli is None:
            words, self.notes = bare_words(labels, table)
            self.items = list(map(as_item, words))
        else:
            self._match(labels, stored[0].name, table)
        people = [_in_order(each, labels, may_have_more=False) for each in stored]
        check_objects("the study", len(labels), sum(len(each.values) for each in people))
        partialled = [
            _in_order(matrices_of(source, f"control {number}"), labels, may_have_more=True)
            for number, source in enumerate(controls, 1)
        ]
        self.notes += _merged_notes([*people, *partialled])
        self.names = [
            f"{each.name}{f', participant {i + 1}' if len(each.values) > 1 else ''}"
            for each in people
            for i in range(len(each.values))
        ]
        self.participants = [
            {"source": Path(each.name).name, **cells}
            for each in people
            for cells in each.people or [{"participant": i + 1} for i in range(len(each.values))]
        ]
        self._labels, self._listed = labels, people[0].cells if len(people) == 1 else {}
        self.people = np.concatenate([each.values for each in people])
        self.controls = np.concatenate([self.people[:0], *(each.values for each in partialled)])
        self.kind = kind or _kind(people)
        self.by_diagonal = not (kind or stored[0].kind)  # whether nothing but the diagonal tells the kind

    def cells_of_pairs(self, kept: Array) -> dict[tuple[int, int], Cells]:
        places = {self._labels[i]: place for place, i in enumerate(kept.tolist())}
        ends = (
            (sorted(places[each] for each in pair if each in places), cells) for pair, cells in self._listed.items()
        )
        return {(pair[0], pair[1]): cells for pair, cells in ends if cells and len(pair) == 2}

    def _match(self, labels: list[str], name: str, table: Table) -> None:
        """Orders the items as a matrix's own labels: by name, by its pictures' words, or else as they stand."""
        words = [item.word or item.sense or "" for item in self.items]
        listed = list(map(as_phrase, words))
        bare, on_pictures = bare_words(labels, table)
        if listed != list(map(as_phrase, labels)) and set(map(as_phrase, bare)) <= set(listed):
            labels = bare
            self.notes += on_pictures
        if listed == list(map(as_phrase, labels)):
            return
        places = _places(words, labels, "the list of stimuli")
        if None not in places:
            self.items = [self.items[place] for place in places if place is not None]
            self.cells = [self.cells[place] for place in places if place is not None]
            return
        label = labels[first := places.index(None)]
        if len(words) != len(labels) or any(place not in (None, own) for own, place in enumerate(places)):
            raise InputError(f"{name} has the stimulus {label!r}, which the list of stimuli lacks")
        self.notes.append(
            f"the stimuli are named otherwise in {name}, so they go in order: {label!r} is {words[first]!r}"
        )


class _Data:
    """A study's values for the stimuli that are kept. In `people`, larger is always more similar."""

    def __init__(self, study: _Study, kept: Array, ranked: bool) -> None:
        self.objects, self.ranked, self._names = len(kept), ranked, study.names
        self.controls, people = (of_objects(each, len(study.items), kept) for each in (study.controls, study.people))
        self.people = np.where(np.isnan(self.controls).any(axis=0), np.nan, people)
        raters = np.isfinite(self.people).sum(axis=0)
        self.means = np.nansum(self.people, axis=0) / np.where(raters > 0, raters, np.nan)
        if study.kind == "distance":
            self.people *= -1

    def agreements(self, cosines: Array) -> Iterator[Agreement]:
        for name, each in zip(self._names, agreements(cosines, self.people, self.controls, self.ranked), strict=True):
            if np.isnan(each.score):
                left = " once the controls are partialled out" if len(self.controls) else ""
                raise InputError(f"{name} has no correlation: its values, or the table's cosines, do not vary{left}")
            yield each

    def check_distances(self, cosines: Array) -> None:
        """Similarities often have their diagonal set to zero too. To choose by the score's sign would make every score
        positive, so where the values look like similarities, the user must say."""
        rated = np.isfinite(self.means)
        rising = np.corrcoef(self.means[rated], cosines[rated])[0, 1] if np.ptp(self.means[rated]) else 0
        evidence = rising * np.sqrt(rated.sum()) + clustering_sign(self.means, self.objects)
        if rising > _CLEARLY_RISING or evidence > _ENOUGH_EVIDENCE:
            cause = "has the diagonal of distances, but its other values look like similarities"
            raise InputError(f"{self._names[0]} {cause}; {_GIVE_KIND}")

    def compare(self, cosines: Array, rival: Array, digest: str) -> RsaComparison:
        gaps = map(Agreement.less, self.agreements(cosines), self.agreements(rival))
        difference, p = difference_test(jackknife(gaps, self.objects))
        own = correlation_interval(jackknife(self.agreements(rival), self.objects))
        return RsaComparison(digest, *own, *difference, p)


def _shared_stimuli(finders: list[Finder], rows: list[FoundItems]) -> Array:
    for finder, each in zip(finders, rows, strict=True):
        finder.require(each.found, _FEWEST_STIMULI, "RSA")
    kept = np.flatnonzero(np.all([each.present for each in rows], axis=0))
    if len(kept) < _FEWEST_STIMULI:
        raise InputError(f"the two tables share {len(kept)} of the stimuli, and RSA needs {_FEWEST_STIMULI}")
    return kept


def _notes(finders: list[Finder], rows: list[FoundItems], data: _Data, assumed: str | None) -> Iterator[str]:
    if assumed:
        yield f"the values were taken for a measure of {assumed}; if they are not, give --kind"
    yield from finders[0].notes(rows[0].found, "left out")
    if len(finders) > 1:
        rowless = (each for each in rows[1].found if each.key is None)
        yield from (f"in the other table, {note}" for note in finders[1].notes(rowless, "left out of both"))
    if gaps := np.isnan(data.people).sum():
        yield f"{gaps:,} of {data.people.size:,} values are empty, and left out"
    if data.objects < _FEWEST_TO_TRUST:
        yield f"with under {_FEWEST_TO_TRUST} stimuli, the interval is only a rough guide"
    yield from stored_of(finders[0].table).supervision.cautions("things")


def _each_source(sources: Any) -> list[Any]:
    """A list is several matrices if it holds files or arrays, and one if it holds numbers or lists of them."""
    if isinstance(sources, list | tuple) and all(as_file(each) or getattr(each, "ndim", 0) for each in sources):
        return list(sources)
    return [sources]


def _in_order(stored: Matrices, labels: list[str], may_have_more: bool) -> Matrices:
    matrices = stored.condensed(len(stored.labels or labels))
    if stored.labels is None or stored.labels == labels:
        return matrices
    places = _places(stored.labels, labels, stored.name)
    if None in places:
        raise InputError(f"{stored.name} lacks the stimulus {labels[places.index(None)]!r}")
    if len(stored.labels) > len(labels) and not may_have_more:
        extra = next(label for place, label in enumerate(stored.labels) if place not in places)
        raise InputError(f"{stored.name} has the stimulus {extra!r}, which the first matrix lacks")
    return replace(matrices, values=of_objects(matrices.values, len(stored.labels), np.array(places)), labels=labels)


def _places(held: Sequence[str], wanted: Sequence[str], holder: str) -> list[int | None]:
    """Where each is, as written or else in any case."""
    exact, folded = ({fold(label): place for place, label in enumerate(held)} for fold in (str, as_phrase))
    places = [exact.get(label, folded.get(as_phrase(label))) for label in wanted]
    times, taken = Counter(held), Counter(places)
    for label, place in zip(wanted, places, strict=True):
        if place is not None and (times[held[place]] > 1 or taken[place] > 1):
            raise InputError(f"{label!r} occurs twice, so {holder} cannot be matched by name; give it the same order")
    return places


def _kind(people: list[Matrices]) -> str:
    """It is never chosen by the sign of the score, which would make every score positive."""
    kinds = {each.kind: each.name for each in people}
    if None in kinds:
        raise InputError(f"{kinds[None]} has no diagonal that tells similarities from distances; {_GIVE_KIND}")
    if len(kinds) > 1:
        raise InputError(
            f"{kinds['similarity']} seems to hold similarities, but {kinds['distance']} distances; give --kind"
        )
    return str(people[0].kind)


def _merged_notes(files: list[Matrices]) -> list[str]:
    """A note that holds for thirty participants' files is made once."""
    holders: dict[str, list[str]] = {}
    for each in files:
        for note in each.notes:
            holders.setdefault(note, []).append(Path(each.name).name)
    return [
        f"{names[0]}{f' and {len(names) - 1} more' if names[1:] else ''}: {note}" for note, names in holders.items()
    ]
