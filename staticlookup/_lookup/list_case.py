"""Telling names from common words in a list whose capitals say nothing, since every entry has them."""

from collections.abc import Sequence

import numpy as np

from staticlookup._lookup.lexicon import WordLexicon
from staticlookup._maths.linalg import Array, Floats, unit
from staticlookup._store.read import StoredPart

_THROUGHOUT = 0.9  # of the entries, since a long list has a slip or two
_FAR_COMMONER, _SURE = np.log(10), np.log(100)
# Each is set against a cosine, and was chosen on lists of things, places, people and firms.
_LIST_FREQUENCY_WEIGHT = 0.05
_NAMES_MARGIN = 0.03
_WORD_FREQUENCY_WEIGHT = 0.04
_EXCEPTION_MARGIN = 0.1
_UNRELATED, _SAME_ROW = 0.25, 0.9999
_MOST_COMPARED = 2000


def keys_meant(words: WordLexicon, texts: Sequence[str], *, typed_freely: bool = False) -> dict[str, str]:
    """Gives the key for each entry that should not be found as it is written: `apple` for `Apple` beside `Pear`, but
    `China` for `CHINA` beside `PARIS`. If a participant `typed_freely`, no capital is trusted."""
    texts = list(dict.fromkeys(texts))
    if not (styled := _styled(texts, typed_freely, words.pipeline.capitalises_nouns)):
        return {}
    readings = {text: rows for text in texts if (rows := _readings(words, text, text in styled))}
    if not readings:
        return {}
    common, names = np.array(list(readings.values())).T
    chosen = np.asarray(np.where(_are_names(words.part, common, names), names, common)).tolist()
    return {text: words.keys[row] for text, row in zip(readings, chosen, strict=True) if row != words.find(text)}


def _styled(texts: list[str], typed_freely: bool, capitalises_nouns: bool) -> set[str]:
    """Gives the entries whose case is only the list's. `WHO` beside `Dog` is meant, as is a German noun's capital."""
    cased = [text for text in texts if text.lower() != text.upper()]
    upper = {text for text in cased if text.isupper()}
    capitalised = {text for text in cased if text.istitle() or text == text.capitalize()}
    fewest = max(2, _THROUGHOUT * len(cased))
    if typed_freely:
        return upper if capitalises_nouns else upper | capitalised
    if len(upper) >= fewest:
        styled = upper
    elif sum(not text.islower() for text in cased) >= fewest and not capitalises_nouns:
        styled = capitalised | upper if 4 * len(upper) > len(cased) > 10 else capitalised
    else:
        return set()
    lower = {text for text in cased if text.islower()}
    return {text for text in styled if text.lower() not in lower}


def _readings(words: WordLexicon, text: str, is_styled: bool) -> tuple[int, int] | None:
    """Gives its row as a common word and as a name, which are the same if it has only one."""
    if (own := words.find(text)) is None:
        return None
    common = words.find(words.pipeline.lower(text)) if is_styled else None
    if common is None:
        return own, own
    names = np.array([row for row in words.spellings(text) if not words.keys[row].islower()] or [own])
    return common, int(names[_log_frequency(words.part, names).argmax() if text.isupper() else 0])


def _are_names(words: StoredPart, common: Array, names: Array) -> Array:
    """The list is mainly of names or of common words: by which reading is commoner, and which holds together better.
    An entry is an exception if its other reading is nearer to the rest."""
    has_both = common != names
    if not has_both.any():
        return np.zeros(len(common), bool)
    is_name = np.array([not words.keys[row].islower() for row in common.tolist()])
    odds = np.where(has_both, _log_frequency(words, names) - _log_frequency(words, common), np.where(is_name, 99, -99))
    as_words, as_names = unit(words.take(common)), unit(words.take(names))
    lead = _LIST_FREQUENCY_WEIGHT * odds.clip(-_SURE, _SURE).mean()
    if lead + _coherence(as_names) - _coherence(as_words) > _NAMES_MARGIN:
        gain = _nearest(as_names, odds > 0, has_both) - _nearest(as_words, odds < 0, has_both)
        return np.asarray(gain + _WORD_FREQUENCY_WEIGHT * odds.clip(-_FAR_COMMONER) > -_EXCEPTION_MARGIN)
    likely = has_both & (odds > (_FAR_COMMONER if is_name.any() else _SURE))  # a lone name needs better odds
    gain = _nearest(as_names, is_name, likely) - _nearest(as_words, odds <= _SURE, likely)
    return np.asarray(likely & (gain + _WORD_FREQUENCY_WEIGHT * odds > _EXCEPTION_MARGIN))


def _nearest(directions: Floats, among: Array, asked: Array) -> Array:
    """Gives, for each row that is `asked`, its highest cosine with another of those `among`."""
    others, best = np.flatnonzero(among)[:_MOST_COMPARED], np.zeros(len(directions))
    compared = directions[others]
    for place in np.flatnonzero(asked):
        cosines = compared @ directions[place]
        best[place] = cosines[cosines < _SAME_ROW].max(initial=_UNRELATED)
    return best


def _log_frequency(words: StoredPart, rows: Array) -> Array:
    """Without counts, it follows Zipf's law."""
    frequency = words.numbers("frequency")
    return np.asarray(-np.log1p(rows) if frequency is None else np.log1p(np.maximum(frequency[rows], 0)))


def _coherence(directions: Floats) -> float:
    """Gives the mean cosine of two different rows."""
    total, count = directions.sum(axis=0), len(directions)
    return float((total @ total - count) / max(count * (count - 1), 1))
