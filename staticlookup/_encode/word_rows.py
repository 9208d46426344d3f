"""Encoding with word rows, each weighted by its smooth inverse frequency (SIF; Arora et al. 2017)."""

import math
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain, compress
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from staticlookup._encode.phrases import Phrases, token_codes
from staticlookup._encode.sentence_rows import tokens_of
from staticlookup._forking import LOCK, cached_property
from staticlookup._lookup.language import Language
from staticlookup._lookup.lexicon import WordLexicon
from staticlookup._maths.linalg import Array, Floats, unit
from staticlookup._text.english import DIGITS_OF, contractions, symbol_words
from staticlookup._text.normalise import symbol_names
from staticlookup._text.tokens import BREAK, Token, has_word, is_number, unstretched, word_parts

if TYPE_CHECKING:
    from scipy.sparse import csr_array

# A phrase keeps a share of its words, so that a paraphrase which splits it up stays close.
WORD_SHARE = 0.5

Word = tuple[str, int | None]  # its text, and the position of its row if it has one

_MOST_BYTES = 256 << 20
_BYTES_TO_A_TERM = 300
_NOTHING = 0  # the row of zeros

_FEW_CHARACTERS = 2_000
_BATCH_CHARACTERS = 1_000_000
# What a text costs apart from its words, which also keeps a batch of empty texts small.
_CHARACTERS_TO_A_ROW = 40

_REMEMBERED = 20_000
_LONGEST_PHRASE = 4
_LEAST_CONTENT_WEIGHT = 0.2  # that of a word that makes up a thousandth of all text, about


class Terms:
    """A term is a token, or the position of a phrase.

    Numbers have rows much alike, yet '4 killed' is not '43 killed'. With `hashed` each also adds a direction of its
    own, as long as a rare word's, and so do a name such as C# that has no row and a word in a script the table lacks.
    """

    def __init__(self, lexicon: WordLexicon, hashed: bool) -> None:
        self._lexicon = lexicon
        self._words = words = lexicon.part
        self._composer = lexicon.composer
        self._weights = lexicon.weights
        self._hashed = hashed
        self.width = words.table.manifest.dimensions

    def of_tokens(self, tokens: list[bytes]) -> Floats:
        return self._sums(list(map(self.words_in, tokens)))

    def of_phrases(self, positions: list[int]) -> Floats:
        apart = self._sums(list(map(self._words_of_phrase, positions)))
        return np.asarray(self._weighted(positions) + WORD_SHARE * apart, dtype=np.float32)

    def row_shares(self, term: bytes | int) -> list[tuple[int, float]]:
        """Gives the position of each row that a term adds, and its share before the word's own weight."""
        if isinstance(term, bytes):
            return [(position, 1) for _, position in self.words_in(term) if position is not None]
        apart = [(position, WORD_SHARE) for _, position in self._words_of_phrase(term) if position is not None]
        return [(term, 1), *apart]

    def words_in(self, token: bytes) -> list[Word]:
        text = token.decode()
        if token in (BREAK, b""):
            return []
        # Without its apostrophe a contraction may be a word of another language, as `im` is.
        if (full := contractions().get(text.lower())) and ("'" in text or self._is_english):
            return self._words_of(full.split())
        for spelling in (token, *unstretched(token.lower())):
            if found := self._lexicon.match(spelling.decode()):
                return [(text, found[0])]
        if not has_word(text):
            return [word for word in self._words_of(symbol_words(text)) if word[1] is not None]
        if is_number(token) or symbol_names(text) or (parts := word_parts(token)) == [token]:
            return [(text.lstrip("'"), None)]
        found_in = {part: self.words_in(part) for part in set(parts)}
        return [word for part in parts for word in found_in[part]]

    def _words_of(self, words: list[str]) -> list[Word]:
        return [(word, self._lexicon.find(word)) for word in words]

    def _words_of_phrase(self, position: int) -> list[Word]:
        return [word for token in tokens_of(self._words.keys[position]) for word in self.words_in(token)]

    @cached_property
    def _is_english(self) -> bool:
        return all(word in self._words.keys for word in ("not", "do"))

    def _sums(self, groups: list[list[Word]]) -> Floats:
        """Nearly every group is one word, so first words are taken all at once."""
        sums = np.zeros((len(groups), self.width), np.float32)
        filled = [i for i, group in enumerate(groups) if group]
        sums[filled] = self._of_words([groups[i][0] for i in filled])
        if later := list({word for group in groups for word in group[1:]}):
            rows = dict(zip(later, self._of_words(later), strict=True))
            for i in filled:
                for word in groups[i][1:]:
                    sums[i] += rows[word]
        return sums

    def _of_words(self, words: list[Word]) -> Floats:
        known = {i: position for i, (_, position) in enumerate(words) if position is not None}
        rows = np.zeros((len(words), self.width), np.float32)
        rows[list(known)] = self._weighted(list(known.values()))
        if unknown := {i: text for i, (text, position) in enumerate(words) if position is None}:
            texts = list(unknown.values())
            rows[list(unknown)] = self._composer.from_subwords(texts)[0] * self._weights.of_unknown(texts)[:, None]
        if self._hashed:
            strange = {i: text for i, text in unknown.items() if symbol_names(text) or self._composer.is_foreign(text)}
            written = (DIGITS_OF.get(text.lower(), text) for text, _ in words)
            if distinct := {i: text for i, text in enumerate(written) if is_number(text.encode())} | strange:
                rows[list(distinct)] += self._composer.arbitrary(distinct.values())
        return rows

    def _weighted(self, positions: list[int]) -> Floats:
        return unit(self._words.take(positions)) * self._weights.of(positions)[:, None]


