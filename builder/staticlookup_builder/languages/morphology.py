"""How a word is really spelt, and which lemma it is a form of: by a dictionary, or by rules of grammar."""

import io
import lzma
import pickle
import re
import zipfile
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from functools import cached_property
from itertools import chain, product
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NoReturn

from staticlookup import InputError
from staticlookup._text.pipeline import Pipeline

# simplemma has the Turkish from Zargan's list, and the Spanish and Portuguese from FreeLing's, whose terms do not allow
# CC BY-SA. It has Arabic and Hebrew only since it takes corrections from treebanks, some of them non-commercial.
BY_CLITICS = ("ar", "he")
BY_GRAMMAR = ("es", "pt", "tr", *BY_CLITICS)
# How many times commoner than its lemma a form may be, if a wordnet has the lemma and if none has.
_LISTED_RATIO, _UNLISTED_RATIO = 300, 5
_CLITIC_RATIO = 30
_ARABIC_ARTICLE = "ال"
# What marks a verb's person, before and after its stem.
_PERSONS = {"ar": ("يتنأ", "ت تم نا وا ون ين"), "he": ("יתנא", "תי תם נו ת ו ה")}
_ROOT_LETTERS = 3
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

_JAPANESE_BASE_FORM = 6
_PARTICLES = ("助詞", "助動詞", "接続詞", "副詞", "連体詞")
_KOREAN_VERBS = ("VV", "VA", "VX")


class Inflections:
    """`listed` has the parts of speech of each word in the lists, folded."""

    def __init__(self, pipeline: Pipeline, shares: Mapping[str, float], listed: Mapping[str, Collection[str]]) -> None:
        self._pipeline, self._shares, self._listed = pipeline, shares, listed
        self._grammar = pipeline.grammar
        self._verbs = {word: set(self._infinitives(word)) for word in shares}
        self._verb_forms = Counter(verb for verbs in self._verbs.values() for verb in verbs)
        self._accented = {pipeline.without_accents(word): word for word in reversed(list(shares))}

    def dictionary(self) -> dict[str, str]:
        """A lemma is its own entry. A word with no forms and no lemma is left out, since it may be a typo or a name."""
        by_affixes = self._host if self._pipeline.code in BY_CLITICS else self._turkish_lemma
        lemma_of = self._romance_lemma if self._grammar else by_affixes
        links = {word: lemma for word in self._shares if (lemma := lemma_of(word))}
        if grammar := self._grammar:
            links |= {form: lemma for lemma, forms in grammar.irregular.items() for form in forms}
            links |= {word: word for word in grammar.invariable}
        elif self._pipeline.stacks_suffixes:
            links |= _TURKISH_PRONOUNS | {word: word for word in sorted(_TURKISH_INVARIABLE)}
        for word, lemma in links.items():  # evlerimiz by way of evler
            links[word] = links.get(links.get(lemma, lemma), links.get(lemma, lemma))
        return {lemma: lemma for lemma in links.values()} | links

    def _host(self, word: str) -> str | None:
        """The word without its clitics: one that is listed, a listed verb, or else a long word that is commoner."""
        fold, share = self._pipeline.fold, self._shares[word]
        if fold(word) in self._listed:
            return None
        hosts = [host for host in self._pipeline.without_clitics(word) if host in self._shares]
        listed = (host for host in hosts if fold(host) in self._listed and share <= _CLITIC_RATIO * self._shares[host])
        before, after = _PERSONS[self._pipeline.code]
        forms = product((word, *hosts), ["", *before], ["", *after.split()])
        stems = dict.fromkeys(form.removeprefix(start).removesuffix(end) for form, start, end in forms)
        verbs = (stem for stem in stems if len(stem) >= _ROOT_LETTERS and "v" in self._listed.get(fold(stem), ()))
        ratio = _CLITIC_RATIO if word.startswith(_ARABIC_ARTICLE) else 1  # which hardly ever starts a word by chance
        others = (host for host in hosts if len(host) >= _SHORTEST_UNLISTED and share < ratio * self._shares[host])
        return next(chain(listed, verbs, others), None)

    def _turkish_lemma(self, word: str) -> str | None:
        if self._pipeline.fold(word) in self._listed or word.endswith(("mak", "mek")):
            return None
        if "'" in word:  # a name's endings follow it
            name = word.partition("'")[0]
            return name if len(name) > 1 and name in self._shares else None

        def share(lemma: str) -> float:
            odds = _VERB_ODDS if _TURKISH_INFINITIVE.fullmatch(lemma) else 1
            odds_of_list = 1 if lemma in self._listed or lemma in _TURKISH_INVARIABLE else _UNLISTED_ODDS
            return self._is_likely(word, lemma) * odds * odds_of_list * self._shares.get(lemma, _LEAST_SHARE)

        return self._pipeline.likeliest_lemma(word, share)

    def _romance_lemma(self, word: str) -> str | None:
        if not (self._grammar and word.isalpha()):
            return None
        singulars, masculines = self._grammar.singulars(word), self._grammar.masculines(word)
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

    def _infinitives(self, word: str) -> Iterable[str]:
        # olmamak and olabilmek are forms of olmak.
        lemmas = self._pipeline.possible_lemmas(word)
        return lemmas if self._grammar else filter(_TURKISH_INFINITIVE.fullmatch, lemmas)


