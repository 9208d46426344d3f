"""Parses `NAME[:SETTINGS]` into checked steps, and applies them to make a new table that records them."""

import difflib
import gc
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from pydantic import ValidationError

from staticlookup import InputError, StaticLookupError, load
from staticlookup._store.data import CONTEXT_MODEL, TableData
from staticlookup._store.manifest import Manifest
from staticlookup._store.read import StoredTable
from staticlookup._store.write import check_target, write_table, write_with_extra
from staticlookup._table import stored_of
from staticlookup_builder.refine import distillation, isotropy, judgements, prototypes, two_tables
from staticlookup_builder.refine.context_model import TrainContextModel
from staticlookup_builder.refine.lexical import inflections, margins, smoothing
from staticlookup_builder.refine.lexical.autoextend import AutoExtend
from staticlookup_builder.refine.lexical.constraints import LeavingOut, WithWordNet
from staticlookup_builder.refine.lexical.usage import Usage
from staticlookup_builder.refine.lexical.withhold import Respell, Withhold
from staticlookup_builder.refine.lookalikes import Lookalikes
from staticlookup_builder.refine.sentence_rows import TrainSentenceRows
from staticlookup_builder.refine.step import Outline, Step, check_other_tables

_KINDS: tuple[type[Step], ...] = (
    isotropy.AllButTheTop,
    isotropy.Standardise,
    isotropy.Whiten,
    isotropy.Spectrum,
    isotropy.Pca,
    isotropy.Raunak,
    isotropy.ClusterRemoval,
    smoothing.Hypernyms,
    smoothing.Relatives,
    smoothing.Retrofit,
    inflections.Inflections,
    Usage,
    Lookalikes,
    margins.CounterFit,
    margins.AttractRepel,
    margins.Lear,
    margins.Glen,
    AutoExtend,
    Withhold,
    Respell,
    judgements.Ridge,
    judgements.Siamese,
    two_tables.Align,
    two_tables.Join,
    two_tables.StaticAnchors,
    distillation.Distil,
    distillation.Weigh,
    TrainSentenceRows,
    TrainContextModel,
    prototypes.Prototypes,
    isotropy.Laser,
)
STEPS = {kind.name: kind for kind in _KINDS}
# Steps hold square matrices of this side in float64.
MAX_WIDTH = 8192
_KEYS_WORTH_COLLECTING = 20_000  # with WordNet loaded, a collection takes a second
# A comma starts a new setting only where a name and `=` follow, so file names may hold commas.
_NEXT_SETTING = re.compile(r",\s*(?=[\w-]+\s*=)")
_NAMED = re.compile(r"([\w-]+)\s*=(.*)", re.DOTALL)

Report = Callable[[str], None]
Kind = TypeVar("Kind", bound=Step)


def parse_steps(specs: Sequence[str], without: str = "", *, wordnet: Path | None = None) -> list[Step]:
    """Steps from their written form. Raises `InputError` for a bad name, setting or file.

    `without` is that setting for each lexical step that does not set it, and `wordnet` is where those find WordNet.
    """
    return [parse_settings(*_split_spec(spec), without, wordnet) for spec in specs]


def check_names(specs: list[str]) -> list[str]:
    """Raises `InputError` for an unknown step or setting. It reads no file, so the files may be yet to come."""
    for kind, written in map(_split_spec, specs):
        with _blaming(kind.name):
            _split_settings(kind, written)
    return specs


def _split_spec(spec: str) -> tuple[type[Step], str]:
    name, _, written = (piece.strip() for piece in spec.partition(":"))
    if (kind := STEPS.get(name.lower().replace("_", "-"))) is None:
        close = difflib.get_close_matches(name.lower(), STEPS, n=1)
        hint = f"did you mean {close[0]!r}? " if close else ""
        raise InputError(f"unknown step {name!r}; {hint}The steps are {', '.join(STEPS)}")
    return kind, written


def check_steps(steps: Sequence[Step], table: Outline) -> int:
    """The final width. Raises `InputError` if some step cannot take what the one before it gives."""
    if steps and table.width > MAX_WIDTH:
        raise InputError(f"the vectors have {table.width:,} dimensions; the limit for refining is {MAX_WIDTH:,}")
    for step in steps:
        with _blaming(step.name):
            table = replace(table, width=step.check(table), parts={**table.parts, **dict.fromkeys(step.adds)})
    return table.width


def apply_steps(data: TableData, steps: Sequence[Step], report: Report = lambda line: None) -> TableData:
    """The table after the steps, each recorded in `about`. `report` is given what they found, a line at a time. Raises
    `InputError`, naming the step that failed."""
    check_steps(steps, Outline.of(data))
    for step in steps:
        if step.moves and CONTEXT_MODEL in data.extras:
            report(f"{step.name}: left out the context model, which knew the old rows; end with the step context-model")
            data = data.without_context_model()
        with _blaming(step.name):
            outcome = step.apply(data)
        found = {"affine": outcome.affine, "findings": outcome.findings}
        data = outcome.data.with_step(step.name, step.settings(), sorted(outcome.knowledge), **found)
        # An opened table refers to itself, so only a collection unmaps a source that is no longer needed.
        if sum(len(part.keys) for part in data.parts.values()) >= _KEYS_WORTH_COLLECTING:
            gc.collect()
        report_findings(step, outcome.findings, outcome.notes, report)
    return data


