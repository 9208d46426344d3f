"""Which keys are only a query again, in another spelling or inflection."""

from collections.abc import Callable, Iterator

from staticlookup._format.read import StoredPart, StoredTable
from staticlookup._lookup.columns import lemmas_of, text_at
from staticlookup._lookup.matching import roots, variant_rows
from staticlookup._text.english import rarer_spellings
from staticlookup._text.folding import as_root

_FEWEST_LETTERS = 4
_LETTERS_FOR_TWO_EDITS = 6


def variant_test(source: StoredPart, keys: set[str], target: StoredPart) -> Callable[[str], bool]:
    """Tells whether a key of `target` is a variant of these keys of `source`."""
    table = source.table
    family = {root for key in keys for root in _family(table, _word_of(source, key))}
    lemmas = {each for key in keys for each in (_word_of(source, key), *_lemmas(table, _word_of(source, key)))}
    if not table.language:
        family |= {as_root(spelling) for lemma in lemmas for spelling in _spellings_in_wordnet(table, lemma)}
    return lambda key: not family.isdisjoint(_family(table, _word_of(target, key)))


def _word_of(part: StoredPart, key: str) -> str:
    if part.name == "words":
        return key
    return key.rpartition("%")[0] if part.name == "senses" else key.rsplit(".", 2)[0]


def _lemmas(table: StoredTable, word: str) -> list[str]:
    return [lemma for _, lemma in lemmas_of(table, word)]


def _family(table: StoredTable, word: str) -> set[str]:
    if table.language:
        return roots(table, word.replace("_", " "))
    return {root for spelling in (word, *rarer_spellings(word.lower())) for root in roots(table, spelling)}


def _spellings_in_wordnet(table: StoredTable, word: str) -> Iterator[str]:
    """Lemmas that are spelt nearly like `word` and have most of its synsets, as `yoghurt` has of `yogurt`'s."""
    if len(word) < _FEWEST_LETTERS or not (table.is_at_hand("senses") and table.is_at_hand("synsets")):
        return
    from rapidfuzz.distance import OSA

    senses, synsets = table.part("senses"), table.part("synsets")

    def synsets_of(lemma: str) -> set[str]:
        return {text_at(senses, "synset", position) for position in variant_rows(senses, lemma)}

    own, edits = synsets_of(word), 1 + (len(word) >= _LETTERS_FOR_TWO_EDITS)
    positions = (position for position in map(synsets.keys.find, own) if position is not None)
    for other in {lemma for position in positions for lemma in text_at(synsets, "lemmas", position).split("\t")}:
        if other and OSA.distance(as_root(word), as_root(other)) <= edits:
            theirs = synsets_of(other)
            if 2 * len(own & theirs) > min(len(own), len(theirs)):
                yield other
