"""`staticlookup matrix`, `rsa`, `vectors`, `predict`, `project`, `figure`, `fluency`, `dat` and `methods`."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

from typer import Argument, Option

from staticlookup._cli.options import (
    ComposeOption,
    EncodingOption,
    JsonOption,
    LanguageOption,
    OverwriteOption,
    SheetOption,
    TableChoice,
    TableOption,
    WordColumnOption,
    WordNetOption,
    note,
    show_columns,
    show_json,
    table_places,
)
from staticlookup._errors import InputError
from staticlookup._text.normalise import printable

if TYPE_CHECKING:
    from staticlookup._files.outputs import Recogniser
    from staticlookup.analysis import File, Result, Rsa

StimuliArgument = Annotated[Path, Argument(help="A file with a word, and optionally its sense, to a row.")]
OutArgument = Annotated[
    Path | None, Argument(help="A .csv, .xlsx, .npy, .mat or .json file to write; default, standard output.")
]
PowerOption = Annotated[
    float | None, Option(help="Centre the stimuli and raise their spectrum: 2 brings out broad categories.")
]
ColourOption = Annotated[
    str | None, Option("--colour", "--color", metavar="NAME", help="A column of your study, to colour the figure by.")
]
SeedOption = Annotated[int, Option(help="The seed of what is random.")]
ListsArgument = Annotated[Path, Argument(help="A response to a row, in the order given; or a list to a row.")]
ScoresArgument = Annotated[
    Path | None, Argument(help="A .csv, .xlsx or .json file to write; default, standard output.")
]

_NORMS_SHOWN = 20


class Shared(NamedTuple):
    """How the stimuli get their vectors, and how the result is written."""

    table: TableOption = None
    language: LanguageOption = None
    level: Annotated[
        str | None,
        Option(
            "--level", metavar="LEVEL", help="word, sense, concept or synset; default, each stimulus as it is given."
        ),
    ] = None
    compose: ComposeOption = False
    overwrite: OverwriteOption = False
    as_json: JsonOption = False

    def arguments(self) -> dict[str, Any]:
        return {"table": TableChoice(self.table, self.language).source(), "level": self.level, "compose": self.compose}

    def check(
        self, files: "list[tuple[Path | None, Recogniser]]", *inputs: Path | None, other: str | None = None
    ) -> None:
        """Refuses before the work, not after it. `other` is a second table."""
        from staticlookup._files.outputs import check_outputs
        from staticlookup.analysis._inputs import as_file
        from staticlookup.analysis._result import format_of

        for path, _ in files:
            format_of(path)
        read = [file.path for file in map(as_file, inputs) if file]
        check_outputs(files, [*read, *table_places(self.table, self.language, other)], self.overwrite)

    def deliver(self, result: "Result", out: Path | None) -> None:
        """The data go to `out`, which `check` has passed, or else to standard output."""
        if out:
            result.save(out, overwrite=True)
        if self.as_json:
            show_json(result.to_dict(arrays=out is None))
        elif not out:
            result._write(None)
        show_notes(result)


class StimuliChoice(NamedTuple):
    word_column: WordColumnOption = None
    sense_column: Annotated[str | None, Option(metavar="NAME|N", help="The column of the senses.")] = None
    sheet: SheetOption = None
    encoding: EncodingOption = None
    wordnet: WordNetOption = None

    def file(self, path: Path, value_columns: Sequence[str] = ()) -> "File":
        from staticlookup.analysis import File

        return File(path, value_columns=value_columns, **self._asdict())


class _Responses(NamedTuple):
    word_column: Annotated[
        str | None, Option(metavar="NAME|N", help="The column of the responses, or several: 3,5,6 or Q1_1:Q1_7.")
    ] = None
    id_column: Annotated[
        list[str] | None, Option(metavar="NAME|N", help="A column that tells one list from another; repeatable.")
    ] = None
    sheet: SheetOption = None
    encoding: EncodingOption = None

    def file(self, path: Path) -> "File":
        from staticlookup.analysis import File

        word_column, ids, sheet, encoding = self
        return File(path, word_column=word_column, id_columns=ids or (), sheet=sheet, encoding=encoding)


def show_notes(result: "Result") -> None:
    for line in result.notes:
        note(line)
    found = sum(each.how != "missing" for each in result.stimuli)
    note(f"{found:,} of {len(result.stimuli):,} have a vector; staticlookup {result.version}, table {result.digest}")


def matrix(
    stimuli: Annotated[Path, Argument(help="A sheet with a word, and optionally its sense, to a row.")],
    out: Annotated[
        Path | None,
        Argument(help="A .npy, .mat or .xlsx file, a .png, .svg or .pdf heat map, or else CSV; default, print it."),
    ] = None,
    *,
    chosen: TableChoice,
    power: PowerOption = None,
    reading: StimuliChoice,
    suggest: Annotated[
        Path | None,
        Option(metavar="FILE", help="Also write the stimuli with a likely sense each, to correct and use again."),
    ] = None,
    compose: ComposeOption = False,
    overwrite: OverwriteOption = False,
    as_json: JsonOption = False,
) -> None:
    """Turn a file of stimuli into a matrix of cosines, and list the ambiguous and the missing ones."""
    from staticlookup.analysis._cosines import MatrixFiles

    files = MatrixFiles(out, suggest, as_json)
    files.check([stimuli, *table_places(*chosen)], overwrite)
    for line in files.write(reading.file(stimuli), chosen.load(), power, compose):
        note(line)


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
    *,
    other: Annotated[str | None, Option(metavar="T", help="A second table, to test the difference from.")] = None,
    control: Annotated[list[Path] | None, Option(metavar="MATRIX", help="A matrix to partial out; repeatable.")] = None,
    kind: Annotated[
        str | None, Option(metavar="similarity|distance", help="What the values are; default, as the diagonal shows.")
    ] = None,
    method: Annotated[str, Option(metavar="spearman|pearson", help="The correlation.")] = "spearman",
    permutations: Annotated[int, Option(help="How often to shuffle the stimuli; 0 for no test.")] = 10_000,
    figure: Annotated[Path | None, Option(metavar="FILE", help="Also draw the scatter: .svg, .png or .pdf.")] = None,
    colour: ColourOption = None,
    out: Annotated[Path | None, Option(metavar="FILE", help="Also write the pairs, or as .json the result.")] = None,
    power: PowerOption = None,
    seed: SeedOption = 0,
    reading: StimuliChoice,
    value_column: Annotated[
        list[str] | None, Option(metavar="NAME|N", help="In a list of pairs, the values; repeat it for participants.")
    ] = None,
    id_column: Annotated[
        list[str] | None, Option(metavar="NAME|N", help="In a list of pairs, the column that names participants.")
    ] = None,
    shared: Shared,
) -> None:
    """Compare your own matrix with the table's cosines, with an interval and a permutation test."""
    from staticlookup import analysis
    from staticlookup._files.disk import expand_wildcards
    from staticlookup.analysis._figure import check_figure, is_own_figure

    if stimuli is None and (reading.word_column or reading.sense_column or reading.wordnet):
        raise InputError("--word-column, --sense-column and --wordnet describe the file that --stimuli names")
    if colour and not figure:
        raise InputError("--colour is for the scatter that --figure draws")
    matrices, control = ([*map(Path, expand_wildcards(paths))] for paths in (matrices, control))
    files = [(figure, is_own_figure), *analysis.Rsa._files(out)]
    shared.check(files, *matrices, *control, stimuli, other=other)
    if figure:
        check_figure(figure)
    columns: dict[str, Any] = {"value_columns": value_column or (), "id_columns": id_column or ()}
    result = analysis.rsa(
        [analysis.File(path, **columns, sheet=reading.sheet, encoding=reading.encoding) for path in matrices],
        stimuli and reading._replace(sheet=None).file(stimuli),
        other=other,
        controls=[analysis.File(path, encoding=reading.encoding) for path in control],
        kind=kind,
        method=method,
        permutations=permutations,
        seed=seed,
        power=power,
        **shared.arguments(),
    )
    if shared.as_json:
        show_json(result.to_dict())
    else:
        show_columns(list(_summary(result)))
    show_notes(result)
    if figure:
        result.save_figure(figure, colour=colour, overwrite=True)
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


