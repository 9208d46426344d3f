"""Writing and revising a table's card: README.md, in the Hub's form for datasets.

A manifest is untrusted, so any field may be anything. A line that `render_card` would not write is taken for the user's
note, so rewording one here leaves the old wording among the notes of the cards that users have.
"""

import json
import os
import re
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from staticlookup._errors import InputError
from staticlookup._files.decoding import read_text
from staticlookup._store.data import LEVELS
from staticlookup._store.manifest import CARD, MANIFEST, Manifest
from staticlookup._store.provenance import END_OF_CARD, LICENCE_ID, NO_CREDITS, Credits, without_paths
from staticlookup._store.read import StoredTable

UNKNOWN = "not recorded"
SCORES_HEADING = "## Scores"
BIAS_HEADING = "## Social bias"
_SOURCES_HEADING = "## Sources and licences"
_LIMITS_HEADING = "## Limits"
_NOTICES_HEADING = "## Notices"
_LICENCES = Path(__file__).parents[1] / "_licences"
_BUNDLED_CARD = _LICENCES.with_name("_bundled") / CARD

_PLAIN = re.compile(r"[^`|<>\\&]+")
_BLOCK = re.compile(r"^```.*\n(?:.*\n)*?```$|^.+(?:\n(?!```).+)*", re.MULTILINE)  # fenced code, or a paragraph
_PUBLISHED_AS = re.compile(r'^table = staticlookup\.load\("([\w.-]+/[\w.-]+)(?:@(.+))?"\)$', re.MULTILINE)
# What evaluate/_report.py writes. It cannot be written again to compare, since the results are not stored.
_CODE = r"`[^`]+`|<code>[^<]*</code>"
_BENCHMARKS = re.compile(r"\n(\| Task \| Split \|.*\n.*(?:\n\|.* \| [\d,]+ of [\d,]+[, ].*)*)(?:\n((?:\n- .*)*))?")
_TASK_NOTE = re.compile(rf"\n(- (?:Held out, on |(?:This table, on )?({_CODE})).*: (?:{_CODE}))$", re.MULTILINE)
_BIAS = re.compile(
    r"^\| Association \|.*\n.*(?:\n\|[^|]+(?:\| (?:none|-?\d+\.\d\d(?: \(.*?\))?) )+\|$)*"
    r"|^- .*: \d+ of the \d+ stereotypes about people show at p below [\d.]+(?: \(.*\))?\.$",
    re.MULTILINE,
)
# A new card is dated so long before its manifest, which no edit of it can be. FAT's times are in steps of this.
_DATED_BACK_NS = 2_000_000_000
_OLD_BUNDLED_CREDITS = 0x267196B1  # their CRC-32, as they are in the copies that users have stored
_EARLIER_CREDITS = "The card of the table that this one replaced had the following. Keep only what is true of this one."

SCORE_TEXTS = {
    "no benchmarks": "None were recorded. `staticlookup eval --table TABLE` measures them.",
    "no bias": "It was not measured. `staticlookup eval bias --table TABLE` measures it.",
    "benchmarks": (
        "Measured with `staticlookup eval`. A range is a 95% interval. Dev sets may have guided the table's settings; "
        "test sets should not have. Covered items are those that the table answers from its own rows."
    ),
    "held out": (
        "**Held out** is the headline: the same build, with the benchmarks' pairs left out of the word "
        "relations that it was trained on. This table was trained on those too, which flatters its scores on them."
    ),
    "bias": (
        "The Word Embedding Association Test (Caliskan, Bryson and Narayanan 2017) gives an effect size from about -2 "
        "to 2. Above 0, the vectors make the association that is named. The p is one-sided, from permutations. "
        "Flowers and insects are a control, on which people agree."
    ),
    "limits of bias": (
        "The builder does nothing to remove bias. The lists are short and American, and a rare name has a poor "
        "vector, so a small effect is no proof of fairness."
    ),
}
_KNOWLEDGE = {
    "wordnet-glosses": "WordNet's glosses",
    "wordnet-relations": "WordNet's relations",
    "glossary": "the definitions of a glossary",
    "semcor": "SemCor's sense annotations",
    "human-judgements": "human judgements",
    "joined-vectors": "the vectors of another table",
    "multilingual-wordnet": "wordnets of other languages",
    "bilingual-dictionary": "a bilingual dictionary",
    "pair-files": "lists of word pairs",
}
_LIMITS_OF_KNOWLEDGE = {
    "wordnet-glosses": "WiC draws some sentences from WordNet's examples, so a score on it may be too high.",
    "wordnet-relations": "WordNet's relations include pairs of SimLex and SimVerb; unless left out, they raise the "
    "scores.",
    "human-judgements": "The table was fitted to human judgements: do not test it on the same items.",
}
_LEVELS = {
    "words": "A word is a spelling, with all its meanings.",
    "senses": "A sense is one word in one of its meanings.",
    "concepts": "A concept is a synset, built from the uses of its main words without telling their senses apart.",
    "synsets": "A synset is one of WordNet's meanings, which synonyms share.",
}


