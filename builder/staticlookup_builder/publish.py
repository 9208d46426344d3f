"""Publishing a table as a dataset on the Hugging Face Hub: its files, and its card with the scores of `eval`."""

import atexit
import shutil
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel, ConfigDict, NonNegativeInt, TypeAdapter, ValidationError

from staticlookup import InputError, load
from staticlookup._files.atomic import replacing
from staticlookup._files.decoding import read_text
from staticlookup._files.disk import lies_within
from staticlookup._sources.hub.dataset import dataset_files
from staticlookup._sources.names import Repository
from staticlookup._store.card import revised_card
from staticlookup._store.manifest import Manifest
from staticlookup._store.provenance import Credits
from staticlookup._store.read import StoredTable
from staticlookup._table import stored_of
from staticlookup.evaluate import Result
from staticlookup.evaluate._report import score_sections

__all__ = ["Release", "prepare", "upload", "write_card", "write_files"]

_MAX_BYTES = 10_000_000
_ADVICE = "write it with `staticlookup eval --table TABLE --json`"


class _Score(BaseModel):
    """The fields of a `Result` that a card shows."""

    model_config = ConfigDict(allow_inf_nan=False)

    task: str
    score: float | None
    covered: NonNegativeInt
    total: NonNegativeInt
    scored: NonNegativeInt | None = None
    low: float | None = None
    high: float | None = None
    table: str = ""
    level: str = ""
    metric: str = ""
    unknown: str = ""
    split: str | None = None
    knowledge: tuple[str, ...] | None = None
    fitted_to: tuple[str, ...] = ()
    beside: dict[str, float] = {}
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Release:
    """What `upload` sends: the files by name, the card and the repository."""

    repository: Repository  # its revision is the release's tag
    card: str
    files: dict[str, Path | bytes]
    with_corpus_text: tuple[str, ...] = ()  # the files that hold sentences of the corpus

    @property
    def sizes(self) -> dict[str, int]:
        """Each file's size in bytes."""
        return {
            name: len(file) if isinstance(file, bytes) else file.stat().st_size for name, file in self.files.items()
        }


def write_card(
    table: Path,
    *,
    licence: str | None,
    scores: Path | None,
    held_out: Path | None,
    beside: Mapping[str, Path],
    notes: Path | None,
    caveats: Path | None = None,
) -> Path:
    """Revise the table's card, and return its path. Raises `InputError` for a bad licence or file of scores."""
    stored = _open_folder(table)
    if not scores and (held_out or beside or caveats):
        raise InputError(
            "--held-out, --beside and --caveats stand next to the table's own scores; give those with --scores"
        )
    measured = _scores_text(stored, scores, held_out, beside, caveats) if scores else None
    if notes and lies_within(notes, stored.card_path):
        raise InputError(f"{notes} is the card itself; give --notes a file of the text for its end")
    card = revised_card(stored, licence=licence, scores=measured, notes=read_text(notes) if notes else None)
    Credits.add_notices(stored.folder, stored.manifest.about)  # an earlier release kept them in the card
    # The temporary file lies outside the folder, which may hold nothing but the table.
    folder, name = stored.folder.resolve(), stored.card_path.name
    with replacing(folder / name, beside=folder.with_name(f"{folder.name}.{name}")) as temporary:
        temporary.write_text(card, encoding="utf-8", newline="\n")
    return stored.card_path


def prepare(
    table: Path, repository: str, *, tag: str | None = None, licence: str | None = None, scores: Path | None = None
) -> Release:
    """The release of a table: the files that its manifest lists, whatever else lies in the folder, and a Parquet file
    for each level, which stays in a temporary folder until Python exits. Raises `InputError` for a bad name, tag,
    licence or file of scores, and `TableError` if the table is not sound."""
    scratch = tempfile.mkdtemp(prefix="staticlookup-")
    atexit.register(shutil.rmtree, scratch, ignore_errors=True)
    return _release(table, repository, Path(scratch), tag, licence, scores)


def write_files(table: Path, out: Path, repository: str, tag: str | None = None) -> None:
    """Write the files that `upload` would send into the new or empty folder `out`. Raises as `prepare` does, and
    `InputError` if `out` holds anything."""
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise InputError(f"{out} is not an empty folder; choose a new or empty one for the files to upload")
    if lies_within(out, table):
        raise InputError(f"{out} lies inside the table; choose another folder")
    with replacing(out.resolve(), folder=True) as temporary:
        for name, file in _release(table, repository, temporary, tag).files.items():
            if isinstance(file, bytes):
                (temporary / name).write_bytes(file)
            elif file != temporary / name:
                shutil.copyfile(file, temporary / name)


