"""The thesis's words and objects, and their contexts: lower-case paragraphs that hold a name between two spaces."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from staticlookup._maths.linalg import Array
from staticlookup.evaluate._tasks.things import Things
from staticlookup_builder.corpus.sampling import Sample, Sampler, Target, sample_corpus
from staticlookup_builder.corpus.stream import Corpus, window_around
from staticlookup_builder.corpus.tokens import Matcher, Tokens
from staticlookup_builder.lexicon.wordnet import WordNet
from staticlookup_builder.runtime.ragged import Ragged, ranks
from staticlookup_builder.runtime.work import WorkFolder, digest
from staticlookup_builder.teacher.tokenizer import Spans

Names = tuple[str, ...]

# The thesis skips headings, and paragraphs of over 512 tokens.
_PARAGRAPH_WORDS = (4, 350)
# About half the paragraphs that hold a name have it between spaces. A floor lets small studies share one scan.
_CANDIDATES_PER_CONTEXT, _FEWEST_CANDIDATES = 2, 40


@dataclass(frozen=True)
class Keys:
    """A key is the names whose occurrences are averaged. An object with no synonyms shares its word's key."""

    names: list[Names]
    concepts: Array  # of each object, the key of its word and synonyms
    words: Array  # of each object, the key of its word alone

    def of_words(self, words: Sequence[str]) -> Array:
        places = {names: place for place, names in enumerate(self.names)}
        return np.array([places[word.lower(),] for word in words], np.int64)


def make_keys(words: Sequence[str], things: Things | None, wordnet: WordNet | None) -> Keys:
    places: dict[Names, int] = {}

    def keys_of(all_names: Sequence[Names]) -> Array:
        return np.array([places.setdefault(names, len(places)) for names in all_names], np.int64)

    keys_of([(word.lower(),) for word in words])
    objects = list(zip(things.words, things.listed_synsets, strict=True)) if things else []
    concepts = keys_of([object_names(word, synset, wordnet) for word, synset in objects])
    alone = keys_of([(word.lower(),) for word, _ in objects])
    return Keys(list(places), concepts, alone)


def object_names(word: str, synset: str, wordnet: WordNet | None) -> Names:
    """The word, its spelling with no spaces, and each synonym whose own first synset is the object's (section 5.2.1).

    The thesis takes `synset` as THINGS names it, so a misnamed object gets no synonyms, or another sense's.
    """
    word = word.lower()
    names = [word, word.replace(" ", "").replace("-", "")]
    # The thesis looks a word up with its spaces, which WordNet's index lacks, so phrases get no synonyms.
    if wordnet and synset in wordnet.synsets and word.isalpha():
        lemmas = [lemma.lower() for lemma in wordnet.lemmas_of(synset)]
        strict = [lemma for lemma in lemmas if wordnet.senses_by_lemma[lemma][0].synset == synset]
        names += [lemma for lemma in strict if word not in lemma.split()]
    return tuple(dict.fromkeys(names))


def compared_objects(things: Things) -> Array:
    """The thesis compares the objects that word2vec, GloVe and DeConf all have: single words with a sense key. That
    rule gives 1,539. It had 1,522, and does not list the 17 that those files lack."""
    return np.array([word.isalpha() and bool(key) for word, key in zip(things.words, things.sense_keys, strict=True)])


class Reading(NamedTuple):
    """How much of the corpus the model is shown."""

    contexts: int  # paragraphs drawn for each key
    window: int | None = None  # words each side of the occurrence drawn; None for the whole paragraph
    is_causal: bool = False  # if so, text after the last occurrence drawn cannot matter to it, and is left out
    seed: int = 0


@dataclass(frozen=True)
class Occurrences:
    """An entry to each, in order of key and then of rank: those drawn for the key, then those met on the way."""

    spans: Spans
    key: Array
    rank: Array


def sample_paragraphs(corpus: Corpus, names: Sequence[Names], reading: Reading, work: WorkFolder) -> Sample:
    quota = max(_CANDIDATES_PER_CONTEXT * reading.contexts, _FEWEST_CANDIDATES)
    targets = [Target(each, quota) for each in names]

    def scan() -> dict[str, Array]:
        return sample_corpus(corpus, Sampler(targets, reading.seed, _PARAGRAPH_WORDS), None).to_tensors()

    name = f"sample-{digest(corpus.identity, targets, reading.seed, _PARAGRAPH_WORDS)}"
    return Sample.from_tensors(work.cached(name, scan))


