"""The scores for a card, from the JSON that `staticlookup eval --json` prints."""

from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, NonNegativeInt, TypeAdapter, ValidationError

from staticlookup._errors import InputError
from staticlookup._format.manifest import MANIFEST, Manifest, read_manifest

_MAX_BYTES = 10_000_000
_ADVICE = "write it with `staticlookup eval --table TABLE --json`"


class _Score(BaseModel):
    model_config = ConfigDict(extra="allow", allow_inf_nan=False)

    task: str
    score: float | None
    covered: NonNegativeInt
    total: NonNegativeInt
    table: str = ""


def read_scores(path: Path, manifest: Manifest) -> list[dict[str, Any]]:
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(_MAX_BYTES + 1)
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text; save it as UTF-8") from None
    if len(text) > _MAX_BYTES:
        raise InputError(f"{path} is larger than the limit of {_MAX_BYTES:,} bytes")
    try:
        scores = TypeAdapter(list[_Score]).validate_json(text)
    except ValidationError as error:
        fault = error.errors()[0]
        place = "".join(f" entry {step + 1}" if isinstance(step, int) else f", {step}" for step in fault["loc"])
        raise InputError(f"{path}{place}: {fault['msg']}; {_ADVICE}") from None
    tables = sorted({score.table for score in scores})
    if len(tables) != 1:
        raise InputError(f"{path} holds the scores of {len(tables)} tables, and a card takes those of one; {_ADVICE}")
    scored = Path(tables[0], MANIFEST)
    if tables[0] == "bundled" or (tables[0] and scored.is_file() and read_manifest(scored).files != manifest.files):
        raise InputError(f"{path} holds the scores of another table, {tables[0]}; {_ADVICE}")
    return [score.model_dump() for score in scores]
