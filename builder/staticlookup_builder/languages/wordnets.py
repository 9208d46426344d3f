"""Lists in the Open Multilingual Wordnet's form: which words of a language express each of Princeton's synsets."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from staticlookup import InputError, TableError
from staticlookup._files.decoding import read_text
from staticlookup._files.sheets import read_sheet
from staticlookup._lookup import open_lexicon
from staticlookup._store.read import StoredTable
from staticlookup._text.pipeline import Pipeline
from staticlookup_builder.runtime.progress import note

# For each word, how many of the lists give it each synset, which is a position among the English table's.
Senses = dict[str, Counter[int]]
Reference = tuple[int, str]  # an offset and a part of speech

_REFERENCE = re.compile(r"(?:[a-z-]+-(?:30-)?)?(\d{1,8})-([nvasr])", re.IGNORECASE)
_TYPE = re.compile(r"(?:[a-z]{3}:)?lemma(?::\w+)?|[a-z]{3}:\w+")
_ASIDE = re.compile(r"\s*(?:\([^)]*\)|\[[^]]*\])")
_PLACEHOLDERS = re.compile(r"(?:PSEUDO)?GAP")
_LONGEST_WORD = 60


def read_wordnets(paths: Sequence[Path], english: StoredTable, pipeline: Pipeline) -> Senses:
    senses: Senses = defaultdict(Counter)
    places = _synsets_by_offset(english) if paths else {}
    for path in paths:
        entries = _of_one_language(path, list(_entries(path)))
        found = {(_word(lemma, pipeline), places[reference]) for reference, lemma in entries if reference in places}
        if 2 * (unknown := sum(reference not in places for reference, _ in entries)) > len(entries):
            raise InputError(
                f"{path}: {unknown:,} of its {len(entries):,} offsets are not among the synsets of {english.folder}; "
                "the list must use WordNet 3.0's offsets, and the table must have those synsets"
            )
        if unknown:
            note(f"{path}: passed over {unknown:,} of {len(entries):,} entries, whose synsets the table lacks")
        for word, synset in sorted(found):
            is_word = any(map(str.isalnum, word)) and not _PLACEHOLDERS.fullmatch(word)
            if is_word and "%" not in word and len(word) <= _LONGEST_WORD:
                senses[word][synset] += 1
    return dict(senses)


def credit_of(path: Path) -> dict[str, str]:
    """Reads the comment that heads a published list."""
    first = read_text(path).partition("\n")[0] if path.suffix in (".tab", ".tsv", ".txt") else ""
    fields = [field.strip() for field in first.removeprefix("#").split("\t")]
    is_credit = first[:1] == "#" and len(fields) > 3
    return {"title": fields[0], "address": fields[2], "licence": fields[3]} if is_credit else {}


def _of_one_language(path: Path, entries: list[tuple[Reference, str, str]]) -> list[tuple[Reference, str]]:
    """The Spanish list in NLTK's data has an Albanian one inside it."""
    if not entries:
        raise InputError(f"{path} has no lemmas: expected rows such as 02084071-n, spa:lemma, perro")
    [(main, count)] = Counter(language for _, language, _ in entries).most_common(1)
    if count < len(entries):
        note(f"{path}: passed over {len(entries) - count:,} entries that are not marked {main!r}, as most are")
    return [(reference, lemma) for reference, language, lemma in entries if language == main]


def _entries(path: Path) -> Iterator[tuple[Reference, str, str]]:
    """A row has an offset, a lemma and perhaps a type, which may name the language."""
    sheet, has_started = read_sheet(path, min_columns=2), False
    for row in sheet.rows:
        if (reference := next(filter(None, map(_REFERENCE.fullmatch, row.cells)), None)) is None:
            if has_started:
                raise sheet.error(row, f"expected an offset such as 02084071-n, found {row.cells[0]!r:.80}")
            continue
        has_started = True
        if not (cells := [cell for cell in row.cells if cell and cell != reference[0]]):
            raise sheet.error(row, "expected a lemma beside the offset, found nothing")
        kind = next((cell for cell in cells if _TYPE.fullmatch(cell.lower())), "")
        if kind:
            cells.remove(kind)
        if cells and (kind.lower().endswith("lemma") or (not kind and len(cells) == 1)):
            yield (int(reference[1]), reference[2].lower().replace("s", "a")), kind.lower().rpartition(":")[0], cells[0]


def _word(lemma: str, pipeline: Pipeline) -> str:
    """`+` comes before a particle, as in 美丽+的, and `!` marks an uncertain entry."""
    stem = lemma.partition("+")[0] if not lemma.isascii() else lemma
    return pipeline.normal(_ASIDE.sub("", stem).replace("_", " ").strip("! "))


def _synsets_by_offset(english: StoredTable) -> dict[Reference, int]:
    synsets = english.part("synsets")
    offsets = synsets.numbers("offset")
    if offsets is None or english.manifest.wordnet_version != "3.0":
        raise TableError(
            f"{english.folder} lacks the offsets of Princeton's WordNet 3.0, which wordnet lists refer to; "
            "build it on NLTK's WordNet, or give a dictionary instead"
        )
    letters = (pos or "" for pos in open_lexicon(synsets.table).level("synsets").parts_of_speech())
    return {reference: place for place, reference in enumerate(zip(offsets.tolist(), letters, strict=True))}
