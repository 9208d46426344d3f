"""The rows of a researcher's stimuli."""

from dataclasses import dataclass, field
from pathlib import Path

from staticlookup._maths.linalg import Floats
from staticlookup._table import TableOrSource
from staticlookup.analysis._finding import Finder
from staticlookup.analysis._inputs import Stimuli, described, stimuli_of
from staticlookup.analysis._result import Result, record, save_matrix


@dataclass(frozen=True, kw_only=True, eq=False)
class StimulusVectors(Result):
    """`vectors` has a row to each of `stimuli`, which is NaN for a missing one."""

    _analysis = "vectors"
    _headings = ("word", "d1")

    vectors: Floats = field(repr=False)

    def _write(self, path: Path | None) -> None:
        labels, headings = [each.label for each in self.stimuli], [f"d{i + 1}" for i in range(self.vectors.shape[1])]
        keys, how = [each.key or "" for each in self.stimuli], [each.how for each in self.stimuli]
        cells = [each.columns for each in self.stimuli]
        save_matrix(path, self.vectors, labels, headings, name="vectors", cells=cells, keys=keys, how=how)


def vectors(
    stimuli: Stimuli, *, table: TableOrSource = None, level: str | None = None, compose: bool = False
) -> StimulusVectors:
    """Returns the rows of `stimuli` in their order. They are a file or a DataFrame, or words, senses, synsets and
    (word, sense) pairs. Raises `InputError` if they cannot be read or none is found."""
    finder = Finder(table, level, compose)
    items, notes, cells, _ = stimuli_of(stimuli, finder.table)
    rows = finder.find(items, cells, together=True)
    finder.require(rows.found, 1, "this")
    notes += finder.notes(rows.found, "their rows are NaN")
    made = record(finder, stimuli=described(stimuli))
    return StimulusVectors(**made, stimuli=rows.found, notes=notes, vectors=rows.vectors)
