"""`staticlookup vectors`, `predict`, `project`, `figure`, `fluency`, `dat` and `methods`."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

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
    show_columns,
    show_json,
    table_places,
)
from staticlookup._text.normalise import printable

if TYPE_CHECKING:
    from staticlookup._files.outputs import Recogniser
    from staticlookup.analysis import Result

StimuliArgument = Annotated[Path, Argument(help="A file with a word, and optionally its sense, to a row.")]
OutArgument = Annotated[
    Path | None, Argument(help="A .csv, .xlsx, .npy, .mat or .json file to write; default, standard output.")
]
LevelOption = Annotated[
    str | None,
    Option("--level", metavar="LEVEL", help="word, sense, concept or synset; default, each stimulus as it is given."),
]
SenseColumnOption = Annotated[str | None, Option(metavar="NAME|N", help="The column of the senses.")]
PowerOption = Annotated[
    float | None, Option(help="Centre the stimuli and raise their spectrum: 2 brings out broad categories.")
]
SeedOption = Annotated[int, Option(help="The seed of what is random.")]

_NORMS_SHOWN = 20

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


def check_outputs(
    files: "list[tuple[Path | None, Recogniser]]",
    inputs: Iterable[Path | None],
    tables: list[str | None],
    overwrite: bool,
) -> None:
    """Refuse before the work, not after it."""
    from staticlookup._files import outputs
    from staticlookup.analysis._inputs import as_file
    from staticlookup.analysis._result import format_of

    for path, _ in files:
        format_of(path)
    read = [file.path for file in map(as_file, inputs) if file]
    outputs.check_outputs(files, [*read, *table_places(*tables)], overwrite)


def _deliver(result: "Result", out: Path | None, as_json: bool) -> None:
    """The data go to `out`, or else to standard output. `check_outputs` has passed it."""
    if out:
        result.save(out, overwrite=True)
    if as_json:
        show_json(result.to_dict(arrays=out is None))
    elif not out:
        result._write(None)
    show_notes(result)


def show_notes(result: "Result") -> None:
    for line in result.notes:
        note(line)
    found = sum(each.how != "missing" for each in result.stimuli)
    note(f"{found:,} of {len(result.stimuli):,} have a vector; staticlookup {result.version}, table {result.digest}")


def vectors(
    stimuli: StimuliArgument,
    out: OutArgument = None,
    table: TableOption = None,
    language: LanguageOption = None,
    level: LevelOption = None,
    word_column: WordColumnOption = None,
    sense_column: SenseColumnOption = None,
    sheet: SheetOption = None,
    encoding: EncodingOption = None,
    wordnet: WordNetOption = None,
    compose: ComposeOption = False,
    overwrite: OverwriteOption = False,
    as_json: JsonOption = False,
) -> None:
    """Write a row to each stimulus, in the file's order, and in OUT.json how each was found."""
    from staticlookup import analysis

    check_outputs(analysis.StimulusVectors._files(out), [stimuli], [table, language], overwrite)
    file = analysis.File(
        stimuli, word_column=word_column, sense_column=sense_column, sheet=sheet, encoding=encoding, wordnet=wordnet
    )
    _deliver(analysis.vectors(file, table=in_language(table, language), level=level, compose=compose), out, as_json)


def predict(
    norms: Annotated[Path, Argument(help="A word and its values to a row, or a word and one of its features.")],
    out: Annotated[Path | None, Argument(help="Where to write predictions: .csv, .xlsx, .npy, .mat or .json.")] = None,
    words: Annotated[Path | None, Option(metavar="FILE", help="Predict for these; default, for every word.")] = None,
    value_column: Annotated[
        list[str] | None, Option(metavar="NAME|N", help="A norm to predict; repeatable. Default, all the numbers.")
    ] = None,
    table: TableOption = None,
    language: LanguageOption = None,
    level: LevelOption = None,
    seed: SeedOption = 0,
    word_column: WordColumnOption = None,
    sense_column: SenseColumnOption = None,
    sheet: SheetOption = None,
    encoding: EncodingOption = None,
    wordnet: WordNetOption = None,
    compose: ComposeOption = False,
    overwrite: OverwriteOption = False,
    as_json: JsonOption = False,
) -> None:
    """Predict norms, such as concreteness, for every word, and test that on rated words that are held out."""
    from staticlookup import analysis
    from staticlookup._report.page import Grid

    check_outputs(analysis.Prediction._files(out), [norms, words], [table, language], overwrite)
    file = analysis.File(
        norms,
        word_column=word_column,
        sense_column=sense_column,
        value_columns=value_column or (),
        sheet=sheet,
        encoding=encoding,
        wordnet=wordnet,
    )
    wanted = analysis.File(words, encoding=encoding, wordnet=wordnet) if words else None if out else ()
    result = analysis.predict(file, wanted, table=in_language(table, language), seed=seed, level=level, compose=compose)
    prints_predictions = words is not None and out is None
    if not as_json:
        tested = [each for each in result.norms if each.score == each.score] or result.norms
        rows = [list(vars(each).values()) for each in tested[:_NORMS_SHOWN]]
        lines = list(Grid(["norm", "rated", "held-out r", "low", "high", "Spearman", "error"], rows).lines())
        if len(result.norms) > 1:
            more = "; --json lists all" if len(rows) < len(result.norms) else ""
            lines.append(f"mean held-out r of {len(tested):,}: {result.score:z.3f}{more}")
        for line in lines:
            (note if prints_predictions else print)(printable(line))
    if out or as_json or prints_predictions:
        _deliver(result, out, as_json)
    else:
        show_notes(result)
        note("for the predictions themselves, name a file to write, or give --words")


