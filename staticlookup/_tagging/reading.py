"""What the context model is told of a text: its words, the runs of them that have senses, and facts about those senses.

A stored model was trained on exactly these marks and features.
"""

import re
import zlib
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from staticlookup._forking import cached_property
from staticlookup._lookup.lexicon import WordLexicon
from staticlookup._lookup.senses import is_added, pos_of_sense
from staticlookup._maths.linalg import Array, Floats, unit
from staticlookup._store.read import StoredPart
from staticlookup._tagging.network import Senses, Words
from staticlookup._text.normalise import as_lemma, spaced, tidy
from staticlookup._text.pipeline import ENGLISH
from staticlookup._text.tokens import Token, has_word

_PARTS_OF_SPEECH = "nvar"
_REMEMBERED = 50_000
_LONGEST_PHRASE = 4
_CLITIC = re.compile(r"['’](?<=\w.)(?:s|d|m|ll|re|ve)$", re.IGNORECASE)
_TITLES = frozenset(["mr", "mrs", "ms", "dr", "prof", "st", "vs"])
_MOST_CAPITALS = 0.85  # where more of the words have one, as in a title, a capital says nothing
_LOWER_IN_TITLES = re.compile(r".|'.*|an|the|and|or|but|as|at|by|for|from|in|into|of|on|to|vs\.?|with")
_CASES, _ENDINGS, _CATEGORIES = 5, 251, 45

# The columns of the facts about a sense. It was `_TAGGED` so often in WordNet's texts, and `_TAUGHT` so often by the
# teacher in the table's corpus. `_PERCENT` and `_SHARE` estimate today's use, by a list of some lemmas and by the
# table. `_ADDED` is 2 for an added sense in common use.
_POS, _CATEGORY_NUMBER, _SYNSET, _NAME, _ADDED, _SHARE, _TAGGED, _TAUGHT, _SYNSET_TAUGHT, _PERCENT = range(10)
_RANK, _LEMMA_TAGGED, _INFLECTED = range(10, 13)
_NAME_WITH_CAPITAL, _NAME_WITHOUT = 4.5, -2.0  # what the logit of a name gains
_UNLISTED = -1


class Vocabulary(NamedTuple):
    """The words and synsets that have learnt rows, numbered from 1, and what is known of the use of senses."""

    words: Mapping[str, int]
    synsets: Mapping[str, int]
    percents: Mapping[str, int]  # of its lemma's uses, by sense key


class Entry:
    """The senses of a word or phrase, with a row of facts to each."""

    __slots__ = ("facts", "positions")

    def __init__(self, positions: list[int], facts: Floats) -> None:
        self.positions = positions
        self.facts = facts

    @property
    def pos(self) -> list[str]:
        return [_PARTS_OF_SPEECH[int(each)] for each in self.facts[:, _POS].tolist()]

    @property
    def has_added(self) -> bool:
        return any(self.facts[:, _ADDED].tolist())


class Word:
    __slots__ = ("entry", "followers", "forms", "has_content", "is_plain", "marks", "row", "text", "title_case")

    text: str
    row: int | None
    marks: tuple[int, int, int]
    entry: Entry
    has_content: bool  # whether it may have
    forms: frozenset[str]  # itself and its lemmas, in lower case
    followers: frozenset[str]  # the second words of the phrases that it may start
    is_plain: bool  # whether it is one token as it stands
    title_case: float  # a sentence in which these add up to more than 0 is a title


class Span(NamedTuple):
    first: int
    last: int
    entry: Entry


class Sentence(NamedTuple):
    tokens: list[Token]
    words: list[Word]


