"""From a search's positions to named neighbours, with the query and its variants left out."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np

from staticlookup._arrays import Array, Floats
from staticlookup._errors import TableError
from staticlookup._format.data import POS_BITS
from staticlookup._format.read import StoredPart
from staticlookup._query.columns import lemmas_of, pos_of_sense, pos_of_synset
from staticlookup._query.matching import other_spellings, spaced, unaccented
from staticlookup._query.results import Neighbour

Candidates = Array | slice | None
Search = Callable[[Floats, int], tuple[Array, Array]]
Unwanted = Callable[[str], bool]


def nearest(
    part: StoredPart, search: Search, queries: Floats, unwanted: Sequence[Unwanted], topn: int, spare: int
) -> list[list[Neighbour]]:
    """Ask for `spare` more than `topn`, and ask again for any query that lost more than that many."""
    keys = part.keys
    asked = topn + spare
    positions, scores = search(queries, asked)
    answers = []
    for i, (row, row_scores) in enumerate(zip(positions.tolist(), scores.tolist(), strict=True)):
        drop = unwanted[i]
        found = [
            Neighbour(key, score)
            for key, score in zip(map(keys.__getitem__, row), row_scores, strict=True)
            if not drop(key)
        ]
        if len(found) < topn and len(row) == asked:
            found = nearest(part, search, queries[i : i + 1], [drop], topn, 4 * asked)[0]
        answers.append(found[:topn])
    return answers


def narrowed(part: StoredPart, window: slice | None, subsets: Iterable[Array]) -> Candidates:
    """The positions that lie in `window` and in each of `subsets`, which are sorted."""
    positions = None
    for subset in subsets:
        positions = subset if positions is None else np.intersect1d(positions, subset, assume_unique=True)
    if positions is None or window is None:
        return window if positions is None else positions
    start, stop, _ = window.indices(len(part))
    return positions[positions.searchsorted(start) : positions.searchsorted(stop)]


def positions_with_pos(part: StoredPart, letter: str) -> Array:
    if part.name != "words":
        pos_of = pos_of_sense if part.name == "senses" else pos_of_synset
        return np.flatnonzero([pos_of(key) in (letter, None) for key in part.keys])
    if (bits := part.numbers("pos")) is None:
        raise TableError(f"{part.table.folder} does not record parts of speech; name the candidates with `among`")
    return np.flatnonzero(bits.astype(np.int64) & POS_BITS[letter])


def variant_test(source: StoredPart, keys: Iterable[str], target: StoredPart) -> Unwanted:
    """Tells whether a key of `target` is a mere inflection or spelling of any of `keys`."""
    family = {root for key in keys for root in _roots(source, key)}
    return lambda key: not family.isdisjoint(_roots(target, key))


def _roots(part: StoredPart, key: str) -> set[str]:
    word = key
    if part.name != "words":
        word = key.rpartition("%")[0] if part.name == "senses" else key.rsplit(".", 2)[0]
    spellings = {word, *other_spellings(word)}
    lemmas = {lemma for spelling in spellings for _, lemma in lemmas_of(part.table, spelling)}
    return {unaccented(spaced(each)).replace(" ", "").removesuffix("'s") for each in spellings | lemmas}