class TokenCache:
    def __init__(self, terms: Terms, table_size: int) -> None:
        self._terms = terms
        self.terms: list[bytes | int] = [b""]  # what each row in use stands for
        self.rows: Floats = np.zeros((1024, terms.width), np.float32)
        self.codes: Array = np.zeros((1024, 2), np.uint64)  # of each row's token, as `Phrases` takes them
        self.is_full = False
        self._bytes = 0
        self._token_rows: dict[bytes, int] = {}
        self._phrase_rows = np.zeros(table_size, np.int32)

    def token_rows(self, tokens: list[bytes]) -> list[int]:
        try:
            return list(map(self._token_rows.__getitem__, tokens))
        except KeyError:
            with LOCK:
                new = [token for token in dict.fromkeys(tokens) if token not in self._token_rows]
                codes = np.array(list(map(token_codes, new)), np.uint64).reshape(-1, 2)
                self._bytes += sum(map(len, new))
                self._token_rows.update(zip(new, self._append(new, self._terms.of_tokens(new), codes), strict=True))
            return list(map(self._token_rows.__getitem__, tokens))

    def phrase_row(self, position: int) -> int:
        return int(self._phrase_rows.item(position) or self.phrase_rows(np.array([position]))[0])

    def phrase_rows(self, positions: Array) -> Array:
        if not (rows := self._phrase_rows[positions]).all():
            with LOCK:
                new = np.unique(positions[self._phrase_rows[positions] == _NOTHING]).tolist()
                self._phrase_rows[new] = self._append(new, self._terms.of_phrases(new), np.zeros((len(new), 2)))
            rows = self._phrase_rows[positions]
        return np.asarray(rows)

    def _append(self, terms: Sequence[bytes | int], rows: Floats, codes: Array) -> range:
        """Arrays are filled before anything points into them."""
        first = len(self.terms)
        self.rows, self.codes = _extended(self.rows, first, rows), _extended(self.codes, first, codes)
        self.terms += terms
        self._bytes += rows.nbytes + len(terms) * _BYTES_TO_A_TERM
        self.is_full = self._bytes > _MOST_BYTES
        return range(first, len(self.terms))


def _extended(array: Array, used: int, more: Array) -> Array:
    """Gives `array`, or a larger copy, with `more` after its first `used` rows."""
    if used + len(more) > len(array):
        array, old = np.zeros((2 * (used + len(more)), *array.shape[1:]), array.dtype), array
        array[:used] = old[:used]
    array[used : used + len(more)] = more
    return array