class Candidates(NamedTuple):
    """The senses of some entries, one entry after another."""

    positions: Array
    facts: Floats
    sizes: Array
    starts: Array

    @classmethod
    def of(cls, entries: Sequence[Entry]) -> "Candidates":
        positions = np.array([position for entry in entries for position in entry.positions], np.intp)
        sizes = np.array([len(entry.positions) for entry in entries], np.intp)
        return cls(positions, np.concatenate([entry.facts for entry in entries]), sizes, sizes.cumsum() - sizes)

    @property
    def pos(self) -> Array:
        return self.facts[:, _POS].astype(np.intp)

    @property
    def is_omitted_name(self) -> Array:
        """Which are names of a lemma whose percentages cover only its other senses."""
        return np.asarray((self.facts[:, _NAME] > 0) & (self.facts[:, _PERCENT] == 0))

    @property
    def tagged(self) -> Floats:
        return self.facts[:, _TAGGED]

    def places(self, entries: Array) -> Array:
        sizes = self.sizes[entries]
        return np.asarray(np.arange(sizes.sum()) + (self.starts[entries] - sizes.cumsum() + sizes).repeat(sizes))

    def take(self, entries: Array) -> tuple["Candidates", Array]:
        """Gives these entries' senses, and where each of those stood."""
        sizes = self.sizes[entries]
        places = self.places(entries)
        return Candidates(self.positions[places], self.facts[places], sizes, sizes.cumsum() - sizes), places

    def by_case(self, has_capital: Array) -> Floats:
        """Gives what each sense's logit gains by the case of its word."""
        return self.facts[:, _NAME] * np.where(has_capital, _NAME_WITH_CAPITAL, _NAME_WITHOUT).astype(np.float32)

    def uncounted(self, tagged: Array) -> "Candidates":
        """Takes a use off these senses' counts, so that a training example does not give its own answer away."""
        facts = self.facts.copy()
        facts[:, _TAGGED] -= tagged & (facts[:, _TAGGED] > 0)
        return self._replace(facts=facts)

    def word_features(self) -> Floats:
        """Gives a row to an entry. The first four tell which parts of speech it has."""
        facts, owners = self.facts, np.arange(len(self.sizes)).repeat(self.sizes)
        cells = 4 * owners + self.pos
        senses, inflected, tagged, percent = (
            np.bincount(cells, weights, 4 * len(self.sizes)).reshape(-1, 4)
            for weights in (None, facts[:, _INFLECTED], facts[:, _TAGGED], facts[:, _PERCENT].clip(0))
        )
        names, added = (np.bincount(owners, facts[:, each] > 0, len(self.sizes))[:, None] for each in (_NAME, _ADDED))
        sizes, uses = self.sizes[:, None].clip(1), tagged + senses / 2
        columns = [
            senses > 0,
            inflected > 0,
            np.log((uses + 0.05) / (uses.sum(1, keepdims=True) + 0.2)) / 3,
            np.log((percent + 1) / (percent.sum(1, keepdims=True) + 4) * 4) / 3,
            np.log1p(tagged.sum(1, keepdims=True)) / 3,
            *(names > 0, names == sizes, added > 0, added == sizes),
        ]
        return np.concatenate(columns, 1, dtype=np.float32)

    def senses(self, vectors: Floats) -> Senses:
        _, categories, synsets, name, added, _, tagged, taught, of_synset, percent, rank, of_lemma, inflected = (
            self.facts.T
        )
        features = np.stack([name, added > 0, added > 1, inflected], 1, dtype=np.float32)
        # The counts matter less for a lemma that has percentages.
        counts, is_listed = [np.log(tagged + 0.5), np.log1p(taught), -np.log1p(rank)], percent != _UNLISTED
        priors = [*(each * ~is_listed for each in counts), *(each * is_listed for each in counts)]
        priors += map(np.log1p, (2 * percent.clip(0), of_synset, of_lemma))
        return Senses(vectors, synsets.astype(np.intp), categories.astype(np.intp), features, np.stack(priors, 1))

    def usage(self) -> Array:
        """Gives the senses of one word weights in proportion to their use today."""
        share, tagged, taught, _, percent = self.facts[:, _SHARE:_RANK].T.astype(np.float64).clip(0)
        counts = tagged + taught / 2 + 3 * share + 0.5
        return np.asarray(percent + (1 + percent.sum() / 7) * counts / counts.sum())


