"""English inflections, generated forwards from a lemma. Stripping suffixes instead would turn 'us' into 'u'."""

import re

from staticlookup_builder.lexicon.wordnet import WordNet

# WordNet has no closed-class words, only their rare homographs: 'in' is an inch there, and 'as' is arsenic.
FUNCTION_WORDS = frozenset(
    """a an the this that these those i me my mine we us our ours you your yours he him his she her hers it its they
    them their theirs who whom whose which what and or nor but if so as than then of in on at to by for from with into
    onto upon via per may might can could will would shall should must""".split()  # noqa: SIM905
)
_CONSONANT_Y = re.compile(r"[^aeiou]y$")
_SIBILANT = re.compile(r"(s|x|z|ch|sh)$")
_SHORT_ADJECTIVE = re.compile(r"[^aeiouy]*[aeiouy]+[^aeiouy]*(e|le|y|ow|er)?")


def inflections(lemma: str, pos: str, wordnet: WordNet) -> list[str]:
    """The forms of a lower-case lemma, other than itself."""
    forms = list(wordnet.irregular_forms.get((lemma, pos), ()))
    verb, space, particles = lemma.partition(" ")
    if pos == "v" and space:
        forms += [f"{form} {particles}" for form in inflections(verb, pos, wordnet)]
    elif pos == "v" and lemma.isalpha() and lemma != "be":
        forms += _verb_forms(lemma, forms)
    elif pos == "n" and re.search("[a-z]{3}$", lemma):
        forms.append(lemma[:-2] + "en" if lemma.endswith("man") else plural(lemma))
        forms += [lemma + "s"] if lemma.endswith(("man", "ch")) else []  # humans, monarchs
    elif pos == "a" and not forms and len(lemma) > 2 and lemma.isalpha() and _SHORT_ADJECTIVE.fullmatch(lemma):
        forms += [_before_e(lemma) + "er", _before_e(lemma) + "est"]
    return [form for form in dict.fromkeys(forms) if form != lemma and form not in FUNCTION_WORDS]


def _verb_forms(verb: str, irregular: list[str]) -> list[str]:
    forms = [verb + "es" if verb in ("do", "go") else plural(verb)]  # the same ending
    # A doubled consonant is listed as irregular; the regular form would be another verb's, as 'hoping' is.
    if not any(form.endswith("ing") for form in irregular):
        forms.append(re.sub(r"(?<=[^eoy])e$", "", verb) + "ing")
    # A verb with an irregular past may have a regular one too ('burned'), but a short one's is another word ('seed').
    past = [form for form in irregular if not form.endswith("ing")]
    if not any(form.startswith(verb + verb[-1]) for form in irregular) and not (past and len(verb) < 4):
        forms.append(_before_e(verb) + "ed")
    return forms


def plural(word: str) -> str:
    if _CONSONANT_Y.search(word):
        return word[:-1] + "ies"
    return word + ("es" if _SIBILANT.search(word) else "s")


def _before_e(word: str) -> str:
    return word[:-1] + "i" if _CONSONANT_Y.search(word) else word.removesuffix("e")
