"""The scores for a card, from the JSON that `staticlookup eval --json` prints."""

from pathlib import Path

from pydantic import BaseModel, ConfigDict, NonNegativeInt, TypeAdapter, ValidationError

from staticlookup import InputError
from staticlookup._format import MANIFEST, Manifest, left_out_by_step, read_manifest
from staticlookup._sources import BUNDLED_NAME
from staticlookup._userfiles import read_text

_MAX_BYTES = 10_000_000
_ADVICE = "write it with `staticlookup eval --table TABLE --json`"


class Score(BaseModel):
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
    knowledge: list[str] | None = None
    fitted_to: list[str] = []
    beside: dict[str, float] = {}
    notes: list[str] = []


def read_scores(path: Path, manifest: Manifest) -> list[Score]:
    """The scores of the table with this manifest."""
    scores = read_any_scores(path)
    table = scores[0].table
    scored = Path(table, MANIFEST)
    if table == BUNDLED_NAME or (table and scored.is_file() and read_manifest(scored).files != manifest.files):
        raise InputError(f"{path} holds the scores of another table, {table}; {_ADVICE}")
    return scores


def read_held_out_scores(path: Path, manifest: Manifest) -> list[Score]:
    """The card says what these are the scores of, so their table must be at hand to show it."""
    scores = read_any_scores(path)
    scored = Path(scores[0].table, MANIFEST)
    if not scored.is_file():
        raise InputError(
            f"{path} holds the scores of {scored.parent}, which is no table here; run this where `eval` ran"
        )
    about = read_manifest(scored).about
    if differing := [name for name in ("model", "corpus", "coverage") if about.get(name) != manifest.about.get(name)]:
        raise InputError(
            f"{path} holds the scores of {scored.parent}, which is another build: its {differing[0]} differs"
        )
    theirs, ours = (
        {(step, name) for step, names in left_out_by_step(each, scored) for name in names}
        for each in (about, manifest.about)
    )
    if theirs <= ours:
        raise InputError(f"{path} holds the scores of {scored.parent}, which leaves out no more pairs than this table")
    return scores


def read_any_scores(path: Path) -> list[Score]:
    text = read_text(path, max_bytes=_MAX_BYTES)
    try:
        scores = TypeAdapter(list[Score]).validate_json(text)
    except ValidationError as error:
        fault = error.errors()[0]
        place = "".join(f" entry {step + 1}" if isinstance(step, int) else f", {step}" for step in fault["loc"])
        raise InputError(f"{path}{place}: {fault['msg']}; {_ADVICE}") from None
    if (tables := len({score.table for score in scores})) != 1:
        raise InputError(f"{path} holds the scores of {tables} tables, and a card takes those of one; {_ADVICE}")
    return scores
