"""Bringing a study's matrices, its controls and its stimuli into one order."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from staticlookup._errors import InputError
from staticlookup._maths.linalg import Array
from staticlookup._table import Table
from staticlookup._text.normalise import as_phrase
from staticlookup.analysis._inputs import Item, Stimuli, as_file, as_item, picture_notes, picture_words, stimuli_of
from staticlookup.analysis._matrix_files import Matrices, check_objects, condense, of_objects, read_matrix

_KINDS = ("similarity", "distance")


class Study(NamedTuple):
    """`people` and `controls` have a condensed matrix to a row, in the order of `items`."""

    items: list[Item]
    people: Array
    names: list[str]  # of the rows of `people`
    kind: str
    by_diagonal: bool  # whether nothing but the diagonal tells the kind
    controls: Array
    notes: list[str]


def each_source(sources: Any) -> list[Any]:
    """A list is several matrices if it holds files or arrays, and one if it holds numbers or lists of them."""
    if isinstance(sources, list | tuple) and all(as_file(each) or getattr(each, "ndim", 0) for each in sources):
        return list(sources)
    return [sources]


def read_study(matrices: Any, stimuli: Stimuli | None, controls: Any, kind: str | None, table: Table) -> Study:
    if kind not in (None, *_KINDS):
        raise InputError(f"kind should be 'similarity' or 'distance', found {kind!r}")
    stored = [_stored(source, f"matrix {number}") for number, source in enumerate(each_source(matrices), 1)]
    if not stored:
        raise InputError("there is no matrix to compare with")
    listed, notes = (None, []) if stimuli is None else stimuli_of(stimuli, table)
    labels = next((each.labels for each in stored if each.labels), None)
    bare = picture_words(labels or [], table)
    if labels is None:
        if listed is None:
            raise InputError(f"{stored[0].name} does not name its stimuli; list them in its order, with --stimuli")
        items, labels = listed, [item.word or item.sense or "" for item in listed]
    elif listed is None:
        items = [as_item(bare.get(label, label)) for label in labels]
        notes += picture_notes(bare)
    else:
        items = _named_in(listed, labels, bare, stored[0].name, notes)
    people = [_in_order(each, labels, may_have_more=False) for each in stored]
    check_objects("the study", len(labels), sum(len(each.values) for each in people))
    partialled = [
        _in_order(_stored(source, f"control {number}"), labels, may_have_more=True)
        for number, source in enumerate(each_source(controls), 1)
    ]
    notes += _merged_notes([*people, *partialled])
    names = [
        f"{each.name}{f', participant {i + 1}' if len(each.values) > 1 else ''}"
        for each in people
        for i in range(len(each.values))
    ]
    held = np.concatenate([np.empty((0, people[0].values.shape[1])), *(each.values for each in partialled)])
    values, by_diagonal = np.concatenate([each.values for each in people]), not (kind or stored[0].kind)
    return Study(items, values, names, kind or _kind(people), by_diagonal, held, notes)


def _stored(source: Any, name: str) -> Matrices:
    if file := as_file(source):
        return read_matrix(Path(file.path), file.sheet, file.encoding, file.value_columns, file.id_columns)
    labels = None
    if hasattr(source, "columns") and all(isinstance(label, str) for label in source.columns):  # a DataFrame
        if len(set(source.columns)) == len(source) and set(source.index) == set(source.columns):
            source = source.loc[source.columns]
        labels = list(source.columns) if len(source.columns) == len(source) else None
    try:
        return Matrices(name, np.asarray(source, dtype=np.float64), labels)
    except (TypeError, ValueError):
        raise InputError(f"{name} should be a file or an array of numbers, found {source!r:.80}") from None


def _in_order(stored: Matrices, labels: list[str], may_have_more: bool) -> Matrices:
    matrices = condense(stored, len(stored.labels or labels))
    if stored.labels is None or stored.labels == labels:
        return matrices
    places = _places(stored.labels, labels, stored.name)
    if None in places:
        raise InputError(f"{stored.name} lacks the stimulus {labels[places.index(None)]!r}")
    if len(stored.labels) > len(labels) and not may_have_more:
        extra = next(label for place, label in enumerate(stored.labels) if place not in places)
        raise InputError(f"{stored.name} has the stimulus {extra!r}, which the first matrix lacks")
    return replace(matrices, values=of_objects(matrices.values, len(stored.labels), np.array(places)), labels=labels)


def _named_in(listed: list[Item], labels: list[str], bare: dict[str, str], name: str, notes: list[str]) -> list[Item]:
    """The stimuli for a matrix that has labels of its own: by name, by its pictures' words, or else in order."""
    words = [item.word or item.sense or "" for item in listed]
    if list(map(as_phrase, words)) == list(map(as_phrase, labels)):
        return listed
    if bare and {as_phrase(bare.get(label, label)) for label in labels} <= set(map(as_phrase, words)):
        notes += picture_notes(bare)
        return _named_in(listed, [bare.get(label, label) for label in labels], {}, name, notes)
    places = _places(words, labels, "the list of stimuli")
    if None not in places:
        return [listed[place] for place in places if place is not None]
    if len(listed) != len(labels) or any(place not in (None, own) for own, place in enumerate(places)):
        raise InputError(f"{name} has the stimulus {labels[places.index(None)]!r}, which the list of stimuli lacks")
    first = places.index(None)
    notes.append(
        f"the stimuli are named otherwise in {name}, so they go in order: {labels[first]!r} is {words[first]!r}"
    )
    return listed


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
        raise InputError(
            f"{kinds[None]} has no diagonal that tells similarities from distances; "
            "give --kind similarity or --kind distance"
        )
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
