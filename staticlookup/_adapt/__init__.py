"""Adapting a table to a corpus: it is read once, its terms get rows from their contexts, and the changes are stored."""

import logging
import tempfile
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from staticlookup._adapt import sentences
from staticlookup._adapt.corpus import Corpus
from staticlookup._adapt.glossary import Glossary, definitions_in, with_glossary
from staticlookup._adapt.phrases import Phrases
from staticlookup._adapt.senses import log_factors
from staticlookup._adapt.terms import Terms
from staticlookup._adapt.vocabulary import Vocabulary
from staticlookup._adapt.words import Learnt, learn_words
from staticlookup._errors import InputError
from staticlookup._lookup.lexicon import WordLexicon
from staticlookup._lookup.results import Neighbour, ScoredSense
from staticlookup._maths.linalg import Floats
from staticlookup._sources.opening import comes_with_packages
from staticlookup._store.adapted import StoredAdapted
from staticlookup._store.changes import BaseRows, Changes
from staticlookup._store.data import TableData
from staticlookup._store.manifest import ADAPTATION
from staticlookup._store.read import StoredTable
from staticlookup._store.write import check_target, write_changes, write_table
from staticlookup._text.english import counted

# The known words start to move in a corpus of so many words, and move fully in one of the second size.
_SMALLEST_CORPUS, _AMPLE_CORPUS = 5_000, 30_000
_WORDS_TO_A_USE, _USES_TO_BE_SEARCHED = 25_000, (3, 10)
_KEYNESS_TO_BE_SEARCHED, _COHESION_TO_BE_SEARCHED = 2.0, 0.85
_REPORTED, _NEIGHBOURS, _AMPLE_USES = 20, 5, 100


class Queries(Protocol):
    """What is asked of an open table."""

    def __init__(self, stored: StoredTable) -> None: ...

    def encode(self, sentences: Any) -> Floats: ...

    def disambiguate(self, word: str, context: str) -> list[ScoredSense]: ...

    def most_similar_batch(self, queries: Any, topn: int, *, exclude_variants: bool) -> list[list[Neighbour]]: ...


def adapt(before: Queries, lexicon: WordLexicon, folder: Path, texts: Iterable[str], glossary: Glossary | None) -> None:
    """`lexicon` is that of the table `before`."""
    source, definitions = lexicon.table, definitions_in(glossary)
    if not len(source.part("words")):
        raise InputError(f"{source.folder} has no words to adapt")
    check_target(folder, *source.folders)
    source.check_checksums()
    with tempfile.TemporaryFile() as spool:
        if not (corpus := Corpus(texts, lexicon, spool)).size:
            raise InputError("the corpus is empty: it holds no words")
        vocabulary = Vocabulary(corpus, lexicon)
        terms = Terms(vocabulary, Phrases(vocabulary), lexicon)
        strength = float(np.interp(corpus.size, (_SMALLEST_CORPUS, _AMPLE_CORPUS), (0.5, 1), left=0))
        learnt = learn_words(terms, strength)
    if not isinstance(table := source, StoredAdapted):
        table = StoredAdapted(BaseRows(source), Changes.none(source.manifest.dimensions))
    table, changed = _with_words(table, terms, learnt, lexicon)
    if table.rows.sentence_rows:
        table = sentences.with_term_rows(table, terms, learnt.vectors, learnt.shares > 0)
        table = sentences.fitted_to(table, vocabulary, learnt.keyness, strength) if strength else table
    else:
        table = table.changed(emphasis=_added(table.changes.emphasis, sentences.log_weights(terms, strength)))
    if "senses" in source.manifest.parts:
        factors = log_factors(terms, learnt, lexicon, before.disambiguate, strength)
        table = table.changed(priors=_added(table.changes.priors, factors))
    if definitions:
        table = with_glossary(table, definitions, vocabulary, type(before)(table).encode)
    report = {"base": table.base.manifest.digest, "words": corpus.size, "too_small": not strength}
    report |= {"defined": len(definitions), **_report(lexicon, table, changed, before)}
    _write(folder, table, source.manifest.about | {ADAPTATION: report}, ["glossary"] if definitions else [])
    if not strength:
        logging.getLogger("staticlookup").warning(
            "The corpus has %s, too few to learn from, so the table's own words stay as they are; that takes %s.",
            counted(corpus.size, "word"),
            f"{_SMALLEST_CORPUS:,}",
        )


