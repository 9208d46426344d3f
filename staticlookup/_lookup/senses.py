"""WordNet's names, sense keys and offsets: their parts of speech, and the sense or synset that each refers to."""

import numpy as np

from staticlookup._errors import InputError, TableError, UnknownKeyError
from staticlookup._forking import cached_property
from staticlookup._lookup.results import Sense, Synset
from staticlookup._store.hypernyms import linked_synsets
from staticlookup._store.read import StoredPart, StoredTable
from staticlookup._text.normalise import as_lemma
from staticlookup._text.patterns import lazy_pattern

_POS_NAMES = {
    **dict.fromkeys(["n", "noun", "propn"], "n"),
    **dict.fromkeys(["v", "verb"], "v"),
    **dict.fromkeys(["a", "s", "adj", "adjective"], "a"),
    **dict.fromkeys(["r", "adv", "adverb"], "r"),
}
_POS_DIGITS = {"1": "n", "2": "v", "3": "a", "4": "r", "5": "a"}

# 02121620-n as the Open Multilingual Wordnet writes it, n02121620 as ImageNet does, wn:02121620n as BabelNet does.
# With fewer digits, `1990s` and `v8` would be offsets.
_OFFSET = lazy_pattern(r"(?:wn:)?(?:([nvars])[#-]?([0-9]{7,8})|([0-9]{7,8})[#.-]?([nvars]))")
_NAME = lazy_pattern(r"(.+)\.([nvars])\.([0-9]{1,3})")
_SENSE_KEY = lazy_pattern(r".+%[1-5k]:.*")
_ADDED_NAME = lazy_pattern(r"\.[nvars]\.[0-9]{3}$")  # WordNet's own numbers have two digits
_CATEGORY = lazy_pattern(r"%[1-5]:([0-9]{2}):")


def pos_letter(pos: str) -> str:
    """Gives WordNet's letter for a part of speech given by letter, name or Universal Dependencies tag."""
    if (letter := _POS_NAMES.get(str(pos).lower())) is None:
        raise InputError(f"unknown part of speech {pos!r}; use n, v, a or r (noun, verb, adjective, adverb)")
    return letter


def pos_of_sense(key: str) -> str | None:
    return _POS_DIGITS.get(key.rpartition("%")[2][:1])


def pos_of_synset(name: str) -> str | None:
    return _POS_NAMES.get(name.rpartition(".")[0].rpartition(".")[2])


def is_added(synset: str) -> bool:
    """Tells by its name whether a synset was added to WordNet's own."""
    return bool(_ADDED_NAME.search(synset))


def category_of_sense(key: str) -> str | None:
    return _category(int(found[1])) if (found := _CATEGORY.search(key)) else None


def _category(number: int) -> str | None:
    return Synset.CATEGORIES[number] if number < len(Synset.CATEGORIES) else None


def describe_senses(senses: StoredPart, positions: list[int]) -> list[Sense]:
    synsets = senses.table.optional_part("synsets")
    described = []
    for position, vector in zip(positions, senses.take(positions), strict=True):
        key, name = senses.keys[position], senses.text_at("synset", position)
        defined = senses, position
        if not senses.text_at("gloss", position) and synsets and (synset := synsets.keys.find(name)) is not None:
            defined = synsets, synset
        gloss, count = defined[0].text_at("gloss", defined[1]), senses.number_at("count", position)
        source = _source(*defined, name) if name else None
        described.append(Sense(key, name or None, pos_of_sense(key), gloss, count, vector, source=source))
    return described


def _source(part: StoredPart, position: int, synset: str) -> str | None:
    if (source := part.text_at("source", position)) or is_added(synset):
        return source or None
    return f"WordNet {part.table.manifest.wordnet_version or ''}".strip()


def is_sense_key(reference: str) -> bool:
    return bool(_SENSE_KEY.fullmatch(as_lemma(reference)))


def is_reference(reference: str) -> bool:
    return any(form.fullmatch(as_lemma(reference)) for form in (_OFFSET, _NAME, _SENSE_KEY))


def check_version(table: StoredTable, expected: str | None) -> None:
    """An offset or a name from one version of WordNet may be another synset's in the next."""
    built_on = table.manifest.wordnet_version
    if expected is not None and str(expected) != built_on:
        has = f"was built on WordNet {built_on}" if built_on else "does not record its version of WordNet"
        raise TableError(
            f"{table.folder} {has}, but the references are from WordNet {expected}; "
            "offsets and synset names differ between versions, so use sense keys, which nearly all stay the same"
        )


