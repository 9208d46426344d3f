"""The sentences behind each word's row. They stay in the work folder, so that a published table has no corpus.

A table's `about["evidence"]` lists their digests: that of the build, then one for each time that it was extended.
"""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from staticlookup import InputError, load
from staticlookup._maths.linalg import Array
from staticlookup_builder.pipeline.plan import Plan
from staticlookup_builder.runtime.ragged import pack_lines, unpack_lines
from staticlookup_builder.runtime.work import WorkFolder, default_work_folder, digest, is_work_or_store
from staticlookup_builder.teacher.shard import NO_SENSE


class Context(NamedTuple):
    text: str
    start: int
    end: int
    sense: str | None  # None where the occurrence counted for the word alone


def store_evidence(work: WorkFolder, plan: Plan, assigned: Array, words: int) -> str:
    """Stores the contexts of the plan's first `words` words, and gives their digest."""
    sample, job = plan.sample, plan.jobs["contexts"]
    sense_of_span = np.full(len(job.spans), NO_SENSE)
    sense_of_span[job.ambiguous] = assigned
    columns = [sample.target, sample.text, sample.start, sample.end, sense_of_span[plan.span_of_occurrence]]
    evidence = {
        "words": pack_lines(plan.build_keys.words[:words]),
        "senses": pack_lines(sense.key for sense in plan.build_keys.senses),
        "texts": pack_lines(sample.texts),
        "occurrences": np.stack(columns, axis=1)[sample.target < words].astype(np.int32),
    }
    name = digest(*evidence.values())
    work.save(f"evidence-{name}", evidence)
    return name


def evidence_digests(about: dict[str, Any]) -> list[str]:
    return [name for name in about.get("evidence", ()) if isinstance(name, str) and name.isalnum()]


def inherit_evidence(table: Path, about: dict[str, Any], work: WorkFolder) -> None:
    """Copies it from beside `table`, if it is there, so that one folder serves the table that extends this one."""
    if is_work_or_store(beside := default_work_folder(table)):
        for name in (f"evidence-{each}" for each in evidence_digests(about)):
            if not work.has(name) and (evidence := WorkFolder(beside).load(name)):
                work.save(name, evidence)


def contexts_of(word: str, table: Path, work_folder: Path | None = None) -> list[Context]:
    opened, work = load(table), WorkFolder(work_folder or default_work_folder(table))
    held = list(filter(None, (work.load(f"evidence-{name}") for name in evidence_digests(opened.about))))
    if not held:
        raise InputError(
            f"{work.folder} does not hold the contexts of {table}; name the build's work folder with --work"
        )
    key = opened.lookup(word).key
    for evidence in reversed(held):
        words, senses, texts = (unpack_lines(evidence[name]) for name in ("words", "senses", "texts"))
        if key in words:
            own = evidence["occurrences"][evidence["occurrences"][:, 0] == words.index(key)]
            return [
                Context(texts[text], start, end, senses[sense] if sense >= 0 else None)
                for _, text, start, end, sense in own.tolist()
            ]
    raise InputError(f"{word!r} is not among the words of the build in {work.folder}")