def _release(
    table: Path, repository: str, scratch: Path, tag: str | None, licence: str | None = None, scores: Path | None = None
) -> Release:
    place = Repository.parse(repository).tagged(tag)
    stored = _open_folder(table)
    measured = _scores_text(stored, scores) if scores else None
    card = revised_card(stored, repository=place.name, tag=tag, licence=licence, scores=measured)
    stored.verify()
    return Release(place, card, dataset_files(stored, card, scratch), _with_corpus_text(stored.manifest))


def upload(release: Release, *, private: bool = False, with_sentences: bool = False) -> str:
    """Publish, and return the commit. An earlier table in the repository is replaced; other files there are left alone.
    Sentences of the corpus that the table keeps go only with `private` or `with_sentences`. Raises `InputError` for
    those, with no token or if the repository does not suit, and `TableError` if the Hub fails."""
    if release.with_corpus_text and not (private or with_sentences):
        raise InputError(
            f"the table keeps sentences of its corpus, in {', '.join(release.with_corpus_text)}. Build it without "
            "keep_contexts and keep_sentences, or give --private, or --with-sentences if anyone may read them"
        )
    return release.repository.upload(release.files, release.card, private=private)


def _with_corpus_text(manifest: Manifest) -> tuple[str, ...]:
    owners = ["contexts.", "sentences."]
    if any(isinstance(step, dict) and step.get("name") == "prototypes" for step in manifest.about.get("steps", [])):
        owners.append("senses.gloss.")
    return tuple(file for file in manifest.files if file.startswith(tuple(owners)))


def _scores_text(
    table: StoredTable,
    scores: Path,
    held_out: Path | None = None,
    beside: Mapping[str, Path] | None = None,
    caveats: Path | None = None,
) -> str:
    """The card's sections for these files of scores."""
    own = _read_scores(scores)
    name = own[0].table
    is_here = name and Manifest.is_in(Path(name))
    if name == "bundled" or (is_here and Manifest.read(Path(name)).files != table.manifest.files):
        raise InputError(f"{scores} holds the scores of another table, {name}; {_ADVICE}")
    unseen = _read_held_out_scores(held_out, table) if held_out else []
    others = {label: _read_scores(path) for label, path in (beside or {}).items()}
    return score_sections(own, table.manifest.about, unseen, others, read_text(caveats) if caveats else "")


def _read_held_out_scores(path: Path, table: StoredTable) -> list[Result]:
    """The card says what these are the scores of, so their table must be at hand to show it."""
    scores = _read_scores(path)
    folder = Path(scores[0].table)
    if not Manifest.is_in(folder):
        raise InputError(f"{path} holds the scores of {folder}, which is no table here; run this where `eval` ran")
    other = StoredTable(folder)
    for name in ("model", "corpus", "coverage"):
        if other.manifest.about.get(name) != table.manifest.about.get(name):
            raise InputError(f"{path} holds the scores of {folder}, which is another build: its {name} differs")
    theirs, ours = (
        {(step, name) for step, names in each.supervision.left_out for name in names} for each in (other, table)
    )
    if theirs <= ours:
        raise InputError(f"{path} holds the scores of {folder}, which leaves out no more pairs than this table")
    return scores


def _read_scores(path: Path) -> list[Result]:
    text = read_text(path, max_bytes=_MAX_BYTES)
    try:
        scores = TypeAdapter(list[_Score]).validate_json(text)
    except ValidationError as error:
        fault = error.errors()[0]
        place = "".join(f" entry {step + 1}" if isinstance(step, int) else f", {step}" for step in fault["loc"])
        raise InputError(f"{path}{place}: {fault['msg']}; {_ADVICE}") from None
    if (tables := len({score.table for score in scores})) != 1:
        raise InputError(f"{path} holds the scores of {tables} tables, and a card takes those of one; {_ADVICE}")
    for score in scores:
        score.scored = score.covered if score.scored is None else score.scored
    return [Result(**dict(score), comparison=None) for score in scores]


def _open_folder(table: Path) -> StoredTable:
    if table.is_file():
        raise InputError(f"{table} is a file; make a table of it with `staticlookup convert`, and publish that")
    return stored_of(load(table))