class Morphology:
    """Asks simplemma, MeCab or the grammar. A language that none has gets no spellings and no lemmas."""

    def __init__(
        self,
        pipeline: Pipeline,
        shares: Mapping[str, float],
        listed: Mapping[str, Collection[str]],
        wheel: Path | None = None,
    ) -> None:
        """Only the spellings of the words in `shares` are kept. `listed` has parts of speech, by folded word. The
        dictionary comes from the `wheel` of simplemma 1, or else from the release that is installed."""
        self._pipeline = pipeline
        self._is_by_grammar = pipeline.code in BY_GRAMMAR
        if self._is_by_grammar:
            self._lemmas: Mapping[str, str] = Inflections(pipeline, shares, listed).dictionary()
        else:
            self._lemmas = _dictionary_in(wheel, pipeline.code) if wheel else _dictionary(pipeline.code)
        self.has_dictionary = bool(self._lemmas)
        wanted = {pipeline.fold(form) for form in shares}
        self.spellings: dict[str, list[str]] = defaultdict(list)  # by folded word
        forms = list(self._lemmas)
        for form, folded in zip(forms, pipeline.fold_lines("\n".join(forms)), strict=False):
            if folded in wanted and form == pipeline.normal(form):
                self.spellings[folded].append(form)

    def lemma(self, word: str) -> str | None:
        """Gives None for a word that is its own lemma, or unknown."""
        if self._pipeline.code == "ja":
            lemma = self._japanese_lemma(word)
        elif self._pipeline.code == "ko":
            lemma = self._korean_lemma(word)
        elif self._is_by_grammar:
            lemma = self._lemmas.get(word)
        else:
            lemma = self._lemmas.get(word) or (self._by_rules(word) if self._lemmas else None)
        return None if not lemma or (lemma := self._pipeline.normal(lemma)) == word else lemma

    def _by_rules(self, word: str) -> str | None:
        """A name is no form of the word that it happens to end like."""
        lemma = self._rules.get_lemma(word, self._pipeline.code) if word == self._pipeline.lower(word) else None
        return lemma if lemma and lemma in self._lemmas else None

    @cached_property
    def _rules(self) -> Any:
        from simplemma.strategies import DefaultStrategy

        factory: Any = SimpleNamespace(get_dictionary=lambda _: self._lemmas)
        return DefaultStrategy(dictionary_factory=factory)

    @cached_property
    def _tagger(self) -> Any:
        from wordfreq.mecab import make_mecab_analyzer

        return make_mecab_analyzer(self._pipeline.code)

    def _analyses(self, text: str) -> list[tuple[str, list[str]]]:
        lines = (line.partition("\t") for line in self._tagger.parse(text).splitlines()[:-1])
        return [(surface, fields.split(",")) for surface, _, fields in lines]

    def _japanese_lemma(self, word: str) -> str | None:
        """A stem such as 走っ is known for one only by what follows it."""
        for ending in ("", "た", "ない"):
            surface, fields = self._analyses(word + ending)[0]
            if surface == word and (base := fields[_JAPANESE_BASE_FORM]) not in ("*", word):
                return base if fields[0] in ("動詞", "形容詞") else None
            if surface == word and not ending and (len(word) == 1 or word[-1] > "\u309f" or fields[0] in _PARTICLES):
                return None
        return None

    def _korean_lemma(self, word: str) -> str | None:
        """A verb's stem, bare or fused with an ending, belongs to its form in 다."""
        for ending in ("", "다"):
            surface, fields = self._analyses(word + ending)[0]
            if surface == word and fields[0].startswith(_KOREAN_VERBS):
                return (word if fields[-1] == "*" else fields[-1].partition("/")[0]) + "다"
            if surface == word and not ending and (len(word) > 1 or fields[0][0] in "JEX"):
                return None
        return None


def _dictionary(code: str) -> Mapping[str, str]:
    from simplemma.strategies.dictionaries.dictionary_factory import DEFAULT_DICTIONARY_FACTORY

    try:
        return DEFAULT_DICTIONARY_FACTORY.get_dictionary(code)
    except ValueError:
        return {}


class _PlainData(pickle.Unpickler):
    """simplemma 1 pickles a dict of bytes. With no class or function to call, reading it runs no code."""

    def find_class(self, module: str, name: str) -> NoReturn:
        raise InputError(f"expected a dictionary of simplemma's, found a pickle that calls {module}.{name}")


def _dictionary_in(wheel: Path, code: str) -> dict[str, str]:
    path = zipfile.Path(wheel, f"simplemma/strategies/dictionaries/data/{code}.plzma")
    if not path.exists():
        return {}
    lemmas = _PlainData(io.BytesIO(lzma.decompress(path.read_bytes()))).load()
    return dict(zip(map(bytes.decode, lemmas), map(bytes.decode, lemmas.values()), strict=True))
