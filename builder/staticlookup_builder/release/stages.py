"""The stages that call one of the builder's commands. Each fills the empty folder `out`, and runs in the release's."""

import json
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator

import staticlookup_builder
from staticlookup import load
from staticlookup._lookup import open_lexicon
from staticlookup._store.neighbour_lists import write_with_lists
from staticlookup._store.read import StoredTable
from staticlookup.evaluate import evaluate
from staticlookup_builder import publish
from staticlookup_builder.refine.chain import check_names, refine_table
from staticlookup_builder.release import languages
from staticlookup_builder.release.fetch import copy
from staticlookup_builder.runtime.progress import note

_SCORES = "scores.json"


def build(out: Path, work: Path, device: str, ray: str | None, **settings: Any) -> None:
    staticlookup_builder.build(out, device=device, work=work, ray=ray, **settings)


def add_senses(out: Path, table: Path, senses: Path, work: Path, device: str) -> None:
    staticlookup_builder.add_senses(table, out, senses, device=device, work=work)


def refine(
    out: Path,
    table: Path,
    steps: Annotated[list[str], AfterValidator(check_names)],
    without: str = "",
    dtype: str | None = None,
) -> None:
    refine_table(table, out, steps, without=without, dtype=dtype, report=note)


def compact(out: Path, table: Path, dimensions: int, dtype: str) -> None:
    staticlookup_builder.compact(table, out, dimensions, dtype)


def neighbours(out: Path, table: Path) -> None:
    """The table with its lists of neighbours. It comes after every stage that writes the table anew."""
    stored = StoredTable(table)
    write_with_lists(out, stored, open_lexicon(stored).root_lines())


def language(
    out: Path, code: str, table: Path, work: Path, device: str, wordnets: tuple[Path, ...] = (), **options: Any
) -> None:
    staticlookup_builder.language(code, out, table=table, wordnets=wordnets, device=device, work=work, **options)


def score(out: Path, table: Path, tasks: list[str], language: Path | None = None, unknown: str = "lookup") -> None:
    # A card finds the table by this name, even once the release's folder has moved.
    name = f"./{table.relative_to(Path.cwd()).as_posix()}" if table.is_relative_to(Path.cwd()) else str(table)
    evaluation = evaluate(
        {name: load(table).language(language) if language else table}, tasks, unknown=unknown, progress=note
    )
    for skipped in evaluation.skipped:
        note(f"skipped {skipped.task}: {skipped.reason}")
    (out / _SCORES).write_text(json.dumps(evaluation.to_list(), indent=2) + "\n", encoding="utf-8", newline="\n")


def card(
    out: Path,
    table: Path,
    licence: str,
    notes: tuple[Path, ...] = (),
    scores: Path | None = None,
    caveats: Path | None = None,
    held_out: Path | None = None,
    beside: dict[str, Path] | None = None,
) -> None:
    """The table with its card. Scores are the folders of stages, and `notes` that are not Markdown are quoted."""
    copy(table, out)
    texts = {path: path.read_text(encoding="utf-8").strip() for path in notes}
    joined = out.with_name("notes.md")
    quoted = (text if path.suffix == ".md" else f"```text\n{text}\n```" for path, text in texts.items())
    joined.write_text("\n\n".join(quoted) + "\n", encoding="utf-8")
    publish.write_card(
        out,
        licence=licence,
        scores=scores and scores / _SCORES,
        held_out=held_out and held_out / _SCORES,
        beside={label: folder / _SCORES for label, folder in (beside or {}).items()},
        caveats=caveats,
        notes=joined if notes else None,
    )


def language_card(out: Path, code: str, language: Path, table: Path) -> None:
    copy(language, out)
    languages.write_card(code, out, str(table))


def upload(out: Path, table: Path, repository: str, tag: str | None = None) -> None:
    publish.write_files(table, out, repository, tag)
