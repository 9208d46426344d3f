"""Writing and revising a table's card: README.md, in the Hub's form for datasets.

A manifest is untrusted, so any field may be anything. A line that `render_card` would not write is taken for the user's
note, so a line that is dropped or reworded here must go in `_EARLIER_LINES`.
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
from staticlookup._store.manifest import ADAPTATION, BUNDLED, CARD, CHANGED_ROWS, MANIFEST, Manifest
from staticlookup._store.provenance import END_OF_CARD, LICENCE_ID, NO_CREDITS, NOTICES, Credits, notices, without_paths
from staticlookup._store.read import StoredTable

UNKNOWN = "not recorded"
SCORES_HEADING = "## Scores"
BIAS_HEADING = "## Social bias"
_SOURCES_HEADING = "## Sources and licences"
_LIMITS_HEADING = "## Limits"
_NOTICES_HEADING = "## Notices"
_CITATION_HEADING = "## Citation"
_BUNDLED_CARD = BUNDLED / CARD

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
_KNOWLEDGE_OF_SCORES = re.compile(r"^Outside knowledge behind these scores: [^.]*\.$", re.MULTILINE)
_LIMITS = re.compile(rf"\n{_LIMITS_HEADING}\n\n(?:- .*\n)+")
# What the cards of 0.2.0 and before had. They alone have a heading `Recipe` and no viewer.
_EARLIER_LINES = re.compile(
    r"^(?:viewer: false|## (?:Intended use|Coverage|Recipe|Notices)|No build settings were recorded\."
    r"|Finding and comparing similar words.* or for decisions about them\."
    r"|Steps after the build, in order:|A (?:word is a spelling|sense is one word|concept is a synset|synset is one).*"
    r"|\| (?:Corpus \| .*|(?:WordNet|simplemma) \| version .*|SemCor \| sense-annotated .*) \|"
    rf"|\| (?:Setting \| Value|Step \| Settings \| Outside knowledge) \|\n.*(?:\n\| (?:{_CODE}|{UNKNOWN}) \|.*)*)$",
    re.MULTILINE,
)
# A new card is dated so long before its manifest, which no edit of it can be. FAT's times are in steps of this.
_DATED_BACK_NS = 2_000_000_000
_OLD_BUNDLED_CREDITS = (0x267196B1, 0x0F274F0B)  # their CRC-32, as they are in the copies that users have stored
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
    "labelled-sentences": "a file of sentences labelled with senses",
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
    "words": "A **word** is a spelling, with all its meanings.",
    "senses": "A **sense** is one word in one of its meanings.",
    "concepts": "A **concept** is a synset, built from the uses of its main words without telling their senses apart.",
    "synsets": "A **synset** is one meaning, which synonyms share.",
}
_COLUMNS = (
    "A row has its `key`, `vector` (float32), `lemma`, `pos` (n, v, a or r), `gloss`, `frequency` (a word's, in the "
    "corpus) and `tag_count` (WordNet's), or null where one does not apply. Where a table has them, `minor` marks the "
    "words that are not offered as neighbours, and `source` names the author of a definition that is not WordNet's: "
    "`model-written` means that a language model wrote it."
)


def render_card(
    manifest: Manifest,
    *,
    repository: str | None = None,
    tag: str | None = None,
    credits: Credits = NO_CREDITS,
    scores: str | None = None,
) -> str:
    """`scores` is the Markdown of the sections of scores and bias."""
    about, licence = without_paths(manifest.about), credits.licence
    levels = [part for part in LEVELS.values() if part in manifest.parts]
    source = f"{repository}@{tag}" if repository and tag else repository or "path/to/this/folder"
    benchmarks, _, bias = (scores or "").partition(f"\n\n{BIAS_HEADING}\n\n")
    blocks = [
        _front_matter(manifest, about, levels, repository, licence),
        f"# {code(repository) if repository else _title(about)}",
        f"Static vectors for {listed(levels) or 'subword pieces'}, in one space of {manifest.dimensions:,} "
        f"dimensions, stored as {manifest.dtype} for the `staticlookup` package. Queries need no model.",
        _intended_use(levels),
        "## Usage",
        *_reading(manifest, repository, tag),
        *_usage(levels, source),
        *_levels(manifest, about),
        benchmarks or f"{SCORES_HEADING}\n\n{SCORE_TEXTS['no benchmarks']}",
        *_limits(manifest, about),
        BIAS_HEADING,
        bias or SCORE_TEXTS["no bias"],
        *_sources(about),
        *_licence(manifest, licence),
        _CITATION_HEADING,
        _citation(manifest, about),
        *credits.sections,
        END_OF_CARD,
    ]
    return "\n\n".join(blocks) + "\n"


def parquet_files(manifest: Manifest) -> dict[str, str]:
    """The file of each level in a dataset repository."""
    return {part: f"{part}.parquet" for part in LEVELS.values() if manifest.parts.get(part)}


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
    manifest = Manifest.read(table.folder)  # as written, whichever table a language is open beside
    card = render_card(manifest, repository=repository, tag=tag, credits=kept, scores=scores or _scores_in(above))
    # As the marker says, what is above it is not published. It stays in the folder's own card.
    added = "" if repository else _added_text(above, manifest, Credits.stated_in(above), keeps_scores=not scores)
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
    # Generated credits come last, but for an earlier card's notices. What follows known ones is a note.
    replaced, is_earlier = Manifest.read(folder), _is_earlier(above)
    tail = above.partition(f"\n{_LIMITS_HEADING if is_earlier else _CITATION_HEADING}\n")[2]
    found = Credits.stated_in(
        tail.rsplit(f"\n{_NOTICES_HEADING}\n", is_earlier and bool(notices(replaced.about)))[0]
    ).sections
    known = credits.sections + Credits.read(_BUNDLED_CARD).sections
    sections = tuple(next(filter(each.startswith, known), each) for each in found)
    added = _added_text(above, replaced, Credits(Credits.stated_in(above).licence, sections))
    # Once a card was edited, nothing tells inherited credits from the user's. Quoted, they are kept and not passed on.
    checksums = {each: zlib.crc32(each.encode(errors="surrogateescape")) for each in sections if each not in known}
    unknown = "\n\n".join(each for each, checksum in checksums.items() if checksum not in _OLD_BUNDLED_CREDITS)
    if unknown and (folder / CARD).stat().st_mtime_ns != _date_of_new_card(folder):
        added += f"\n{_EARLIER_CREDITS}\n\n" + "".join(f"> {line}\n" for line in unknown.split("\n"))
    return card + below.removeprefix(b"\n") + added.encode(errors="surrogateescape")


def _scores_in(above: str) -> str:
    start, end = (above.find(f"\n{heading}\n") for heading in (SCORES_HEADING, _SOURCES_HEADING))
    return _LIMITS.sub("", above[start:end], 1).strip() if 0 <= start < end else ""


def _is_earlier(above: str) -> bool:
    return "\n## Recipe\n" in above and "\nviewer: false\n" in above


def _generated_among(scores: str) -> str:
    """The lines of these sections that a program wrote. Its notes come right after the grid, and name a task of it."""
    lines = [SCORES_HEADING, BIAS_HEADING, *SCORE_TEXTS.values(), *_BIAS.findall(scores)]
    lines += _KNOWLEDGE_OF_SCORES.findall(scores)
    for rows, notes in _BENCHMARKS.findall(scores):
        lines += [rows, *(note for note, task in _TASK_NOTE.findall(notes) if f"\n| {task}" in rows)]
    return "\n".join(lines)


def _added_text(above: str, manifest: Manifest, credits: Credits, *, keeps_scores: bool = False) -> str:
    """The text above the marker that no program wrote, to be put below it."""
    scores = _scores_in(above) if keeps_scores else _generated_among(_scores_in(above))
    repository, tag = found.groups() if (found := _PUBLISHED_AS.search(above)) else (None, None)
    cards = render_card(manifest, credits=credits, scores=scores)
    cards += render_card(manifest, repository=repository, tag=tag)
    if _is_earlier(above):
        above, cards = _EARLIER_LINES.sub("", above), "\n\n".join([cards, *_notices(manifest.about)])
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
    configs: list[dict[str, object]] = [
        {"config_name": part, "data_files": file, **({} if place else {"default": True})}
        for place, (part, file) in enumerate(parquet_files(manifest).items())
    ]
    fields = {
        "pretty_name": repository.partition("/")[2] if repository else _title(about),
        "license": licence,
        "language": [_language(about)] if _language(about) else ["en"] if about.get("wordnet") else None,
        "tags": ["staticlookup", "static-embeddings", *(f"{part.removesuffix('s')}-embeddings" for part in levels)],
        "task_categories": ["feature-extraction"],
        "size_categories": [_size_category(sum(manifest.parts[part] for part in levels))],
        "configs": configs if repository and configs else None,
    }
    # JSON values are YAML too, and always quoted.
    lines = (f"{name}: {json.dumps(value)}" for name, value in fields.items() if value is not None)
    return "\n".join(["---", *lines, "---"])


def _size_category(rows: int) -> str:
    bounds = ["1K", "10K", "100K", "1M", "10M", "100M", "1B"]
    digits = len(str(rows))
    return "n<1K" if digits <= 3 else f"{bounds[digits - 4]}<n<{bounds[digits - 3]}"


def _reading(manifest: Manifest, repository: str | None, tag: str | None) -> Iterator[str]:
    """Three lines that read the first level without this package."""
    if not parquet_files(manifest):
        return
    part, file = next(iter(parquet_files(manifest).items()))
    if repository:
        revision = f", revision={json.dumps(tag)}" if tag else ""
        yield "Each level is a Parquet file, which needs no package of ours:"
        lines = [
            "from datasets import load_dataset",
            f'rows = load_dataset({json.dumps(repository)}, "{part}", split="train"{revision}).to_pandas()',
        ]
    else:
        command = f"staticlookup convert FOLDER {file} --level {part.removesuffix('s')}"
        yield f"A published table has each level as a Parquet file, which `{command}` also writes. To read it:"
        lines = ["import pandas as pd", f'rows = pd.read_parquet("{file}")']
    yield "\n".join(["```python", *lines, 'vectors = dict(zip(rows["key"], rows["vector"]))', "```"])
    yield _COLUMNS


def _usage(levels: list[str], source: str) -> Iterator[str]:
    lines = ["import staticlookup", "", f"table = staticlookup.load({json.dumps(source)})"]
    for part in levels:
        level = "table" if part == "words" else f"table.{part}"
        lines.append(f"print({level}.most_similar({level}.index_to_key[0], topn=5))")
    yield "With `staticlookup`, which also finds inflections and unknown words:"
    yield "\n".join(["```python", *lines, "```"])


def _intended_use(levels: list[str]) -> str:
    senses = ", choosing among a word's senses" if "senses" in levels else ""
    return (
        f"They are for finding and comparing similar words{senses}, features for other models, and research on "
        "meaning. They are not for judging people or for decisions about them."
    )


def _levels(manifest: Manifest, about: dict[str, Any]) -> Iterator[str]:
    coverage = _fields(about.get("coverage"))
    rows = []
    for level, part in LEVELS.items():
        if part in manifest.parts:
            built = _fields(coverage.get(level) or coverage.get(part))
            # A subset keeps the record of the table that it was cut from.
            built = built if built.get("keys") == manifest.parts[part] else {}
            rows.append([part, *map(number, (manifest.parts[part], built.get("with_contexts"), built.get("contexts")))])
    yield "## Levels"
    if levels := [text for part, text in _LEVELS.items() if part in manifest.parts]:
        yield " ".join([*levels, *_shared_rows(manifest, about)])
    yield grid(["Level", "Keys", "Keys seen in the corpus", "Contexts"], rows)


def _shared_rows(manifest: Manifest, about: dict[str, Any]) -> Iterator[str]:
    """`builder compact` makes these rows equal, and a later step may part them, unless it only adds an extra."""
    steps = [_fields(step).get("name") for step in _items(about.get("steps"))]
    is_shared = [name for name in steps if name not in ("sentence-rows", "context-model")][-1:] == ["compact"]
    kinds = [part.removesuffix("s") for part in ("senses", "concepts") if part in manifest.parts]
    if is_shared and kinds and "synsets" in manifest.parts:
        yield f"In this table every {listed(kinds)} has its synset's row, so those levels give the same vectors."


def _sources(about: dict[str, Any]) -> Iterator[str]:
    knowledge = _items(about.get("knowledge"))
    rows = []
    if model := _fields(about.get("model")):
        revision = f" at {code(model['revision'])}" if model.get("revision") else ""
        rows.append(["Model", _stated(model.get("id")) + revision, _stated(model.get("licence"))])
    stated = _fields(about.get("recipe")).get("corpus_licence")
    if files := list(map(_fields, _items(about.get("corpus")))):
        others = f", and {len(files) - 1:,} more" if len(files) > 1 else ""
        rows.append(["Corpus", _file(files[0]) + others, f"{code(stated)}, as its user stated" if stated else UNKNOWN])
    if wordnet := _fields(about.get("wordnet")):
        terms = f"the WordNet 3.0 licence, in {NOTICES}" if wordnet.get("version") == "3.0" else UNKNOWN
        rows.append(["WordNet", f"version {_stated(wordnet.get('version'))}", terms])
    if language := _fields(about.get("language")):
        rows.append(["English table", f"digest {_stated(language.get('english'))}", "its own"])
        for file in map(_fields, _items(language.get("lists"))):
            rows.append([_stated(file.get("title") or "Word list"), _file(file), _stated(file.get("licence"))])
        rows.append(["wordfreq", f"version {_stated(language.get('wordfreq'))}", "CC BY-SA 4.0"])
        if simplemma := language.get("simplemma"):
            rows.append(["simplemma", f"version {code(simplemma)}", "MIT; its lists have their own"])
    if "semcor" in knowledge:
        rows.append(["SemCor", "sense-annotated sentences", f"its own, in {NOTICES}"])
    if imported := _fields(about.get("imported")):
        rows.append(["Imported vectors", _file(imported), UNKNOWN])
    yield _SOURCES_HEADING
    yield grid(["Source", "What", "Licence"], rows) if rows else "The sources were not recorded."
    went_in = knowledge_text(knowledge) or ("none" if "knowledge" in about else UNKNOWN)
    yield f"Outside knowledge that went in: {went_in}."
    yield f"`{MANIFEST}` records each source's checksum, the build's settings and every later step."


def _licence(manifest: Manifest, licence: str | None) -> Iterator[str]:
    terms = f"The table is offered under {code(licence)}." if licence else "No licence is stated for the table itself."
    yield "## The table's licence"  # one that began with `Licence` would be inherited as a credit
    yield f"{terms} The terms of its sources may apply too."
    if notices(manifest.about):
        yield f"Every copy must keep the notices in [{NOTICES}]({NOTICES}), and any credits at the end of this card."


def _citation(manifest: Manifest, about: dict[str, Any]) -> str:
    method = "Hansen (2022), From Contextualized to Static Word Embeddings, for the distillation"
    return (
        f"Cite the table by its digest, {code(manifest.digest)}, and `staticlookup`, by the staticlookup contributors"
        f"{f', with {method}' if about.get('model') else ''}. `staticlookup methods` lists the sources to credit."
    )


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
    if ADAPTATION in about:
        limits.append("It was adapted to a corpus, and holds that corpus's words and phrases, and any glossary.")
    if CHANGED_ROWS in manifest.files:
        limits.append("The folder holds only changes to a table that comes with the packages.")
    if manifest.dtype != "float32":
        limits.append(f"Storage as {manifest.dtype} rounds the values slightly.")
    yield _LIMITS_HEADING
    yield "\n".join(f"- {limit}" for limit in limits)


def _notices(about: dict[str, Any]) -> list[str]:
    texts = notices(about)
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
