"""`staticlookup rsa`."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from staticlookup._cli.analysis.shared import (
    LevelOption,
    PowerOption,
    SeedOption,
    SenseColumnOption,
    check_outputs,
    show_notes,
)
from staticlookup._cli.opening import in_language
from staticlookup._terminal import (
    ComposeOption,
    EncodingOption,
    JsonOption,
    LanguageOption,
    OverwriteOption,
    SheetOption,
    TableOption,
    WordColumnOption,
    WordNetOption,
    show_columns,
    show_json,
)

if TYPE_CHECKING:
    from staticlookup.analysis import Rsa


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
    from staticlookup._report.figures import check_figure, is_own_figure
    from staticlookup._userfiles.places import expand_wildcards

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
