"""A lexicon finds the one row that stands for a text: its own, or that of another case, spelling or the lemma."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import TYPE_CHECKING, Literal

import numpy as np

from staticlookup._errors import InputError, UnknownKeyError
from staticlookup._forking import cached_property, fill_caches
from staticlookup._lookup.arguments import KEY_TYPES, RESULT_TYPES, Key, Term, as_text, checked_vector
from staticlookup._lookup.neighbours import Neighbours
from staticlookup._lookup.results import How, Match, Matches, Sense, Synset
from staticlookup._lookup.senses import (
    Hierarchy,
    describe_senses,
    find_sense,
    find_synset,
    is_added,
    is_reference,
    pos_of_sense,
    pos_of_synset,
)
from staticlookup._lookup.typos import NearKeys
from staticlookup._lookup.weights import Weights
from staticlookup._maths.linalg import Floats, direction
from staticlookup._store.data import LEVELS
from staticlookup._store.read import StoredPart, StoredTable
from staticlookup._store.text import Keys
from staticlookup._text.english import possessor
from staticlookup._text.mend import Mended
from staticlookup._text.normalise import as_phrase, normalised, spaced, unspaced
from staticlookup._text.pipeline import ENGLISH, Pipeline
from staticlookup._text.tokens import has_word

if TYPE_CHECKING:
    from staticlookup._lookup.compose import Composer

Found = tuple[int, How]
Policy = Literal["lookup", "key", "any case", "lower", "gensim", "exact"]

GENSIM_KEYS = 300_000  # under gensim's matching, only the commonest keys exist
LONGEST_WORD = 60  # in letters, of one that may be inflected or misspelt
_LONGEST_PHRASE = 9  # in words, of WordNet's
_SUGGESTIONS = 3
_NO_WORD = "wörmupqz"
_LIKE_ENDINGS = (" a", " an", " at", " in", " it", " on", " or", " us")  # last words that words also end in


class Lexicon:
    """It serves any keys in memory. The subclasses search a table's stored index, and know its inflections."""

    def __init__(self, keys: Sequence[str]) -> None:
        self.keys = keys

    def find(self, text: str, policy: Policy = "lookup") -> int | None:
        """Gives the row that stands for `text`. The policies are, from the loosest:

        - `lookup`: any case, spelling or lemma that the lexicon knows of, as in `table.lookup(text)`;
        - `key`: as in `table[text]`;
        - `any case`: any case, with underscores for spaces;
        - `lower`: those of them that add no capital, since a capitalised key is often a name; or else as `key`;
        - `gensim`: the first key that is the same in upper case;
        - `exact`: the text as it is written.

        The last four also find a key whose accents are decomposed, as an imported table's may be.
        """
        if policy == "lookup":
            return found[0] if (found := self.match(text)) else None
        if policy == "key":
            return self.key_row(text)
        rows = self.spellings(text, policy)
        if policy == "lower":
            wanted = text.replace("_", " "), as_phrase(text)
            rows = [row for row in rows if self.keys[row].replace("_", " ") in wanted]
        if rows:
            return rows[0]
        if policy in ("lower", "any case") and (row := self.key_row(text)) is not None:
            return row
        decomposed = normalised("NFD", text)
        return None if decomposed == text else self.find(decomposed, policy)

    def match(self, text: str) -> Found | None:
        """Gives the row under the policy `lookup`, and how it was found."""
        for spelling in (text, text.replace(" ", "_"), text.replace("_", " ")):
            if (row := self.exact_row(spelling)) is not None:
                return row, "exact" if spelling == text else "variant"
        return (rows[0], "variant") if (rows := self.variants(text)) else None

    def exact_row(self, key: str) -> int | None:
        return self._rows.get(key)

    def key_row(self, key: str) -> int | None:
        return self.exact_row(key)

    def variants(self, text: str) -> list[int]:
        """Gives, in order, the rows whose keys differ from `text` only in case, spaces, hyphens and underscores."""
        return self._rows_by_words.get(spaced(text), [])

    def spellings(self, text: str, policy: Policy = "any case") -> list[int]:
        """Gives the rows that spell `text` in every case that the policy takes for the same, the preferred first."""
        if policy == "exact":
            return [] if (row := self.exact_row(text)) is None else [row]
        if policy == "gensim":
            return self._rows_by_upper_case.get(text.upper(), [])
        keys = {row: self.keys[row] for row in self.variants(text)}
        same = [row for row, key in keys.items() if as_phrase(key) == as_phrase(text)]
        return sorted(same, key=lambda row: keys[row] != text)

    @cached_property
    def _rows(self) -> dict[str, int]:
        return {key: row for row, key in enumerate(self.keys)}

    @cached_property
    def _rows_by_words(self) -> dict[str, list[int]]:
        return rows_by_form(map(spaced, self.keys))

    @cached_property
    def _rows_by_upper_case(self) -> dict[str, list[int]]:
        return rows_by_form(map(str.upper, islice(self.keys, GENSIM_KEYS)))