class SifEncoder:
    """It reads English, or text in no named language: a few texts one by one, and many as a sparse product.

    `hashed` features serve to compare a text with another text. Against anything else they would be noise.
    """

    def __init__(self, lexicon: WordLexicon, *, hashed: bool) -> None:
        self.terms = Terms(lexicon, hashed)
        self._mend = lexicon.mend
        self._words = words = lexicon.part
        self._cache = TokenCache(self.terms, len(words))

    def encode(self, texts: list[str]) -> Floats:
        size = sum(map(len, texts)) + _CHARACTERS_TO_A_ROW * len(texts)
        if size <= _FEW_CHARACTERS:
            return np.array(list(map(self.encode_one, texts)), np.float32).reshape(len(texts), self.terms.width)
        vectors = np.empty((len(texts), self.terms.width), np.float32)
        step = math.ceil(len(texts) / math.ceil(size / _BATCH_CHARACTERS))
        for start in range(0, len(texts), step):
            counts, cache = self.count_terms(texts[start : start + step])
            vectors[start : start + step] = unit(counts @ cache.rows[: counts.shape[1]])
        return vectors

    def encode_one(self, text: str) -> Floats:
        if len(text) > _FEW_CHARACTERS:
            return np.asarray(self.encode([text])[0])
        cache = self._current_cache()
        rows = cache.token_rows(self._tokens(text))
        for start, end, position in self._phrases.find_few(*cache.codes.take(rows, 0).T.tolist()):
            rows[start:end] = [cache.phrase_row(position)] + [_NOTHING] * (end - start - 1)
        total: Floats = np.add.reduce(cache.rows.take(rows, 0))
        total *= 1 / (math.sqrt(total.dot(total)) or 1)
        return total

    def guessed_words(self, text: str) -> list[str]:
        tokens = (token for token in dict.fromkeys(self._tokens(text)) if not is_number(token))
        return list(dict.fromkeys(word for token in tokens for word, row in self.terms.words_in(token) if row is None))

    def weighted_total(self, words: list[str], weights: Array) -> Floats:
        """Sums `words`, each taken by itself and times a further weight."""
        cache, tokens = self._current_cache(), list(map(tokens_of, words))
        rows, places = np.unique(np.array(cache.token_rows(list(chain(*tokens))), np.intp), return_inverse=True)
        shares = np.bincount(places, np.repeat(weights, list(map(len, tokens))), len(rows))
        return np.asarray(shares @ cache.rows[rows], dtype=np.float32)

    def count_terms(self, texts: list[str]) -> tuple["csr_array", TokenCache]:
        """Counts how often each text holds each of the cache's terms."""
        from scipy.sparse import csr_array

        cache, tokens = self._current_cache(), list(map(self._tokens, texts))
        bounds = np.cumsum([0, *map(len, tokens)])
        rows = np.array(cache.token_rows(list(chain.from_iterable(tokens))), np.int64)
        if len(rows):
            left, right = cache.codes[rows].T
            left[bounds - 1] = 0  # no phrase runs on into the next text
            starts, ends, positions = self._phrases.find_many(left, right)
            for offset in range(1, (ends - starts).max(initial=0)):
                rows[np.minimum(starts + offset, ends - 1)] = _NOTHING
            rows[starts] = cache.phrase_rows(positions)
        return csr_array((np.ones(len(rows), np.float32), rows, bounds), (len(texts), len(cache.terms))), cache

    def _tokens(self, text: str) -> list[bytes]:
        return tokens_of(self._mend(text).text)

    @cached_property
    def _phrases(self) -> Phrases:
        hidden, keys = self._words.numbers("minor"), enumerate(self._words.keys)
        return Phrases(keys if hidden is None else compress(keys, (hidden == 0).tolist()))

    def _current_cache(self) -> TokenCache:
        if self._cache.is_full:
            self._cache = TokenCache(self.terms, len(self._words))
        return self._cache


class Weighted(NamedTuple):
    row: int | None
    weight: float
    vector: Floats  # times the weight


