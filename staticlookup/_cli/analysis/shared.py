"""The options and the output that the analyses share."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from staticlookup._cli.opening import table_places
from staticlookup._terminal import note, show_json

if TYPE_CHECKING:
    from staticlookup._userfiles.outputs import Recogniser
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


def check_outputs(
    files: "list[tuple[Path | None, Recogniser]]",
    inputs: Iterable[Path | None],
    tables: list[str | None],
    overwrite: bool,
) -> None:
    """Refuse before the work, not after it."""
    from staticlookup._userfiles import outputs
    from staticlookup._userfiles.saving import format_of
    from staticlookup.analysis._inputs import as_file

    for path, _ in files:
        format_of(path)
    read = [file.path for file in map(as_file, inputs) if file]
    outputs.check_outputs(files, [*read, *table_places(*tables)], overwrite)


def deliver(result: "Result", out: Path | None, as_json: bool) -> None:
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