def rows_by_form(forms: Iterable[str]) -> dict[str, list[int]]:
    """Groups the rows by their `forms`, of which each has one."""
    rows: dict[str, list[int]] = {}
    for row, form in enumerate(forms):
        rows.setdefault(form, []).append(row)
    return rows


class StoredLexicon(Lexicon):
    """It serves one level of a table, and reads nothing until it is asked. Its spelling rules are English's, since
    WordNet names the senses and synsets; the inflections are those of the table's `words`."""

    def __init__(self, table: StoredTable, name: str, words: "WordLexicon") -> None:
        self.table = table
        self.name = name
        self.words = words
        self.has_names = name == "words" and table.manifest.about.get("names") is True

    @cached_property
    def part(self) -> StoredPart:
        return self.table.part(self.name)

    @cached_property
    def keys(self) -> Keys:  # type: ignore[override]
        return self.part.keys

    @cached_property
    def near(self) -> NearKeys:
        return NearKeys(self.part, self.words.is_name)

    @cached_property
    def neighbours(self) -> Neighbours:
        return Neighbours(self)

    def warm_up(self) -> None:
        self.part.text_columns()
        self.neighbours.warm_up()

    def exact_row(self, key: str) -> int | None:
        return self.keys.find(key)

    def key_row(self, key: str) -> int | None:
        """A table that writes 'Paris' answers to 'paris' too, as one in lower case would."""
        if (row := self.keys.find(key)) is not None or not self.has_names:
            return row
        return next((row for row in self.variants(key) if self.keys[row].lower() == key), None)

    def variants(self, text: str) -> list[int]:
        return sorted(self.keys.in_any_case(text).values())

    def match(self, text: str) -> Found | None:
        if self.name == "senses" and "%" in text:
            # The index compares only the lemmas of sense keys, and another key of the lemma is another sense.
            if (row := self.keys.find(text)) is not None:
                return row, "exact"
            return None if (row := self.keys.find(text.lower())) is None else (row, "case")
        if found := self._match_spelling(text):
            return (found[0], "lemma") if self.name == "senses" else found
        for lemma in self._lemmas_to_try(text):
            if found := self._match_spelling(lemma):
                return found[0], "lemma"
        return None

    def parts_of_speech(self) -> list[str | None]:
        """Gives the letter that each sense key or synset name holds."""
        return list(map(pos_of_sense if self.name == "senses" else pos_of_synset, self.keys))

    def lookup(self, text: str, correct: bool) -> Match:
        if found := self.match(text):
            row, how = found
            return Match(self.part.vector(row), self.keys[row], how, self.part.number_at("count", row))
        if self is not self.words or not has_word(text):
            raise self.unknown(text)
        vector, parts, corrections = self.words.composer.compose(text, correct)
        return Match(vector, None, "composed", None, parts, corrections)

    def lookup_batch(self, texts: list[str], correct: bool) -> Matches:
        answers = {}
        for text in dict.fromkeys(texts):
            with suppress(UnknownKeyError):
                answers[text] = self.lookup(text, correct)
        found = Matches(np.zeros((len(texts), self.table.manifest.dimensions), np.float32), [], [])
        for row, match in zip(found.vectors, map(answers.get, texts), strict=True):
            found.keys.append(match.key if match else None)
            found.how.append(match.how if match else "missing")
            if match:
                row[:] = match.vector
        return found

    def index(self, key: object) -> int | None:
        """As in gensim, a row's number may stand for its key."""
        if isinstance(key, str):
            return self.key_row(key)
        return int(key) if isinstance(key, (int, np.integer)) and 0 <= key < len(self.part) else None

    def require(self, key: Key) -> int:
        if (row := self.index(key)) is not None:
            return row
        if isinstance(key, bytes):
            as_text(key, "a key")
        raise self.unknown(key) if isinstance(key, str) else UnknownKeyError(str(key))

    def resolve(self, term: Term) -> Term:
        """Gives the row of a key, or else the sense or synset that it names; any other term stays as it is."""
        if not isinstance(term, KEY_TYPES):
            return term
        if (row := self.index(term)) is not None:
            return row
        return (self.words.referent(term) if isinstance(term, str) else None) or self.require(term)

    def knows(self, term: Term) -> bool:
        if isinstance(term, (np.ndarray, *RESULT_TYPES)) or self.index(term) is not None:
            return True
        return isinstance(term, str) and self.words.referent(term) is not None

    def vector(self, term: Term, norm: bool = False) -> Floats:
        """As in gensim, `norm` applies to a key's vector but not to a vector given outright."""
        if isinstance(term := self.resolve(term), KEY_TYPES):
            vector = self.part.vector(int(term))
        elif isinstance(term, RESULT_TYPES):
            vector = checked_vector(term.vector, self.table.manifest.dimensions)
        else:
            return checked_vector(term, self.table.manifest.dimensions)
        return direction(vector) if norm else vector

    def vectors(self, terms: Sequence[Term], norm: bool = False) -> Floats:
        rows = np.array([self.vector(term, norm) for term in terms], np.float32)
        return rows.reshape(len(terms), self.table.manifest.dimensions)

    def unknown(self, text: str) -> UnknownKeyError:
        """Gives the error for a text with no row, which suggests keys that are spelt nearly like it."""
        return UnknownKeyError(text, self._suggestions(text))

    def _suggestions(self, text: str) -> Iterator[str]:
        """It is a generator, so that a caller who only catches the error pays nothing for them."""
        near = [row for _, row in self.near.within(text, 1 if len(text) < 5 else 2)]
        rows = dict.fromkeys([found[0], *near] if (found := self.match(text)) else near)
        yield from (self.keys[row] for row in islice(rows, _SUGGESTIONS))

    def _lemmas_to_try(self, text: str) -> Iterator[str]:
        owner = possessor(bare := ENGLISH.bare(text))
        for form in dict.fromkeys(filter(None, (text, bare, owner))):
            if form == owner:
                yield form
            yield from (lemma for _, lemma in self.words.lemmas(form) or self.words.phrase_lemmas(form))

    def _match_spelling(self, text: str) -> Found | None:
        if (row := self.keys.find(text)) is not None:
            return row, "exact"
        if (row := self._closest_variant(text)) is not None:
            return row, "case" if self.keys[row].casefold() == text.casefold() else "variant"
        for spelling in ENGLISH.other_spellings(text):
            if (row := self._closest_variant(spelling)) is not None:
                return row, "variant"
        return None

    def _closest_variant(self, text: str) -> int | None:
        """It prefers the same spelling, then the same word breaks, then the same case, then the earliest row."""
        rows = self.variants(text)
        if rows and text.isalpha() and (minor := self.part.numbers("minor")) is not None:
            # `alot` is `a lot`, but `legit` only shares its letters with the rare phrase `leg it`.
            rows = [row for row in rows if not (minor[row] and self.keys[row].endswith(_LIKE_ENDINGS))]
        if len(rows) < 2:
            return rows[0] if rows else None

        def distance(row: int) -> tuple[bool, ...]:
            key = self.keys[row]
            return key.casefold() != text.casefold(), spaced(key) != spaced(text), unspaced(key) != unspaced(text)

        return min(rows, key=distance)


