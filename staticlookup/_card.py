"""A table's card: README.md, in the Hub's form for datasets. A manifest is untrusted, so any field may be anything."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from staticlookup._format.data import LEVELS
from staticlookup._format.manifest import Manifest

END_OF_CARD = (
    "<!-- `builder publish` rewrites what is above this line and keeps what is below. "
    "Delete the line to publish this file as it stands. -->"
)
UNKNOWN = "not recorded"

_KNOWLEDGE = {
    "wordnet-glosses": "WordNet's glosses",
    "wordnet-relations": "WordNet's relations",
    "semcor": "SemCor's sense annotations",
    "human-judgements": "human judgements",
    "pair-files": "lists of word pairs",
}
_PATH_SETTINGS = ("corpus", "vocab", "wordnet", "sense_vectors")
_PATH_START = re.compile(r"(~[\w.-]*|\.\.?|[A-Za-z]:|\w+:/)?[/\\]")
_FOLDERS_IN_TEXT = re.compile(r"""(?<=[\s=:,("'])(?:~|\.\.?|[A-Za-z]:)?(?:[/\\][^/\\\s]++(?=[/\\]))++[/\\]""")
_PLAIN = re.compile(r"[^`|<>\\&]+")
_MAX_DEPTH = 16

Score = Mapping[str, Any]


def render_card(
    manifest: Manifest,
    *,
    repository: str | None = None,
    tag: str | None = None,
    licence: str | None = None,
    scores: Sequence[Score] = (),
) -> str:
    """`scores` are entries of `staticlookup eval --json`. Only `licence` makes the card state one for the table."""
    about = without_paths(manifest.about)
    levels = [part for part in LEVELS.values() if part in manifest.parts]
    source = f"{repository}@{tag}" if repository and tag else repository or "path/to/this/folder"
    blocks = [
        _front_matter(manifest, about, levels, repository, licence),
        f"# {_code(repository) if repository else 'A table of static vectors'}",
        f"Static vectors for {_listed(levels) or 'subword pieces'}, in one space of {manifest.dimensions:,} "
        f"dimensions, stored as {manifest.dtype} for the `staticlookup` package. Queries need no model.",
        *_usage(levels, source),
        *_coverage(manifest, about),
        *_scores(scores, about),
        *_sources(about, licence),
        *_recipe(about),
        *_limits(manifest, about),
        END_OF_CARD,
    ]
    return "\n\n".join(blocks) + "\n"


def without_paths(value: Any, setting: str = "", depth: int = 0) -> Any:
    """JSON with each path or address cut down to its file's name, since the rest describes someone's machine."""
    if depth > _MAX_DEPTH:
        return None
    if isinstance(value, dict):
        return {without_paths(key): without_paths(item, key, depth + 1) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [without_paths(item, setting, depth + 1) for item in value]
    if not isinstance(value, str) or (setting.endswith("licence") and value.startswith("http")):
        return value
    if setting in _PATH_SETTINGS or _PATH_START.match(value):
        address = value.partition("?")[0] if "://" in value else value
        return address.replace("\\", "/").rstrip("/").rpartition("/")[2]
    return _FOLDERS_IN_TEXT.sub("", value)


def _front_matter(
    manifest: Manifest, about: dict[str, Any], levels: list[str], repository: str | None, licence: str | None
) -> str:
    fields = {
        "pretty_name": repository.partition("/")[2] if repository else "Static vectors",
        "license": licence,
        "language": ["en"] if about.get("wordnet") else None,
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


def _coverage(manifest: Manifest, about: dict[str, Any]) -> Iterator[str]:
    coverage = _fields(about.get("coverage"))
    rows = []
    for level, part in LEVELS.items():
        if part in manifest.parts:
            built = _fields(coverage.get(level) or coverage.get(part))
            # A subset keeps the record of the table that it was cut from.
            built = built if built.get("keys") == manifest.parts[part] else {}
            rows.append(
                [part, *map(_number, (manifest.parts[part], built.get("with_contexts"), built.get("contexts")))]
            )
    yield "## Coverage"
    yield _grid(["Level", "Keys", "Keys seen in the corpus", "Contexts"], rows)


def _scores(scores: Sequence[Score], about: dict[str, Any]) -> Iterator[str]:
    yield "## Scores"
    if not scores:
        yield "None were recorded. `staticlookup eval --table TABLE` measures them."
        return
    rows, notes = [], []
    for score in without_paths(list(scores)):
        task = _code(without_paths(score["task"], "corpus") if "." in score["task"] else score["task"])
        known = score.get("knowledge") is not None or "knowledge" in about
        knowledge = _knowledge([*_items(about.get("knowledge")), *_items(score.get("knowledge"))])
        interval = "" if score.get("low") is None else f" ({_number(score['low'])} to {_number(score.get('high'))})"
        rows.append(
            [
                task,
                *(_code(score.get(name) or "") for name in ("split", "metric")),
                "none" if score["score"] is None else _number(float(score["score"])) + interval,
                f"{_number(score['covered'])} of {_number(score['total'])}",
                _code(score.get("unknown") or ""),
                knowledge or ("none" if known else UNKNOWN),
            ]
        )
        notes += [f"- {task}: {_code(note)}" for note in _items(score.get("notes"))]
    yield "Measured with `staticlookup eval`. A range is a 95% interval."
    yield _grid(["Task", "Split", "Metric", "Score", "Covered", "Unknown words", "Outside knowledge"], rows)
    if notes:
        yield "\n".join(notes)


def _sources(about: dict[str, Any], licence: str | None) -> Iterator[str]:
    knowledge = _items(about.get("knowledge"))
    rows = []
    if model := _fields(about.get("model")):
        revision = f" at {_code(model['revision'])}" if model.get("revision") else ""
        rows.append(["Model", _stated(model.get("id")) + revision, _stated(model.get("licence"))])
    stated = _fields(about.get("recipe")).get("corpus_licence")
    for file in map(_fields, _items(about.get("corpus"))):
        digest = f", SHA-256 {_code(file['sha256'])}" if file.get("sha256") else ""
        rows.append(["Corpus", _file(file) + digest, f"{_code(stated)}, as its user stated" if stated else UNKNOWN])
    if wordnet := _fields(about.get("wordnet")):
        rows.append(["WordNet", f"version {_stated(wordnet.get('version'))}", _wordnet_licence(wordnet)])
    if "semcor" in knowledge:
        rows.append(["SemCor", "sense-annotated sentences", UNKNOWN])
    if imported := _fields(about.get("imported")):
        rows.append(["Imported vectors", _file(imported), UNKNOWN])
    yield "## Sources and licences"
    yield _grid(["Source", "What", "Licence"], rows) if rows else "The sources were not recorded."
    terms = f"The table is offered under {_code(licence)}." if licence else "No licence is stated for the table itself."
    yield f"{terms} The terms of its sources may apply too."
    yield f"Outside knowledge that went in: {_knowledge(knowledge) or ('none' if 'knowledge' in about else UNKNOWN)}."


def _wordnet_licence(wordnet: dict[str, Any]) -> str:
    if wordnet.get("version") != "3.0":
        return UNKNOWN
    return "the WordNet 3.0 licence; copyright 2006 by Princeton University"


def _recipe(about: dict[str, Any]) -> Iterator[str]:
    settings = _fields(about.get("recipe"))
    steps = [_fields(step) for step in _items(about.get("steps"))]
    yield "## Recipe"
    if settings:
        yield _grid(["Setting", "Value"], ([_code(name), _code(value)] for name, value in settings.items()))
    else:
        yield "No build settings were recorded."
    if steps:
        yield "Steps after the build, in order:"
        yield _grid(
            ["Step", "Settings", "Outside knowledge"],
            (
                [_stated(step.get("name")), _code(step.get("settings", "")), _knowledge(_items(step.get("knowledge")))]
                for step in steps
            ),
        )


def _limits(manifest: Manifest, about: dict[str, Any]) -> Iterator[str]:
    knowledge = _items(about.get("knowledge"))
    limits = [
        "A key has one vector whatever its context, so a word's vector blends its meanings.",
        "The vectors carry the biases and the age of the text behind them.",
        "Vectors of different tables do not share a space.",
    ]
    if about.get("coverage"):
        limits.append("A key that was not seen in the corpus rests on the model alone, and on its gloss if it has one.")
    if "wordnet-glosses" in knowledge:
        limits.append("WiC draws some sentences from WordNet's examples, so a score on it may be too high.")
    if "wordnet-relations" in knowledge:
        limits.append(
            "WordNet's relations include pairs of SimLex and SimVerb; unless left out, they raise the scores."
        )
    if "human-judgements" in knowledge:
        limits.append("The table was fitted to human judgements: do not test it on the same items.")
    if manifest.files_of("contexts") or manifest.files_of("sentences"):
        limits.append("The table holds sentences of its corpus word for word, so the corpus's terms apply to them.")
    if manifest.dtype != "float32":
        limits.append(f"Storage as {manifest.dtype} rounds the values slightly.")
    yield "## Limits"
    yield "\n".join(f"- {limit}" for limit in limits)


def _code(value: object) -> str:
    """Anyone's text, as one line that is neither Markdown nor HTML, and fits in a cell."""
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)
    text = "".join(character if character.isprintable() else " " for character in text).strip()
    if not text or _PLAIN.fullmatch(text):
        return text and f"`{text}`"
    return "<code>" + re.sub(r"[!-/:-@\[-`{-~]", lambda found: f"&#{ord(found[0])};", text) + "</code>"


def _stated(value: object) -> str:
    return _code(value) if value else UNKNOWN


def _file(file: dict[str, Any]) -> str:
    size = f", {_number(file['bytes'])} bytes" if file.get("bytes") else ""
    return _stated(without_paths(file.get("name"), "corpus")) + size


def _number(value: object) -> str:
    return f"{value:,}" if type(value) is int else f"{value:.3f}" if type(value) is float else UNKNOWN


def _knowledge(names: Iterable[object]) -> str:
    return ", ".join(dict.fromkeys(_KNOWLEDGE.get(str(name)) or _code(name) for name in names))


def _listed(names: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def _fields(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _items(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def _grid(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (header, ["---"] * len(header), *rows))
