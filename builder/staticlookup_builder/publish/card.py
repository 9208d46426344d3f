"""Revising a table's card. What a revision does not name stays: the licence, the scores and the user's own text."""

from collections.abc import Mapping
from pathlib import Path

from staticlookup import InputError
from staticlookup._editing import (
    END_OF_CARD,
    LICENCE_ID,
    SCORES_HEADING,
    SOURCES_HEADING,
    Credits,
    credits_in,
    render_card,
)
from staticlookup._format import CARD, Manifest, StoredTable
from staticlookup._sources import Repository, open_stored
from staticlookup._userfiles import drafting, is_same_place, read_text, swap_file
from staticlookup_builder.publish.measured import measured_sections
from staticlookup_builder.publish.scores import read_any_scores, read_held_out_scores, read_scores


def write_card(
    table: Path,
    *,
    licence: str | None,
    scores: Path | None,
    held_out: Path | None,
    beside: Mapping[str, Path],
    notes: Path | None,
) -> Path:
    """Revise the table's card, and return its path. Raises `InputError` for a bad licence or file of scores."""
    stored = open_folder(table)
    manifest, measured = stored.manifest, None
    if scores:
        measured = measured_sections(
            read_scores(scores, manifest),
            manifest.about,
            read_held_out_scores(held_out, manifest) if held_out else [],
            {label: read_any_scores(path) for label, path in beside.items()},
        )
    elif held_out or beside:
        raise InputError("--held-out and --beside stand next to the table's own scores; give those with --scores")
    if notes and is_same_place(notes, stored.folder / CARD):
        raise InputError(f"{notes} is the card itself; give --notes a file of the text for its end")
    own_text = f"\n{read_text(notes)}" if notes else None
    card = revised_card(stored.folder, manifest, None, licence=licence, measured=measured, own_text=own_text)
    # The draft lies outside the folder, which may hold nothing but the table.
    folder = stored.folder.resolve()
    with drafting(folder.with_name(f"{folder.name}.{CARD}")) as draft:
        draft.write_text(card, encoding="utf-8", newline="\n")
        swap_file(draft, folder / CARD)
    return stored.folder / CARD


def open_folder(table: Path) -> StoredTable:
    if table.is_file():
        raise InputError(f"{table} is a file; make a table of it with `staticlookup convert`, and publish that")
    return open_stored(table)


def revised_card(
    folder: Path,
    manifest: Manifest,
    repository: Repository | None,
    *,
    licence: str | None,
    measured: str | None,
    own_text: str | None = None,
) -> str:
    """Writing a table replaces its card, so scores that are found there are this table's."""
    if licence is not None and not LICENCE_ID.fullmatch(licence := licence.lower()):
        raise InputError(f"{licence!r} is not one of the Hub's licence identifiers, such as cc-by-4.0 or apache-2.0")
    present = read_text(folder / CARD) if (folder / CARD).is_file() else ""
    generated, marker, kept = present.partition(END_OF_CARD)
    if present.strip() and not marker:
        if licence or measured or own_text:
            raise InputError(f"{folder / CARD} is your own card; add the licence and scores to it, or delete it")
        return present
    stated = credits_in(present)
    start, end = (generated.find(f"\n\n{heading}\n") for heading in (SCORES_HEADING, SOURCES_HEADING))
    if measured is None and 0 <= start < end:
        measured = generated[start:end].strip()
    name, tag = repository or (None, None)
    # New notes replace the old, but never the credits, which the sources' licences demand.
    sections = (stated if own_text else credits_in(generated)).sections
    credits = Credits(licence or stated.licence, tuple(each for each in sections if each not in (own_text or "")))
    card = render_card(manifest, repository=name, tag=tag, credits=credits, measured=measured)
    return card + (own_text or kept.removeprefix("\n"))
