"""One object for each language, through which all text goes: it mends, normalises, folds and tokenises."""

import re
import unicodedata
from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from itertools import product
from typing import TYPE_CHECKING, Protocol

from staticlookup._forking import cached_property
from staticlookup._text import languages
from staticlookup._text.english import DIGITS_OF, FUNCTION_WORDS, contractions, regional_spellings
from staticlookup._text.mend import Mended, Rank
from staticlookup._text.normalise import (
    SYMBOL_NAME,
    is_wordlike,
    normalised,
    spaced,
    tidy,
    unaccented,
    without_links,
)
from staticlookup._text.patterns import lazy_pattern
from staticlookup._text.sentences import sentences_in, split_sentences
from staticlookup._text.tokens import HYPHENS, Token, has_meaning, tokens_in, word_rule

if TYPE_CHECKING:
    from staticlookup._text.inflections import Grammar

_PART_OF_A_WORD = lazy_pattern(f"[^{HYPHENS}'’]+")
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
        self.capitalises_nouns = code in languages.CAPITAL_NOUNS
        self.joins_compounds = code in languages.JOINTS
        self.stacks_suffixes = code in languages.SUFFIXING
        self.weightless = languages.WEIGHTLESS.get(code, "").split()
        self._vocabulary = vocabulary
        self.thousands = "," if code in languages.DECIMAL_POINT else "."
        self._same = str.maketrans({**languages.SAME_LETTERS.get(code, {}), **(letters or {})})
        self._plain = str.maketrans(languages.WITHOUT_ACCENTS.get(code, {}))
        self.is_dotless = code in languages.DOTLESS
        self._unspaced = languages.UNSPACED.get(code, "")

    @cached_property
    def grammar(self) -> "Grammar | None":
        from staticlookup._text.inflections import GRAMMARS  # English needs none of that module

        return GRAMMARS.get(self.code)

    def normal(self, text: str) -> str:
        """Writes `text` as a key is written: in one Unicode form, without the diacritics that prose leaves out."""
        if not text.isascii():
            text = languages.STRESS.sub("", tidy(text).translate(languages.UNWRITTEN))
        return " ".join(text.split())

    def lower(self, text: str) -> str:
        return (text.replace("I", "ı") if self.is_dotless else text).replace("İ", "i").lower()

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
        return text.lower() if text.isascii() and text.isalnum() else unaccented(spaced(text)).replace(" ", "")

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

    def mend(self, text: str, rank: Rank) -> Mended:
        """Makes whole again the words that line ends, soft hyphens, terminals' codes or gender marks have parted."""
        return Mended(text, self.code, rank)

    def tokens(self, text: str) -> list[Token]:
        """Gives words, numbers, links and signs, with offsets. Hyphens and apostrophes stay only in known words."""
        if self._vocabulary is None:
            return list(tokens_in(text, self.rule))
        return [
            Token(token.text[start:end], token.start + start, token.start + end)
            for token in tokens_in(text, self.rule)
            for start, end in self._cuts(token.text)
        ]

    def word_tokens(self, text: str) -> list[Token]:
        """Gives the `tokens` but for punctuation."""
        return [token for token in self.tokens(text) if has_meaning(token.text)]

    def sentence_tokens(self, text: str) -> Iterator[list[Token]]:
        """Gives the `tokens` of each sentence, in text as anyone types it."""
        return sentences_in(text, self.tokens(text))

    def words(self, text: str) -> list[str]:
        """Gives the strings to look up, when a text's vector is composed of its words'. A link gives its words."""
        if self._vocabulary is None:
            return [found[0] for found in self.rule.finditer(tidy(text)) if has_meaning(found[0])]
        return [token.text for token in self.word_tokens(re.sub("[/@]", " ", text))]

    def with_spaces(self, text: str) -> str:
        """Puts them around the words of a script that has none."""

        def spaced_out(run: re.Match[str]) -> str:
            return " ".join(["", *(run[0][start:end] for start, end in self.likeliest_cuts(run[0])), ""])

        return self._run.sub(spaced_out, text) if self._unspaced else text

    def content_words(self, text: str) -> set[str]:
        """Gives the words that may tell what a text is about, in lower case."""
        return {word for word in map(self.lower, self.words(text)) if len(word) > 1 or self.is_run(word)}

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
            from staticlookup._text.inflections import turkish_lemmas

            return turkish_lemmas(word)
        return self.grammar.infinitives(word) if self.grammar else ()

    def likeliest_lemma(self, word: str, share: Callable[[str], float]) -> str | None:
        """`share` is how common a lemma is, and 0 if it is no word."""
        from staticlookup._text.inflections import shared_letters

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
        costs, starts, known, endings = [0.0], [0], self._vocabulary.costs, self._endings
        for end in range(1, len(run) + 1):
            cost, cut = costs[-1] + _UNKNOWN_COST, ~(end - 1)
            for start in range(end - 1, max(0, end - _LONGEST_PIECE) - 1, -1):
                piece = folded[start:end] if is_aligned else self.fold(self.normal(run[start:end]))
                if (own := known.get(piece)) is not None and costs[start] + own <= cost:
                    cost, cut = costs[start] + own, start
                if is_aligned and piece not in endings:
                    break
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
        # Stacked suffixes follow a name's apostrophe: Ankara'da.
        is_whole = token.isalnum() or not token[0].isalnum() or "/" in token or self.stacks_suffixes
        if is_whole or self._vocabulary is None or self.fold(self.normal(token)) in self._vocabulary.rows_by_fold:
            return [(0, len(token))]
        return [found.span() for found in _PART_OF_A_WORD.finditer(token)]

    @cached_property
    def _endings(self) -> set[str]:
        """What a longer word ends with."""
        words = self._vocabulary.costs if self._vocabulary else ()
        return {word[start:] for word in words if not word.isascii() for start in range(1, len(word))}

    @cached_property
    def _run(self) -> re.Pattern[str]:
        return re.compile(f"[{self._unspaced}]+")

    @cached_property
    def rule(self) -> re.Pattern[str]:
        return word_rule(self._unspaced, "." if self.thousands == "," else ".,")


class English(Pipeline):
    def content_words(self, text: str) -> set[str]:
        return super().content_words(text) - FUNCTION_WORDS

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


ENGLISH = English("en")  # also for a table that names no language
