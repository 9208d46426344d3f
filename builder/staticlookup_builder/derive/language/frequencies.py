"""How common a language's words are."""

from staticlookup._text import Writing, has_word
from staticlookup_builder.derive.language.vocabulary import FORMS_COUNTED


def wordfreq_shares(writing: Writing) -> dict[str, float]:
    """Of running text, commonest first; nothing for a language that wordfreq lacks."""
    import wordfreq

    if writing.code not in wordfreq.available_languages():
        return {}
    shares: dict[str, float] = {}
    for form, share in wordfreq.get_frequency_dict(writing.code).items():
        # It writes every number of several digits with zeros.
        if len(shares) < FORMS_COUNTED and has_word(key := writing.normal(form)) and "00" not in key:
            shares.setdefault(key, share)
    return shares


def simplified_letters(code: str) -> dict[str, str]:
    """The simplified character for each traditional one, as wordfreq's Chinese words have it."""
    if code != "zh":
        return {}
    from wordfreq.chinese import SIMPLIFIED_MAP

    return {chr(traditional): simple for traditional, simple in SIMPLIFIED_MAP.items()}
