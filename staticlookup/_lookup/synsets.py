"""Finding a synset by its name, one of its sense keys or its offset in Princeton's WordNet."""

import re

import numpy as np

from staticlookup._errors import TableError, UnknownKeyError
from staticlookup._format.provenance import wordnet_version
from staticlookup._format.read import StoredPart, StoredTable
from staticlookup._lookup.columns import number_at, optional_part, pos_letter, pos_of_synset, text_at
from staticlookup._lookup.results import Synset
from staticlookup._text.folding import as_lemma

# 02121620-n as the Open Multilingual Wordnet writes it, n02121620 as ImageNet does, wn:02121620n as BabelNet does.
# With fewer digits, `1990s` and `v8` would be offsets.
_OFFSET = re.compile(r"(?:wn:)?(?:([nvars])[#-]?([0-9]{7,8})|([0-9]{7,8})[#.-]?([nvars]))")
_NAME = re.compile(r"(.+)\.([nvars])\.([0-9]{1,3})")
_SENSE_KEY = re.compile(r".+%[1-5k]:.*")


def is_sense_key(reference: str) -> bool:
    return bool(_SENSE_KEY.fullmatch(as_lemma(reference)))


def is_reference(reference: str) -> bool:
    return any(form.fullmatch(as_lemma(reference)) for form in (_OFFSET, _NAME, _SENSE_KEY))


def check_version(table: StoredTable, expected: str | None) -> None:
    """An offset or a name from one version of WordNet may be another synset's in the next."""
    built_on = wordnet_version(table.manifest.about)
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
    if synsets.table.language and "%" in reference:  # its sense keys keep their case, and end in the synset's name
        return synsets.keys.find(reference.partition("%")[2][2:])
    reference = as_lemma(reference)
    if offset := _OFFSET.fullmatch(reference):
        return _at_offset(synsets, reference, int(offset[2] or offset[3]), pos_letter(offset[1] or offset[4]))
    if name := _NAME.fullmatch(reference):
        # Satellites are numbered along with the other adjectives, so either letter names the same synset.
        letters = "as" if name[2] in "as" else name[2]
        found = (synsets.keys.find(f"{name[1]}.{letter}.{int(name[3]):02}") for letter in letters)
        return next((position for position in found if position is not None), None)
    senses = optional_part(synsets.table, "senses")
    if senses is not None and (sense := find_sense(senses, reference)) is not None:
        return synsets.keys.find(text_at(senses, "synset", sense))
    return None


def describe_synset(synsets: StoredPart, position: int) -> Synset:
    name, offset = synsets.keys[position], number_at(synsets, "offset", position)
    return Synset(
        name,
        tuple(filter(None, text_at(synsets, "lemmas", position).split("\t"))),
        text_at(synsets, "gloss", position),
        None if offset is None else f"{offset:08}-{pos_of_synset(name)}",
        number_at(synsets, "count", position),
        synsets.take([position])[0],
    )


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
    error.version = wordnet_version(synsets.table.manifest.about)
    raise error