def render_card(
    manifest: Manifest,
    *,
    repository: str | None = None,
    tag: str | None = None,
    credits: Credits = NO_CREDITS,
    scores: str | None = None,
) -> str:
    """`scores` is the Markdown of those sections."""
    about, licence = without_paths(manifest.about), credits.licence
    levels = [part for part in LEVELS.values() if part in manifest.parts]
    source = f"{repository}@{tag}" if repository and tag else repository or "path/to/this/folder"
    blocks = [
        _front_matter(manifest, about, levels, repository, licence),
        f"# {code(repository) if repository else _title(about)}",
        f"Static vectors for {listed(levels) or 'subword pieces'}, in one space of {manifest.dimensions:,} "
        f"dimensions, stored as {manifest.dtype} for the `staticlookup` package. Queries need no model.",
        *_usage(levels, source),
        *_intended_use(levels),
        *_coverage(manifest, about),
        scores or f"{SCORES_HEADING}\n\n{SCORE_TEXTS['no benchmarks']}",
        *_sources(about, licence),
        *_recipe(about),
        *_limits(manifest, about),
        *credits.sections,
        *_notices(about),
        END_OF_CARD,
    ]
    return "\n\n".join(blocks) + "\n"


def render_notice(manifest: Manifest, credits: Credits) -> str:
    """The Markdown that goes with vectors exported from a table. Empty if the table has no terms to pass on."""
    licence = [f"These vectors come from a table that is offered under `{credits.licence}`."] if credits.licence else []
    return "".join(f"{block}\n\n" for block in [*licence, *credits.sections, *_notices(manifest.about)])[:-1]


def revised_card(
    table: StoredTable,
    *,
    repository: str | None = None,
    tag: str | None = None,
    licence: str | None = None,
    credits: Credits | None = None,
    scores: str | None = None,
    notes: str | None = None,
) -> str:
    """The table's card, in which whatever is not given here stays: the licence, credits, scores and notes."""
    if licence is not None and not re.fullmatch(LICENCE_ID, licence := licence.lower()):
        raise InputError(f"{licence!r} is not one of the Hub's licence identifiers, such as cc-by-4.0 or apache-2.0")
    old = read_text(table.card_path) if table.card_path.is_file() else ""
    above, marker, below = old.partition(END_OF_CARD)
    if old.strip() and not marker:
        if licence or scores or notes is not None:
            raise InputError(f"{table.card_path} is your own card; add the licence and scores to it, or delete it")
        return old
    # New notes replace the old, but never the credits, which the sources' licences demand.
    stated = credits or Credits.stated_in(above if notes is None else old)
    kept = Credits(licence or stated.licence, tuple(each for each in stated.sections if each not in (notes or "")))
    card = render_card(table.manifest, repository=repository, tag=tag, credits=kept, scores=scores or _scores_in(above))
    # As the marker says, what is above it is not published. It stays in the folder's own card.
    added = "" if repository else _added_text(above, table.manifest, Credits.stated_in(above), keeps_scores=not scores)
    return card + (below.removeprefix("\n") if notes is None else f"\n{notes}") + added


def write_new_card(temporary: Path, folder: Path, manifest: Manifest, credits: Credits) -> None:
    """Writes the card of the table in `temporary`, which will replace what is in `folder`."""
    with (temporary / CARD).open("wb") as card:
        card.write(_replacing_card(folder, manifest, credits))
        card.flush()
        os.fsync(card.fileno())
    with suppress(OSError):  # the card then counts as edited
        os.utime(temporary / CARD, ns=(_date_of_new_card(temporary),) * 2)


