"""`staticlookup vectors`, `predict`, `project` and `figure`, which each take a word to a row."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from staticlookup._cli.analysis.shared import (
    LevelOption,
    OutArgument,
    PowerOption,
    SeedOption,
    SenseColumnOption,
    StimuliArgument,
    check_outputs,
    deliver,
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
    note,
    show_json,
)
from staticlookup._text.printing import printable

_NORMS_SHOWN = 20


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
    deliver(analysis.vectors(file, table=in_language(table, language), level=level, compose=compose), out, as_json)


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
    from staticlookup._report.blocks import Grid, terminal_lines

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
        lines = list(
            terminal_lines(Grid("", ["norm", "rated", "held-out r", "low", "high", "Spearman", "error"], rows))
        )
        if len(result.norms) > 1:
            more = "; --json lists all" if len(rows) < len(result.norms) else ""
            lines.append(f"mean held-out r of {len(tested):,}: {result.score:z.3f}{more}")
        for line in lines:
            (note if prints_predictions else print)(printable(line))
    if out or as_json or prints_predictions:
        deliver(result, out, as_json)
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
    deliver(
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
    from staticlookup._report.figures import is_own_figure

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
