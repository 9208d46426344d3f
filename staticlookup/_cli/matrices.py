"""`staticlookup matrix` and `rsa`."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TextIO

import typer
from typer import Argument, Option

import staticlookup
from staticlookup._cli.analyses import (
    LevelOption,
    PowerOption,
    SeedOption,
    SenseColumnOption,
    check_outputs,
    show_notes,
)
from staticlookup._cli.options import (
    ComposeOption,
    EncodingOption,
    JsonOption,
    LanguageOption,
    OverwriteOption,
    SheetOption,
    TableOption,
    WordColumnOption,
    WordNetOption,
    in_language,
    note,
    open_table,
    show_columns,
    show_json,
    table_places,
)
from staticlookup._errors import InputError
from staticlookup._maths.linalg import Floats

if TYPE_CHECKING:
    from staticlookup.analysis import Rsa
    from staticlookup.analysis._stimuli import Resolved

_DECIMALS = 6
_SENSES_SHOWN = 3
_GAPS = {"npy": "with NaN", "mat": "with NaN", "figure": "and left out"}


def matrix(
    stimuli: Annotated[Path, typer.Argument(help="A sheet with a word, and optionally its sense, to a row.")],
    out: Annotated[
        Path | None,
        typer.Argument(
            help="A .npy, .mat or .xlsx file, a .png, .svg or .pdf heat map, or else CSV; default, print it."
        ),
    ] = None,
    table: TableOption = None,
    language: LanguageOption = None,
    power: Annotated[
        float | None, typer.Option(help="Centre the stimuli and raise their spectrum: 2 brings out broad categories.")
    ] = None,
    word_column: WordColumnOption = None,
    sense_column: Annotated[str | None, typer.Option(metavar="NAME|N", help="The column of the senses.")] = None,
    suggest: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Also write the stimuli with a likely sense each, to correct and use again."),
    ] = None,
    wordnet: WordNetOption = None,
    compose: ComposeOption = False,
    encoding: EncodingOption = None,
    sheet: SheetOption = None,
    overwrite: OverwriteOption = False,
    as_json: JsonOption = False,
) -> None:
    """Turn a file of stimuli into a matrix of cosines, and list the ambiguous and the missing ones."""
    from staticlookup.analysis._drawing import save_heat_map
    from staticlookup.analysis._result import save_matrix, save_rows, text_output
    from staticlookup.analysis._stimuli import labels, read_stimuli, resolve_all, stimulus_matrix, suggested_senses

    form = _checked_outputs([stimuli, *table_places(table, language)], out, suggest, as_json, overwrite)
    opened = open_table(table, language)
    listed, notes = read_stimuli(stimuli, opened, word_column, sense_column, encoding=encoding, worksheet=sheet)
    resolved = resolve_all(opened, listed, compose=compose, wordnet=wordnet)
    cosines, names = stimulus_matrix(opened, resolved, power), labels(listed)
    if as_json:
        with text_output(out) as file:
            _write_json(file, names, resolved, cosines)
    elif out and form == "figure":
        save_heat_map(out, cosines, names, f"staticlookup {staticlookup.__version__}, table {opened.digest}")
    else:
        save_matrix(out, cosines, names, decimals=_DECIMALS)
    if suggest is not None:
        save_rows(suggest, suggested_senses(opened, resolved))
    if wordnet and not any(each.sense for each in listed):
        notes.append("--wordnet has no effect, since no stimulus has a sense")
    for line in (*notes, *_report(resolved, _GAPS.get(form, "with empty cells"))):
        note(line)
    if suggest is not None:
        note(f"check the senses in {suggest}, then make the matrix again from that file")
    elif any(each.senses for each in resolved):
        note("to choose senses from their glosses, add --suggest FILE")


def _checked_outputs(
    inputs: list[str | Path | None], out: Path | None, suggest: Path | None, as_json: bool, overwrite: bool
) -> str:
    """The matrix's format. Refuses before the work, not after it."""
    from staticlookup._files.outputs import check_outputs
    from staticlookup.analysis._drawing import FIGURE_SUFFIXES, check_figure
    from staticlookup.analysis._result import format_of

    check_outputs([(out, _is_own_matrix), (suggest, lambda _: True)], inputs, overwrite)
    if suggest is not None and suggest.exists() and not overwrite:
        raise InputError(f"{suggest} exists and may hold your corrections; name a new file, or give --overwrite")
    if format_of(suggest) not in ("csv", "xlsx"):
        raise InputError(f"cannot write {suggest}: the suggested senses go in a .csv or .xlsx file")
    form = "figure" if out and out.suffix.lower() in FIGURE_SUFFIXES else format_of(out)
    if as_json and form != "csv":
        raise InputError(f"--json writes JSON, which {out} would not be; end its name in .json, or leave --json out")
    if out and form == "figure":
        check_figure(out)
    return form


