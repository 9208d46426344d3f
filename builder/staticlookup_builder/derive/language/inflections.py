"""A dictionary of forms and lemmas for a language that has none under terms that we can meet. The grammar proposes
lemmas for each word of the frequency list, and that list and the wordnets decide among them."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping

from staticlookup._text import GRAMMARS, Grammar, Writing, likeliest_turkish_lemma, turkish_lemmas

# simplemma has the Turkish from Zargan's list, and the others from FreeLing's, whose terms do not allow CC BY-SA.
BY_GRAMMAR = (*GRAMMARS, "tr")
# How many times commoner than its lemma a form may be, if a wordnet has the lemma and if none has.
_LISTED_RATIO, _UNLISTED_RATIO = 300, 5
_LEAST_VERB_FORMS = 6
_LISTED_FORM_RATIO, _LEAST_PLURAL_SHARE = 2, 0.03
_LEAST_SHARE = 1e-8
_SHORTEST_UNLISTED = 4
# A Turkish infinitive is far rarer than its forms, and an unlisted stem is often a form itself.
_VERB_ODDS, _UNLISTED_ODDS = 10, 0.2
_TURKISH_INFINITIVE = re.compile(".+(?<!..m[ae])(?<![ae]bil)m[ae]k")
_TURKISH_INVARIABLE = {
    "ama", "ile", "ise", "bile", "daha", "gibi", "kadar", "sonra", "önce", "göre", "diye", "yani", "hala", "hemen",
    "bazı", "böyle", "şöyle", "öyle", "neden", "için", "üzere", "ayrıca", "ancak", "belki", "sadece", "yine", "hani",
    "hadi", "kendi", "kim", "kimse", "biri", "biz", "siz", "sen", "bura", "ora", "nere", "yada", "hakkında", "bence",
    "iç", "dış",
}  # fmt: skip
_TURKISH_PRONOUNS = {
    **{stem + case: stem[:-1] for stem in ("on", "bun", "şun") for case in ("u", "a", "un", "da", "dan", "lar")},
    "bana": "ben",
    "sana": "sen",
    "bizim": "biz",
}


class Inflections:
    """`listed` has the parts of speech of each word in the lists, folded."""

    def __init__(self, writing: Writing, shares: Mapping[str, float], listed: Mapping[str, Collection[str]]) -> None:
        self._writing, self._shares, self._listed = writing, shares, listed
        self._grammar = GRAMMARS.get(writing.code)
        self._verbs = {word: set(self._infinitives(word)) for word in shares}
        self._verb_forms = Counter(verb for verbs in self._verbs.values() for verb in verbs)
        self._accented = {writing.without_accents(word): word for word in reversed(list(shares))}

    def dictionary(self) -> dict[str, str]:
        """A lemma is its own entry. A word with no forms and no lemma is left out, since it may be a typo or a name."""
        links = {word: lemma for word in self._shares if (lemma := self._lemma(word))}
        if grammar := self._grammar:
            links |= {form: lemma for lemma, forms in grammar.irregular.items() for form in forms}
            links |= {word: word for word in grammar.invariable}
        else:
            links |= _TURKISH_PRONOUNS | {word: word for word in sorted(_TURKISH_INVARIABLE)}
        for word, lemma in links.items():  # evlerimiz by way of evler
            links[word] = links.get(links.get(lemma, lemma), links.get(lemma, lemma))
        return {lemma: lemma for lemma in links.values()} | links

    def _lemma(self, word: str) -> str | None:
        if self._grammar is None:
            return self._turkish_lemma(word)
        return self._romance_lemma(word, self._grammar) if word.isalpha() else None

    def _turkish_lemma(self, word: str) -> str | None:
        if self._writing.fold(word) in self._listed or word.endswith(("mak", "mek")):
            return None
        if "'" in word:  # a name's endings follow it
            name = word.partition("'")[0]
            return name if len(name) > 1 and name in self._shares else None

        def share(lemma: str) -> float:
            odds = _VERB_ODDS if _TURKISH_INFINITIVE.fullmatch(lemma) else 1
            odds_of_list = 1 if lemma in self._listed or lemma in _TURKISH_INVARIABLE else _UNLISTED_ODDS
            return self._is_likely(word, lemma) * odds * odds_of_list * self._shares.get(lemma, _LEAST_SHARE)

        return likeliest_turkish_lemma(word, share)

    def _romance_lemma(self, word: str, grammar: Grammar) -> str | None:
        singulars, masculines = grammar.singulars(word), grammar.masculines(word)
        nouns = [lemma for lemma in singulars if {"n", "a"} & {*self._listed.get(lemma, ())}]
        adjectives = [lemma for lemma in masculines if "a" in self._listed.get(lemma, ())]
        verbs, share = list(filter(self._is_verb, self._verbs[word])), self._shares[word]
        if self._is_verb(word) and word.endswith("r"):
            return word
        if word in self._listed:  # `casa` is far commoner than `casar`, and so is no form of it
            verbs = [verb for verb in verbs if share < _LISTED_FORM_RATIO * self._shares.get(verb, 0)]
            choices = [nouns, adjectives if "a" in self._listed[word] else [], verbs]
        elif word.endswith("mente"):
            return word
        elif self._accented.get(word, word) != word and not nouns:  # a commoner word, typed without its accent
            return None
        elif word.endswith("s") or self._shares.get(word + "s", 0) > _LEAST_PLURAL_SHARE * share:
            choices = [nouns, adjectives, verbs, singulars, masculines]
        else:  # with no plural, `paula` is a name and no feminine
            choices = [adjectives, verbs]
        return next(filter(None, (self._commonest(word, lemmas) for lemmas in choices)), None)

    def _commonest(self, word: str, lemmas: Iterable[str]) -> str | None:
        likely = (lemma for lemma in sorted(lemmas) if self._is_likely(word, lemma))
        return max(likely, key=lambda lemma: self._shares.get(lemma, 0), default=None)

    def _is_likely(self, word: str, lemma: str) -> bool:
        if lemma in self._listed or self._is_verb(lemma) or (not self._grammar and lemma in _TURKISH_INVARIABLE):
            return self._shares[word] <= _LISTED_RATIO * self._shares.get(lemma, _LEAST_SHARE)
        return len(lemma) >= _SHORTEST_UNLISTED and self._shares[word] <= _UNLISTED_RATIO * self._shares.get(lemma, 0)

    def _is_verb(self, lemma: str) -> bool:
        is_attested = lemma in self._shares and self._verb_forms[lemma] >= _LEAST_VERB_FORMS
        return is_attested or "v" in self._listed.get(lemma, ())

    def _infinitives(self, word: str) -> Iterator[str]:
        if self._grammar:
            return self._grammar.infinitives(word)
        # olmamak and olabilmek are forms of olmak.
        return (lemma for lemma in turkish_lemmas(word) if _TURKISH_INFINITIVE.fullmatch(lemma))