def vectors(stimuli: StimuliArgument, out: OutArgument = None, *, reading: StimuliChoice, shared: Shared) -> None:
    """Write a row to each stimulus, in the file's order, and in OUT.json how each was found."""
    from staticlookup import analysis

    shared.check(analysis.StimulusVectors._files(out), stimuli)
    shared.deliver(analysis.vectors(reading.file(stimuli), **shared.arguments()), out)


def predict(
    norms: Annotated[Path, Argument(help="A word and its values to a row, or a word and one of its features.")],
    out: Annotated[Path | None, Argument(help="Where to write predictions: .csv, .xlsx, .npy, .mat or .json.")] = None,
    words: Annotated[Path | None, Option(metavar="FILE", help="Predict for these; default, for every word.")] = None,
    value_column: Annotated[
        list[str] | None, Option(metavar="NAME|N", help="A norm to predict; repeatable. Default, all the numbers.")
    ] = None,
    *,
    seed: SeedOption = 0,
    reading: StimuliChoice,
    shared: Shared,
) -> None:
    """Predict norms, such as concreteness, for every word, and test that on rated words that are held out."""
    from staticlookup import analysis
    from staticlookup._report import Grid

    shared.check(analysis.Prediction._files(out), norms, words)
    file = reading.file(norms, value_column or ())
    wanted = analysis.File(words, encoding=reading.encoding, wordnet=reading.wordnet) if words else None if out else ()
    result = analysis.predict(file, wanted, seed=seed, **shared.arguments())
    prints_predictions = words is not None and out is None
    if not shared.as_json:
        tested = [each for each in result.norms if each.score == each.score] or result.norms
        rows = [list(vars(each).values()) for each in tested[:_NORMS_SHOWN]]
        lines = list(Grid(["norm", "rated", "held-out r", "low", "high", "Spearman", "error"], rows).lines())
        if len(result.norms) > 1:
            more = "; --json lists all" if len(rows) < len(result.norms) else ""
            lines.append(f"mean held-out r of {len(tested):,}: {result.score:z.3f}{more}")
        for line in lines:
            (note if prints_predictions else print)(printable(line))
    if out or shared.as_json or prints_predictions:
        shared.deliver(result, out)
    else:
        show_notes(result)
        note("for the predictions themselves, name a file to write, or give --words")


