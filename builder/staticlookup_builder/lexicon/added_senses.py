"""Senses that WordNet lacks: read from a file, and given keys of WordNet's form that none of its own can have."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from staticlookup import InputError
from staticlookup._files.sheets import read_sheet
from staticlookup._store.data import TableData
from staticlookup_builder.lexicon.wordnet import CATEGORIES, Sense, Synset, WordNet

# No version of WordNet numbers a lemma's synsets or its sense keys so high.
_FIRST_NUMBER, _FIRST_LEX_ID = 101, 50
_MOST_TO_A_LEMMA = 50
_MAX_CHARS = 2000
_POS = {"n": "noun", "v": "verb", "a": "adj", "r": "adv"}
_POS_OF_NAME = {name: pos for pos, long in _POS.items() for name in (pos, long)}
_POS_OF_NAME |= {"s": "a", "adjective": "a", "adverb": "r"}
_WIDEST_CATEGORY = {"n": "noun.Tops", "v": "verb.stative", "a": "adj.all", "r": "adv.all"}
_YES = ("1", "yes", "true")
_LEMMA, _DEFINITION = ("lemma", "lemmas", "word", "term"), ("definition", "gloss", "meaning")
_OPTIONAL = ("pos", "category", "examples", "hypernym", "source", "minor")


class Entry(NamedTuple):
    """One synset."""

    lemmas: tuple[str, ...]
    pos: str
    category: str
    definition: str
    examples: tuple[str, ...]
    hypernym: str  # a synset's name or a word
    source: str
    minor: bool


def read_entries(path: Path) -> list[Entry]:
    """Only the columns `lemma` and `definition` are needed. A cell holds several lemmas or examples joined by `|`."""
    sheet = read_sheet(path, min_columns=2).find_header((*_LEMMA, *_DEFINITION), matches=2)
    naming, defining = sheet.column(*_LEMMA), sheet.column(*_DEFINITION)
    if naming is None or defining is None or not sheet.rows:
        raise InputError(f"{path}: expected a header with the columns 'lemma' and 'definition', and rows under it")
    columns = {name: sheet.column(name) for name in _OPTIONAL}
    categories = {name.lower(): name for name in CATEGORIES}
    entries: list[Entry] = []
    counts: Counter[str] = Counter()
    for row in sheet.rows:
        word = sheet.text(row, naming, "a lemma")
        cells = {name: "" if column is None else row.cell(column) for name, column in columns.items()}
        lemmas = tuple({each.lower(): each for each in reversed(_split(word.replace("_", " ")))}.values())[::-1]
        definition = sheet.text(row, defining, "a definition")
        if not lemmas or "%" in word:
            raise sheet.error(row, f"expected a lemma, which cannot hold '%', found {word!r:.80}")
        if max(map(len, row.cells)) > _MAX_CHARS:
            raise sheet.error(row, f"a cell is over the limit of {_MAX_CHARS:,} characters")
        if (pos := _POS_OF_NAME.get(cells["pos"].lower() or "n")) is None:
            raise sheet.error(row, f"expected the part of speech n, v, a or r, found {cells['pos']!r:.80}")
        kind = (cells["category"] or _WIDEST_CATEGORY[pos]).lower().removeprefix(f"{_POS[pos]}.")
        if (category := categories.get(f"{_POS[pos]}.{kind}")) is None:
            example = _WIDEST_CATEGORY[pos]
            raise sheet.error(row, f"expected a category such as {example}, found {cells['category']!r:.80}")
        counts.update(map(str.lower, lemmas))
        if max(counts[lemma.lower()] for lemma in lemmas) > _MOST_TO_A_LEMMA:
            raise sheet.error(row, f"{word!r:.80} is over the limit of {_MOST_TO_A_LEMMA} senses to a lemma")
        rest = _split(cells["examples"]), cells["hypernym"], cells["source"] or path.name
        entries.append(Entry(lemmas, pos, category, definition, *rest, cells["minor"].lower() in _YES))
    return entries


def _split(cell: str) -> tuple[str, ...]:
    return tuple(filter(None, (" ".join(each.split()) for each in cell.split("|"))))


def as_wordnet(entries: Sequence[Entry], table: TableData, wordnet: WordNet) -> WordNet:
    """A wordnet of the entries alone, in their order, with keys that the table does not have yet."""
    taken = {*table.parts["senses"].keys, *table.parts["synsets"].keys}

    def unused(form: str, lemma: str, number: int) -> str:
        while (key := form.format(lemma.lower().replace(" ", "_"), number)) in taken:
            number += 1
        taken.add(key)
        return key

    synsets, senses, by_lemma = {}, {}, defaultdict(list)
    for entry in entries:
        name = unused(f"{{}}.{entry.pos}.{{}}", entry.lemmas[0], _FIRST_NUMBER)
        form = f"{{}}%{'nvar'.index(entry.pos) + 1}:{CATEGORIES.index(entry.category):02}:{{}}::"
        own = [Sense(unused(form, each, _FIRST_LEX_ID), each, name, entry.pos, 0, ()) for each in entry.lemmas]
        synsets[name] = Synset(name, entry.pos, -1, entry.definition, entry.examples, tuple(s.key for s in own), ())
        for sense in own:
            senses[sense.key] = sense
            by_lemma[sense.lemma.lower()].append(sense)
    return WordNet(wordnet.version, synsets, senses, dict(by_lemma), wordnet.irregular_forms)


def with_added_senses(wordnet: WordNet, table: TableData) -> WordNet:
    """WordNet, and after its own senses those that were added to the table."""
    if (part := table.parts.get("synsets")) is None or not any(part.texts.get("source", ())):
        return wordnet
    added = {name: row for row, name in enumerate(part.keys) if part.texts["source"][row]}
    members: dict[str, dict[str, str]] = defaultdict(dict)
    for key, name in zip(table.parts["senses"].keys, table.parts["senses"].texts["synset"], strict=True):
        if name in added:
            members[name][key.partition("%")[0].replace("_", " ")] = key
    synsets, senses, by_lemma = dict(wordnet.synsets), dict(wordnet.senses), dict(wordnet.senses_by_lemma)
    for name, row in added.items():
        pos, lemmas = name.split(".")[-2], part.texts["lemmas"][row].split("\t")
        own = [Sense(members[name][lemma.lower()], lemma, name, pos, 0, ()) for lemma in lemmas]
        parents = tuple(("@", parent) for parent in part.texts["hypernyms"][row].split("\t") if parent)
        synsets[name] = Synset(name, pos, -1, part.texts["gloss"][row], (), tuple(s.key for s in own), parents)
        for sense in own:
            senses[sense.key] = sense
            by_lemma[sense.lemma.lower()] = [*by_lemma.get(sense.lemma.lower(), ()), sense]
    return WordNet(wordnet.version, synsets, senses, by_lemma, wordnet.irregular_forms)
