"""The files of `staticlookup matrix`: the cosines of the stimuli, their suggested senses, and a report on them."""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple, TextIO

import numpy as np

import staticlookup
from staticlookup._errors import InputError
from staticlookup._files.decoding import reading
from staticlookup._files.outputs import check_outputs, first_rows, start_of
from staticlookup._lookup.senses import check_version, describe_senses, is_sense_key
from staticlookup._maths.linalg import Array, Floats
from staticlookup._sources.vector_files.affixes import advice_on_affixes
from staticlookup._table import Table, lexicon_of, stored_of
from staticlookup.analysis._columns import with_cells
from staticlookup.analysis._figure import FIGURE_SUFFIXES, check_figure, is_own_figure, save_heat_map
from staticlookup.analysis._finding import Finder, Found
from staticlookup.analysis._inputs import OTHER_SENSES, File, Item, read_stimuli
from staticlookup.analysis._result import format_of, plain_numbers, save_matrix, save_rows, text_output

_DECIMALS = 6
_SENSES_SHOWN = 3
_ROWS_CHECKED = 4
_GAPS = {"npy": "with NaN", "mat": "with NaN", "figure": "and left out"}


class _Line:
    """A stimulus with the `senses` of an ambiguous word, and the `reason` why it is missing or doubtful."""

    def __init__(self, finder: Finder, line: int, item: Item, found: Found) -> None:
        self.line, self.item, self.found, self.is_missing = line, item, found, found.how == "missing"
        self.senses = finder.table.senses_of(item.word) if found.senses > 1 and found.how != "first sense" else []
        self.reason = finder.why_missing(found) if self.is_missing else found.note if item.sense else None


class MatrixFiles(NamedTuple):
    out: Path | None
    suggest: Path | None
    as_json: bool

    @property
    def form(self) -> str:
        return "figure" if self.out and self.out.suffix.lower() in FIGURE_SUFFIXES else format_of(self.out)

    def check(self, inputs: list[str | Path | None], overwrite: bool) -> None:
        out, suggest, as_json = self
        check_outputs([(out, _is_own_matrix), (suggest, lambda _: True)], inputs, overwrite)
        if suggest is not None and suggest.exists() and not overwrite:
            raise InputError(f"{suggest} exists and may hold your corrections; name a new file, or give --overwrite")
        if format_of(suggest) not in ("csv", "xlsx"):
            raise InputError(f"cannot write {suggest}: the suggested senses go in a .csv or .xlsx file")
        if self.form != "csv" and as_json:
            cure = "end its name in .json, or leave --json out"
            raise InputError(f"--json writes JSON, which {out} would not be; {cure}")
        if out and self.form == "figure":
            check_figure(out)

    def write(self, file: File, table: Table, power: float | None, compose: bool) -> list[str]:
        """Writes the files that `check` has passed, and returns the report."""
        out, suggest, as_json = self
        items, notes, cells, numbers = read_stimuli(file, table)
        if any(each.sense and not is_sense_key(each.sense) for each in items):
            check_version(stored_of(table), file.wordnet)
        finder = Finder(table, None, compose)
        rows = finder.find(items, cells)
        lines = [_Line(finder, *each) for each in zip(numbers, items, rows.found, strict=True)]
        if not (present := rows.present).any():
            advice = advice_on_affixes(lexicon_of(table).keys) if "word" in table.levels else None
            cause = advice or f"the first: {lines[0].reason}"
            raise InputError(f"none of the {len(lines):,} stimuli was found; {cause}")
        # A missing stimulus keeps its row and column, so that the order stays that of the file.
        cosines, names = np.full((len(lines),) * 2, np.nan, np.float32), [each.label for each in rows.found]
        cosines[np.ix_(present, present)] = table.similarity_matrix(rows.vectors[present], power=power)
        if as_json:
            with text_output(out) as stream:
                _write_json(stream, names, lines, cosines)
        elif out and self.form == "figure":
            save_heat_map(out, cosines, names, f"staticlookup {staticlookup.__version__}, table {table.digest}")
        else:
            save_matrix(out, cosines, names, decimals=_DECIMALS, cells=cells)
        if file.wordnet and not any(each.sense for each in items):
            notes.append("--wordnet has no effect, since no stimulus has a sense")
        notes += _report(lines, _GAPS.get(self.form, "with empty cells"))
        if suggest is not None:
            suggested = list(_suggested_senses(finder, items, rows.vectors))
            header, starts = with_cells(["word", "sense"], [row[:2] for row in suggested], cells)
            save_rows(suggest, [*header, OTHER_SENSES], ([*a, *b[2:]] for a, b in zip(starts, suggested, strict=True)))
            notes.append(f"check the senses in {suggest}, then make the matrix again from that file")
        elif any(each.senses for each in lines):
            notes.append("to choose senses from their glosses, add --suggest FILE")
        return notes


def _is_own_matrix(path: Path) -> bool:
    start = start_of(path)
    if start.startswith(b'{\n  "labels": ['):
        return b'\n  "stimuli": [' in start
    return is_own_figure(path) or _holds_cosines(path)


