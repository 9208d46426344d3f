"""Which senses are slurs or obscenities."""

import re

from staticlookup_builder.lexicon.wordnet import Synset

_USAGE = ";u"
_DOMAINS = ("ethnic_slur.n.01", "disparagement.n.01", "obscenity.n.02")
_OFFENSIVE = r"(?:offensive|derogatory|disparaging|pejorative|obscene|vulgar|racist)"
# As a label or said of the word itself, unlike 'an offensive smell'.
_GLOSS = re.compile(
    rf"\b{_OFFENSIVE} (?:slang |and \w+ )?(?:terms?|names?|words?|slang|references?|epithet|slur)\b"
    rf"|\([^)]*\b{_OFFENSIVE}\b[^)]*\)|^{_OFFENSIVE}:|\b(?:ethnic|racial) slur\b",
    re.IGNORECASE,
)


def is_offensive_gloss(gloss: str) -> bool:
    return bool(_GLOSS.search(gloss))


def is_offensive(synset: Synset) -> bool:
    """By its usage domain or, since WordNet marks only some, by its definition."""
    if synset.name in _DOMAINS:
        return False
    marked = any(symbol == _USAGE and name in _DOMAINS for symbol, name in synset.relations)
    return marked or is_offensive_gloss(synset.definition)