def find_sense(senses: StoredPart, key: str) -> int | None:
    position = senses.keys.find(key)
    return senses.keys.find(as_lemma(key)) if position is None else position


def find_synset(synsets: StoredPart, reference: str) -> int | None:
    if (position := synsets.keys.find(reference)) is not None:
        return position
    # Another language's sense keys keep their case, and end in the synset's name.
    if "%" in reference and (position := synsets.keys.find(reference.partition("%")[2][2:])) is not None:
        return position
    reference = as_lemma(reference)
    if offset := _OFFSET.fullmatch(reference):
        return _at_offset(synsets, reference, int(offset[2] or offset[3]), pos_letter(offset[1] or offset[4]))
    if name := _NAME.fullmatch(reference):
        # Satellites are numbered along with the other adjectives, so either letter names the same synset.
        letters = "as" if name[2] in "as" else name[2]
        found = (synsets.keys.find(f"{name[1]}.{letter}.{int(name[3]):02}") for letter in letters)
        return next((position for position in found if position is not None), None)
    senses = synsets.table.optional_part("senses")
    if senses is not None and (sense := find_sense(senses, reference)) is not None:
        return synsets.keys.find(senses.text_at("synset", sense))
    return None


class Hierarchy:
    """It describes a table's synsets, each with those above and below it."""

    def __init__(self, synsets: StoredPart) -> None:
        self._synsets = synsets
        self._english = synsets.searched  # another language's synsets are English's, but for their lemmas

    def synset(self, position: int) -> Synset:
        synsets = self._synsets
        name, offset = synsets.keys[position], synsets.number_at("offset", position)
        return Synset(
            name,
            _listed(synsets, "lemmas", position),
            synsets.text_at("gloss", position),
            None if offset is None else f"{offset:08}-{pos_of_synset(name)}",
            synsets.number_at("count", position),
            synsets.take([position])[0],
            self.hypernyms(position),
            self.hyponyms(position),
            self.category(position),
            _source(synsets, position, name),
        )

    def hypernyms(self, position: int) -> tuple[str, ...]:
        """A table that was cut down to some words may have lost some."""
        if self._synsets.texts("hypernyms") is None:
            return linked_synsets(self._english, position, upwards=True)
        return tuple(name for name in _listed(self._synsets, "hypernyms", position) if name in self._synsets.keys)

    def hyponyms(self, position: int) -> tuple[str, ...]:
        if self._synsets.texts("hypernyms") is None:
            return linked_synsets(self._english, position, upwards=False)
        return tuple(self._hyponyms.get(self._synsets.keys[position], ()))

    def category(self, position: int) -> str | None:
        """A table that has no column for it has it in its sense keys."""
        if (number := self._english.number_at("category", position)) is not None:
            return _category(number)
        if (senses := self._english.table.optional_part("senses")) is None:
            return None
        name = self._english.keys[position]
        rows = (row for lemma in _listed(self._english, "lemmas", position) for row in senses.keys.alike(lemma.lower()))
        return next((category_of_sense(senses.keys[r]) for r in rows if senses.text_at("synset", r) == name), None)

    @cached_property
    def _hyponyms(self) -> dict[str, list[str]]:
        below: dict[str, list[str]] = {}
        for hypernyms, name in zip(self._synsets.texts("hypernyms") or (), self._synsets.keys, strict=False):
            for hypernym in hypernyms.split("\t") if hypernyms else ():
                below.setdefault(hypernym, []).append(name)
        return below


def _listed(part: StoredPart, column: str, position: int) -> tuple[str, ...]:
    return tuple(filter(None, part.text_at(column, position).split("\t")))


class _UnknownOffsetError(UnknownKeyError):
    version: str | None = None

    def __str__(self) -> str:
        held = f", whose offsets are those of WordNet {self.version}" if self.version else ""
        return f"{super().__str__()}{held}; offsets from another version do not carry over, but sense keys do"


def _at_offset(synsets: StoredPart, reference: str, offset: int, pos: str) -> int:
    offsets = synsets.numbers("offset")
    if offsets is None:
        raise TableError(
            f"{synsets.table.folder} cannot find {reference!r}: the WordNet that it was built on did not have "
            "Princeton's offsets; use a sense key or a synset name"
        )
    for position in np.flatnonzero(offsets == offset).tolist():
        if pos_of_synset(synsets.keys[position]) == pos:
            return int(position)
    error = _UnknownOffsetError(reference)
    error.version = synsets.table.manifest.wordnet_version
    raise error