def project(
    stimuli: StimuliArgument,
    low: Annotated[list[str], Option(metavar="WORD,...", help="The poles at the scale's low end, such as small,tiny.")],
    high: Annotated[list[str], Option(metavar="WORD,...", help="Those at its high end, such as large,huge.")],
    out: OutArgument = None,
    table: TableOption = None,
    language: LanguageOption = None,
    level: LevelOption = None,
    word_column: WordColumnOption = None,
    sense_column: SenseColumnOption = None,
    sheet: SheetOption = None,
    encoding: EncodingOption = None,
    wordnet: WordNetOption = None,
    compose: ComposeOption = False,
    overwrite: OverwriteOption = False,
    as_json: JsonOption = False,
) -> None:
    """Place each stimulus on a scale from one set of poles, at -1, to another, at 1."""
    from staticlookup import analysis

    check_outputs(analysis.Projection._files(out), [stimuli], [table, language], overwrite)
    file = analysis.File(
        stimuli, word_column=word_column, sense_column=sense_column, sheet=sheet, encoding=encoding, wordnet=wordnet
    )
    starts, ends = ([pole.strip() for text in side for pole in text.split(",") if pole.strip()] for side in (low, high))
    _deliver(
        analysis.project(file, starts, ends, table=in_language(table, language), level=level, compose=compose),
        out,
        as_json,
    )


def figure(
    kind: Annotated[str, Argument(help="heatmap, dendrogram, mds or tsne.")],
    stimuli: StimuliArgument,
    out: Annotated[Path, Argument(help="A .svg, .png or .pdf file to write.")],
    table: TableOption = None,
    language: LanguageOption = None,
    level: LevelOption = None,
    power: PowerOption = None,
    seed: SeedOption = 0,
    word_column: WordColumnOption = None,
    sense_column: SenseColumnOption = None,
    sheet: SheetOption = None,
    encoding: EncodingOption = None,
    wordnet: WordNetOption = None,
    compose: ComposeOption = False,
    overwrite: OverwriteOption = False,
    as_json: JsonOption = False,
) -> None:
    """Draw how the table arranges the stimuli: a heat map, a dendrogram, or an MDS or t-SNE map."""
    from staticlookup import analysis
    from staticlookup.analysis._drawing import is_own_figure

    check_outputs([(out, is_own_figure)], [stimuli], [table, language], overwrite)
    file = analysis.File(
        stimuli, word_column=word_column, sense_column=sense_column, sheet=sheet, encoding=encoding, wordnet=wordnet
    )
    result = analysis.figure(
        kind,
        file,
        out,
        table=in_language(table, language),
        power=power,
        seed=seed,
        level=level,
        compose=compose,
        overwrite=True,
    )
    if as_json:
        show_json(result.to_dict())
    show_notes(result)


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
    _deliver(result, out, as_json)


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
    _deliver(
        analysis.divergent_association(
            file, table=in_language(table, language), count=count, level=level, compose=compose
        ),
        out,
        as_json,
    )


def methods(
    result: Annotated[Path | None, Argument(help="An analysis's JSON, to describe that too.")] = None,
    table: TableOption = None,
    language: LanguageOption = None,
    as_json: JsonOption = False,
) -> None:
    """Print a paragraph for a methods section, and the sources to credit."""
    from staticlookup import analysis

    described = analysis.methods(result, table=in_language(table, language))
    if as_json:
        show_json(vars(described))
    else:
        show_columns([[described.text], [""], ["Sources to credit:"]])
        show_columns([["-", source] for source in described.sources])
