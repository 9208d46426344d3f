"""The words of a language other than English. It has too many forms to list, so they are found by its pipeline's rules
and a lemmatiser."""

import math
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from staticlookup._forking import cached_property
from staticlookup._lookup.compose import StemComposer
from staticlookup._lookup.english import English
from staticlookup._lookup.lexicon import LONGEST_WORD, Found, Policy, WordLexicon, rows_by_form
from staticlookup._lookup.senses import pos_letter, pos_of_sense
from staticlookup._store.data import LETTERS, POS_BITS
from staticlookup._store.language import StoredLanguage
from staticlookup._store.read import StoredTable
from staticlookup._text.pipeline import Pipeline

_REMEMBERED = 100_000
_PARTICLE_SHARE = 1e-4


class Language(WordLexicon):
    def __init__(self, table: StoredTable, code: str) -> None:
        super().__init__(table)
        self.english = (
            English(table.base.english) if isinstance(table.base, StoredLanguage) else None
        )  # a copy has none
        self._code = code
        self._inflected: Callable[[str], Found | None] = lru_cache(_REMEMBERED)(self._find_inflected)

    @cached_property
    def pipeline(self) -> Pipeline:  # type: ignore[override]
        pairs = self.table.tensors(LETTERS).get("pairs") if LETTERS in self.table.extras else None
        letters = "" if pairs is None else pairs.tobytes().decode(errors="replace")
        return Pipeline(self._code, dict(zip(letters[::2], letters[1::2], strict=False)), self)

    @cached_property
    def composer(self) -> StemComposer:
        return StemComposer(self)

    def find(self, text: str, policy: Policy = "lookup") -> int | None:
        """A language's own rules of case take the place of `lower` and `any case`."""
        return super().find(text, "key" if policy in ("lower", "any case") else policy)

    def key_row(self, key: str) -> int | None:
        """Finds a key in any case, Unicode form or inflection."""
        return found[0] if (found := self._inflected(key)) else None

    def match(self, text: str) -> Found | None:
        """Also finds it without the punctuation around it, and with the accents that it lacks."""
        if found := self._inflected(text):
            return found
        if (bare := self.pipeline.bare(text)) != text and (found := self._inflected(bare)):
            return found[0], "lemma" if found[1] == "lemma" else "variant"
        rows = self._rows_without_accents.get(self.pipeline.fold(self.pipeline.normal(bare)))
        return None if rows is None else (rows[0], "variant")

    def variants(self, text: str) -> list[int]:
        return self.rows_by_fold.get(self.pipeline.fold(self.pipeline.normal(text)), [])

    def lemma(self, word: str) -> str | None:
        """Gives the key of the word that `word` is a form of."""
        if (found := self._inflected(word)) is None:
            return None
        return self.keys[found[0]] if found[1] == "lemma" else self.part.text_at("lemma", found[0]) or None

    def lemmas(self, form: str) -> list[tuple[str, str]]:
        return [(pos, lemma) for pos in POS_BITS] if (lemma := self.lemma(form)) else []

    def roots(self, word: str) -> set[str]:
        return set(map(self.pipeline.fold, filter(None, (self.pipeline.normal(word), self.lemma(word)))))

    def variant_test(self, words: set[str]) -> Callable[[str], bool]:
        seen = {root for word in words for root in self.roots(word.replace("_", " "))}

        def is_variant(word: str) -> bool:
            if is_new := seen.isdisjoint(roots := self.roots(word.replace("_", " "))):
                seen.update(roots)
            return not is_new

        return is_variant

    def senses(self, word: str, pos: str | None = None) -> list[int]:
        """Its sense keys keep their case. The senses of the word's other cases come last."""
        letter, senses = None if pos is None else pos_letter(pos), self.table.part("senses").keys
        if (found := self.find(word)) is None:
            return []
        key, lower = self.keys[found], self.pipeline.lower
        cases = [self.keys[row] for row in self.variants(key) if lower(self.keys[row]) == lower(key)]
        words = [each for spelling in (key, *cases) for each in (spelling, self.lemma(spelling)) if each]
        if (lemma := self.lemma(key)) and self.part.number_at("minor", found):
            words.insert(0, lemma)  # it is mostly an inflection, whatever senses it has by itself
        by_synset: dict[str, int] = {}
        for lemma in dict.fromkeys(each.replace(" ", "_") for each in words):
            for row in self._offered(senses.alike(lemma)):
                own, _, synset = senses[row].partition("%")
                if own == lemma:
                    by_synset.setdefault(synset, row)
        return [row for row in by_synset.values() if letter in (None, pos_of_sense(senses[row]))]

    def is_name(self, key: str) -> bool:
        """Where every noun has a capital, a name is a key that English writes the same."""
        english = self.english if self.pipeline.capitalises_nouns else None
        return super().is_name(key) and (english is None or key in english.keys)

    def share(self, row: int) -> float:
        """Gives the word's share of running text."""
        frequency = self.part.numbers("frequency")
        return 0.1 / (row + 2) if frequency is None else max(int(frequency[row]), 1) / (self.weights.corpus_size or 1)

    @cached_property
    def rows_by_fold(self) -> dict[str, list[int]]:
        return rows_by_form(self.pipeline.fold_lines("\n".join(self.keys))) if self.keys else {}

    @cached_property
    def costs(self) -> dict[str, float]:
        return {folded: -math.log(self.share(rows[0])) for folded, rows in self.rows_by_fold.items()}

    def _find_inflected(self, text: str) -> Found | None:
        if found := self._match_spelling(text):
            return found
        if len(text) > LONGEST_WORD or not (text := self.pipeline.normal(text)):
            return None
        if self.pipeline.is_run(text):
            row = self._before_particles(text)
        elif self.pipeline.stacks_suffixes:
            row = self._before_suffixes(text)
        elif elided := self.pipeline.after_elision(text):
            row = self.key_row(elided)
        elif (row := self._by_lemmatiser(text)) is None:
            row = self._between_clitics(text)
        return None if row is None else (row, "lemma")

    def _match_spelling(self, text: str) -> Found | None:
        if (position := self.keys.find(text)) is not None:
            return position, "exact"
        if not (rows := self.variants(text)):
            return None
        normal, keys, lower = self.pipeline.normal(text), self.keys, self.pipeline.lower
        row = min(rows, key=lambda row: (keys[row] != normal, lower(keys[row]) != lower(normal), -self.share(row)))
        return row, "case" if lower(keys[row]) == lower(text) else "variant"

    def _by_lemmatiser(self, text: str) -> int | None:
        if self._lemmatiser is None or " " in text or any(map(str.isdigit, text)) or not text.isprintable():
            return None
        lower = self.pipeline.lower(text)
        for form in self.pipeline.lemmatiser_forms(text):
            lemma = self._lemmatiser.get_lemma(form, self.pipeline.code)
            if lemma and (found := self._match_spelling(lemma)):
                return found[0]
            # It gives a form one lemma, which the table may lack: `ladra` is a rare noun, and a form of `ladrar`.
            if lemma and (grammar := self.pipeline.grammar) and form == lower:
                rows = (row for verb in grammar.infinitives(form) for row in self.rows_by_fold.get(verb, ()))
                if (row := max(sorted(rows), key=self.share, default=None)) is not None:
                    return row
        return None

    def _before_suffixes(self, text: str) -> int | None:
        """Finds the lemma of a word with stacked suffixes. An apostrophe parts a name from its suffixes: Ankara'da."""
        if "'" in text:
            return (self._match_spelling(text.partition("'")[0]) or [None])[0]

        def share(lemma: str) -> float:
            return max(map(self.share, self.rows_by_fold.get(lemma, ())), default=0)

        if (lemma := self.pipeline.likeliest_lemma(self.pipeline.fold(text), share)) is None:
            return None
        return self._lemma_row(max(self.rows_by_fold[lemma], key=self.share))

    def _between_clitics(self, text: str) -> int | None:
        """Arabic and Hebrew write `and in their rights` as one word."""
        hosts = list(self.pipeline.without_clitics(text))
        if found := next(filter(None, map(self._match_spelling, hosts)), None):
            return found[0]
        return next((row for row in map(self._by_lemmatiser, hosts) if row is not None), None)

    def _before_particles(self, text: str) -> int | None:
        """食べました, 학교에서 and 美丽的 are each one word and its endings."""
        first, *others = (text[start:end] for start, end in self.pipeline.likeliest_cuts(text))
        are_common = (any(self.share(row) >= _PARTICLE_SHARE for row in self.variants(piece)) for piece in others)
        if not all(map(self.pipeline.is_particle, others, are_common)) or not (rows := self.variants(first)):
            return None
        return self._lemma_row(rows[0]) if self.pipeline.inflects(others) else rows[0]

    def _lemma_row(self, row: int) -> int:
        own = self.keys.find(self.part.text_at("lemma", row))
        return row if own is None else own

    @cached_property
    def _rows_without_accents(self) -> dict[str, list[int]]:
        plain = self.pipeline.without_accents("\n".join(self.rows_by_fold)).split("\n")
        return dict(reversed(list(zip(plain, self.rows_by_fold.values(), strict=False))))

    @cached_property
    def _lemmatiser(self) -> Any:
        """It is None if simplemma, which comes with the languages, is not installed or lacks this one."""
        try:
            from simplemma.strategies import DefaultStrategy

            lemmatiser = DefaultStrategy(low_memory=True)
            lemmatiser.get_lemma("a", self.pipeline.code)
        except (ImportError, ValueError):
            return None
        return lemmatiser
