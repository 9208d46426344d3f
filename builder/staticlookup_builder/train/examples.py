"""Labelled sentences as the arrays that the context model learns from. The library's own reader cuts them."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from staticlookup._maths.linalg import Array, Floats
from staticlookup._store.data import Part
from staticlookup._tagging import reading
from staticlookup._tagging.network import Words
from staticlookup._text.pipeline import ENGLISH
from staticlookup_builder.runtime.ragged import Ragged
from staticlookup_builder.train.labelled import NO_CONTENT, SEMCOR, Label, Labelled

NO_CLASS = -100  # as torch's losses take it
CLASSES = "nvar" + NO_CONTENT
_COMMON_WORDS = 2500
_MOST_SYNSETS = 40_000
_LONGEST = 80  # tokens


def choose_vocabulary(sentences: Sequence[Labelled], percents: Mapping[str, float], senses: Part) -> reading.Vocabulary:
    rivals = Counter(key.partition("%")[0] for key in senses.keys)
    pairs = zip(senses.keys, senses.texts.get("synset", senses.keys), strict=True)
    synset_of = {key: synset for key, synset in pairs if rivals[key.partition("%")[0]] > 1}
    words = Counter(" ".join(each.text for each in sentences).lower().split())
    tokens: Counter[str] = Counter()
    for word, count in words.items():
        for token in ENGLISH.rule.finditer(word):
            tokens[token[0]] += count
    common = dict.fromkeys(["'s", "'d", "'m", "'ll", "'re", "'ve", *dict(tokens.most_common(_COMMON_WORDS))])
    synsets: Counter[str] = Counter()
    for each in sentences:
        synsets.update([synset_of[key] for label in each.labels for key in label.keys[:1] if key in synset_of])
        synsets.update([synset_of[key] for key in each.sought if key in synset_of][:1])
    return reading.Vocabulary(
        {word: number for number, word in enumerate(common, 1)},
        {name: number for number, name in enumerate(sorted(dict(synsets.most_common(_MOST_SYNSETS))), 1)},
        {key: math.ceil(percents[key]) for key in sorted(percents)},
    )


class _Question(NamedTuple):
    first: int
    last: int
    entry: reading.Entry
    kind: int  # its class, or NO_CLASS
    right: list[bool]  # of its senses; all False if that is not known


@dataclass(frozen=True)
class Examples:
    """A question is a word or phrase whose class is known, or whose sense is known among its `choices`, or both."""

    words: Words  # as the network takes them
    lower: Array  # each word in lower case
    tokens: Ragged  # to a sentence, as are the next three
    questions: Ragged
    sources: Array
    origins: Array  # its place among the labelled sentences
    ends: Array  # to a question, as are the next three
    classes: Array
    features: Floats
    choices: Ragged  # places in `candidates` and `right`
    candidates: reading.Candidates
    right: Array


def read_examples(sentences: Sequence[Labelled], reader: reading.Reader, keys: Sequence[str]) -> Examples | None:
    """`keys` are those of the table's senses. Gives None if no label fits them."""
    keys, numbers = list(keys), dict[str, int]()
    tokens, questions, origins, counts = [], [], [], []
    for origin, labelled in enumerate(sentences):
        sentence = reader.sentence(ENGLISH.tokens(labelled.text))
        if len(sentence.words) <= _LONGEST and (own := list(_questions(labelled, sentence, reader, keys))):
            tokens.append([numbers.setdefault(word.text, len(numbers) + 1) for word in sentence.words])
            questions += own
            origins.append(origin)
            counts.append(len(own))
    if not questions:
        return None
    lower = [numbers.setdefault(text.lower(), len(numbers) + 1) for text in list(numbers)]
    sources = np.array([sentences[origin].source for origin in origins])
    candidates = reading.Candidates.of([each.entry for each in questions])
    right, starts = np.array([flag for each in questions for flag in each.right]), candidates.starts
    owners = np.arange(len(questions)).repeat(candidates.sizes)
    candidates = candidates.uncounted(right & (sources.repeat(counts)[owners] == SEMCOR))
    # Senses compete within a part of speech.
    cells = 4 * owners + candidates.pos
    is_choice = np.bincount(cells, right)[cells] > 0
    is_choice &= np.logical_or.reduceat(is_choice & ~right, starts)[owners]
    return Examples(
        reader.inputs(list(map(reader.word, numbers))),
        np.array([0, *lower, *range(len(lower) + 1, len(numbers) + 1)]),
        Ragged.of(tokens),
        Ragged(np.cumsum([0, *counts]), np.arange(len(questions))),
        sources,
        np.array(origins),
        np.array([each[:2] for each in questions]),
        np.array([each.kind for each in questions]),
        candidates.word_features(),
        Ragged.grouped(owners[is_choice], np.flatnonzero(is_choice), len(questions)),
        candidates,
        right,
    )


def _questions(
    labelled: Labelled, sentence: reading.Sentence, reader: reading.Reader, keys: Sequence[str]
) -> Iterator[_Question]:
    spans = {(first, last): entry for first, last, entry in reader.spans(sentence.words)}
    labels = _by_tokens(labelled, sentence, spans, keys)
    for (first, last), label in labels.items():
        is_phrase = last > first
        if label.pos == NO_CONTENT:  # the words of a name are met one by one
            alone = ((place, spans.get((place, place))) for place in range(first, last + 1))
            yield from (_no_content(place, place, entry) for place, entry in alone if entry and not entry.has_added)
        elif entry := reader.entry(label.words) if label.words else spans.get((first, last)):
            right = [keys[position] in label.keys for position in entry.positions]
            letters = {pos for pos, is_right in zip(entry.pos, right, strict=True) if is_right}
            letters |= set(label.pos) & set(entry.pos)
            # Where only the phrases that are right have labels, as many again would go without.
            is_unsure = label.words or (is_phrase and labelled.source == SEMCOR and not labelled.is_complete)
            has_class = len(letters) == 1 and not is_unsure
            if has_class or (any(right) and not all(right)):
                yield _Question(first, last, entry, CLASSES.index(min(letters)) if has_class else NO_CLASS, right)
    last_of = dict(labels.keys())
    for (first, last), entry in spans.items():
        # SemCor does not know the added nouns, and a sentence for `credit` may well speak of a credit card.
        is_judged = (labelled.is_complete and not entry.has_added) or (
            (labelled.is_complete or labelled.source != SEMCOR) and "n" not in entry.pos
        )
        if last > last_of.get(first, last) and is_judged:
            yield _no_content(first, last, entry)


def _no_content(first: int, last: int, entry: reading.Entry) -> _Question:
    return _Question(first, last, entry, CLASSES.index(NO_CONTENT), [False] * len(entry.positions))


def _by_tokens(
    labelled: Labelled, sentence: reading.Sentence, spans: Mapping[tuple[int, int], reading.Entry], keys: Sequence[str]
) -> dict[tuple[int, int], Label]:
    """Gives each label by its first and last token."""
    if labelled.sought:
        found = (
            ends for ends, entry in spans.items() if any(keys[each] in labelled.sought for each in entry.positions)
        )
        return {ends: Label(0, 0, labelled.sought) for ends in list(found)[:1]}
    starts = {token.start: place for place, token in enumerate(sentence.tokens)}
    ends = {token.end: place for place, token in enumerate(sentence.tokens)}
    return {
        (starts[each.start], ends[each.end]): each
        for each in labelled.labels
        if each.start in starts and each.end in ends
    }