def _date_of_new_card(folder: Path) -> int:
    return (folder / MANIFEST).stat().st_mtime_ns - _DATED_BACK_NS


def _replacing_card(folder: Path, manifest: Manifest, credits: Credits) -> bytes:
    """The old scores and terms go, and the notes stay."""
    card = render_card(manifest, credits=credits).encode()
    old = (folder / CARD).read_bytes() if (folder / CARD).is_file() else b""
    if not old.strip():
        return card
    start, marker, below = old.replace(b"\r\n", b"\n").partition(END_OF_CARD.encode())
    if not marker:  # the user's own card
        notice = render_notice(manifest, credits).encode()
        return old if notice in start else old + b"\n" + notice
    above = start.decode("utf-8-sig", "surrogateescape")
    # Generated credits lie between the limits and the notices. What follows known ones is a note.
    replaced, tail = Manifest.read(folder), above.partition(f"\n{_LIMITS_HEADING}\n")[2]
    found = Credits.stated_in(tail.rsplit(f"\n{_NOTICES_HEADING}\n", int(any(_notices(replaced.about))))[0]).sections
    known = credits.sections + Credits.read(_BUNDLED_CARD).sections
    sections = tuple(next(filter(each.startswith, known), each) for each in found)
    added = _added_text(above, replaced, Credits(Credits.stated_in(above).licence, sections))
    # Once a card was edited, nothing tells inherited credits from the user's. Quoted, they are kept and not passed on.
    checksums = {each: zlib.crc32(each.encode(errors="surrogateescape")) for each in sections if each not in known}
    unknown = "\n\n".join(each for each, checksum in checksums.items() if checksum != _OLD_BUNDLED_CREDITS)
    if unknown and (folder / CARD).stat().st_mtime_ns != _date_of_new_card(folder):
        added += f"\n{_EARLIER_CREDITS}\n\n" + "".join(f"> {line}\n" for line in unknown.split("\n"))
    return card + below.removeprefix(b"\n") + added.encode(errors="surrogateescape")


def _scores_in(above: str) -> str:
    start, end = (above.find(f"\n{heading}\n") for heading in (SCORES_HEADING, _SOURCES_HEADING))
    return above[start:end].strip() if 0 <= start < end else ""


def _generated_among(scores: str) -> str:
    """The lines of these sections that a program wrote. Its notes come right after the grid, and name a task of it."""
    lines = [SCORES_HEADING, BIAS_HEADING, *SCORE_TEXTS.values(), *_BIAS.findall(scores)]
    for rows, notes in _BENCHMARKS.findall(scores):
        lines += [rows, *(note for note, task in _TASK_NOTE.findall(notes) if f"\n| {task}" in rows)]
    return "\n".join(lines)


def _added_text(above: str, manifest: Manifest, credits: Credits, *, keeps_scores: bool = False) -> str:
    """The text above the marker that no program wrote, to be put below it."""
    scores = _scores_in(above) if keeps_scores else _generated_among(_scores_in(above))
    repository, tag = found.groups() if (found := _PUBLISHED_AS.search(above)) else (None, None)
    cards = render_card(manifest, credits=credits, scores=scores)
    cards += render_card(manifest, repository=repository, tag=tag)
    generated = {*_BLOCK.findall(cards), *cards.split("\n")}
    added = []
    for block in _BLOCK.findall(above):
        lines = block.split("\n")
        # The user's own code or grid stays whole, though it shares a fence or a rule with ours.
        if block in generated or (block[:3] != "```" and any(line.strip("|- ") for line in generated & {*lines})):
            lines = [line for line in lines if line not in generated]
        added += ["", *lines] if lines else []
    return "".join(f"{line}\n" for line in added)


def _language(about: dict[str, Any]) -> str:
    return str(_fields(about.get("language")).get("code") or "")


def _title(about: dict[str, Any]) -> str:
    if language := _language(about):
        return f"Static vectors of the language {code(language)}"
    return "Static vectors of English" if about.get("wordnet") else "Static vectors"


