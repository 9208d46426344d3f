"""Which words of a language get rows, by its frequencies, its dictionary and a user's corpus, and their spelling."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from staticlookup import InputError
from staticlookup._lookup import open_lexicon
from staticlookup._store.read import StoredTable
from staticlookup._text.normalise import has_latin_letter
from staticlookup._text.pipeline import Pipeline
from staticlookup_builder.corpus.files import read_paragraphs
from staticlookup_builder.corpus.stream import cut_to_length
from staticlookup_builder.languages.morphology import BY_CLITICS, Morphology
from staticlookup_builder.languages.wordnets import Senses

_FEWEST_USES = 2
_MOST_WORDS = 30_000
_CONTEXTS = 4
_SEGMENTED = ("ja", "ko", "zh")

Use = tuple[str, int, int]  # a sentence, and where the word starts and ends in it

# Inflected forms beyond these are left to the lemmatiser, though their counts still go to their lemmas.
COMMON_FORMS = 24_000
_FORMS_COUNTED = 150_000
# How many lemmas may have rows beyond those of the common forms and the lists.
_FURTHER_LEMMAS = 10_000
# With no dictionary to name those, as in Chinese, the frequency list is all that there is.
_FORMS_WITHOUT_DICTIONARY = 64_000
# What no dictionary knows is mostly typos, abbreviations and other languages, and the rarer the more so.
_UNCHECKED_SEARCHABLE, _NAMES_SEARCHABLE = 5_000, 20_000
_LEAST_SEARCHABLE_SHARE = 1e-7
_LEAST_ENCODED_FORM_SHARE = 1e-5  # a rarer form just has the row of its lemma
# wordfreq counts all cases as one, but `DE` for Delaware is not half as common as `de`.
_MOST_BORROWED_SHARE = 1e-5
_SHORTEST_NAME, _LONG_NAME = 6, 7
_MOST_LOAN_RATIO, _MOST_NAME_SHARE, _LONGEST_ABBREVIATION = 10, 1.2e-4, 3
_GERMAN_NOUN = re.compile("(?:ung|schaft|heit|keit|ion|tät|ismus)(?:en)?$")
_FUNCTION_WORDS, _FUNCTION_WORD_SHARE = 300, 1e-3


def wordfreq_shares(pipeline: Pipeline) -> dict[str, float]:
    """Gives each word's share of running text, commonest first, or nothing for a language that wordfreq lacks."""
    import wordfreq

    if pipeline.code not in wordfreq.available_languages():
        return {}
    shares: dict[str, float] = {}
    for form, share in wordfreq.get_frequency_dict(pipeline.code).items():
        # It writes every number of several digits with zeros.
        if len(shares) < _FORMS_COUNTED and any(map(str.isalnum, key := pipeline.normal(form))) and "00" not in key:
            shares.setdefault(key, share)
    return shares


def simplified_letters(code: str) -> dict[str, str]:
    """The simplified character for each traditional one, as wordfreq's Chinese words have it."""
    if code != "zh":
        return {}
    from wordfreq.chinese import SIMPLIFIED_MAP

    return {chr(traditional): simple for traditional, simple in SIMPLIFIED_MAP.items()}


class OwnText:
    def __init__(self, files: Sequence[Path], pipeline: Pipeline) -> None:
        self._pipeline = pipeline
        counts: Counter[str] = Counter()
        self._uses: dict[str, list[Use]] = defaultdict(list)
        for paragraph in (paragraph for file in files for paragraph in read_paragraphs(file, "text")):
            for sentence in (part for whole in pipeline.sentences(paragraph) for part in cut_to_length(whole)):
                for start, end in self._spans(sentence):
                    counts[form := pipeline.lower(pipeline.normal(sentence[start:end]))] += 1
                    if _FEWEST_USES <= counts[form] < _FEWEST_USES + _CONTEXTS:
                        self._uses[pipeline.fold(form)].append((sentence, start, end))
        if files and not self._uses:
            raise InputError(f"the corpus {files[0]} has no word that occurs twice")
        total = counts.total()
        self.shares = {form: n / total for form, n in counts.most_common(_MOST_WORDS) if n >= _FEWEST_USES}

    def uses(self, word: str) -> list[Use]:
        return self._uses.get(self._pipeline.fold(word), [])

    def _spans(self, sentence: str) -> Iterator[tuple[int, int]]:
        for token in self._pipeline.tokens(sentence):
            if self._pipeline.code in _SEGMENTED and self._pipeline.is_run(token.text):
                from wordfreq import lossy_tokenize

                start = token.start
                for word in lossy_tokenize(token.text, self._pipeline.code):
                    yield start, (start := min(start + len(word), token.end))
            elif token.text[0].isalpha():
                yield token.start, token.end