class Reader:
    """`sizes` are those that it sets for a network."""

    def __init__(self, lexicon: WordLexicon, vocabulary: Vocabulary) -> None:
        self._lexicon = lexicon
        self.vocabulary = vocabulary
        self.senses = lexicon.table.part("senses")
        # As lists, which are several times quicker to index.
        self._keys = list(self.senses.keys)
        self._synsets = list(self.senses.texts("synset") or [""] * len(self._keys))
        self._counts = np.stack([_column(self.senses, name) for name in ("share", "prior", "count")], 1) / (255, 1, 1)
        self.word = lru_cache(_REMEMBERED)(self._word)
        self._sense = lru_cache(2 * _REMEMBERED)(self._find_sense)
        self._phrase = lru_cache(_REMEMBERED)(self._find_phrase)
        nothing = Candidates.of([self.entry_of([])])
        self.sizes = {
            "width": lexicon.table.manifest.dimensions,
            "word features": nothing.word_features().shape[1],
            "sense features": nothing.senses(np.zeros((0, 1), np.float32)).features.shape[1],
            "priors": nothing.senses(np.zeros((0, 1), np.float32)).priors.shape[1],
            "marks": _CASES + _ENDINGS + 1 + len(vocabulary.words),
            "categories": _CATEGORIES,
            "synsets": 1 + len(vocabulary.synsets),
        }

    def sentence(self, tokens: list[Token]) -> Sentence:
        words = [self.word(token.text) for token in tokens]
        if not all([word.is_plain for word in words]):  # noqa: C419 (a list is quicker)
            tokens = list(self._recut(tokens, words))
            words = [self.word(token.text) for token in tokens]
        if sum([word.title_case for word in words]) > 0:
            words = [self.word(word.text.lower()) for word in words]
        for place, word in enumerate(words):
            if word.forms:
                words[place] = self.word(word.text.lower()) if word.text.istitle() else word
                break
        return Sentence(tokens, words)

    def spans(self, words: list[Word]) -> list[Span]:
        """Gives the words and phrases that may have content, by their starts and then longest first."""
        found = []
        for place, (word, following) in enumerate(zip(words, [*words[1:], None], strict=False)):
            if following and not word.followers.isdisjoint(following.forms):
                found += self._phrases_at(words, place)
            if word.has_content:
                found.append(Span(place, place, word.entry))
        return found

    def inputs(self, words: Sequence[Word]) -> Words:
        """Gives what the network reads of these distinct words, after a row for padding."""
        words = [self.word(""), *words]
        rows = np.zeros((len(words), self.sizes["width"]), np.float32)
        if known := {place: word.row for place, word in enumerate(words) if word.row is not None}:
            rows[list(known)] = unit(self._lexicon.part.take(list(known.values())))
        features = Candidates.of([word.entry for word in words]).word_features()
        return Words(rows, np.array([word.marks for word in words]), features)

    def vectors(self, senses: Array) -> Floats:
        return unit(self.senses.take(senses))

    def entry(self, text: str) -> Entry:
        return self.entry_of(self._lexicon.senses(text), text)

    def entry_of(self, positions: list[int], written: str = "") -> Entry:
        senses, written = list(map(self._sense, positions)), written.lower().replace(" ", "_").replace("-", "_")
        listed = {lemma for lemma, known in senses if known[_PERCENT]}
        ranks: dict[tuple[str, float], int] = {}
        totals: dict[tuple[str, float], float] = {}
        for lemma, known in senses:
            totals[lemma, known[_POS]] = totals.get((lemma, known[_POS]), 0) + known[_TAGGED]
        facts: list[float] = []
        for lemma, known in senses:
            ranks[lemma, known[_POS]] = rank = ranks.get((lemma, known[_POS]), -1) + 1
            facts += known[:_PERCENT]
            facts += (
                known[_PERCENT] if lemma in listed else _UNLISTED,
                rank,
                totals[lemma, known[_POS]],
                lemma != written,
            )
        return Entry(positions, np.array(facts, np.float32).reshape(len(positions), _INFLECTED + 1))

    def _find_sense(self, position: int) -> tuple[str, tuple[float, ...]]:
        """Gives its lemma, and the facts that do not depend on the word."""
        key, synset = self._keys[position], self._synsets[position]
        (lemma, _, rest), (lemmas, taught, is_listed) = key.rpartition("%"), self._of_synset.get(synset, ("", 0, 0))
        spellings = () if lemmas.islower() else [each for each in lemmas.split("\t") if as_lemma(each) == lemma]
        return lemma.replace("-", "_"), (
            _PARTS_OF_SPEECH.index(pos_of_sense(key) or "n"),
            int(rest[2:4]) % _CATEGORIES if rest[2:4].isdecimal() else 0,
            self.vocabulary.synsets.get(synset, 0),
            bool(spellings) and not any(map(str.islower, spellings)),
            1 + bool(is_listed) if is_added(synset) else 0,
            *self._counts[position].tolist(),
            taught,
            self.vocabulary.percents.get(key, 0),
        )

    @cached_property
    def _of_synset(self) -> dict[str, tuple[str, int, int]]:
        """Each one's lemmas and count, and whether it is listed as in common use."""
        if (synsets := self._lexicon.table.optional_part("synsets")) is None:
            return {}
        columns = (_column(synsets, name).tolist() for name in ("count", "listed"))
        return dict(zip(synsets.keys, zip(synsets.texts("lemmas") or (), *columns, strict=False), strict=False))

    def _word(self, written: str) -> Word:
        word, text = Word(), tidy(written)
        lower, is_word, has_letter = text.lower(), has_word(text), any(map(str.isalpha, text))
        word.text, word.row = text, self._lexicon.find(text) if is_word else None
        word.entry = self.entry(text) if is_word else self.entry_of([])
        word.has_content = bool(word.entry.positions) and len(text) > 1 and text[0] != "'" and has_letter
        case = (text[0].isupper() + (len(text) > 1 and text.isupper())) if has_letter else 3 + is_word
        ending = zlib.crc32(lower[-2:].encode(errors="replace")) % _ENDINGS if has_letter else 0
        word.marks = case, _CASES + ending, _CASES + _ENDINGS + self.vocabulary.words.get(lower, 0)
        word.forms = frozenset([lower, *(lemma for _, lemma in self._lexicon.lemmas(lower))] if is_word else ())
        followers = list(filter(None, map(self._followers.get, word.forms)))
        word.followers = followers[0] if len(followers) == 1 else frozenset().union(*followers)
        word.is_plain = not (lower in _TITLES or _CLITIC.search(text) or _is_compound(word))
        word.title_case = (
            text[0].isupper() - _MOST_CAPITALS if has_letter and not _LOWER_IN_TITLES.fullmatch(lower) else 0
        )
        return word

    def _recut(self, tokens: list[Token], words: list[Word]) -> Iterator[Token]:
        """Takes `'s` and `'ll` apart from their words, but not `n't`, and a title with its stop."""
        done = 0
        for (text, start, end), word, after in zip(tokens, words, [*tokens[1:], None], strict=True):
            if start < done:
                continue
            if word.text.lower() in _TITLES and after == (".", end, end + 1):
                yield Token(f"{text}.", start, done := end + 1)
                continue
            cut = clitic.start() if not word.is_plain and (clitic := _CLITIC.search(text)) else len(text)
            if not word.is_plain and _is_compound(self.word(text[:cut])):
                parts = ENGLISH.tokens(text[:cut].replace("-", " "))
                yield from (Token(part.text, start + part.start, start + part.end) for part in parts)
            else:
                yield Token(text[:cut], start, start + cut)
            if cut < len(text):
                yield Token(text[cut:], start + cut, end)

    def _phrases_at(self, words: list[Word], first: int) -> list[Span]:
        found, openings = [], words[first].forms
        for last in range(first + 1, min(first + _LONGEST_PHRASE, len(words))):
            forms = [form if form[0] == "'" else f"_{form}" for form in words[last].forms]
            runs = [opening + form for opening in openings for form in forms]
            if not (openings := frozenset(run for run in runs if run in self._openings)):
                break
            if any(map(self._openings.get, openings)):
                text = " ".join([word.text for word in words[first : last + 1]]).replace(" '", "'")
                if (entry := self._phrase(text)).positions:
                    found.append(Span(first, last, entry))
        return found[::-1]

    def _find_phrase(self, text: str) -> Entry:
        """Keeps only senses that WordNet also writes as several words: `river bank` is not `riverbank`."""
        keys, breaks = self._keys, spaced(text).count(" ")
        kept = [
            each for each in self._lexicon.senses(text) if spaced(keys[each].partition("%")[0]).count(" ") == breaks
        ]
        return self.entry_of(kept, text)

    @cached_property
    def _openings(self) -> dict[str, bool]:
        """The first two or more words of each phrase, and whether they are a whole one."""
        forms = self._lexicon.table.optional_part("forms")
        lemmas = [key.partition("%")[0] for key in self._keys if "_" in key or "-" in key]
        written = (each.replace("-", "_").replace(" ", "_") for each in (*lemmas, *(forms.keys if forms else ())))
        phrases = dict.fromkeys((each for each in written if "_" in each), True)
        openings = {}
        for phrase in phrases:
            while "_" in (phrase := phrase.rpartition("_")[0]) or "'" in phrase:
                openings[phrase] = False
                if "'" in phrase and "_" in (owner := phrase.rpartition("'")[0]):
                    openings[owner] = False
        return openings | phrases

    @cached_property
    def _followers(self) -> dict[str, frozenset[str]]:
        followers: dict[str, list[str]] = {}
        for opening in self._openings:
            first, second, *_ = opening.replace("'", "_'").split("_", 2)
            followers.setdefault(first, []).append(second)
        return {first: frozenset(seconds) for first, seconds in followers.items()}


def _column(part: StoredPart, name: str) -> Array:
    """What the table does not know counts as 0."""
    return np.zeros(len(part), int) if (numbers := part.numbers(name)) is None else numbers.clip(0)


def _is_compound(word: Word) -> bool:
    """`well-known` has senses and stays whole; `dog-friendly` is taken apart."""
    return "-" in word.text and word.text.replace("-", "").isalnum() and not word.entry.positions