def _is_own_matrix(path: Path) -> bool:
    from staticlookup._files.outputs import start_of
    from staticlookup.analysis._drawing import is_own_figure
    from staticlookup.analysis._result import holds_cosines

    start = start_of(path)
    if start.startswith(b'{\n  "labels": ['):
        return b'\n  "stimuli": [' in start
    return is_own_figure(path) or holds_cosines(path, _DECIMALS)


def _write_json(file: TextIO, names: list[str], resolved: "list[Resolved]", cosines: Floats) -> None:
    """A row at a time, since the whole matrix as Python numbers would be ten times its size."""
    from staticlookup.analysis._result import plain_numbers

    explained = [(each, {**each.stimulus._asdict(), "reason": each.reason}) for each in resolved if each.reason]
    fields: dict[str, Any] = {
        "labels": names,
        "stimuli": [{**each.stimulus._asdict(), "key": each.key, "how": each.how} for each in resolved],
        "ambiguous": [
            {
                "line": each.stimulus.line,
                "word": each.stimulus.word,
                "senses": [{"key": sense.key, "synset": sense.synset, "gloss": sense.gloss} for sense in each.senses],
            }
            for each in resolved
            if each.senses
        ],
        "missing": [entry for each, entry in explained if each.vector is None],
        "doubtful": [entry for each, entry in explained if each.vector is not None],
    }
    file.write(json.dumps(fields, indent=2).removesuffix("\n}") + ',\n  "matrix": [')
    for i, row in enumerate(cosines):
        file.write(f"{',' if i else ''}\n    {json.dumps(plain_numbers(row, _DECIMALS))}")
    file.write("\n  ]\n}\n")


def _report(resolved: "list[Resolved]", gaps: str) -> Iterator[str]:
    groups: dict[str, list[str]] = {}
    for each in resolved:
        start = f"  line {each.stimulus.line}: {each.stimulus.word}"
        if each.vector is None:
            groups.setdefault(f"missing, {gaps}", []).append(f"{start}: {each.reason}")
        elif each.reason:
            groups.setdefault("doubtful, though used as given", []).append(f"{start}: {each.reason}")
        elif each.how not in ("exact", "sense", "synset"):
            found = "composed" if each.key is None else f"{each.key} ({each.how})"
            groups.setdefault("not in the table as written", []).append(f"{start} -> {found}")
        if each.senses:
            shown = ", ".join(sense.synset or sense.key for sense in each.senses[:_SENSES_SHOWN])
            more = ", ..." if len(each.senses) > _SENSES_SHOWN else ""
            heading = "ambiguous, so the word's vector stands for all its senses"
            groups.setdefault(heading, []).append(f"{start}: {len(each.senses)} senses ({shown}{more})")
    for heading, lines in sorted(groups.items()):
        yield f"{len(lines):,} {heading}:"
        yield from lines
    yield f"{sum(each.vector is not None for each in resolved):,} of {len(resolved):,} stimuli have a vector"