@dataclass
class Word:
    key: str
    share: float = 0  # of running text; a lemma's includes its forms'
    senses: Counter[int] = field(default_factory=Counter)
    lemma: str | None = None  # another word's key
    english: list[int] = field(default_factory=list)  # the rows of its translations, or of the same name
    is_checked: bool = False  # a list or a dictionary has it
    is_own_word: bool = True  # and not just a form of its lemma
    is_function_word: bool = False
    is_searchable: bool = False
    is_encoded: bool = False

    @property
    def is_listed(self) -> bool:
        return bool(self.senses or self.english)


class Vocabulary:
    """`shares` are of running text, commonest first. The words in `kept` get rows however rare they are."""

    def __init__(
        self,
        pipeline: Pipeline,
        english: StoredTable,
        shares: Mapping[str, float],
        senses: Senses,
        translations: Mapping[str, list[int]],
        kept: Collection[str] = (),
        simplemma: Path | None = None,
    ) -> None:
        self._pipeline = pipeline
        self._english = english.part("words")
        self._words: dict[str, Word] = {}
        self._listed: dict[str, list[str]] = defaultdict(list)
        for key in dict.fromkeys([*senses, *translations]):
            self._words[key] = Word(key, 0, senses.get(key, Counter()), None, translations.get(key, []), True)
            self._words[key].is_encoded = key in translations
            self._listed[pipeline.fold(key)].append(key)
        kinds = [pos or "" for pos in open_lexicon(english).level("synsets").parts_of_speech()] if senses else []
        parts_of_speech = {
            folded: {kinds[synset] for key in keys for synset in self._words[key].senses}
            for folded, keys in self._listed.items()
        }
        self._morphology = Morphology(pipeline, shares, parts_of_speech, simplemma)
        self._is_counted = len(shares) >= COMMON_FORMS // 2  # so that a word that was never seen is rare
        self._ranks: dict[str, int] = {}
        self._further: dict[str, Word] = {}
        self._accented: dict[str, str] = {}
        common = COMMON_FORMS if self._morphology.has_dictionary else _FORMS_WITHOUT_DICTIONARY
        for rank, (form, share) in enumerate(shares.items()):
            self._count(form, share, rank, rank < common or form in kept)
        self._kept = {pipeline.fold(form) for form in kept}

    def words(self) -> list[Word]:
        """The commonest come first."""
        further = sorted(self._further.values(), key=lambda word: -word.share)[:_FURTHER_LEMMAS]
        words = self._words | {word.key: word for word in further}
        for word in words.values():
            if word.lemma not in words or words[word.lemma].lemma == word.key:
                word.lemma = None
        for word in words.values():
            word.is_encoded |= word.share >= _LEAST_SEARCHABLE_SHARE or not word.senses or not self._is_counted
            word.is_encoded &= word.is_checked or not word.english
            if word.lemma is not None:
                # Lists hold some inflected forms too, with their lemmas' senses.
                word.is_own_word = 2 * len(word.senses.keys() - words[word.lemma].senses.keys()) > len(word.senses)
                word.is_own_word |= word.is_checked and bool(word.english) and not words[word.lemma].english
            word.is_encoded &= word.is_own_word or word.share >= _LEAST_ENCODED_FORM_SHARE
            word.is_searchable = word.is_own_word and self._is_searchable(word)
        return sorted(words.values(), key=lambda word: (-word.share, word.key))

    def _count(self, form: str, share: float, rank: int, is_common: bool) -> None:
        spellings = self._spellings(form, rank)
        if self._pipeline.capitalises_nouns and rank > _FUNCTION_WORDS:  # where a capital marks a noun, and not a name
            spellings.sort(key=lambda key: key.islower() if _GERMAN_NOUN.search(key) else False)
            spellings.sort(key=lambda key: not self._listed_senses(self._morphology.lemma(key) or key))
        if self._pipeline.code == "tr" and len(form) >= _SHORTEST_NAME:
            spellings = self._turkish_names(form, spellings, is_common) or spellings
        if not spellings and is_common:
            spellings = [self._unchecked(form, share)]
        elif not spellings and (lemma := self._lemma(form)):
            self._word(lemma, False).share += share
        for place, key in enumerate(spellings):
            own = min(share / 2, _MOST_BORROWED_SHARE) if place else share
            lemma = self._lemma(key)
            is_respelt = self._pipeline.lower(key) != self._pipeline.lower(spellings[0])
            if is_respelt and key not in self._words and not self._listed_senses(lemma or key):
                continue  # `Strasse` is nearly always `Straße`, and hardly ever the plural of `Strass`
            if is_common or key in self._words or lemma is None:
                word = self._word(key, is_common)
                word.share += own
                word.lemma = word.lemma or lemma
                word.is_function_word |= self._is_counted and own > _FUNCTION_WORD_SHARE
                if not place:
                    self._ranks.setdefault(key, rank)
                if (plain := self._pipeline.without_accents(form)) != form:
                    self._accented.setdefault(plain, key)
            if lemma is not None and not place:
                # A form that is a word in its own right, as `casa` is, may hardly ever be the inflection.
                is_own_word = key in self._words and bool(self._words[key].senses)
                self._word(lemma, is_common).share += own / 10 if is_own_word else own

    def _word(self, key: str, is_common: bool) -> Word:
        if key in self._words:
            return self._words[key]
        word = self._further.setdefault(key, Word(key, is_checked=True))
        return self._words.setdefault(key, self._further.pop(key)) if is_common else word

    def _spellings(self, form: str, rank: int) -> list[str]:
        """wordfreq folds case, and with it ß. Those in lower case come first."""
        folded, lower = self._pipeline.fold(form), self._pipeline.lower
        known = dict.fromkeys([*self._listed.get(folded, ()), *self._morphology.spellings.get(folded, ())])
        same = [key for key in known if lower(key).casefold() == form.casefold()] or list(known)
        if rank > _FUNCTION_WORDS and not any(self._listed_senses(self._morphology.lemma(key) or key) for key in same):
            same = self._listed.get(folded, same)  # `елка` is the lists' `ёлка`
        if len(same) > 1:
            # The dictionaries hold many words a second time, as they stand at the start of a sentence.
            same = [key for key in same if not self._only_capitalises(key, same)]
        return sorted(same, key=lambda key: (key != lower(key), not self._listed_senses(key), key.isupper(), key))

    def _turkish_names(self, form: str, spellings: list[str], is_common: bool) -> list[str]:
        """The Turkish dictionary has its names in lower case. Only a long one is English's by more than chance."""
        listed = [key for key in spellings if self._listed_senses(key) or self._listed_senses(self._lemma(key) or key)]
        if listed or not is_common or len(form) < _LONG_NAME:
            return listed
        rows = self._english.keys.alike(form.replace("ı", "i"))
        if not rows or not all(self._english.keys[row].istitle() for row in rows):
            return []
        key = _turkish_capital(form)
        self._words.setdefault(key, Word(key, english=rows[:1]))
        return [key]

    def _lemma(self, key: str) -> str | None:
        lemma = self._morphology.lemma(key)
        is_unknown_turkish = self._pipeline.code == "tr" and lemma not in self._words
        if lemma and is_unknown_turkish and _turkish_capital(lemma) in self._words:
            lemma = _turkish_capital(lemma)
        if lemma and lemma not in self._words and self._pipeline.code in BY_CLITICS:  # as the lists spell it
            lemma = self._listed.get(self._pipeline.fold(lemma), [lemma])[0]
        return None if lemma == key else lemma

    def _listed_senses(self, key: str) -> Counter[int]:
        return self._words[key].senses if key in self._words else Counter()

    def _only_capitalises(self, key: str, others: list[str]) -> bool:
        lower = self._pipeline.lower(key)
        if key == lower or lower not in others or self._listed_senses(key):
            return False
        return not self._pipeline.capitalises_nouns or (self._morphology.lemma(key) or key)[0].islower()

    def _unchecked(self, form: str, share: float) -> str:
        """A word that no list has: another's spelling without its accents, a name that English has too, or itself."""
        rows = self._english.keys.alike(form) if has_latin_letter(form) and form not in self._accented else []
        row = next((row for row in rows if self._english.keys[row].lower() == form), None)
        if row is not None and self._is_counted and _is_native(self._english.keys[row], share):
            row = None
        key = form if row is None else self._english.keys[row]
        if key not in self._words:
            word = self._words[key] = self._further.pop(key, Word(key))
            word.english = [] if row is None else [row]
            word.lemma = self._accented.get(form)
        return key

    def _is_searchable(self, word: Word) -> bool:
        if not any(map(str.isalpha, word.key)):
            return False
        if word.is_checked and not word.is_listed and self._morphology.has_dictionary:
            # The dictionary has rare verbs whose forms are spelt like names, and German's every adjective as a noun.
            return word.key in self._ranks and word.share >= _LEAST_SEARCHABLE_SHARE
        if word.is_checked:
            is_only_translated = bool(word.english) and not word.senses
            return word.share >= _LEAST_SEARCHABLE_SHARE or not self._is_counted or is_only_translated
        rank = self._ranks.get(word.key, 0)
        if word.english:
            return rank < _NAMES_SEARCHABLE and not word.key.islower()
        most = _UNCHECKED_SEARCHABLE if self._morphology.has_dictionary else COMMON_FORMS
        return rank < most or word.key in self._kept


def _is_native(key: str, share: float) -> bool:
    """Spanish `sin` and `cuando` are far too common to be English's words, though `García` may be."""
    import wordfreq

    is_name = key.istitle() and len(key) > _LONGEST_ABBREVIATION and share < _MOST_NAME_SHARE
    is_commoner = share > _MOST_LOAN_RATIO * wordfreq.get_frequency_dict("en").get(key.lower(), _LEAST_SEARCHABLE_SHARE)
    return share > _FUNCTION_WORD_SHARE or (is_commoner and not is_name)


def _turkish_capital(word: str) -> str:
    return word[0].replace("i", "İ").upper() + word[1:]
