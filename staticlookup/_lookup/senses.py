"""Finding a word's senses, and a synset by its name, sense key or offset."""

import re

import numpy as np

from staticlookup._errors import TableError, UnknownKeyError
from staticlookup._lookup.columns import (
    lemmas_of,
    number_at,
    optional_part,
    pos_letter,
    pos_of_sense,
    pos_of_synset,
    text_at,
)
from staticlookup._lookup.language import Language, language_of
from staticlookup._lookup.lexicon import phrase_lemmas, variant_rows
from staticlookup._lookup.results import Sense, Synset
from staticlookup._store.provenance import wordnet_version
from staticlookup._store.read import StoredPart, StoredTable
from staticlookup._text.english import other_spellings, possessor
from staticlookup._text.normalise import as_lemma, bare_word, spaced

# 02121620-n as the Open Multilingual Wordnet writes it, n02121620 as ImageNet does, wn:02121620n as BabelNet does.
# With fewer digits, `1990s` and `v8` would be offsets.
_OFFSET = re.compile(r"(?:wn:)?(?:([nvars])[#-]?([0-9]{7,8})|([0-9]{7,8})[#.-]?([nvars]))")
_NAME = re.compile(r"(.+)\.([nvars])\.([0-9]{1,3})")
_SENSE_KEY = re.compile(r".+%[1-5k]:.*")


def sense_positions(senses: StoredPart, word: str, pos: str | None) -> list[int]:
    """The senses of `word` itself in rank order, then those of each lemma that it is an inflection of."""
    wanted = None if pos is None else pos_letter(pos)
    if language := language_of(senses.table):
        return [
            each for each in _in_language(senses, language, word) if wanted in (None, pos_of_sense(senses.keys[each]))
        ]
    owner = possessor(bare_word(word))
    return list(
        dict.fromkeys(_in_english(senses, word, wanted) + (_in_english(senses, owner, wanted) if owner else []))
    )


def describe_senses(senses: StoredPart, positions: list[int]) -> list[Sense]:
    synsets = optional_part(senses.table, "synsets")
    described = []
    for position, vector in zip(positions, senses.take(positions), strict=True):
        key, name = senses.keys[position], text_at(senses, "synset", position)
        gloss = text_at(senses, "gloss", position)
        if not gloss and synsets is not None and (synset := synsets.keys.find(name)) is not None:
            gloss = text_at(synsets, "gloss", synset)
        described.append(
            Sense(key, name or None, pos_of_sense(key), gloss, number_at(senses, "count", position), vector)
        )
    return described


def _in_english(senses: StoredPart, word: str, pos: str | None) -> list[int]:
    for lemmatise in (lemmas_of, phrase_lemmas):
        for spelling in (word, *other_spellings(word)):
            readings = [
                (pos, spelling),
                *(each for each in lemmatise(senses.table, spelling) if pos in (None, each[0])),
            ]
            if positions := [position for letter, lemma in readings for position in _of_lemma(senses, lemma, letter)]:
                return positions
    return []


def _in_language(senses: StoredPart, language: Language, word: str) -> list[int]:
    """Its sense keys keep their case. The senses of the word's other cases come last."""
    if (found := language.find_loosely(word)) is None:
        return []
    keys, lower = language.words.keys, language.writing.lower
    key = keys[found[0]]
    cases = [keys[row] for row in language.spelling_rows(key) if lower(keys[row]) == lower(key)]
    words = [each for spelling in (key, *cases) for each in (spelling, language.lemma(spelling)) if each]
    if (lemma := language.lemma(key)) and number_at(language.words, "minor", found[0]):
        words.insert(0, lemma)  # it is mostly an inflection, whatever senses it has by itself
    by_synset: dict[str, int] = {}
    for lemma in dict.fromkeys(each.replace(" ", "_") for each in words):
        for position in senses.keys.alike(lemma):
            own, _, synset = senses.keys[position].partition("%")
            if own == lemma:
                by_synset.setdefault(synset, position)
    return list(by_synset.values())


def _of_lemma(senses: StoredPart, lemma: str, pos: str | None) -> list[int]:
    if "%" in lemma:
        return []
    keys = {position: senses.keys[position] for position in variant_rows(senses, lemma)}
    keys = {position: key for position, key in keys.items() if pos is None or pos_of_sense(key) in (pos, None)}
    # The index takes `re-cover` for `recover`; other spellings count only where the lemma has no senses of its own.
    lemmas = {position: key.rpartition("%")[0].casefold() for position, key in keys.items()}
    same = [position for position, own in lemmas.items() if own == lemma.casefold().replace(" ", "_")]
    return same or [position for position, own in lemmas.items() if spaced(own) == spaced(lemma)] or list(keys)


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
