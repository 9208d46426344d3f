"""One object for each language, through which all text goes: it normalises, folds and tokenises.

Stored sentence rows, `grammar.json` and the languages' keys were each fitted to their own token rules, so those rules
are the pipeline's named modes: `tokens`, `words`, `comparable_words`, `search_terms` and `encoder_tokens`.
"""

import re
import sys
import unicodedata
from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from itertools import product
from typing import Protocol

from staticlookup._forking import cached_property
from staticlookup._text import languages
from staticlookup._text.english import DIGITS_OF, FUNCTION_WORDS, contractions, regional_spellings
from staticlookup._text.inflections import GRAMMARS, shared_letters, turkish_lemmas
from staticlookup._text.normalise import (
    SYMBOL_NAME,
    clean,
    is_wordlike,
    normalised,
    spaced,
    tidy,
    unaccented,
    without_links,
)
from staticlookup._text.sentences import sentences_in, split_sentences
from staticlookup._text.tokens import AFTER_A_LINK, COMPARED, Token, split_tokens, split_words, tokens_in

_ALPHANUMERIC = re.compile(r"\w+")
_PART_OF_A_WORD = re.compile("[^-'’‐‑]+")
_DECORATION = str.maketrans("−“”″′", '-"""\'', "™®©|~\ufe0f")
_DATE = re.compile(r"\d{4}/\d\d?/\d\d?|\d\d?/\d\d?/\d{4}")
_LONGEST_PIECE = 12
_UNKNOWN_COST = 30.0
_SHORTEST_HOST = 3
_LETTER_ODDS = 10  # how much likelier a lemma is for each further letter that it shares with the word


class Vocabulary(Protocol):
    """The words of a table, folded."""

    @property
    def rows_by_fold(self) -> Container[str]: ...

    @property
    def costs(self) -> Mapping[str, float]:
        """Minus the log of each word's share of running text."""


