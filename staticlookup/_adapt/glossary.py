"""A glossary's terms: each gets a row near its definitions, and each definition becomes a sense."""

import os
from collections.abc import Callable, Iterable, Mapping
from itertools import count
from pathlib import Path

import numpy as np

from staticlookup._adapt.sentences import with_defined_rows
from staticlookup._adapt.vocabulary import Vocabulary
from staticlookup._errors import InputError
from staticlookup._files.word_lists import MAX_DEFINITION_CHARS, MAX_ENTRY_CHARS, read_glossary
from staticlookup._lookup import open_lexicon
from staticlookup._lookup.arguments import as_text, described
from staticlookup._lookup.lexicon import WordLexicon
from staticlookup._maths.linalg import Floats, unit
from staticlookup._store.adapted import FIRST_DEFINED, StoredAdapted, sense_key
from staticlookup._tagging.scorer import prior_weights
from staticlookup._text.normalise import normalised
from staticlookup._text.tokens import has_word

Glossary = Mapping[str, str | Iterable[str]] | str | os.PathLike[str]

_LEARNT_WEIGHT, _GENERAL_WEIGHT = 0.7, 0.3  # of a term's row beside its definitions, if the corpus has moved it or not
_ODDS = 10  # of a defined sense, against all the others of its term


def definitions_in(glossary: Glossary | None) -> dict[str, list[str]]:
    if isinstance(glossary, str | os.PathLike):
        glossary = read_glossary(Path(glossary).expanduser())
    if not isinstance(glossary, Mapping | None):
        raise InputError(f"glossary should be a file, or a dict from term to definition, found {described(glossary)}")
    found: dict[str, list[str]] = {}
    for written, given in (glossary or {}).items():
        term = _line(as_text(written, "a term of the glossary"))
        if not has_word(term) or len(term) > MAX_ENTRY_CHARS:
            raise InputError(
                f"the term {written!r:.80} needs a letter or digit, and {MAX_ENTRY_CHARS} characters at most"
            )
        texts = list(given) if isinstance(given, Iterable) and not isinstance(given, str | bytes) else [given]
        for text in (_line(as_text(each, f"the definition of {term!r}")) for each in texts or [""]):
            if not has_word(text) or len(text) > MAX_DEFINITION_CHARS:
                raise InputError(f"the definition of {term!r} is empty or over {MAX_DEFINITION_CHARS:,} characters")
            found.setdefault(term, []).append(text)
    return found


def _line(text: str) -> str:
    return " ".join(normalised("NFC", text).encode(errors="replace").decode().split())


def with_glossary(
    table: StoredAdapted, glossary: dict[str, list[str]], vocabulary: Vocabulary, encode: Callable[[list[str]], Floats]
) -> StoredAdapted:
    lexicon, changes = open_lexicon(table), table.changes
    by_key: dict[str, list[str]] = {}
    for term, texts in glossary.items():
        by_key.setdefault(_key(term, lexicon, vocabulary), []).extend(texts)
    vectors, definitions, synsets, priors = {}, dict(changes.definitions), {}, {}
    has_senses = table.language is None and {"senses", "synsets"} <= table.manifest.parts.keys()
    for key, texts in by_key.items():
        own, meanings = unit(lexicon.lookup(key, correct=False).vector), encode(texts := list(dict.fromkeys(texts)))
        weight = _LEARNT_WEIGHT if key in changes.uses or " " in key else _GENERAL_WEIGHT
        vectors[key] = unit(weight * own + unit(meanings.sum(axis=0)))
        for text, meaning in zip(texts, meanings, strict=True) if has_senses else ():
            stem = f"{key.lower().replace(' ', '_')}.{'v' if text.lower().startswith('to ') else 'n'}"
            names = (f"{stem}.{number}" for number in count(FIRST_DEFINED))
            name = next(name for name in names if definitions.setdefault(name, [key, text]) == [key, text])
            synsets[name] = unit(meaning + vectors[key])
            others = prior_weights(table.part("senses"), lexicon.senses(key)).sum()
            priors[sense_key(name)] = round(float(np.log(_ODDS * (others + 1))), 2)
    table = table.changed(
        words=changes.words.with_rows(list(vectors), np.array(list(vectors.values())), table.rows.of_words),
        minor=changes.minor | dict.fromkeys(vectors, False),
        definitions=definitions,
        priors=changes.priors | priors,
        synsets=changes.synsets.with_rows(list(synsets), np.array(list(synsets.values())), table.rows.of_words)
        if synsets
        else changes.synsets,
    )
    return with_defined_rows(table, vectors) if table.rows.sentence_rows else table


def _key(term: str, lexicon: WordLexicon, vocabulary: Vocabulary) -> str:
    """A glossary often capitalises every term, so the corpus or else the table tells how one is written."""
    if term[1:] == term[1:].lower() or term.istitle():
        if (number := vocabulary.numbers.get(term.lower())) is not None:
            term = vocabulary.words[number].spellings[0] if term[0].isupper() else term
        elif term not in lexicon.keys and term.lower() in lexicon.keys:
            term = term.lower()
    row = lexicon.exact_row(term)
    row = lexicon.key_row(term) if row is None and term.islower() and lexicon.lists_forms else row
    return term if row is None else lexicon.keys[row]