def _front_matter(
    manifest: Manifest, about: dict[str, Any], levels: list[str], repository: str | None, licence: str | None
) -> str:
    fields = {
        "pretty_name": repository.partition("/")[2] if repository else _title(about),
        "license": licence,
        "language": [_language(about)] if _language(about) else ["en"] if about.get("wordnet") else None,
        "tags": ["staticlookup", "static-embeddings", *(f"{part.removesuffix('s')}-embeddings" for part in levels)],
        "task_categories": ["feature-extraction"],
        "size_categories": [_size_category(sum(manifest.parts[part] for part in levels))],
        "viewer": False,
    }
    # JSON values are YAML too, and always quoted.
    lines = (f"{name}: {json.dumps(value)}" for name, value in fields.items() if value is not None)
    return "\n".join(["---", *lines, "---"])


def _size_category(rows: int) -> str:
    bounds = ["1K", "10K", "100K", "1M", "10M", "100M", "1B"]
    digits = len(str(rows))
    return "n<1K" if digits <= 3 else f"{bounds[digits - 4]}<n<{bounds[digits - 3]}"


def _usage(levels: list[str], source: str) -> Iterator[str]:
    lines = ["import staticlookup", "", f"table = staticlookup.load({json.dumps(source)})"]
    for part in levels:
        level = "table" if part == "words" else f"table.{part}"
        lines.append(f"print({level}.most_similar({level}.index_to_key[0], topn=5))")
    yield "## Usage"
    yield "\n".join(["```python", *lines, "```"])


def _intended_use(levels: list[str]) -> Iterator[str]:
    senses = ", choosing among a word's senses" if "senses" in levels else ""
    yield "## Intended use"
    yield (
        f"Finding and comparing similar words{senses}, features for other models, and research on meaning, such as "
        "matching stimuli. The vectors are not meant for judging people or for decisions about them."
    )


def _coverage(manifest: Manifest, about: dict[str, Any]) -> Iterator[str]:
    coverage = _fields(about.get("coverage"))
    rows = []
    for level, part in LEVELS.items():
        if part in manifest.parts:
            built = _fields(coverage.get(level) or coverage.get(part))
            # A subset keeps the record of the table that it was cut from.
            built = built if built.get("keys") == manifest.parts[part] else {}
            rows.append([part, *map(number, (manifest.parts[part], built.get("with_contexts"), built.get("contexts")))])
    yield "## Coverage"
    yield grid(["Level", "Keys", "Keys seen in the corpus", "Contexts"], rows)
    if levels := [text for part, text in _LEVELS.items() if part in manifest.parts]:
        yield " ".join([*levels, *_shared_rows(manifest, about)])


def _shared_rows(manifest: Manifest, about: dict[str, Any]) -> Iterator[str]:
    """`builder compact` makes these rows equal, and a later step may part them, unless it only adds sentence rows."""
    steps = [_fields(step).get("name") for step in _items(about.get("steps"))]
    is_shared = [name for name in steps if name != "sentence-rows"][-1:] == ["compact"]
    kinds = [part.removesuffix("s") for part in ("senses", "concepts") if part in manifest.parts]
    if is_shared and kinds and "synsets" in manifest.parts:
        yield f"In this table every {listed(kinds)} has its synset's row, so those levels give the same vectors."


def _sources(about: dict[str, Any], licence: str | None) -> Iterator[str]:
    knowledge = _items(about.get("knowledge"))
    rows = []
    if model := _fields(about.get("model")):
        revision = f" at {code(model['revision'])}" if model.get("revision") else ""
        rows.append(["Model", _stated(model.get("id")) + revision, _stated(model.get("licence"))])
    stated = _fields(about.get("recipe")).get("corpus_licence")
    for file in map(_fields, _items(about.get("corpus"))):
        digest = f", SHA-256 {code(file['sha256'])}" if file.get("sha256") else ""
        rows.append(["Corpus", _file(file) + digest, f"{code(stated)}, as its user stated" if stated else UNKNOWN])
    if wordnet := _fields(about.get("wordnet")):
        terms = "the WordNet 3.0 licence, under Notices" if wordnet.get("version") == "3.0" else UNKNOWN
        rows.append(["WordNet", f"version {_stated(wordnet.get('version'))}", terms])
    if language := _fields(about.get("language")):
        rows.append(["English table", f"digest {_stated(language.get('english'))}", "its own"])
        for file in map(_fields, _items(language.get("lists"))):
            rows.append([_stated(file.get("title") or "Word list"), _file(file), _stated(file.get("licence"))])
        rows.append(["wordfreq", f"version {_stated(language.get('wordfreq'))}", "CC BY-SA 4.0"])
        if simplemma := language.get("simplemma"):
            rows.append(["simplemma", f"version {code(simplemma)}", "MIT; its lists have their own"])
    if "semcor" in knowledge:
        rows.append(["SemCor", "sense-annotated sentences", "its own, under Notices"])
    if imported := _fields(about.get("imported")):
        rows.append(["Imported vectors", _file(imported), UNKNOWN])
    yield _SOURCES_HEADING
    yield grid(["Source", "What", "Licence"], rows) if rows else "The sources were not recorded."
    terms = f"The table is offered under {code(licence)}." if licence else "No licence is stated for the table itself."
    yield f"{terms} The terms of its sources may apply too."
    went_in = knowledge_text(knowledge) or ("none" if "knowledge" in about else UNKNOWN)
    yield f"Outside knowledge that went in: {went_in}."


