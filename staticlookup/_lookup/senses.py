"""A word's senses."""

from staticlookup._format.read import StoredPart
from staticlookup._lookup.columns import lemmas_of, number_at, optional_part, pos_letter, pos_of_sense, text_at
from staticlookup._lookup.matching import variant_rows
from staticlookup._lookup.results import Sense
from staticlookup._text.folding import spaced
from staticlookup._text.spellings import other_spellings


def sense_positions(senses: StoredPart, word: str, pos: str | None) -> list[int]:
    """The senses of `word` itself in rank order, then those of each lemma that it is an inflection of."""
    wanted = None if pos is None else pos_letter(pos)
    for spelling in (word, *other_spellings(word)):
        readings = [
            (wanted, spelling),
            *(each for each in lemmas_of(senses.table, spelling) if wanted in (None, each[0])),
        ]
        positions = [position for letter, lemma in readings for position in _of_lemma(senses, lemma, letter)]
        if positions:
            return list(dict.fromkeys(positions))
    return []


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


def _of_lemma(senses: StoredPart, lemma: str, pos: str | None) -> list[int]:
    if "%" in lemma:
        return []
    keys = {position: senses.keys[position] for position in variant_rows(senses, lemma)}
    keys = {position: key for position, key in keys.items() if pos is None or pos_of_sense(key) in (pos, None)}
    # The index takes `re-cover` for `recover`; other spellings count only where the lemma has no senses of its own.
    lemmas = {position: key.rpartition("%")[0].casefold() for position, key in keys.items()}
    same = [position for position, own in lemmas.items() if own == lemma.casefold().replace(" ", "_")]
    return same or [position for position, own in lemmas.items() if spaced(own) == spaced(lemma)] or list(keys)
