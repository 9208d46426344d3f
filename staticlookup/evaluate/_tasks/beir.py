"""Collections in BEIR's layout (Thakur et al. 2021): texts and queries as JSON lines, and a sheet of judgements."""

from collections.abc import Iterator
from pathlib import Path

from staticlookup._errors import InputError
from staticlookup._files.decoding import plain_suffix
from staticlookup._files.sheets import read_sheet
from staticlookup._text.english import counted
from staticlookup.documents._readers.records import read_titled_texts
from staticlookup.evaluate._tasks.retrieval import Collection

_LAYOUT = "a collection has corpus.jsonl, queries.jsonl, and qrels/test.tsv or qrels.tsv"
_QUERY = ("query-id", "qid", "query", "topic")
_TEXT = ("corpus-id", "doc-id", "document-id", "docno", "doc", "document")
_GAIN = ("score", "relevance", "rel", "gain", "grade", "label")


def is_collection(path: Path) -> bool:
    """A folder, or the judgements of one of its splits."""
    return path.is_dir() or "qrels" in (path.absolute().parent.name.lower(), _stem(path))


def read_collection(path: Path, columns: object, encoding: str | None, worksheet: str | None) -> Collection:
    if path.is_dir():
        splits = next((each for each in path.iterdir() if each.name.lower() == "qrels" and each.is_dir()), None)
        folder, judgements = path, _only_file(splits, "test", "*") if splits else _only_file(path, "qrels")
    else:
        parent = path.absolute().parent
        folder, judgements = parent.parent if parent.name.lower() == "qrels" else parent, path
    files = _only_file(folder, "corpus"), _only_file(folder, "queries"), judgements
    return read_beir(*files, encoding=encoding, worksheet=worksheet)


def read_beir(
    corpus: Path, queries: Path, judgements: Path, *, encoding: str | None = None, worksheet: str | None = None
) -> Collection:
    """The queries are those with a relevant text. One that the corpus lacks counts as not found, as in trec_eval."""
    judged: dict[str, dict[str, float]] = {}
    for query, text, gain in _judgements(judgements, encoding, worksheet):
        if gain > 0:
            judged.setdefault(query, {})[text] = gain
    if not judged:
        raise InputError(f"{judgements} judges no text relevant: a score must be above 0")
    asked, texts = read_titled_texts(queries, encoding), read_titled_texts(corpus, encoding)
    relevant = list(dict.fromkeys(text for gains in judged.values() for text in gains))
    notes = [*_lacking(list(judged), asked, queries, "left out"), *_lacking(relevant, texts, corpus, "never found")]
    places = {key: place for place, key in enumerate(dict.fromkeys([*texts, *relevant]))}
    kept = [key for key in judged if key in asked]
    gains = [{places[text]: gain for text, gain in judged[key].items()} for key in kept]
    return Collection(list(texts.values()), [asked[key] for key in kept], gains, notes)


def _judgements(path: Path, encoding: str | None, worksheet: str | None) -> Iterator[tuple[str, str, float]]:
    """With no header, four columns are TREC's, whose second is unused. With no scores, each row is relevant."""
    sheet = read_sheet(path, min_columns=2, encoding=encoding, worksheet=worksheet)
    sheet = sheet.find_header([*_QUERY, *_TEXT, *_GAIN], matches=2, is_data=lambda row: True)
    query, text, gain = sheet.column(*_QUERY), sheet.column(*_TEXT), sheet.column(*_GAIN)
    if query is None or text is None or (gain is None and sheet.width > 2):
        if sheet.header or sheet.width > 4:
            raise sheet.error(sheet.header or sheet.rows[0], "expected the columns query-id, corpus-id and score")
        query, text, gain = {4: (0, 2, 3), 3: (0, 1, 2)}.get(sheet.width, (0, 1, None))
    for row in sheet.rows:
        if not (row.cell(query) and row.cell(text)):
            raise sheet.error(row, "expected the ids of a query and of a text")
        yield row.cell(query), row.cell(text), 1 if gain is None else sheet.number(row, gain, "a score")


def _lacking(wanted: list[str], held: dict[str, str], path: Path, fate: str) -> list[str]:
    missing = [key for key in wanted if key not in held]
    if len(missing) == len(wanted):
        own = f"its first is {next(iter(held))!r:.60}" if held else "it is empty"
        raise InputError(f"{path} has none of the ids that are judged, such as {missing[0]!r:.60}; {own}")
    if not missing:
        return []
    return [f"{path.name} lacks {counted(len(missing), 'judged id')}, such as {missing[0]!r:.60}; those are {fate}"]


def _only_file(folder: Path, *stems: str) -> Path:
    """Finds the first of `stems` that names a file, whatever its case and suffixes. `*` stands for any."""
    files = [file for file in sorted(folder.iterdir()) if file.is_file() and _stem(file)]
    for stem in stems:
        found = [file for file in files if stem in ("*", _stem(file))]
        found = [file for file in found if plain_suffix(file) in (".jsonl", ".tsv")] or found
        if len(found) == 1:
            return found[0]
        if found:
            cure = f"name one, as in {found[0]}" if stem not in ("corpus", "queries") else "keep one"
            raise InputError(f"{folder} has both {found[0].name} and {found[1].name}; {cure}")
    raise InputError(f"{folder} has no {stems[0]} file; {_LAYOUT}")


def _stem(path: Path) -> str:
    return path.name.lower().partition(".")[0]