class LanguageWords:
    """It weighs another language's words and finds its phrases, through their lemmas."""

    def __init__(self, language: Language) -> None:
        self._language = language
        self._pipeline = language.pipeline
        self._width = language.table.manifest.dimensions
        self._lemma = lru_cache(_REMEMBERED)(lambda word: language.lemma(word) or word)
        self._openings = lru_cache(_REMEMBERED)(self._find_openings)
        self.weighted = lru_cache(_REMEMBERED)(lambda word: self.weigh([word])[0])

    def weighted_total(self, words: list[str], weights: Array) -> Floats:
        vectors = np.array([self.weighted(word).vector for word in words], np.float32)
        return np.asarray(weights @ vectors.reshape(len(words), self._width))

    def groups(self, text: str, words: list[Token]) -> Iterator[tuple[list[Token], int | None]]:
        """Gives each word alone, or the words of the longest phrase that starts there, with its row."""
        start = 0
        while start < len(words):
            end, row = self._phrase_at(text, words, start) or (start + 1, None)
            yield words[start:end], row
            start = end

    def has_content(self, words: Iterable[str]) -> bool:
        return any(
            self.weighted(word).weight >= _LEAST_CONTENT_WEIGHT
            and word[0].isalpha()
            and (len(word) > 1 or self._pipeline.is_run(word))
            for word in words
        )

    def _phrase_at(self, text: str, words: list[Token], start: int) -> tuple[int, int] | None:
        """Its first word may be inflected, or all of them."""
        first = words[start]
        if not (openings := self._openings(first.text)):
            return None
        for end in range(min(start + _LONGEST_PHRASE, len(words)), start + 1, -1):
            rest = text[first.end : words[end - 1].end]
            phrases = [opening + rest for opening in openings]
            if rest.split() == (others := [word.text for word in words[start + 1 : end]]):
                phrases.append(" ".join([openings[-1], *map(self._lemma, others)]))
            for phrase in phrases:
                if (rows := self._language.variants(phrase)) and self.has_content(
                    word.text for word in words[start:end]
                ):
                    return end, rows[0]
        return None

    def _find_openings(self, word: str) -> list[str]:
        forms = (self._pipeline.normal(word), self._language.lemma(word))
        return [form for form in forms if form and self._pipeline.fold(form) in self._first_words]

    @cached_property
    def _first_words(self) -> set[str]:
        return {self._pipeline.fold(key.partition(" ")[0]) for key in self._language.keys if " " in key}

    def weigh(self, words: list[str]) -> list[Weighted]:
        language, rows = self._language, list(map(self._row, words))
        known = {i: row for i, row in enumerate(rows) if row is not None}
        lemmas = [language.exact_row(language.lemma(words[i]) or "") for i in known]
        lemma_rows = [row if lemma is None else lemma for row, lemma in zip(known.values(), lemmas, strict=True)]
        weights, vectors = np.ones(len(words), np.float32), np.zeros((len(words), self._width), np.float32)
        if own := list(known.values()):
            weights[list(known)] = least = np.minimum(language.weights.of(own), language.weights.of(lemma_rows))
            vectors[list(known)] = least[:, None] * unit(language.part.take(own))
        if unknown := [i for i, row in enumerate(rows) if row is None]:
            vectors[unknown] = language.composer.from_subwords([words[i] for i in unknown])[0]
        for word, row, vector in zip(words, rows, vectors, strict=True):
            if word.lstrip("-")[:1].isdigit() or (row is None and not vector.any()):
                vector += language.composer.arbitrary([word])[0]
        return list(map(Weighted, rows, weights.tolist(), vectors))

    def directions(self, rows: list[int]) -> Floats:
        return self._language.part.take(rows)

    def _row(self, word: str) -> int | None:
        """A capital may only show the start of a sentence, or a noun, so the commonest case counts."""
        if not (found := self._language.match(word)):
            return None
        is_any_case = word[0].isupper() or self._pipeline.capitalises_nouns
        return max([found[0], *(self._language.variants(word) if is_any_case else [])], key=self._language.share)