def _holds_cosines(path: Path) -> bool:
    """Whether it is as `save_matrix` writes float32 cosines, which a user's own ratings hardly ever are."""
    form = format_of(path)
    if form == "npy":
        with reading(path) as stream:
            np.lib.format.read_magic(stream)
            shape, _, dtype = np.lib.format.read_array_header_1_0(stream)
            if dtype != np.float32 or len(shape) != 2 or shape[0] != shape[1]:
                return False
            values = np.frombuffer(stream.read(4 * shape[1] * _ROWS_CHECKED), dtype).reshape(-1, shape[1])
    elif form == "mat":
        start = start_of(path)
        # The first variable's name follows the header, its tag, its flags and its shape.
        if not start.startswith(b"MATLAB 5.0 MAT-file Platform") or start[176:184] != b"matrix\0\0":
            return False
        width = int.from_bytes(start[160:164], sys.byteorder)
        values = np.frombuffer(start, float, min(width, _ROWS_CHECKED) * width, 192).reshape(-1, width)
    else:
        (corner, *labels), *rows = first_rows(path, 1 + _ROWS_CHECKED)
        if corner or not rows or [row[0] for row in rows] != labels[:_ROWS_CHECKED]:
            return False
        values = np.array([[float(cell or "nan") for cell in row[1:]] for row in rows])
        cells = [cell for row in rows for cell in row[1:] if cell]
        if any(len(cell.partition(".")[2].partition("e")[0]) > _DECIMALS for cell in cells):
            return False
        # Round values are a person's ratings, unless the text is just what `write_csv` makes of Python's floats.
        is_verbatim = form == "csv" and b"\r\n" in start_of(path) and all(cell == str(float(cell)) for cell in cells)
        if not is_verbatim and _are_round(values):
            return False
    return not ((abs(values) > 1.001).any() or (abs(values.diagonal() - 1) > 0.001).any())


def _are_round(values: Array) -> bool:
    others = values[np.isfinite(values) & (values != 1) & (values != 0)]
    return len(others) > 2 and bool((others.round(3) == others).all())


def _suggested_senses(finder: Finder, items: list[Item], vectors: Floats) -> Iterator[list[str]]:
    """Yields the stimuli, where each word that had no sense has the one that best suits the rest."""
    for (word, given), positions in zip(items, finder.ranked_senses(items, vectors), strict=True):
        ranked = describe_senses(stored_of(finder.table).part("senses"), positions)
        # Glosses are cut at a semicolon, which on most lines would pass for the file's separator.
        glossed = [f"{sense.synset or sense.key} ({sense.gloss.partition(';')[0]})" for sense in ranked]
        yield [word, *(glossed or [given or ""])]


def _write_json(file: TextIO, names: list[str], lines: list[_Line], cosines: Floats) -> None:
    """A row at a time, since the whole matrix as Python numbers would be ten times its size."""
    fields: dict[str, list[Any]] = {"labels": names, "stimuli": [], "ambiguous": [], "missing": [], "doubtful": []}
    for each in lines:
        stimulus = {"line": each.line, **each.item._asdict()}
        fields["stimuli"].append(
            {**stimulus, "key": each.found.key, "how": each.found.how, "columns": each.found.columns}
        )
        if senses := [{"key": sense.key, "synset": sense.synset, "gloss": sense.gloss} for sense in each.senses]:
            fields["ambiguous"].append({"line": each.line, "word": each.item.word, "senses": senses})
        if each.reason:
            fields["missing" if each.is_missing else "doubtful"].append({**stimulus, "reason": each.reason})
    file.write(json.dumps(fields, indent=2).removesuffix("\n}") + ',\n  "matrix": [')
    for i, row in enumerate(cosines):
        file.write(f"{',' if i else ''}\n    {json.dumps(plain_numbers(row, _DECIMALS))}")
    file.write("\n  ]\n}\n")


def _report(lines: list[_Line], gaps: str) -> Iterator[str]:
    groups: dict[str, list[str]] = {}
    for each in lines:
        start = f"  line {each.line}: {each.item.word}"
        if each.is_missing:
            groups.setdefault(f"missing, {gaps}", []).append(f"{start}: {each.reason}")
        elif each.reason:
            groups.setdefault("doubtful, though used as given", []).append(f"{start}: {each.reason}")
        elif each.found.how not in ("exact", "sense", "synset"):
            found = "composed" if each.found.key is None else f"{each.found.key} ({each.found.how})"
            groups.setdefault("not in the table as written", []).append(f"{start} -> {found}")
        if each.senses:
            shown = ", ".join(sense.synset or sense.key for sense in each.senses[:_SENSES_SHOWN])
            more = ", ..." if len(each.senses) > _SENSES_SHOWN else ""
            heading = "ambiguous, so the word's vector stands for all its senses"
            groups.setdefault(heading, []).append(f"{start}: {len(each.senses)} senses ({shown}{more})")
    for heading, group in sorted(groups.items()):
        yield f"{len(group):,} {heading}:"
        yield from group
    yield f"{sum(not each.is_missing for each in lines):,} of {len(lines):,} stimuli have a vector"
