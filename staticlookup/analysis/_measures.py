"""What stimuli are chosen by: a word's ambiguity, length, frequency and norms, and conditions on any of them."""

import math
import operator
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, fields
from importlib.util import find_spec
from typing import Any, NamedTuple, cast

import numpy as np

from staticlookup._errors import InputError, UnavailableError
from staticlookup._files.sheets import parse_number
from staticlookup._forking import cached_property
from staticlookup._lookup.arguments import as_list, as_text
from staticlookup._lookup.list_case import keys_meant
from staticlookup._lookup.results import Meaning
from staticlookup._lookup.senses import pos_letter
from staticlookup._table import Table, lexicon_of, stored_of
from staticlookup._text.english import FUNCTION_WORDS
from staticlookup._text.normalise import spaced
from staticlookup.analysis._columns import Cell, Cells, heading_named, label_key, unused_heading
from staticlookup.analysis._predict import read_norms

FAMILIAR = 3.0  # on the Zipf scale: once in a million words
NO_FREQUENCIES = "frequencies need wordfreq: pip install 'staticlookup[stimuli]'"

_OF_FORM = ("word", "length", "zipf", "corpus_count")
_TEXTS = ("word", "pos", "gloss", "second_gloss")
_CONDITION = re.compile(r"([^<>=!]+)(<=|>=|!=|==?|<|>)([^<>=]+)")
_ORDERS: dict[str, Callable[[Any, Any], bool]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_TABOO = re.compile(  # in a gloss
    r"\b(obscen|vulgar|offensive (term|name)|slang|slur\b|derogatory|disparaging term"
    r"|sexual|sex organ|erotic|genital|gamete|sperm|prostitut|excret|feces|defecat)"
)
_OLD_PRONOUNS = ("thou", "thee", "thy", "thine")
_LEAST_COSINE = 0.5  # of a word with the nearest of its meanings
_SHORT_WORDED = ("zh", "ja", "ko")  # whose words may have one or two characters


@dataclass(frozen=True, kw_only=True)
class WordMeasures:
    """A word has so many `meanings`, as `Table.meanings` groups its `senses`. `dominance` is the commonest one's share,
    and `entropy` that of all the shares, in bits. `relatedness` is the mean cosine of two different meanings, each pair
    weighted by the product of its shares. `diversity` is the expected cosine distance between two uses (Rao 1982), so
    it is high where meanings are both balanced and unrelated. `pos` is the part of speech with the largest share.
    `zipf` is wordfreq's log10 of occurrences in a billion words, and `corpus_count` those in the table's corpus.
    `columns` has the study's cells and the word's norms. What is not known is None or NaN."""

    word: str
    meanings: int | None = None
    senses: int | None = None
    dominance: float = math.nan
    entropy: float = math.nan
    relatedness: float = math.nan
    diversity: float = math.nan
    pos: str | None = None
    length: int
    zipf: float
    corpus_count: int | None
    gloss: str | None = None
    second_gloss: str | None = None
    columns: Cells = field(default_factory=dict, compare=False, repr=False)


MEASURES = [each.name for each in fields(WordMeasures) if each.name != "columns"]


class Word(NamedTuple):
    text: str
    cells: Cells


class Variable(NamedTuple):
    """One of `MEASURES`, or else a column or norm of the user's."""

    name: str
    is_users: bool = False

    @property
    def is_slow(self) -> bool:
        return not self.is_users and self.name not in _OF_FORM


class Condition(NamedTuple):
    variable: Variable
    holds: Callable[[Any], bool]


class Measurer:
    """It finds a word's meanings only when they are asked for, which takes a hundred times as long as the rest."""

    def __init__(self, table: Table, norms: Any, pos: str | None = None) -> None:
        self.table, self._lexicon, self._pos = table, lexicon_of(table), pos and pos_letter(pos)
        self.language = stored_of(table).language or "en"
        self.has_frequencies = find_spec("wordfreq") is not None
        # Another language's table has wordfreq's frequencies, and no corpus of its own.
        self.counts = None if stored_of(table).language else self._lexicon.part.numbers("frequency")
        self.keys: dict[str, str] = {}  # of the words whose capitals are only their list's
        self.notes: list[str] = []
        self.norms: dict[str, dict[str, float]] = {}
        self._known: dict[str, tuple[dict[str, Any], bool]] = {}
        for source in as_sources(norms):
            items, names, values, notes = read_norms(source, table)
            self.notes += notes
            for name, column in zip(names, values.T.tolist(), strict=True):
                self.norms[unused_heading(name, self.norms)] = _by_word((item.word for item in items), column)

    def read_capitals(self, words: Iterable[Word]) -> None:
        self.keys |= keys_meant(self._lexicon, [word.text for word in words])

    def source_of_frequencies(self) -> str | None:
        from importlib.metadata import version

        return f"wordfreq {version('wordfreq')}, {self.language}" if self.has_frequencies else None

    def variable(self, choice: str, headings: Collection[str] = ()) -> Variable:
        """The user's norms and `headings` come before the measures, but a name as it is written before any other."""
        users = [*self.norms, *headings]
        if (choice in users or choice not in MEASURES) and (name := heading_named(choice, users)):
            return Variable(name, is_users=True)
        if (name := heading_named({"frequency": "zipf"}.get(choice.lower(), choice), MEASURES)) is None:
            known = ", ".join(dict.fromkeys([*MEASURES[1:-2], *users]))
            raise InputError(f"the candidates have no measure or norm {choice!r}; they have {known:.400}")
        if name == "zipf" and not self.has_frequencies:
            raise UnavailableError(NO_FREQUENCIES)
        if Variable(name).is_slow:
            stored_of(self.table).part("senses")
        return Variable(name)

    def conditions(self, where: str | Iterable[str], headings: Collection[str] = ()) -> list[Condition]:
        return [self._condition(text, headings) for text in as_names(where, "where")]

    def _condition(self, text: str, headings: Collection[str]) -> Condition:
        if not (match := _CONDITION.fullmatch(text)):
            raise InputError(f"expected a condition such as 'zipf>=3' or 'pos=n', in quotation marks; found {text!r}")
        name, sign, value = map(str.strip, match.groups())
        variable = self.variable(name, headings)
        choices = [value] if sign in _ORDERS else [each.strip() for each in value.split(",")]
        needs_number = sign in _ORDERS or not (variable.is_users or variable.name in _TEXTS)
        if None in (numbers := list(map(parse_number, choices))) and needs_number:
            raise InputError(f"expected a number after {sign!r} in the condition {text!r}")
        if sign in _ORDERS:
            return Condition(variable, lambda cell: not isinstance(cell, str) and _ORDERS[sign](cell, numbers[0]))
        texts = {pos_letter(each) if variable == Variable("pos") else label_key(each) for each in choices}
        return Condition(
            variable,
            lambda cell: (label_key(cell) in texts if isinstance(cell, str) else cell in numbers) != (sign == "!="),
        )

    def meets(self, word: Word, conditions: Iterable[Condition]) -> bool:
        return all((cell := self.value(word, variable)) is not None and holds(cell) for variable, holds in conditions)

    def value(self, word: Word, variable: Variable) -> Cell:
        name, is_users = variable
        cell: Cell
        if is_users:
            cell, norm = word.cells.get(name), self.norms.get(name, {})
            return norm.get(word.text, norm.get(word.text.casefold())) if cell is None else cell
        cell = self._of_meanings(word.text)[0].get(name) if variable.is_slow else self._of_form(word.text, name)
        return None if cell != cell else cell

    def measures(self, word: Word, norms: Iterable[str] = ()) -> dict[str, Any]:
        """Gives the fields of `WordMeasures`."""
        columns = word.cells | {name: self.value(word, Variable(name, is_users=True)) for name in norms}
        of_form = {name: self._of_form(word.text, name) for name in _OF_FORM}
        return {**of_form, **self._of_meanings(word.text)[0], "columns": columns}

    def meanings(self, text: str, pos: str | None = None) -> list[Meaning]:
        return self.table.meanings(text, pos) if "sense" in self.table.levels else []

    def candidates(self) -> Iterator[str]:
        """Yields the table's words that may make stimuli, but for `is_plain`: single, searchable, and mostly no name,
        since a frequency counts `Bill` with `bill`."""
        words, part = self._lexicon, self._lexicon.part
        minor, pos = part.numbers("minor"), part.numbers("pos")
        kept = np.ones(len(part), bool) if minor is None else minor == 0
        if pos is not None and pos.any():
            kept &= pos != 0
        shortest = 1 if self.language in _SHORT_WORDED else 3
        for key, is_kept in zip(part.keys, kept.tolist(), strict=True):
            if is_kept and len(key) >= shortest and _is_one_word(key) and not words.is_name(key):
                yield key

    def is_plain(self, text: str) -> bool:
        """Tells whether it is a content word in its base form, and mostly no name or taboo word."""
        words = self._lexicon
        if self.language == "en" and (text in FUNCTION_WORDS or text in _OLD_PRONOUNS):
            return False
        if (frequency := words.part.numbers("frequency")) is not None:
            # `glasses` has senses of its own, but its frequency is partly that of `glass`.
            lemmas = (row for _, lemma in words.lemmas(text) if (row := words.exact_row(lemma)) is not None)
            commonest = max([*words.spellings(text), *lemmas], key=frequency.__getitem__, default=None)
            if commonest is not None and words.keys[commonest] != text:
                return False
        return "sense" not in self.table.levels or self._of_meanings(text)[1]

    def _is_fit(self, text: str, meanings: Sequence[Meaning]) -> bool:
        """WordNet has `tho` only as a language, which is not what makes it common."""
        words, senses = self._lexicon, stored_of(self.table).part("senses").keys
        own = [each for each in meanings if each.senses[0].key.rpartition("%")[0].casefold() == text.casefold()]
        share = sum(each.share for each in own if not words.is_capitalised(senses.find(each.senses[0].key) or 0))
        if share <= 0.5 or _TABOO.search(meanings[0].gloss) or (row := words.find(text)) is None:
            return False
        return bool((np.array([each.vector for each in own]) @ words.vector(row, norm=True)).max() >= _LEAST_COSINE)

    def _of_form(self, text: str, name: str) -> Cell:
        if name == "corpus_count":
            return self._count(text)
        if name != "zipf":
            return text if name == "word" else len(text)
        if not self.has_frequencies:
            return math.nan
        from wordfreq import zipf_frequency

        try:
            # Most words are listed as they stand, and need none of wordfreq's tokenising.
            if share := self._frequencies.get(text):
                return round(math.log10(share) + 9, 2)
            # Its figure for a phrase comes from the words' own, and is far too high.
            return math.nan if " " in spaced(text) else float(zipf_frequency(text, self.language)) or math.nan
        except ImportError:
            raise UnavailableError(f"{NO_FREQUENCIES} 'wordfreq[cjk]'") from None
        except LookupError:
            raise UnavailableError(f"wordfreq has no frequencies for the language {self.language!r}") from None

    def _count(self, text: str) -> int | None:
        """Another case of a word will do, but a form that has no row did not occur as often as its lemma."""
        if self.counts is None:
            return None
        if (row := self._lexicon.exact_row(key := self.keys.get(text, text))) is None:
            row = self._lexicon.find(key, "any case")
        return 0 if row is None else max(int(self.counts[row]), 0)

    @cached_property
    def _frequencies(self) -> dict[str, float]:
        from wordfreq import get_frequency_dict

        return cast(dict[str, float], get_frequency_dict(self.language))

    def _of_meanings(self, text: str) -> tuple[dict[str, Any], bool]:
        """Gives the measures, and whether the meanings are mostly the word's own and fit to show."""
        if text not in self._known:
            every = self.meanings(text)
            counted = self.meanings(text, self._pos) if self._pos and {m.pos for m in every} != {self._pos} else every
            by_pos: dict[str | None, float] = {}
            for meaning in every:
                by_pos[meaning.pos] = by_pos.get(meaning.pos, 0) + meaning.share
            measures = {**_ambiguity(counted), "pos": max(by_pos, key=by_pos.__getitem__, default=None)}
            self._known[text] = measures, self._is_fit(text, every) if every else False
        return self._known[text]


def as_names(names: str | Iterable[str], what: str) -> list[str]:
    return [names] if isinstance(names, str) else [as_text(each, what) for each in as_list(names, what)]


def as_sources(norms: Any) -> list[Any]:
    return [] if norms is None else list(norms) if isinstance(norms, list | tuple) else [norms]


def _is_one_word(key: str) -> bool:
    """Devanagari's vowel signs are no letters to `isalpha`."""
    return key.isalpha() or (not key.isascii() and key.isidentifier() and "_" not in key)


def _ambiguity(meanings: Sequence[Meaning]) -> dict[str, Any]:
    if not meanings:
        return {}
    shares, vectors = np.array([each.share for each in meanings]), np.array([each.vector for each in meanings], float)
    weights, cosines = np.outer(shares, shares), vectors @ vectors.T
    np.fill_diagonal(weights, 0)
    figures = {
        "dominance": shares[0],
        "entropy": shares @ np.log2(1 / shares),
        "relatedness": np.average(cosines, weights=weights) if len(meanings) > 1 else math.nan,
        "diversity": (weights * (1 - cosines)).sum(),
    }
    return {
        "meanings": len(meanings),
        "senses": sum(len(each.senses) for each in meanings),
        **{name: round(float(value), 6) + 0.0 for name, value in figures.items()},
        "gloss": meanings[0].gloss,
        "second_gloss": meanings[1].gloss if len(meanings) > 1 else None,
    }


def _by_word(words: Iterable[str], values: list[float]) -> dict[str, float]:
    """A word's rows are averaged. One that the norms have only with capitals is found without them too."""
    listed: dict[str, list[float]] = {}
    for word, value in zip(words, values, strict=True):
        if not math.isnan(value):
            listed.setdefault(word, []).append(value)
    means = {word: sum(each) / len(each) for word, each in listed.items()}
    return {word.casefold(): mean for word, mean in means.items()} | means
