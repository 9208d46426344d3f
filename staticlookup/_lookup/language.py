"""Finding the words of a language other than English: by its own rules of case and spelling, through its lemmatiser,
and inside text that has no spaces."""

import math
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from staticlookup._forking import cached_property
from staticlookup._lookup.results import How
from staticlookup._lookup.weights import corpus_size
from staticlookup._store.language import StoredLanguage
from staticlookup._store.read import StoredPart, StoredTable
from staticlookup._text.normalise import bare_word
from staticlookup._text.pipeline import Pipeline
from staticlookup._text.sentences import Token

LETTERS = "letters"  # the extra that holds pairs of characters, each with the one that stands for it
LONGEST_WORD = 60
_REMEMBERED = 100_000
_PARTICLE_SHARE = 1e-4

Found = tuple[int, How]


def language_of(table: StoredTable) -> "Language | None":
    """None for English, and for a table that does not say."""
    if table.language is None or "words" not in table.manifest.parts:
        return None
    if (language := table.kept.get("language")) is None:
        language = table.kept["language"] = Language(table.part("words"), table.language)
    return language


class Language:
    def __init__(self, words: StoredPart, code: str) -> None:
        self.words = words
        self.english = words.table.english.part("words") if isinstance(words.table, StoredLanguage) else None
        self.pipeline = self.writing = Pipeline(code, _letters(words.table), self)
        self.find: Callable[[str], Found | None] = lru_cache(_REMEMBERED)(self._find)

    def spelling_rows(self, text: str) -> list[int]:
        """Positions, in order, of the keys that the language takes for the same spelling."""
        return self.rows_by_fold.get(self.pipeline.fold(self.pipeline.normal(text)), [])

    def lemma(self, word: str) -> str | None:
        """The key of the word that `word` is a form of."""
        if (found := self.find(word)) is None:
            return None
        if found[1] == "lemma":
            return self.words.keys[found[0]]
        lemmas = self.words.texts("lemma")
        return None if lemmas is None else lemmas[found[0]] or None

    def find_loosely(self, text: str) -> Found | None:
        """Also without the punctuation around it, and with the accents that it lacks."""
        bare = bare_word(text)
        if found := self.find(text):
            return found
        if bare != text and (found := self.find(bare)):
            return found[0], "lemma" if found[1] == "lemma" else "variant"
        rows = self._rows_without_accents.get(self.pipeline.fold(self.pipeline.normal(bare)))
        return None if rows is None else (rows[0], "variant")

    def split(self, text: str) -> list[Token]:
        """The words of `text` as they stand there. Hyphens and apostrophes stay only in words that the table has."""
        return self.pipeline.tokens(text)

    def share(self, row: int) -> float:
        """Of running text."""
        frequency = self.words.numbers("frequency")
        return 0.1 / (row + 2) if frequency is None else max(int(frequency[row]), 1) / self._running_words

    def _find(self, text: str) -> Found | None:
        if found := self._find_spelling(text):
            return found
        if len(text) > LONGEST_WORD or not (text := self.pipeline.normal(text)):
            return None
        if self.pipeline.is_run(text):
            row = self._before_particles(text)
        elif self.pipeline.stacks_suffixes:
            row = self._before_suffixes(text)
        elif elided := self.pipeline.after_elision(text):
            row = (self.find(elided) or [None])[0]
        elif (row := self._by_lemmatiser(text)) is None:
            row = self._between_clitics(text)
        return None if row is None else (row, "lemma")

    def _find_spelling(self, text: str) -> Found | None:
        if (position := self.words.keys.find(text)) is not None:
            return position, "exact"
        if not (rows := self.spelling_rows(text)):
            return None
        normal, keys, lower = self.pipeline.normal(text), self.words.keys, self.pipeline.lower
        row = min(rows, key=lambda row: (keys[row] != normal, lower(keys[row]) != lower(normal), -self.share(row)))
        return row, "case" if lower(keys[row]) == lower(text) else "variant"

    def _by_lemmatiser(self, text: str) -> int | None:
        if self._lemmatiser is None or " " in text or any(map(str.isdigit, text)) or not text.isprintable():
            return None
        lower = self.pipeline.lower(text)
        for form in self.pipeline.lemmatiser_forms(text):
            lemma = self._lemmatiser.get_lemma(form, self.pipeline.code)
            if lemma and (found := self._find_spelling(lemma)):
                return found[0]
            # It gives a form one lemma, which the table may lack: `ladra` is a rare noun, and a form of `ladrar`.
            if lemma and (grammar := self.pipeline.grammar) and form == lower:
                rows = (row for verb in grammar.infinitives(form) for row in self.rows_by_fold.get(verb, ()))
                if (row := max(sorted(rows), key=self.share, default=None)) is not None:
                    return row
        return None

    def _before_suffixes(self, text: str) -> int | None:
        """A Turkish word's lemma. An apostrophe parts a name from its suffixes: Ankara'da."""
        if "'" in text:
            return (self._find_spelling(text.partition("'")[0]) or [None])[0]

        def share(lemma: str) -> float:
            return max(map(self.share, self.rows_by_fold.get(lemma, ())), default=0)

        if (lemma := self.pipeline.before_suffixes(text, share)) is None:
            return None
        row, lemmas = max(self.rows_by_fold[lemma], key=self.share), self.words.texts("lemma")
        own = self.words.keys.find(lemmas[row]) if lemmas is not None and lemmas[row] else None
        return row if own is None else own

    def _between_clitics(self, text: str) -> int | None:
        """Arabic and Hebrew write `and in their rights` as one word."""
        hosts = list(self.pipeline.without_clitics(text))
        if found := next(filter(None, map(self._find_spelling, hosts)), None):
            return found[0]
        return next((row for row in map(self._by_lemmatiser, hosts) if row is not None), None)

    def _before_particles(self, text: str) -> int | None:
        """食べました, 학교에서 and 美丽的 are each one word and its endings."""
        first, *others = (text[start:end] for start, end in self.pipeline.likeliest_cuts(text))
        if not all(map(self._is_particle, others)) or not (rows := self.spelling_rows(first)):
            return None
        lemmas = self.words.texts("lemma")
        lemma = self.words.keys.find(lemmas[rows[0]]) if lemmas is not None and self.pipeline.inflects(others) else None
        return rows[0] if lemma is None else lemma

    def _is_particle(self, piece: str) -> bool:
        is_common = any(self.share(row) >= _PARTICLE_SHARE for row in self.spelling_rows(piece))
        return self.pipeline.is_particle(piece, is_common)

    @cached_property
    def rows_by_fold(self) -> dict[str, list[int]]:
        rows: dict[str, list[int]] = {}
        for row, folded in enumerate(self.pipeline.fold_lines("\n".join(self.words.keys))):
            rows.setdefault(folded, []).append(row)
        return rows if len(self.words) else {}

    @cached_property
    def _rows_without_accents(self) -> dict[str, list[int]]:
        plain = self.pipeline.without_accents("\n".join(self.rows_by_fold)).split("\n")
        return dict(reversed(list(zip(plain, self.rows_by_fold.values(), strict=False))))

    @cached_property
    def costs(self) -> dict[str, float]:
        return {folded: -math.log(self.share(rows[0])) for folded, rows in self.rows_by_fold.items()}

    @cached_property
    def _running_words(self) -> int:
        return corpus_size(self.words) or 1

    @cached_property
    def _lemmatiser(self) -> Any:
        """None if simplemma, which comes with the languages, is not installed or lacks this one."""
        try:
            from simplemma.strategies import DefaultStrategy

            lemmatiser = DefaultStrategy(low_memory=True)
            lemmatiser.get_lemma("a", self.pipeline.code)
        except (ImportError, ValueError):
            return None
        return lemmatiser


def _letters(table: StoredTable) -> dict[str, str]:
    if LETTERS not in table.extras or (pairs := table.tensors(LETTERS).get("pairs")) is None:
        return {}
    text = pairs.tobytes().decode(errors="replace")
    return dict(zip(text[::2], text[1::2], strict=False))
