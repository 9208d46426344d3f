"""The sentences behind each word's row. They stay in the work folder, so that a published table has no corpus."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from staticlookup import InputError, load
from staticlookup._arrays import Array
from staticlookup._format.manifest import MANIFEST, read_manifest
from staticlookup_builder.pipeline.plan.plan import Plan
from staticlookup_builder.runtime.ragged import pack_lines, unpack_lines
from staticlookup_builder.runtime.work import WorkFolder, default_work_folder, digest
from staticlookup_builder.teacher.assign import NO_SENSE


class Context(NamedTuple):
    text: str
    start: int
    end: int
    sense: str | None  # None where the occurrence counted for the word alone


def evidence_name(about: dict[str, object]) -> str:
    """The same for a table and for those refined from it."""
    return f"evidence-{digest(*(about.get(field) for field in ('recipe', 'model', 'corpus', 'corpus_words')))}"


def pack_evidence(words: list[str], senses: list[str], texts: list[str], occurrences: Array) -> dict[str, Array]:
    """`occurrences` has the columns word, text, start, end and sense."""
    return {
        "words": pack_lines(words),
        "senses": pack_lines(senses),
        "texts": pack_lines(texts),
        "occurrences": occurrences.astype(np.int32),
    }


def contexts_of(word: str, table: Path, work_folder: Path | None = None) -> list[Context]:
    work = WorkFolder(work_folder or default_work_folder(table))
    stored = work.load(evidence_name(read_manifest(table / MANIFEST).about))
    if stored is None:
        raise InputError(
            f"{work.folder} does not hold the contexts of {table}; name the build's work folder with --work"
        )
    key = load(table).lookup(word).key
    words, senses, texts = (unpack_lines(stored[name]) for name in ("words", "senses", "texts"))
    if key not in words:
        raise InputError(f"{word!r} is not among the words of the build in {work.folder}")
    own = stored["occurrences"][stored["occurrences"][:, 0] == words.index(key)]
    return [
        Context(texts[text], start, end, senses[sense] if sense >= 0 else None)
        for _, text, start, end, sense in own.tolist()
    ]


def evidence_of(plan: Plan, assigned: Array) -> dict[str, Array]:
    sample, job = plan.sample, plan.jobs["contexts"]
    sense_of_span = np.full(len(job.spans), NO_SENSE)
    sense_of_span[job.ambiguous] = assigned
    columns = [sample.target, sample.text, sample.start, sample.end, sense_of_span[plan.span_of_occurrence]]
    occurrences = np.stack(columns, axis=1)[sample.target < len(plan.build_keys.words)]
    return pack_evidence(
        plan.build_keys.words, [sense.key for sense in plan.build_keys.senses], sample.texts, occurrences
    )
