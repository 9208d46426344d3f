"""The words of an English table, whose inflections are listed in its part `forms`."""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

from staticlookup._forking import cached_property
from staticlookup._lookup.lexicon import WordLexicon
from staticlookup._lookup.senses import pos_letter, pos_of_sense
from staticlookup._text.english import possessor, rarer_spellings, regional_spellings
from staticlookup._text.normalise import as_lemma, spaced
from staticlookup._text.patterns import lazy_pattern
from staticlookup._text.pipeline import ENGLISH

if TYPE_CHECKING:
    from staticlookup._lookup.compose import PieceComposer
    from staticlookup._lookup.variants import Variants

_FAR_COMMONER = 10
# A table has rows for common misspellings too. Below this count, a word that has no senses may be one.
_LEAST_FREQUENCY = 30
_MAYBE_BRITISH = lazy_pattern(r"ll|(?:pp|ss|tt)(?:ed|ing)|dgem|ence|[ao]e|grey")


class English(WordLexicon):
    pipeline = ENGLISH
    lists_forms = True

    @cached_property
    def composer(self) -> "PieceComposer":
        from staticlookup._lookup.compose import PieceComposer

        return PieceComposer(self)

    def lemmas(self, form: str) -> list[tuple[str, str]]:
        if (forms := self.table.optional_part("forms")) is None:
            return []
        form = form.lower()
        rows = forms.keys.alike(form) if (exact := forms.keys.find(form)) is None else [exact]
        entries = (entry for row in rows for entry in forms.text_at("lemmas", row).split("\t"))
        return [(entry[0], entry[2:]) for entry in entries if entry]

    def roots(self, word: str) -> set[str]:
        spellings = {word, *ENGLISH.other_spellings(word)}
        lemmas = {lemma for spelling in spellings for _, lemma in self.lemmas(spelling)}
        return set(map(self.root, spellings | lemmas))

    @staticmethod
    def root(word: str) -> str:
        return ENGLISH.root(word).removesuffix("'s") or word

    def variant_test(self, words: set[str]) -> Callable[[str], bool]:
        return self._variants.test(words)

    def root_lines(self) -> Iterable[str]:
        return self._variants.lines()

    @cached_property
    def _variants(self) -> "Variants":
        from staticlookup._lookup.variants import Variants

        return Variants(self)

    def senses(self, word: str, pos: str | None = None) -> list[int]:
        letter = None if pos is None else pos_letter(pos)
        owner = possessor(ENGLISH.bare(word))
        return list(dict.fromkeys(self._senses(word, letter) + (self._senses(owner, letter) if owner else [])))

    def names_meant(self, texts: list[str]) -> dict[str, str]:
        """Whoever writes 'paris' for 'Paris' means 'Japan' by 'japan', and not the lacquer.

        If any of `texts` is a name in lower case, this gives those others that are far commoner as names.
        """
        if not self.has_names or (frequency := self.part.numbers("frequency")) is None:
            return {}
        if not any(text not in self.keys and self.key_row(text) is not None for text in texts):
            return {}
        meant = {}
        for text in texts:
            if text.islower() and (own := self.keys.find(text)) is not None:
                commonest = max(self.spellings(text), key=frequency.__getitem__)
                if frequency[own] >= 0 and frequency[commonest] > _FAR_COMMONER * int(frequency[own]):
                    meant[text] = self.keys[commonest]
        return meant

    def is_word(self, word: str) -> bool:
        if (row := self.keys.find(word)) is None:
            return (forms := self.table.optional_part("forms")) is not None and word in forms.keys
        has_senses = self.part.number_at("pos", row) != 0  # or the table does not say
        return has_senses or (self.part.number_at("frequency", row) or 0) >= _LEAST_FREQUENCY

    def regional_spellings(self, word: str) -> list[str]:
        return regional_spellings(word) + (rarer_spellings(word) if _MAYBE_BRITISH.search(word) else [])

    def _senses(self, word: str, pos: str | None) -> list[int]:
        for lemmatise in (self.lemmas, self.phrase_lemmas):
            for spelling in (word, *ENGLISH.other_spellings(word)):
                readings = [(pos, spelling), *(each for each in lemmatise(spelling) if pos in (None, each[0]))]
                own, *others = (self._senses_of_lemma(lemma, letter) for letter, lemma in readings)
                inflected = [row for rows in others for row in rows]
                if own and inflected and word.islower():
                    names = [row for row in own if self.is_capitalised(row)]
                    return [*(row for row in own if row not in names), *inflected, *names]
                if own or inflected:
                    return own + inflected
        return []

    def is_capitalised(self, sense: int) -> bool:
        """Tells whether WordNet writes the sense's word only with a capital, as `Banks`, `Gates` and `LED`."""
        senses, synsets = self.table.part("senses"), self.table.optional_part("synsets")
        if synsets is None or (row := synsets.keys.find(senses.text_at("synset", sense))) is None:
            return False
        own = as_lemma(senses.keys[sense].rpartition("%")[0])
        written = [lemma for lemma in synsets.text_at("lemmas", row).split("\t") if as_lemma(lemma) == own]
        return bool(written) and not any(map(str.islower, written))

    def _senses_of_lemma(self, lemma: str, pos: str | None) -> list[int]:
        if "%" in lemma:
            return []
        senses = self.level("senses")
        keys = {row: senses.keys[row] for row in self._offered(senses.variants(lemma))}
        keys = {row: key for row, key in keys.items() if pos is None or pos_of_sense(key) in (pos, None)}
        # The index takes `re-cover` for `recover`; other spellings count only where the lemma has no senses of its own.
        lemmas = {row: key.rpartition("%")[0].casefold() for row, key in keys.items()}
        same = [row for row, own in lemmas.items() if own == lemma.casefold().replace(" ", "_")]
        return same or [row for row, own in lemmas.items() if spaced(own) == spaced(lemma)] or list(keys)