def rsa(
    matrices: Annotated[
        list[Path],
        Argument(
            metavar="MATRIX...",
            help="Similarities or distances: square, condensed or a list of pairs; one matrix, or one to a "
            "participant. FILE:NAME picks a variable or a worksheet.",
        ),
    ],
    stimuli: Annotated[
        Path | None, Option(metavar="FILE", help="The stimuli in the matrix's order, or with their senses.")
    ] = None,
    table: TableOption = None,
    language: LanguageOption = None,
    other: Annotated[str | None, Option(metavar="T", help="A second table, to test the difference from.")] = None,
    control: Annotated[list[Path] | None, Option(metavar="MATRIX", help="A matrix to partial out; repeatable.")] = None,
    kind: Annotated[
        str | None, Option(metavar="similarity|distance", help="What the values are; default, as the diagonal shows.")
    ] = None,
    method: Annotated[str, Option(metavar="spearman|pearson", help="The correlation.")] = "spearman",
    permutations: Annotated[int, Option(help="How often to shuffle the stimuli; 0 for no test.")] = 10_000,
    figure: Annotated[Path | None, Option(metavar="FILE", help="Also draw the scatter: .svg, .png or .pdf.")] = None,
    out: Annotated[Path | None, Option(metavar="FILE", help="Also write the pairs, or as .json the result.")] = None,
    level: LevelOption = None,
    power: PowerOption = None,
    seed: SeedOption = 0,
    word_column: WordColumnOption = None,
    sense_column: SenseColumnOption = None,
    value_column: Annotated[
        list[str] | None, Option(metavar="NAME|N", help="In a list of pairs, the values; repeat it for participants.")
    ] = None,
    id_column: Annotated[
        list[str] | None, Option(metavar="NAME|N", help="In a list of pairs, the column that names participants.")
    ] = None,
    sheet: SheetOption = None,
    encoding: EncodingOption = None,
    wordnet: WordNetOption = None,
    compose: ComposeOption = False,
    overwrite: OverwriteOption = False,
    as_json: JsonOption = False,
) -> None:
    """Compare your own matrix with the table's cosines, with an interval and a permutation test."""
    from staticlookup import analysis
    from staticlookup._errors import InputError
    from staticlookup._files.disk import expand_wildcards
    from staticlookup.analysis._drawing import check_figure, is_own_figure

    if stimuli is None and (word_column or sense_column or wordnet):
        raise InputError("--word-column, --sense-column and --wordnet describe the file that --stimuli names")
    matrices, control = ([*map(Path, expand_wildcards(paths))] for paths in (matrices, control))
    files = [(figure, is_own_figure), *analysis.Rsa._files(out)]
    check_outputs(files, [*matrices, *control, stimuli], [table, language, other], overwrite)
    if figure:
        check_figure(figure)
    result = analysis.rsa(
        [
            analysis.File(
                path, value_columns=value_column or (), id_columns=id_column or (), sheet=sheet, encoding=encoding
            )
            for path in matrices
        ],
        stimuli
        and analysis.File(
            stimuli, word_column=word_column, sense_column=sense_column, encoding=encoding, wordnet=wordnet
        ),
        table=in_language(table, language),
        other=other,
        controls=[analysis.File(path, encoding=encoding) for path in control],
        kind=kind,
        method=method,
        permutations=permutations,
        seed=seed,
        power=power,
        level=level,
        compose=compose,
    )
    if as_json:
        show_json(result.to_dict())
    else:
        show_columns(list(_summary(result)))
    show_notes(result)
    if figure:
        result.save_figure(figure, overwrite=True)
    if out:
        result.save(out, overwrite=True)


def _summary(result: "Rsa") -> Iterator[list[str]]:
    def with_interval(score: float, low: float, high: float) -> str:
        return f"{score:z.3f}, 95% interval {low:z.3f} to {high:z.3f}"

    name = f"{'partial ' if result.settings['controls'] else ''}{result.settings['method'].title()}"
    yield [name, with_interval(result.score, result.low, result.high)]
    if result.p is not None:
        yield ["p", f"{result.p:.2g}, by {result.settings['permutations']:,} permutations"]
    if result.noise_ceiling:
        yield ["noise ceiling", "{:z.3f} to {:z.3f}".format(*result.noise_ceiling)]
    if other := result.comparison:
        yield ["other table", with_interval(other.score, other.low, other.high)]
        yield [
            "difference",
            f"{with_interval(other.difference, other.difference_low, other.difference_high)}, p {other.p:.2g}",
        ]
    people = f", {len(result.scores):,} participants" if len(result.scores) > 1 else ""
    yield ["data", f"{result.objects:,} stimuli, {result.pairs:,} pairs{people}"]