def report_findings(step: Step, findings: dict[str, Any], notes: Sequence[str], report: Report) -> None:
    for line in (_shown_findings(findings) or "done", *notes, *_warnings(findings)):
        report(f"{step.name}: {line}")


def refine_table(
    source: str | Path,
    out: Path,
    specs: Sequence[str],
    *,
    without: str = "",
    dtype: str | None = None,
    report: Report = lambda line: None,
) -> Manifest:
    """Write the refined table to `out`, stored as the source is unless `dtype` says otherwise, and return its manifest.
    Raises `InputError` for a bad step or `out`, and `TableError` if the source cannot be opened."""
    if not specs:
        raise InputError(f"no step to apply; give --step with one of {', '.join(STEPS)}")
    steps, table = parse_steps(specs, without), stored_of(load(source))
    moves = any(step.moves for step in steps)
    dtype, is_compact = table.dtype_of_copy(dtype, moved=moves), table.storage[1]
    _check_source(table, out, steps)
    credits = table.credits() | check_other_tables(steps, out)
    if not moves and dtype == table.storage[0] and len(table.folders) == 1:
        return write_with_extra(out, table, apply_steps(table.read(), steps, report), CONTEXT_MODEL, credits)
    del table
    # No name here holds the source, so its memory is released once the first step is done with it.
    refined = apply_steps(_detached(stored_of(load(source)).read()), steps, report)
    return write_table(out, refined, dtype=dtype, compact=is_compact, credits=credits)


def _warnings(findings: dict[str, Any]) -> Iterator[str]:
    """Warns of each score that fell from the finding `held_out_X_before` to `held_out_X_after`."""
    for name, before in findings.items():
        score = name.removeprefix("held_out_").removesuffix("_before")
        after = findings.get(f"held_out_{score}_after")
        if before is not None and after is not None and name.endswith("_before") and after < before:
            yield (
                f"warning: this step lowered its own held-out {score.replace('spearman', 'Spearman')} from "
                f"{before:.3f} to {after:.3f}; leave the step out, or give it more to learn from"
            )


def _check_source(table: StoredTable, out: Path, steps: Sequence[Step]) -> None:
    check_target(out, *table.folders)
    for step in steps if table.language else ():
        if isinstance(step, TrainSentenceRows) or (isinstance(step, WithWordNet) and step.uses_wordnet):
            raise InputError(f"step {step.name} is for English, and {table.folder} is the language {table.language!r}")
    manifest = table.manifest
    check_steps(steps, Outline(manifest.dimensions, manifest.parts, table.extras, manifest.wordnet_version))


def _detached(data: TableData) -> TableData:
    """Copy the small columns, which would keep the whole file of their vectors mapped."""
    parts = {
        name: replace(part, numbers={column: values.copy() for column, values in part.numbers.items()})
        for name, part in data.parts.items()
    }
    return replace(data, parts=parts)


def parse_settings(kind: type[Kind], written: str, without: str = "", wordnet: Path | None = None) -> Kind:
    with _blaming(kind.name):
        settings = _split_settings(kind, written)
        if without and issubclass(kind, LeavingOut):
            settings.setdefault("without", without)
        try:
            step = kind.model_validate(settings, context={"wordnet": wordnet})
        except ValidationError as error:
            raise InputError(_explained(error, settings)) from None
        step.read_inputs()
    return step


def _split_settings(kind: type[Step], written: str) -> dict[str, str]:
    settings: dict[str, str] = {}
    known = ", ".join(name.replace("_", "-") for name in kind.model_fields)
    for position, item in enumerate(_NEXT_SETTING.split(written) if written else []):
        if named := _NAMED.fullmatch(item):
            name, value = named[1].lower().replace("-", "_"), named[2].strip()
        elif position == 0 and kind.main:
            name, value = kind.main, item.strip()
        else:
            raise InputError(f"expected SETTING=VALUE, found {item!r}; its settings are {known}")
        if name not in kind.model_fields:
            raise InputError(f"it has no setting {name.replace('_', '-')!r}; its settings are {known}")
        if name in settings or not value:
            raise InputError(f"{name.replace('_', '-')} {'is given twice' if value else 'has no value'}")
        settings[name] = value
    return settings


def _explained(error: ValidationError, settings: dict[str, str]) -> str:
    fault = error.errors()[0]
    cause = fault["msg"].removeprefix("Value error, ").replace("Input should", "it should")
    if not fault["loc"]:
        return cause
    name = str(fault["loc"][0])
    shown = name.replace("_", "-")
    return f"{shown}={settings[name]}: {cause}" if name in settings else f"it needs the setting {shown}"


@contextmanager
def _blaming(name: str) -> Iterator[None]:
    try:
        yield
    except StaticLookupError as error:
        raise InputError(f"step {name}: {error}") from None


def _shown_findings(findings: dict[str, Any]) -> str:
    return ", ".join(f"{name.replace('_', ' ')} {_shown(value)}" for name, value in findings.items())


def _shown(value: Any) -> str:
    if isinstance(value, dict):
        return f"({_shown_findings(value)})"
    if isinstance(value, float):
        return f"{value:.4g}"
    return f"{value:,}" if isinstance(value, int) else str(value)
