"""`staticlookup fluency` and `dat`, which score participants' lists of words."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from staticlookup._cli.analysis.shared import LevelOption, check_outputs, deliver
from staticlookup._cli.opening import in_language
from staticlookup._terminal import (
    ComposeOption,
    EncodingOption,
    JsonOption,
    LanguageOption,
    OverwriteOption,
    SheetOption,
    TableOption,
)

ListsArgument = Annotated[Path, Argument(help="A response to a row, in the order given; or a list to a row.")]
ScoresArgument = Annotated[
    Path | None, Argument(help="A .csv, .xlsx or .json file to write; default, standard output.")
]
ResponseColumnOption = Annotated[
    str | None, Option(metavar="NAME|N", help="The column of the responses, or several: 3,5,6 or Q1_1:Q1_7.")
]
IdColumnOption = Annotated[
    list[str] | None, Option(metavar="NAME|N", help="A column that tells one list from another; repeatable.")
]


def fluency(
    lists: ListsArgument,
    out: ScoresArgument = None,
    steps: Annotated[Path | None, Option(metavar="FILE", help="Also write a row to each response.")] = None,
    threshold: Annotated[
        float | None, Option(help="A switch is a cosine below this; default, one below those on both sides of it.")
    ] = None,
    table: TableOption = None,
    language: LanguageOption = None,
    level: LevelOption = None,
    word_column: ResponseColumnOption = None,
    id_column: IdColumnOption = None,
    sheet: SheetOption = None,
    encoding: EncodingOption = None,
    compose: ComposeOption = False,
    overwrite: OverwriteOption = False,
    as_json: JsonOption = False,
) -> None:
    """Score verbal fluency lists: their steps, clusters and switches."""
    from staticlookup import analysis
    from staticlookup.analysis._fluency import is_own_steps

    files = [*analysis.Fluency._files(out), (steps, is_own_steps)]
    check_outputs(files, [lists], [table, language], overwrite)
    file = analysis.File(lists, word_column=word_column, id_columns=id_column or (), sheet=sheet, encoding=encoding)
    result = analysis.fluency(
        file, table=in_language(table, language), threshold=threshold, level=level, compose=compose
    )
    if steps:
        result.save_steps(steps, overwrite=True)
    deliver(result, out, as_json)


def dat(
    lists: ListsArgument,
    out: ScoresArgument = None,
    count: Annotated[int, Option(help="How many of each list's known and distinct words to use.")] = 7,
    table: TableOption = None,
    language: LanguageOption = None,
    level: LevelOption = None,
    word_column: ResponseColumnOption = None,
    id_column: IdColumnOption = None,
    sheet: SheetOption = None,
    encoding: EncodingOption = None,
    compose: ComposeOption = False,
    overwrite: OverwriteOption = False,
    as_json: JsonOption = False,
) -> None:
    """Score the divergent association task: how far apart each participant's words are."""
    from staticlookup import analysis

    check_outputs(analysis.DivergentAssociation._files(out), [lists], [table, language], overwrite)
    file = analysis.File(lists, word_column=word_column, id_columns=id_column or (), sheet=sheet, encoding=encoding)
    deliver(
        analysis.divergent_association(
            file, table=in_language(table, language), count=count, level=level, compose=compose
        ),
        out,
        as_json,
    )
