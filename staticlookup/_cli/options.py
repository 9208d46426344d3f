"""What both command lines share: options, printing, and errors without a traceback."""

import io
import json
import os
import shutil
import sys
import textwrap
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperOption

from staticlookup._errors import StaticLookupError
from staticlookup._sources.names import BUNDLED
from staticlookup._sources.opening import installed_languages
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

_NARROWEST_TEXT = 30


def show(text: str) -> None:
    print(printable_lines(text))


def show_json(value: Any) -> None:
    print(json.dumps(value, indent=2))


def show_columns(rows: Sequence[Sequence[str]]) -> None:
    """Aligned columns. In a terminal the last one wraps under itself."""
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


def sizes(parts: Mapping[str, int]) -> str:
    return ", ".join(f"{count:,} {name}" for name, count in parts.items())


def megabytes(folder: Path) -> str:
    return f"{sum(path.stat().st_size for path in folder.iterdir()) / 1e6:,.1f} MB"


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


class _App(typer.Typer):
    def command(self, name: str | None = None, **settings: Any) -> Any:
        settings.setdefault("cls", _Command)
        return super().command(name, **settings)


def _show_version(is_wanted: bool) -> None:
    if is_wanted:
        from importlib.metadata import version

        print(version("staticlookup"))  # the builder is released with the same
        raise typer.Exit


def new_app(summary: str) -> typer.Typer:
    app = _App(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)

    @app.callback(help=summary)
    def options(
        version: Annotated[
            bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Print the version.")
        ] = False,
    ) -> None: ...

    return app


def _with_home(argument: str) -> str:
    """The shells of Windows leave `~` to the program."""
    return str(Path(argument).expanduser()) if argument.startswith(("~/", f"~{os.sep}")) else argument


def run(app: typer.Typer) -> None:
    # On Windows a pipe or a file is written in a code page, which lacks most of Unicode.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        # There, Typer would expand wildcards and variables in every argument, even in a query or a quoted glob.
        app([_with_home(argument) for argument in sys.argv[1:]], windows_expand_args=False)
    except (StaticLookupError, OSError) as error:
        sys.exit(printable_lines(f"error: {error}"))
    except MemoryError:
        sys.exit("error: out of memory; use a smaller input, or a machine or job with more memory")


def open_table(table: str | None, language: str | None) -> Table:
    return load(table) if language is None else load(table).language(language)


def in_language(table: str | None, language: str | None) -> Table | str | None:
    """For a function that opens the table itself, or that finds its own where none is named."""
    return table if language is None else open_table(table, language)


def table_places(*names: str | None) -> list[str | Path | None]:
    """The inputs that `--table`, `--language` and the like stand for, with the tables that are installed."""
    return [*names, BUNDLED, *installed_languages().values()]