def project(
    stimuli: StimuliArgument,
    low: Annotated[list[str], Option(metavar="WORD,...", help="The poles at the scale's low end, such as small,tiny.")],
    high: Annotated[list[str], Option(metavar="WORD,...", help="Those at its high end, such as large,huge.")],
    out: OutArgument = None,
    *,
    reading: StimuliChoice,
    shared: Shared,
) -> None:
    """Place each stimulus on a scale from one set of poles, at -1, to another, at 1."""
    from staticlookup import analysis

    shared.check(analysis.Projection._files(out), stimuli)
    starts, ends = ([pole.strip() for text in side for pole in text.split(",") if pole.strip()] for side in (low, high))
    shared.deliver(analysis.project(reading.file(stimuli), starts, ends, **shared.arguments()), out)


def figure(
    kind: Annotated[str, Argument(help="heatmap, dendrogram, mds or tsne.")],
    stimuli: StimuliArgument,
    out: Annotated[Path, Argument(help="A .svg, .png or .pdf file to write.")],
    *,
    colour: ColourOption = None,
    power: PowerOption = None,
    seed: SeedOption = 0,
    reading: StimuliChoice,
    shared: Shared,
) -> None:
    """Draw how the table arranges the stimuli: a heat map, a dendrogram, or an MDS or t-SNE map."""
    from staticlookup import analysis
    from staticlookup.analysis._figure import is_own_figure

    shared.check([(out, is_own_figure)], stimuli)
    file = reading.file(stimuli)
    result = analysis.figure(
        kind, file, out, colour=colour, power=power, seed=seed, overwrite=True, **shared.arguments()
    )
    if shared.as_json:
        show_json(result.to_dict())
    show_notes(result)


def fluency(
    lists: ListsArgument,
    out: ScoresArgument = None,
    steps: Annotated[Path | None, Option(metavar="FILE", help="Also write a row to each response.")] = None,
    threshold: Annotated[
        float | None, Option(help="A switch is a cosine below this; default, one below those on both sides of it.")
    ] = None,
    *,
    reading: _Responses,
    shared: Shared,
) -> None:
    """Score verbal fluency lists: their steps, clusters and switches."""
    from staticlookup import analysis

    # The steps' columns depend on the study's, so `save_steps` tells an earlier output from another file.
    shared.check([*analysis.Fluency._files(out), (steps, lambda _: True)], lists)
    result = analysis.fluency(reading.file(lists), threshold=threshold, **shared.arguments())
    if steps:
        result.save_steps(steps, overwrite=shared.overwrite)
    shared.deliver(result, out)


def dat(
    lists: ListsArgument,
    out: ScoresArgument = None,
    count: Annotated[int, Option(help="How many of each list's known and distinct words to use.")] = 7,
    *,
    reading: _Responses,
    shared: Shared,
) -> None:
    """Score the divergent association task: how far apart each participant's words are."""
    from staticlookup import analysis

    shared.check(analysis.DivergentAssociation._files(out), lists)
    shared.deliver(analysis.divergent_association(reading.file(lists), count=count, **shared.arguments()), out)


def methods(
    result: Annotated[Path | None, Argument(help="An analysis's JSON, to describe that too.")] = None,
    *,
    chosen: TableChoice,
    as_json: JsonOption = False,
) -> None:
    """Print a paragraph for a methods section, and the sources to credit."""
    from staticlookup import analysis

    described = analysis.methods(result, table=chosen.source())
    if as_json:
        show_json(vars(described))
    else:
        show_columns([[described.text], [""], ["Sources to credit:"]])
        show_columns([["-", source] for source in described.sources])