class Pipeline:
    """`letters` gives the characters that only the language's own table knows to be one. Without a `vocabulary`, a run
    of an unspaced script is one token, and so is any word with hyphens or apostrophes."""

    def __init__(
        self, code: str, letters: Mapping[str, str] | None = None, vocabulary: Vocabulary | None = None
    ) -> None:
        self.code = code
        self.grammar = GRAMMARS.get(code)
        self.capitalises_nouns = code in languages.CAPITAL_NOUNS
        self.joins_compounds = code in languages.JOINTS
        self.stacks_suffixes = code in languages.SUFFIXING
        self.weightless = languages.WEIGHTLESS.get(code, "").split()
        self._vocabulary = vocabulary
        self._thousands = "," if code in languages.DECIMAL_POINT else "."
        self._same = str.maketrans({**languages.SAME_LETTERS.get(code, {}), **(letters or {})})
        self._plain = str.maketrans(languages.WITHOUT_ACCENTS.get(code, {}))
        self._dotless = code in languages.DOTLESS
        self._unspaced = languages.UNSPACED.get(code, "")

    def normal(self, text: str) -> str:
        """Writes `text` as a key is written: in one Unicode form, without the diacritics that prose leaves out."""
        if not text.isascii():
            text = languages.STRESS.sub("", tidy(text).translate(languages.UNWRITTEN))
        return " ".join(text.split())

    def lower(self, text: str) -> str:
        return (text.replace("I", "ı") if self._dotless else text).replace("İ", "i").lower()

    def fold(self, text: str) -> str:
        """Gives what the spellings of one word have in common. `text` must be `normal`."""
        lower = self.lower(text)
        return (lower.casefold() if lower.isalpha() else spaced(lower)).translate(self._same)

    def fold_lines(self, lines: str) -> list[str]:
        """Folds each line of keys, all at once."""
        folded = normalised("NFC", self.lower(lines)).casefold().replace("-", " ").replace("_", " ")
        return [" ".join(line.split()) if " " in line else line for line in folded.translate(self._same).split("\n")]

    def without_accents(self, folded: str) -> str:
        return folded.translate(self._plain) if self._plain else folded

    def root(self, text: str) -> str:
        """Drops case, accents, spaces, hyphens and underscores: the most that two spellings of a word may differ by."""
        return unaccented(spaced(text)).replace(" ", "")

    def bare(self, text: str) -> str:
        """Drops the punctuation around a word, but not the symbols that belong to a name."""
        if text.isascii() and text.isalnum():
            return text
        text = " ".join(tidy(text).split())
        inside = [i for i, character in enumerate(text) if is_wordlike(character)]
        if not inside:
            return text
        names = [name.span() for name in SYMBOL_NAME.finditer(text)]
        starts, ends = zip((inside[0], inside[-1] + 1), *names, strict=True)
        return text[min(starts) : max(ends)]

    def is_run(self, text: str) -> bool:
        """Tells whether `text` is in a script that puts no spaces between this language's words."""
        return bool(self._unspaced and self._run.fullmatch(text))

    def prose(self, paragraphs: Iterable[str]) -> str:
        """Joins the paragraphs of a corpus, one to a line, in one Unicode form and without links."""
        return "\n".join(filter(None, (without_links(unicodedata.normalize("NFC", each)) for each in paragraphs)))

    def sentences(self, prose: str) -> list[str]:
        """Splits edited paragraphs that stand one to a line."""
        return split_sentences(prose)

    def sentence_tokens(self, text: str) -> Iterator[list[Token]]:
        """Gives the `tokens` of each sentence, in text as anyone types it."""
        for sentence in sentences_in(text):
            yield self.tokens(text[sentence[0].start : sentence[-1].end], sentence[0].start)

    def tokens(self, text: str, offset: int = 0) -> list[Token]:
        """Gives words, numbers and emoji with their offsets. Hyphens and apostrophes stay only in known words."""
        return [
            Token(found[0][start:end], offset + found.start() + start, offset + found.start() + end)
            for found in self._token.finditer(text)
            for start, end in self._cuts(found[0])
        ]

    def words(self, text: str) -> list[str]:
        """Gives the strings to look up, when a text's vector is composed of its words'."""
        return [token.text for token in self.tokens(text)]

    def content_words(self, text: str) -> set[str]:
        """Gives the words that may tell what a text is about, in lower case."""
        return {word for word in map(self.lower, self.words(text)) if len(word) > 1 or self.is_run(word)}

    def search_terms(self, text: str) -> list[str]:
        """Gives the runs of letters and digits in lower case, as BM25 counts them."""
        return _ALPHANUMERIC.findall(self.lower(text))

    def comparable_words(self, chunk: str) -> tuple[str, ...]:
        """Gives the words, numbers, links and symbols of a text without spaces, as any copy of it has them."""
        if chunk.isascii() and (bare := chunk.strip('.,;?"')).isalpha():  # most are, and need no search
            return tuple(map(sys.intern, self._spelt_out(bare)))
        if not chunk.isascii():
            chunk = self.normal(chunk.translate(_DECORATION))
        words: list[str] = []
        for found in re.finditer(COMPARED, chunk):
            if found.lastgroup == "link":
                words.append(found[0].lower().rstrip(AFTER_A_LINK))
            elif found.lastgroup == "word":
                words += self._spelt_out(found[0]) if found[0][0].isalpha() else self._by_value(found[0])
            elif found.lastgroup or (unicodedata.category(found[0]) in ("Sc", "Sm", "So") and found[0] not in "|~"):
                words.append(self._same_words.get(found[0], self.fold(found[0]) or found[0]))
        return tuple(map(sys.intern, words))

    def before_joint(self, start: str) -> list[str]:
        """Gives the words that a compound's start may stand for: `arbeit` for `arbeits`, and `schule` for `schul`."""
        joints = languages.JOINTS.get(self.code, ())
        return [start, *(start.removesuffix(joint) + own for joint, own in joints if start.endswith(joint))]

    def without_clitics(self, word: str) -> Iterator[str]:
        """Gives what `word` may be without its conjunction, preposition, article, pronoun or plural ending. Those that
        lose the fewest letters come first."""
        if (clitics := languages.CLITICS.get(self.code)) is None:
            return
        starts = [start for start in clitics.before if word.startswith(start)]
        endings = [ending for ending in clitics.after if word.endswith(ending)]
        for start, ending in sorted(product(starts, endings), key=lambda pair: (len("".join(pair)), len(pair[1]))):
            host = word[len(start) : len(word) - len(ending)]
            if (start or ending) and len(host) >= _SHORTEST_HOST:
                if ending and host[-1] in clitics.last_letters:
                    yield host[:-1] + clitics.last_letters[host[-1]]
                yield from (host + own for own in clitics.after[ending])

    def after_elision(self, word: str) -> str | None:
        """Gives the `eau` of `l'eau`."""
        found = languages.ELISION.fullmatch(word) if self.code in languages.ELIDING else None
        return found[1] if found else None

    def possible_lemmas(self, word: str) -> Iterable[str]:
        """Gives what the lower-case `word` may be a form of, by rule: as a verb, or by its stacked suffixes."""
        if self.stacks_suffixes:
            return turkish_lemmas(word)
        return self.grammar.infinitives(word) if self.grammar else ()

    def likeliest_lemma(self, word: str, share: Callable[[str], float]) -> str | None:
        """`share` is how common a lemma is, and 0 if it is no word."""
        lemmas = self.possible_lemmas(word)
        odds = {lemma: share(lemma) * _LETTER_ODDS ** shared_letters(word, lemma) for lemma in lemmas}
        return max(filter(odds.__getitem__, odds), key=odds.__getitem__, default=None)

    def lemmatiser_forms(self, word: str) -> list[str]:
        """Gives the spellings to ask a lemmatiser for. A Spanish verb gains an accent with its pronouns: dámelo."""
        lower, pronoun = self.lower(word), languages.STRESSING_PRONOUNS.get(self.code)
        is_stressed = pronoun and re.search(pronoun, lower)
        return list(dict.fromkeys([word, lower, self.without_accents(lower) if is_stressed else lower]))

    def is_particle(self, piece: str, is_common: bool) -> bool:
        """Tells whether a piece of an unspaced run may be an ending of the word before it."""
        if listed := languages.PARTICLES.get(self.code):
            return piece in listed
        return is_common and re.fullmatch(languages.PARTICLE_LETTERS.get(self.code, ".+"), piece) is not None

    def inflects(self, particles: list[str]) -> bool:
        """Tells whether they make a form of a lemma. After a noun's particle, a verb's stem is the noun."""
        return bool(particles) and particles[0] not in languages.NOUN_PARTICLES

    def likeliest_cuts(self, run: str) -> list[tuple[int, int]]:
        """Finds the words whose frequencies have the highest product (Viterbi). Unknown letters in a row make one."""
        if self._vocabulary is None:
            return [(0, len(run))]
        folded = self.fold(run)
        # Where normalising joins or parts characters, as with half-width kana, each piece is folded by itself.
        is_aligned = self.normal(run) == run and len(folded) == len(run)
        costs, starts, known = [0.0], [0], self._vocabulary.costs
        for end in range(1, len(run) + 1):
            cost, cut = costs[-1] + _UNKNOWN_COST, ~(end - 1)
            for start in range(max(0, end - _LONGEST_PIECE), end):
                piece = folded[start:end] if is_aligned else self.fold(self.normal(run[start:end]))
                if (own := known.get(piece)) is not None and costs[start] + own < cost:
                    cost, cut = costs[start] + own, start
            costs.append(cost)
            starts.append(cut)
        spans, end = [], len(run)
        while end:
            start = starts[end]
            if start < 0:
                start = ~start
                while starts[start] < 0:
                    start = ~starts[start]
            spans.append((start, end))
            end = start
        return spans[::-1]

    def _cuts(self, token: str) -> list[tuple[int, int]]:
        if self.is_run(token):
            return self.likeliest_cuts(token)
        is_whole = token.isalnum() or self.stacks_suffixes  # which follow a name's apostrophe: Ankara'da
        if is_whole or self._vocabulary is None or self.fold(self.normal(token)) in self._vocabulary.rows_by_fold:
            return [(0, len(token))]
        return [found.span() for found in _PART_OF_A_WORD.finditer(token)]

    def _spelt_out(self, word: str) -> list[str]:
        return self.fold(word).split("'")

    def _by_value(self, number: str) -> list[str]:
        if _DATE.fullmatch(number):
            return number.split("/")
        is_grouped = re.match(rf"-?[1-9]\d{{0,2}}(?:\{self._thousands}\d{{3}})+(?![\d{self._thousands}])", number)
        return [(number.replace(self._thousands, "") if is_grouped else number).lower()]

    @cached_property
    def _same_words(self) -> dict[str, str]:
        return {}

    @cached_property
    def _run(self) -> re.Pattern[str]:
        return re.compile(f"[{self._unspaced}]+")

    @cached_property
    def _token(self) -> re.Pattern[str]:
        letter = rf"(?:[^\W_{self._unspaced}]|[{languages.DIACRITICS}])"
        word = rf"\d+(?:[.,:]\d+)+|{letter}++(?>[-'’‐‑]{letter}++)*+|[{languages.EMOJI}]"
        return re.compile(f"[{self._unspaced}]+|{word}" if self._unspaced else word)