def _recipe(about: dict[str, Any]) -> Iterator[str]:
    settings = _fields(about.get("recipe"))
    steps = [_fields(step) for step in _items(about.get("steps"))]
    yield "## Recipe"
    if settings:
        yield grid(["Setting", "Value"], ([code(name), code(value)] for name, value in settings.items()))
    else:
        yield "No build settings were recorded."
    if steps:
        yield "Steps after the build, in order:"
        rows = (
            [_stated(step.get("name")), code(step.get("settings", "")), knowledge_text(_items(step.get("knowledge")))]
            for step in steps
        )
        yield grid(["Step", "Settings", "Outside knowledge"], rows)


def _limits(manifest: Manifest, about: dict[str, Any]) -> Iterator[str]:
    limits = [
        "A key has one vector whatever its context, so a word's vector blends its meanings.",
        "The vectors carry the biases and the age of the model and the text behind them. Offensive words are kept.",
        "The vectors lie in the space of their English table, and of no other."
        if _language(about)
        else "Vectors of different tables do not share a space.",
    ]
    if about.get("coverage"):
        limits.append("A key that was not seen in the corpus rests on the model alone, and on its gloss if it has one.")
    limits += [limit for name, limit in _LIMITS_OF_KNOWLEDGE.items() if name in _items(about.get("knowledge"))]
    if manifest.files_of("contexts") or manifest.files_of("sentences"):
        limits.append("The table holds sentences of its corpus word for word, so the corpus's terms apply to them.")
    if manifest.dtype != "float32":
        limits.append(f"Storage as {manifest.dtype} rounds the values slightly.")
    yield _LIMITS_HEADING
    yield "\n".join(f"- {limit}" for limit in limits)


def _notices(about: dict[str, Any]) -> list[str]:
    """Both licences ask that their text go with every copy."""
    names = ["WordNet-3.0"] if _fields(about.get("wordnet")).get("version") == "3.0" else []
    names += ["SemCor-3.0"] if "semcor" in _items(about.get("knowledge")) else []
    texts = [(_LICENCES / f"{name}.txt").read_text(encoding="utf-8").strip() for name in names]
    return [_NOTICES_HEADING, *(f"```text\n{text}\n```" for text in texts)] if texts else []


def _stated(value: object) -> str:
    return code(value) if value else UNKNOWN


def _file(file: dict[str, Any]) -> str:
    size = f", {number(file['bytes'])} bytes" if file.get("bytes") else ""
    return _stated(without_paths(file.get("name"), "corpus")) + size


def code(value: object) -> str:
    """Anyone's text, as one line that is neither Markdown nor HTML, and fits in a cell."""
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)
    text = "".join(character if character.isprintable() else " " for character in text).strip()
    if not text or _PLAIN.fullmatch(text):
        return text and f"`{text}`"
    return "<code>" + re.sub(r"[!-/:-@\[-`{-~]", lambda found: f"&#{ord(found[0])};", text) + "</code>"


def number(value: object) -> str:
    if type(value) is int:
        return f"{value:,}"
    return f"{value:.3f}" if type(value) is float else UNKNOWN


def listed(names: Sequence[str]) -> str:
    return f"{', '.join(names[:-1])} and {names[-1]}" if len(names) > 1 else "".join(names)


def grid(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (header, ["---"] * len(header), *rows))


def knowledge_text(names: Iterable[object]) -> str:
    return ", ".join(dict.fromkeys(_KNOWLEDGE.get(str(name)) or code(name) for name in names))


def _fields(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _items(value: object) -> list[Any]:
    return value if isinstance(value, list) else []
