"""A word's senses."""

from staticlookup._format.read import StoredPart
from staticlookup._lookup.columns import lemmas_of, number_at, optional_part, pos_letter, pos_of_sense, text_at
from staticlookup._lookup.language import Language, language_of
from staticlookup._lookup.matching import phrase_lemmas, variant_rows
from staticlookup._lookup.results import Sense
from staticlookup._text.english import possessor
from staticlookup._text.folding import bare_word, spaced
from staticlookup._text.spellings import other_spellings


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