class English(Pipeline):
    """English keeps its punctuation as tokens, since the tagger reads it and tables have rows for some."""

    def sentence_tokens(self, text: str) -> Iterator[list[Token]]:
        return sentences_in(text)

    def tokens(self, text: str, offset: int = 0) -> list[Token]:
        return list(tokens_in(text, offset))

    def words(self, text: str) -> list[str]:
        return split_words(text)

    def content_words(self, text: str) -> set[str]:
        return {word for word in split_words(text.lower()) if len(word) > 1} - FUNCTION_WORDS

    def encoder_tokens(self, text: str, accents: bool = True) -> list[bytes]:
        """Gives words, numbers by value and symbols in UTF-8, without markup. Punctuation becomes `BREAK`."""
        return split_tokens(clean(text, accents))

    def other_spellings(self, text: str) -> Iterator[str]:
        """Gives the likeliest first."""
        if (bare := self.bare(text)) != text:
            yield tidy(text).strip()
            yield bare
        if not bare.isascii():
            yield normalised("NFD", bare)
            yield unaccented(bare)
        yield from regional_spellings(bare.lower())

    @cached_property
    def full_forms(self) -> dict[str, str]:
        """What each contraction and spelt number stands for."""
        return contractions() | DIGITS_OF

    def _spelt_out(self, word: str) -> list[str]:
        word = unaccented(word.casefold()).replace("'", "")
        return self._same_words.get(word, word).split()

    @cached_property
    def _same_words(self) -> dict[str, str]:
        full = {word.replace("'", ""): full for word, full in self.full_forms.items() if word[0] != "'"}
        return full | {"&": "and", "percent": "%", "ok": "okay"}


ENGLISH = English("en")  # also for a table that names no language