def find_occurrences(sample: Sample, names: Sequence[Names], drawn_for: Array, reading: Reading) -> Occurrences:
    """Paragraphs are drawn for the keys in `drawn_for`; the other keys have only what those hold."""
    # İ alone grows in lower case, which would move the places after it.
    texts = [text.replace("İ", "I").lower() for text in sample.texts]
    draws = _draw(sample, texts, names, drawn_for, reading)
    used = sorted({text for _, text in draws})
    places = _places([texts[text] for text in used], names)

    shown: dict[int, list[tuple[int, int, int]]] = defaultdict(list)
    for key, text in draws:
        # Seeded by the paragraph and key alone, so that other settings draw the same occurrence.
        own = places[np.searchsorted(used, text)][key]
        shown[text].append((key, *own[np.random.default_rng([reading.seed, text, key]).integers(len(own))]))

    random = np.random.default_rng(reading.seed)
    turn = {draw: number for number, draw in enumerate(draws)}
    pieces: list[str] = []
    found = []
    for text, of_keys in zip(used, places, strict=True):
        paragraph, drawn = texts[text], set(shown[text])
        read = _merged([_around(paragraph, start, end, reading.window, reading.is_causal) for _, start, end in drawn])
        # An occurrence at a window's edge has too little around it to count.
        inner = reading.window and reading.window // 2
        counted = _merged([_around(paragraph, start, end, inner, reading.is_causal) for _, start, end in drawn])
        for key, spans in of_keys.items():
            for start, end in spans:
                if (key, start, end) in drawn:
                    order = float(turn[key, text])
                elif _within(counted, start, end) is not None and f" {paragraph[start:end]} " in paragraph:
                    order = len(draws) + random.random()
                else:
                    continue
                piece = _within(read, start, end)
                assert piece is not None
                found.append((key, order, len(pieces) + piece, start - read[piece][0], end - read[piece][0]))
        pieces += [paragraph[left:right] for left, right in read]

    found.sort()
    keys = np.array([each[0] for each in found], np.int64)
    return Occurrences(Spans.of(pieces, [each[2:] for each in found]), keys, ranks(keys))


def _draw(
    sample: Sample, texts: list[str], names: Sequence[Names], drawn_for: Array, reading: Reading
) -> list[tuple[int, int]]:
    """Keys and their paragraphs. A key that is never between spaces takes the others, so that it has a vector."""
    candidates = Ragged.grouped(sample.target, sample.text, len(names))
    draws = []
    for key in np.unique(drawn_for).tolist():
        own = candidates.expand(np.array([key]))[1].tolist()
        spaced = [text for text in own if any(f" {name} " in texts[text] for name in names[key])]
        draws += [(key, text) for text in (spaced or own)[: reading.contexts]]
    return draws


def _places(texts: list[str], names: Sequence[Names]) -> list[dict[int, list[tuple[int, int]]]]:
    """For each text, by key, the start and end of every occurrence."""
    matcher, tokens = Matcher([name for each in names for name in each]), Tokens(texts)
    owners = np.repeat(np.arange(len(names)), [len(each) for each in names])
    matches = matcher.find(tokens)
    match, keys = Ragged.grouped(matcher.pattern_of, owners, matcher.pattern_count).expand(matches.patterns)
    text = tokens.context_of_tokens()[matches.first[match]]
    origins = tokens.context_starts[text]
    starts, ends = tokens.starts[matches.first[match]] - origins, tokens.ends[matches.last[match]] - origins
    places: list[dict[int, list[tuple[int, int]]]] = [defaultdict(list) for _ in texts]
    for number, key, start, end in np.unique(np.stack([text, keys, starts, ends], axis=1), axis=0).tolist():
        places[number][key].append((start, end))
    return places


def _around(paragraph: str, start: int, end: int, words: int | None, is_causal: bool) -> tuple[int, int]:
    left, right = (0, len(paragraph)) if words is None else window_around(paragraph, start, end, words)
    return left, end if is_causal else right


def _merged(ranges: list[tuple[int, int]]) -> list[tuple[int, int]]:
    merged: list[tuple[int, int]] = []
    for left, right in sorted(ranges):
        if merged and left <= merged[-1][1]:
            merged[-1] = merged[-1][0], max(right, merged[-1][1])
        else:
            merged.append((left, right))
    return merged


def _within(ranges: list[tuple[int, int]], start: int, end: int) -> int | None:
    return next((place for place, (left, right) in enumerate(ranges) if left <= start and end <= right), None)