def _with_words(
    table: StoredAdapted, terms: Terms, learnt: Learnt, lexicon: WordLexicon
) -> tuple[StoredAdapted, dict[str, int]]:
    """Also gives the uses of each lemma that is new or has moved, by its key."""
    least = np.clip(terms.vocabulary.corpus.size / _WORDS_TO_A_USE, *_USES_TO_BE_SEARCHED)
    is_searched = terms.has_content & (terms.uses >= least) & (learnt.keyness > _KEYNESS_TO_BE_SEARCHED)
    # A phrase lies near its own words, and would crowd out their other neighbours.
    are_fixed = (len(each.words) == 2 and each.cohesion >= _COHESION_TO_BE_SEARCHED for each in terms.phrases.found)
    is_searched[~terms.is_word] &= np.fromiter(are_fixed, bool)
    is_changed = terms.has_content & (terms.is_new | (learnt.shares > 0))
    changed, minor, uses = dict[str, int](), dict[str, bool](), dict[str, int]()
    are_forms = terms.lemmas != np.arange(len(terms))
    # The lemmas come first, since a form may have no row but its lemma's.
    for term in sorted(np.flatnonzero(is_changed | is_searched).tolist(), key=are_forms.__getitem__):
        is_form = are_forms[term]
        for place, key in enumerate(terms.keys(term)):
            if is_changed[term] and changed.setdefault(key, term) != term:
                continue
            # A word's own inflections would fill the list of its neighbours, but `encoding` is a word by itself.
            is_own_word = not is_form or (key.endswith("ing") and _has_own_senses(key, lexicon))
            if is_searched[term] and not place:
                minor.setdefault(key, False)
            elif key not in lexicon.keys or not is_own_word:
                minor.setdefault(key, True)
            if is_changed[term] and not is_form and not place:
                uses[key] = int(terms.uses[term])
    changes = table.changes
    return table.changed(
        words=changes.words.with_rows(list(changed), learnt.vectors[list(changed.values())], table.rows.of_words),
        uses=changes.uses | {key: int(terms.counts[term]) for key, term in changed.items()},
        minor=changes.minor | minor,
    ), uses


def _has_own_senses(key: str, lexicon: WordLexicon) -> bool:
    return "senses" in lexicon.table.manifest.parts and bool(lexicon.level("senses").variants(key))


def _added(old: Mapping[str, float], new: Mapping[str, float]) -> dict[str, float]:
    return {key: round(old.get(key, 0) + new.get(key, 0), 2) for key in {**old, **new}}


def _report(before: WordLexicon, after: StoredAdapted, uses: dict[str, int], table: Queries) -> dict[str, Any]:
    """The commonest new terms, and the words that moved most for how common they are."""
    added = sorted(
        (key for key in uses if key not in before.keys), key=lambda key: (after.changes.minor[key], -uses[key])
    )
    moved, old, new = [key for key in uses if key in before.keys], BaseRows(before.table), BaseRows(after)
    distances = dict(zip(moved, (1 - np.vecdot(old.of_words(moved), new.of_words(moved))).tolist(), strict=True))
    moved.sort(key=lambda key: -distances[key] * np.log1p(min(uses[key], _AMPLE_USES)))
    keys = [*added[:_REPORTED], *moved[:_REPORTED]]
    asked = [key if key in before.keys else before.lookup(key, correct=False).vector for key in keys]
    then = table.most_similar_batch(asked, _NEIGHBOURS, exclude_variants=True)
    now = type(table)(after).most_similar_batch(keys, _NEIGHBOURS, exclude_variants=True)
    entries = [
        {"word": key, "uses": uses[key], "before": [each.key for each in first], "after": [each.key for each in last]}
        for key, first, last in zip(keys, then, now, strict=True)
    ]
    return {
        "added": len(after.part("words")) - len(before.part),
        "moved": len(moved),
        "commonest_added": entries[: len(added[:_REPORTED])],
        "most_moved": entries[len(added[:_REPORTED]) :],
    }


def _write(folder: Path, table: StoredAdapted, about: dict[str, Any], knowledge: list[str]) -> None:
    """Only a table that comes with the packages is sure to be there later, so any other is copied whole."""
    if comes_with_packages(table.base):
        about = {name: value for name, value in about.items() if name != "coverage"}
        write_changes(folder, table, TableData({}, about).with_step("adapt", {}, knowledge).about)
    else:
        data = replace(table.read(), about=about).with_step("adapt", {}, knowledge)
        write_table(folder, data, dtype=table.storage[0], compact=table.storage[1], credits=table.credits())
