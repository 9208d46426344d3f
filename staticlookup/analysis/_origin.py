"""Where a table's vectors came from, in words. Its record is untrusted, so any field may be anything."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from staticlookup._editing.card import knowledge_text, without_paths
from staticlookup._editing.markdown import listed
from staticlookup._format.provenance import read_knowledge
from staticlookup._table import Table, load

_CREDITS = Path(__file__).parents[1] / "_licences" / "CREDITS.md"
_LINK = re.compile(r"\[([^]]+)\]\(([^)]+)\)")
_FILES_NAMED = 3


def origin_of(table: Table) -> Iterator[str]:
    """Sentences about "the vectors"; none if the table has no record."""
    about = without_paths(table.about)
    clauses = []
    if language := _get(about, "language", "code"):
        english, model = _get(about, "language", "english"), _get(about, "model", "id")
        clauses.append(
            f"made for the language {language} from the rows of an English table ({english}), by word lists and {model}"
        )
    elif model := _get(about, "model", "id"):
        clauses.append(f"distilled from {model}{f' over {corpus}' if (corpus := _corpus(about)) else ''}")
    if imported := _get(about, "imported", "name"):
        clauses.append(f"imported from {imported}")
    if not language and (joined := _joined(about)):
        clauses.append(f"joined with the vectors of {listed(joined)}")
    if clauses:
        yield f"They were {', and '.join(clauses)}."
    if knowledge := [name for name in read_knowledge(table._stored).names or () if name != "joined-vectors"]:
        yield f"They draw on {listed([knowledge_text([name]) for name in knowledge])}."


def sources_of(table: Table) -> list[str]:
    about = without_paths(table.about)
    sources = list(_credits() if _is_english(table) else _recorded(about, table))
    if _get(about, "language"):
        is_bundled = _get(about, "language", "english") == load().digest
        sources = [*_language_sources(about), *(_credits() if is_bundled else sources)]
    if _get(about, "model"):
        sources.append("Hansen 2022, From Contextualized to Static Word Embeddings, for the distillation")
    return sources


def _language_sources(about: Any) -> Iterator[str]:
    lists = _get(about, "language", "lists")
    for each in lists if isinstance(lists, list) else []:
        fields = [_get(each, "title") or _get(each, "name"), _get(each, "licence")]
        yield ", a word list. ".join(map(str, filter(None, fields)))
    yield f"{_get(about, 'model', 'id')}, the multilingual model"
    yield (
        "wordfreq: Robyn Speer, with the freely available SUBTLEX lists of Brysbaert and colleagues, for the "
        "vocabulary. CC BY-SA 4.0"
    )
    if _get(about, "language", "code") != "tr" or _get(about, "language", "simplemma"):
        yield "simplemma: Adrien Barbaresi, for lemmas. MIT"


def _is_english(table: Table) -> bool:
    """The bundled table, or one of the same build: its full form, or a subset."""
    ours, theirs = (
        [_get(about, "model"), _get(about, "corpus"), _joined(about)] for about in (load().about, table.about)
    )
    return ours == theirs


def _credits() -> Iterator[str]:
    rows = [
        line.strip("| ").split(" | ") for line in _CREDITS.read_text(encoding="utf-8").splitlines() if line[:1] == "|"
    ]
    for source, by, terms, *_ in rows[2:]:
        yield _LINK.sub(r"\1 <\2>", f"{source}: {by}. {terms}")


def _recorded(about: Any, table: Table) -> Iterator[str]:
    if model := _get(about, "model", "id"):
        revision, licence = _get(about, "model", "revision"), _get(about, "model", "licence")
        yield f"{model}{f' at revision {revision}' if revision else ''}, the model{f'. {licence}' if licence else ''}"
    if corpus := _corpus(about):
        licence = _get(about, "recipe", "corpus_licence")
        yield f"{corpus}, the corpus{f'. {licence}' if licence else ''}"
    if version := _get(about, "wordnet", "version"):
        yield f"WordNet {version}: Princeton University"
    if "semcor" in (read_knowledge(table._stored).names or ()):
        yield "SemCor: Princeton University"
    if glossary := _get(about, "recipe", "glossary"):
        yield f"{glossary}, the glossary"
    for name in filter(None, [_get(about, "imported", "name"), *_joined(about)]):
        yield f"{name}: credit whoever made these vectors"
    for step in _steps(about, "sentence-rows"):
        if teacher := _get(step, "settings", "model"):
            yield f"{teacher}, the model behind the rows for sentences"


def _corpus(about: Any) -> str:
    files = _get(about, "corpus")
    names = [str(_get(file, "name")) for file in files] if isinstance(files, list) else []
    if names and all(name.startswith("enwiki") for name in names):
        return "English Wikipedia"
    return listed(names) if len(names) <= _FILES_NAMED else f"{names[0]} and {len(names) - 1:,} other files"


def _joined(about: Any) -> list[str]:
    return [str(_get(step, "settings", "other", "name") or "another table") for step in _steps(about, "join")]


def _steps(about: Any, name: str) -> list[Any]:
    steps = _get(about, "steps")
    return [step for step in steps if _get(step, "name") == name] if isinstance(steps, list) else []


def _get(value: Any, *path: str) -> Any:
    for name in path:
        value = value.get(name) if isinstance(value, dict) else None
    return value
