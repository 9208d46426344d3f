"""How ambiguous words are, for a study's own list or to find candidates for one."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from staticlookup._errors import InputError
from staticlookup._lookup.arguments import whole
from staticlookup._table import TableOrSource, stored_of
from staticlookup.analysis._columns import headings_of
from staticlookup.analysis._finding import Finder, Found
from staticlookup.analysis._inputs import Item, Stimuli, described, stimuli_of
from staticlookup.analysis._measures import (
    FAMILIAR,
    NO_FREQUENCIES,
    Condition,
    Measurer,
    Variable,
    Word,
    WordMeasures,
    as_names,
    as_sources,
)
from staticlookup.analysis._result import Result, record, save_records

_CANDIDATES = 100


@dataclass(frozen=True, kw_only=True, eq=False)
class Ambiguity(Result):
    """`words` has the measures of each word that met the conditions."""

    _analysis = "ambiguity"
    _headings = ("word", "meanings", "senses")

    words: list[WordMeasures] = field(repr=False)

    def _write(self, path: Path | None) -> None:
        save_records(path, self.words)


def ambiguity(
    stimuli: Stimuli | None = None,
    *,
    table: TableOrSource = None,
    pos: str | None = None,
    where: str | Iterable[str] = (),
    norms: Any = None,
    topn: int | None = None,
) -> Ambiguity:
    """Returns the measures of `stimuli`, in their order; or, with none, of the table's 100 most ambiguous common words.

    `pos` counts only the meanings in that part of speech. `where` has conditions that a word must meet, such as
    `"dominance<0.7"`, on a measure, a column of the study, or one of the `norms`, which are as for `predict` or a list
    of such. `topn` keeps so many words, the highest in `diversity` first. Raises `InputError` for a bad condition or if
    no word is left, `TableError` if the table has no senses, and `StaticLookupError` if frequencies are needed without
    the extra `stimuli`.
    """
    if topn is not None and whole(topn) < 1:
        raise InputError(f"topn should be 1 or more, found {topn}")
    finder, where = Finder(table, "word", compose=False), as_names(where, "where")
    stored_of(finder.table).part("senses")
    measurer = Measurer(finder.table, norms, pos)
    found: list[Found] = []
    notes: list[str] = []
    if stimuli is None:
        conditions = measurer.conditions(where)
        words, topn = _candidates(measurer, conditions, pos), topn or _CANDIDATES
    else:
        words, found, notes = words_of(stimuli, finder, "have no measures but their length and frequency")
        measurer.read_capitals(words)
        conditions = measurer.conditions(where, headings_of(word.cells for word in words))
        notes += _without_meanings(measurer, words, found, pos)
        words = [word for word in words if measurer.meets(word, conditions)]
    if not words:
        raise InputError(f"no word meets {' and '.join(where) or 'the conditions'}")
    if where or stimuli is None:
        notes.append(f"{len(words):,} words meet the conditions")
    if topn:
        words = sorted(words, key=lambda word: -float(measurer.value(word, Variable("diversity")) or 0))[:topn]
    if not measurer.has_frequencies:
        notes.append(f"zipf is empty, since {NO_FREQUENCIES}")
    shown = [each.variable.name for each in conditions if each.variable.name in measurer.norms] or measurer.norms
    settings = {"pos": pos, "where": where, "topn": topn and int(topn), "frequencies": measurer.source_of_frequencies()}
    return Ambiguity(
        **record(finder, stimuli=described(stimuli), norms=list(map(described, as_sources(norms))), **settings),
        stimuli=found or finder.find([Item(word.text) for word in words]).found,
        notes=[*measurer.notes, *notes],
        words=[WordMeasures(**measurer.measures(word, shown)) for word in words],
    )


def words_of(stimuli: Stimuli, finder: Finder, if_missing: str) -> tuple[list[Word], list[Found], list[str]]:
    """A stimulus that is a bare sense or synset stands for its word. A sense goes on as one more column."""
    items, notes, cells, _ = stimuli_of(stimuli, finder.table)
    if any(item.sense for item in items):
        cells = [{"sense": item.sense, **row} for item, row in zip(items, cells, strict=True)]
    found = finder.find(items, cells).found
    finder.require(found, 1, "this")
    notes += finder.notes((replace(each, senses=0) for each in found), if_missing)
    return (
        [Word(item.word or each.key or each.label, each.columns) for item, each in zip(items, found, strict=True)],
        found,
        notes,
    )


def _candidates(measurer: Measurer, conditions: list[Condition], pos: str | None) -> list[Word]:
    """Unless a condition says how common, they are familiar words."""
    if not any(each.variable == Variable("zipf") for each in conditions):
        conditions = conditions + measurer.conditions(f"zipf>={FAMILIAR}")
    if pos and not any(each.variable == Variable("pos") for each in conditions):
        conditions = conditions + measurer.conditions(f"pos={pos}")
    quick = [each for each in conditions if not each.variable.is_slow]
    words = (Word(text, {}) for text in measurer.candidates())
    return [
        w for w in words if measurer.meets(w, quick) and measurer.is_plain(w.text) and measurer.meets(w, conditions)
    ]


def _without_meanings(
    measurer: Measurer, words: Sequence[Word], found: Sequence[Found], pos: str | None
) -> Iterator[str]:
    known = (word for word, each in zip(words, found, strict=True) if each.how != "missing")
    if lacking := dict.fromkeys(word.text for word in known if measurer.value(word, Variable("meanings")) is None):
        kind = f" in the part of speech {pos}" if pos else ""
        yield f"{len(lacking):,} with no senses{kind}, and so no measures of ambiguity: {', '.join(lacking):.200}"
