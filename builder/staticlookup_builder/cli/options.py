"""The flags and the output that several commands share."""

from collections import Counter
from collections.abc import Mapping
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import typer

from staticlookup import InputError


class DeviceName(StrEnum):
    auto = "auto"
    cpu = "cpu"
    cuda = "cuda"
    mps = "mps"


SourceTable = Annotated[str, typer.Argument(help="The source: a table's folder, a vector file, OWNER/NAME or bundled.")]
RecipeName = Annotated[str | None, typer.Option(metavar="NAME|FILE", help="Settings to start from.")]
NewTable = Annotated[Path, typer.Argument(help="The folder for the new table.")]
Corpus = Annotated[list[str] | None, typer.Option(metavar="PATH", help="A file, folder or glob; may be repeated.")]
ModelName = Annotated[str | None, typer.Option(metavar="ID|DIR", help="A Hugging Face model.")]
Device = Annotated[DeviceName, typer.Option(help="Where the model runs.")]
Ray = Annotated[
    str | None, typer.Option(metavar="ADDRESS|local", help="Scan and encode on a Ray cluster; local starts one.")
]
Precision = Annotated[
    str | None,
    typer.Option(metavar="auto|fp32|bf16|fp16|int8", help="Default: auto, the fastest that agrees with fp32."),
]
WorkOption = Annotated[
    Path | None, typer.Option(metavar="DIR", help="The build's work folder. Default: beside the table, as NAME.work.")
]


class RecipeFlags(NamedTuple):
    corpus: Corpus = None
    contexts: Annotated[int | None, typer.Option(metavar="N", help="The most contexts to a word.")] = None
    precision: Precision = None
    settings: Annotated[
        list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Any recipe setting; may be repeated.")
    ] = None

    def overrides(self, **flags: Any) -> dict[str, Any]:
        """The recipe's keys that these and a command's other `flags` set. A flag goes before `--set`."""
        from staticlookup_builder.recipe import parse_setting

        flags |= self._asdict()
        parsed = [parse_setting(text) for text in flags.pop("settings") or []]
        if twice := [key for key, count in Counter(key for key, _ in parsed).items() if count > 1]:
            raise InputError(f"--set {twice[0]}= is given more than once; give it once, with a list for several values")
        return dict(parsed) | {key: value for key, value in flags.items() if value not in (None, [])}


def sizes(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{count:,} {name}" for name, count in counts.items())


def megabytes(folder: Path) -> str:
    return f"{sum(path.stat().st_size for path in folder.iterdir()) / 1e6:,.1f} MB"
