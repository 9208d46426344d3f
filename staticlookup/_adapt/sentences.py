"""Fitting the rows and weights that `encode` sums to a sample of a corpus.

The settings were chosen on the dev collections of benchmarks/adapting.py.
"""

from collections.abc import Mapping

import numpy as np

from staticlookup._adapt.terms import Terms, in_parts
from staticlookup._adapt.vocabulary import Vocabulary
from staticlookup._encode.sentence_rows import SentenceRowEncoder
from staticlookup._lookup import open_lexicon
from staticlookup._maths.linalg import Array, Floats, row_norms, unit
from staticlookup._store.adapted import StoredAdapted
from staticlookup._store.changes import BaseRows
from staticlookup._store.data import SentenceRows

_TERM_LENGTH = 1.25  # as `encode` gives a word that has no sentence row
_PHRASE_WORD_SHARE = 0.5  # that a phrase keeps of its words

_RARITY_POWER = 0.25
_TOPIC_WEIGHT, _WHITENING = 0.85, 0.55
_KEYNESS, _LEAST_LEANING, _UNTOLD = (0.0, 3.0), 0.1, 0.5
_LEAST_PASSAGES, _MOST_ROWS = 2, 16_000


def with_term_rows(table: StoredAdapted, terms: Terms, vectors: Floats, is_changed: Array) -> StoredAdapted:
    """Each word gets a sentence row of its own, so that it is never taken for a typo. One that has a row follows its
    word's move."""
    (encoder, sentence_rows), known = _encoder(table), table.rows.tokens.keys() | set(table.changes.tokens.keys)
    chosen: dict[str, int] = {}
    for term in np.flatnonzero(terms.is_word & terms.has_content).tolist():
        if len(tokens := encoder.tokens(terms.spellings[term][0])) == 1:
            key = tokens[0].decode()
            key = key if key in known else key.lower()
            if key not in known or is_changed[term]:
                chosen.setdefault(key, term)
    keys, numbers = list(chosen), np.array(list(chosen.values()), np.int64)
    parted = [in_parts(terms.spellings[term][0]) for term in chosen.values()]
    weights, parts, _ = encoder.terms([key if key in known else text for key, text in zip(keys, parted, strict=True)])
    rows = weights @ parts / np.float32(sentence_rows.full_length)
    is_whole = np.array([key not in known and " " not in text for key, text in zip(keys, parted, strict=True)], bool)
    rows[is_whole] = _TERM_LENGTH * terms.vectors[numbers[is_whole]]
    rows = row_norms(rows)[:, None] * unit(unit(rows) + (vectors - terms.vectors)[numbers])
    return _with_rows(table, keys, rows)


def fitted_to(table: StoredAdapted, vocabulary: Vocabulary, keyness: Array, strength: float) -> StoredAdapted:
    """Weighs each row by its rarity among the passages, adds what the passages that hold it are about, and shrinks the
    directions that they all share."""
    (encoder, sentence_rows), sample = _encoder(table), vocabulary.corpus.sample
    weights, rows, own = encoder.terms(sample)
    rows /= np.float32(sentence_rows.full_length)
    passages = np.bincount(weights.indices, minlength=len(rows))
    chosen = np.flatnonzero((own >= SentenceRows.HASHED) & (passages[: len(own)] >= _LEAST_PASSAGES))
    chosen = chosen[np.argsort(-passages[chosen], kind="stable")[:_MOST_ROWS]]
    if not len(chosen):
        return table
    keys = sentence_rows.keys.decode(errors="replace").split("\n")
    keys = [keys[row] for row in own[chosen].tolist()]
    numbers = np.array([vocabulary.numbers.get(key.lower(), -1) for key in keys])
    # A word that is no commoner here than elsewhere keeps more of its general meaning.
    leaning = (
        strength * np.where(numbers < 0, _UNTOLD, np.interp(keyness[numbers], _KEYNESS, (_LEAST_LEANING, 1)))[:, None]
    )
    rows[chosen] *= _rarity(passages[chosen], len(sample))[:, None] ** strength
    encoded, holders = unit(weights @ rows), weights.tocsc()[:, chosen].T
    topics = holders @ unit(encoded - encoded.mean(axis=0)) / (holders.sum(axis=1) + _LEAST_PASSAGES)[:, None]
    rows[chosen] += leaning * _TOPIC_WEIGHT * row_norms(rows[chosen])[:, None] * topics
    encoded = unit(weights @ rows)
    variances, axes = np.linalg.eigh(encoded.T @ encoded)
    shrinking = (variances * min(encoded.shape) / variances.sum()).clip(1) ** (-strength * _WHITENING / 2)
    return _with_rows(table, keys, rows[chosen] @ (axes * shrinking) @ axes.T)


def with_defined_rows(table: StoredAdapted, vectors: Mapping[str, Floats]) -> StoredAdapted:
    """Each of these keys of words counts by its unit vector, as much as a rare word does."""
    (encoder, sentence_rows), words, rows = _encoder(table), table.part("words").keys, {}
    old = BaseRows(table)
    for term, vector in vectors.items():
        key = encoder.key(term).decode()
        if " " in key:
            weights, parts, _ = encoder.terms([term])
            apart = (weights @ parts)[0] / np.float32(sentence_rows.full_length) - old.of_tokens([key])[0]
            rows[key] = _TERM_LENGTH * vector - (1 - _PHRASE_WORD_SHARE) * apart
        elif key:  # `IT` must not take the row of `it`
            rows[encoder.tokens(term)[0].decode() if term.lower() in words else key] = _TERM_LENGTH * vector
    return _with_rows(table, list(rows), np.array(list(rows.values()))) if rows else table


def log_weights(terms: Terms, strength: float) -> dict[str, float]:
    """For a table that has no sentence rows: what each word's weight loses by being common in the corpus."""
    passages = terms.vocabulary.corpus.passages
    logs = strength * np.log(_rarity(-passages * np.expm1(-terms.uses[terms.lemmas] / passages), passages))
    changed = np.flatnonzero(terms.is_word & (logs < -0.05)).tolist()
    return {key: round(float(logs[term]), 2) for term in changed for key in terms.keys(term)}


def _rarity(holders: Array, passages: int) -> Array:
    """Gives a power of the inverse document frequency, which is 1 for the rarest words."""
    rarity = np.log((passages + 1) / (holders + 0.5)) / np.log(max(passages + 1, 3) / (_LEAST_PASSAGES + 0.5))
    return np.asarray(rarity.clip(0.05, 1) ** _RARITY_POWER)


def _encoder(table: StoredAdapted) -> tuple[SentenceRowEncoder, SentenceRows]:
    rows = table.sentence_rows()
    assert rows is not None
    return SentenceRowEncoder(rows, open_lexicon(table)), rows


def _with_rows(table: StoredAdapted, keys: list[str], rows: Floats) -> StoredAdapted:
    return table.changed(tokens=table.changes.tokens.with_rows(keys, rows, table.rows.of_tokens))