class WordLexicon(StoredLexicon, ABC):
    """It serves a table's words by the rules of their language, and leads to the table's other levels."""

    pipeline: Pipeline
    lists_forms = False  # whether a word that the table lacks can be no inflection
    _gives_added_senses = True

    def __init__(self, table: StoredTable) -> None:
        super().__init__(table, "words", self)
        self._levels = {name: StoredLexicon(table, name, self) for name in LEVELS.values()}
        self._levels["words"] = self

    def level(self, level: str) -> StoredLexicon:
        """Gives the lexicon of a level that is named in the singular or the plural."""
        if (lexicon := self._levels.get(LEVELS.get(level, level))) is None:
            raise InputError(f"unknown level {level!r}; the levels are {', '.join(LEVELS)}")
        return lexicon

    def warm_up(self) -> None:
        for part in map(self.table.part, self.table.manifest.parts):
            part.text_columns()
            part.keys.find("")
        if self.table.manifest.parts.get("words"):
            super().warm_up()
            fill_caches(self.composer, self.near)
            self.lookup_batch([_NO_WORD], correct=True)

    @cached_property
    def weights(self) -> Weights:
        return Weights(self.part)

    @cached_property
    def hierarchy(self) -> Hierarchy:
        return Hierarchy(self.table.part("synsets"))

    @cached_property
    def wordnet_alone(self) -> "WordLexicon":
        """The same lexicon, without the senses that were added to WordNet's."""
        lexicon = copy.copy(self)
        lexicon._gives_added_senses = False
        return lexicon

    def referent(self, text: str) -> Sense | Synset | None:
        """Gives what a sense key, synset name or offset stands for, if the table has it."""
        if not is_reference(text):
            return None
        senses = self.table.optional_part("senses") if "%" in text else None
        if senses is not None and (row := find_sense(senses, text)) is not None:
            return describe_senses(senses, [row])[0]
        if (synsets := self.table.optional_part("synsets")) is None:
            return None
        # Beside another language, English's sense keys lead to the synsets that the two share.
        return None if (row := find_synset(synsets.searched, text)) is None else self.hierarchy.synset(row)

    def _offered(self, senses: list[int]) -> list[int]:
        if self._gives_added_senses:
            return senses
        return [row for row in senses if not is_added(self.table.part("senses").text_at("synset", row))]

    @property
    @abstractmethod
    def composer(self) -> "Composer": ...

    @abstractmethod
    def lemmas(self, form: str) -> list[tuple[str, str]]:
        """Gives the part of speech and lemma of each word that `form` is an inflection of."""

    @abstractmethod
    def roots(self, word: str) -> set[str]:
        """Gives what a word has in common with its other spellings and inflections."""

    @abstractmethod
    def variant_test(self, words: set[str]) -> Callable[[str], bool]:
        """Gives a test of whether a word is an inflection or another spelling of one of `words`, or of a word that
        the test has found to be none."""

    @abstractmethod
    def senses(self, word: str, pos: str | None = None) -> list[int]:
        """Gives the rows of the word's own senses in rank order, then those of each lemma that it inflects."""

    def root_lines(self) -> Iterable[str]:
        """Gives what `variant_test` would have stored of each key, if it can use that."""
        return ()

    def names_meant(self, texts: list[str]) -> dict[str, str]:
        """Gives the name that each text of a query stands for, where the other texts show that it is one."""
        return {}

    def is_word(self, word: str) -> bool:
        """Tells whether the table takes it for a word that is spelt right."""
        return self.key_row(word) is not None

    def mend(self, text: str) -> Mended:
        return self.pipeline.mend(text, self._rank)

    def _rank(self, word: str) -> float:
        return min(self.spellings(word), default=len(self.part) if "-" not in word and self.lemmas(word) else np.inf)

    def regional_spellings(self, word: str) -> list[str]:
        """Gives what a word in lower case may be in another country. Some are no words."""
        return []

    def is_name(self, key: str) -> bool:
        return key != key.lower()

    def is_capitalised(self, sense: int) -> bool:
        """Tells whether the word is a name in that sense, where the table says."""
        return False

    def phrase_lemmas(self, text: str) -> list[tuple[str, str]]:
        """Gives the `lemmas` of a phrase that is inflected before its last word, such as `courts martial`."""
        words = [] if text.isalnum() else spaced(text).split(" ")
        if not 1 < len(words) <= _LONGEST_PHRASE or "senses" not in self.table.manifest.parts:
            return []
        senses = self.level("senses")
        readings = [
            (pos, " ".join([*words[:i], lemma, *words[i + 1 :]]))
            for i, word in enumerate(words[:-1])
            for pos, lemma in self.lemmas(word)
        ]

        def has_sense(pos: str, phrase: str) -> bool:
            keys = (senses.keys[row] for row in senses.variants(phrase))
            return any(pos_of_sense(key) == pos and spaced(key.rpartition("%")[0]) == phrase for key in keys)

        return [reading for reading in readings if has_sense(*reading)]
