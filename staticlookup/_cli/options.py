"""What both command lines share: options, printing, and errors without a traceback."""

import inspect
import io
import json
import os
import shutil
import sys
import textwrap
from collections import Counter
from collections.abc import Callable, Sequence
from functools import wraps
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import typer
from typer.core import TyperCommand, TyperOption

from staticlookup._errors import StaticLookupError
from staticlookup._sources.opening import installed_languages
from staticlookup._store.manifest import BUNDLED
from staticlookup._table import Table, load
from staticlookup._text.normalise import printable, printable_lines

TableOption = Annotated[
    str | None,
    typer.Option(metavar="T", help="A folder, a vector file or OWNER/NAME[@REVISION]; default, the bundled table."),
]
LanguageOption = Annotated[
    str | None,
    typer.Option(
        metavar="CODE", help="Another language of the table, such as es, or the folder of one that you built."
    ),
]
WordNetAloneOption = Annotated[
    str | None,
    typer.Option(metavar="VERSION", help="Only this WordNet's senses, such as 3.0, and none that the table adds."),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON.")]
OverwriteOption = Annotated[
    bool, typer.Option("--overwrite", help="Replace a file that is not an earlier output of this command.")
]
ComposeOption = Annotated[bool, typer.Option("--compose", help="Make up a vector for an unknown word from its parts.")]
WordNetOption = Annotated[
    str | None,
    typer.Option(metavar="VERSION", help="The WordNet that your offsets and synset names are from, to be checked."),
]
EncodingOption = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="The file's encoding, such as cp1252, if it is not UTF-8 or UTF-16."),
]
SheetOption = Annotated[
    str | None,
    typer.Option("--sheet", metavar="NAME|N", help="A spreadsheet's worksheet; default, the first that is filled."),
]
WordColumnOption = Annotated[
    str | None, typer.Option(metavar="NAME|N", help="The column of the words: its heading, or its number from 1.")
]
TopnOption = Annotated[int, typer.Option("--topn", "-n", min=1, metavar="N", help="How many answers.")]

_NARROWEST_TEXT = 30


class TableChoice(NamedTuple):
    table: TableOption = None
    language: LanguageOption = None

    def load(self) -> Table:
        return load(self.table) if self.language is None else load(self.table).language(self.language)

    def source(self) -> Table | str | None:
        """Returns the argument for a function that opens the table itself, or finds its own where none is named."""
        return self.table if self.language is None else self.load()


class SheetChoice(NamedTuple):
    word_column: WordColumnOption = None
    encoding: EncodingOption = None
    sheet: SheetOption = None


def show(text: str) -> None:
    print(printable_lines(text))


def show_json(value: Any) -> None:
    print(json.dumps(value, indent=2))


def show_columns(rows: Sequence[Sequence[str]]) -> None:
    """Prints aligned columns. In a terminal the last one wraps under itself."""
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)][:-1]
    indent = sum(widths) + 2 * len(widths)
    room = shutil.get_terminal_size().columns - indent if sys.stdout.isatty() else sys.maxsize
    for *leading, last in cells:
        start = "".join(cell.ljust(width + 2) for cell, width in zip(leading, widths, strict=True))
        if room < _NARROWEST_TEXT and len(last) > room:
            print(start.rstrip())
            print(
                textwrap.fill(
                    last, max(room + indent, _NARROWEST_TEXT), initial_indent="    ", subsequent_indent="    "
                )
            )
        else:
            print((start + ("\n" + " " * indent).join(textwrap.wrap(last, max(room, 1)))).rstrip())


def note(message: str) -> None:
    print(printable(message), file=sys.stderr)


class _Command(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Typer would keep the last of an option's values, and drop the others without a word."""
        _, _, given = self.make_parser(ctx).parse_args(list(args))
        for option, count in Counter(given).items():
            if count > 1 and isinstance(option, TyperOption) and not (option.multiple or option.is_flag):
                ctx.fail(f"{option.opts[0]} is given {count} times, but takes one value; give it once")
        return super().parse_args(ctx, args)


class App(typer.Typer):
    """A program of commands. A command's parameter may be a named tuple of options that several commands share."""

    def __init__(self, summary: str) -> None:
        super().__init__(
            no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None
        )
        self.callback(help=summary)(_options)

    def add(self, function: Callable[..., None], name: str | None = None) -> None:
        self.command(name, cls=_Command)(_with_shared_options(function))

    def run(self) -> None:
        # On Windows a pipe or a file is written in a code page, which lacks most of Unicode.
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")
        # Its shells leave `~` to the program.
        home = ("~/", f"~{os.sep}")
        arguments = [str(Path(each).expanduser()) if each.startswith(home) else each for each in sys.argv[1:]]
        try:
            # There, Typer would expand wildcards and variables in every argument, even in a query or a quoted glob.
            self(arguments, windows_expand_args=False)
        except (StaticLookupError, OSError) as error:
            sys.exit(printable_lines(f"error: {error}"))
        except MemoryError:
            sys.exit("error: out of memory; use a smaller input, or a machine or job with more memory")


def _with_shared_options(function: Callable[..., None]) -> Callable[..., None]:
    """Shows Typer the fields of each named tuple as parameters, and gathers their values again."""
    parameters: list[inspect.Parameter] = []
    shared: dict[str, Any] = {}
    for name, parameter in inspect.signature(function).parameters.items():
        if isinstance(parameter.annotation, type) and hasattr(parameter.annotation, "_fields"):
            shared[name] = parameter.annotation
            parameters += inspect.signature(parameter.annotation).parameters.values()
        else:
            parameters.append(parameter)

    @wraps(function)
    def command(**given: Any) -> None:
        gathered = {name: kind(*map(given.pop, kind._fields)) for name, kind in shared.items()}
        function(**given, **gathered)

    signature = inspect.Signature([each.replace(kind=each.KEYWORD_ONLY) for each in parameters])
    command.__signature__ = signature  # type: ignore[attr-defined]
    return command


def _show_version(is_wanted: bool) -> None:
    if is_wanted:
        from importlib.metadata import version

        print(version("staticlookup"))  # the builder is released with the same
        raise typer.Exit


def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None: ...


def table_places(*names: str | None) -> list[str | Path | None]:
    """Lists the inputs that `--table`, `--language` and the like stand for, with the tables that are installed."""
    return [*names, BUNDLED, *installed_languages().values()]
