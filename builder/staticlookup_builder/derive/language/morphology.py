"""What a dictionary of the language knows: how a word is really spelt, and which lemma it is a form of."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from functools import cached_property
from typing import Any

from staticlookup._text import Writing
from staticlookup_builder.derive.language.inflections import BY_GRAMMAR, Inflections

_JAPANESE_BASE_FORM = 6
_PARTICLES = ("助詞", "助動詞", "接続詞", "副詞", "連体詞")
_KOREAN_VERBS = ("VV", "VA", "VX")


class Morphology:
    """simplemma's, MeCab's, or the grammar's. A language that none has gets no spellings and no lemmas."""

    def __init__(self, writing: Writing, shares: Mapping[str, float], listed: Mapping[str, Collection[str]]) -> None:
        """Only the spellings of the words in `shares` are kept. `listed` has parts of speech, by folded word."""
        self._writing = writing
        self._is_by_grammar = writing.code in BY_GRAMMAR
        self._lemmas = (
            Inflections(writing, shares, listed).dictionary() if self._is_by_grammar else _dictionary(writing.code)
        )
        wanted = {writing.fold(form) for form in shares}
        self._spellings: dict[str, list[str]] = defaultdict(list)
        forms = list(self._lemmas)
        for form, folded in zip(forms, writing.fold_lines("\n".join(forms)), strict=False):
            if folded in wanted and form == writing.normal(form):
                self._spellings[folded].append(form)

    @property
    def has_dictionary(self) -> bool:
        return bool(self._lemmas)

    def spellings(self, folded: str) -> list[str]:
        return self._spellings.get(folded, [])

    def lemma(self, word: str) -> str | None:
        """None for a word that is its own lemma, or unknown."""
        if self._writing.code == "ja":
            lemma = self._japanese_lemma(word)
        elif self._writing.code == "ko":
            lemma = self._korean_lemma(word)
        elif self._is_by_grammar:
            lemma = self._lemmas.get(word)
        else:
            lemma = self._lemmas.get(word) or (self._by_rules(word) if self._lemmas else None)
        return None if not lemma or (lemma := self._writing.normal(lemma)) == word else lemma

    def _by_rules(self, word: str) -> str | None:
        """A name is no form of the word that it happens to end like."""
        lemma = self._rules.get_lemma(word, self._writing.code) if word == self._writing.lower(word) else None
        return lemma if lemma and lemma in self._lemmas else None

    @cached_property
    def _rules(self) -> Any:
        from simplemma.strategies import DefaultStrategy

        return DefaultStrategy()

    @cached_property
    def _tagger(self) -> Any:
        from wordfreq.mecab import make_mecab_analyzer

        return make_mecab_analyzer(self._writing.code)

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
