"""Words in context: WSD, WiC, Usim, CoSimLex, SCWS, and MaxSim between senses (Reisinger and Mooney 2010)."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from itertools import accumulate
from pathlib import Path
from typing import Any, NamedTuple, cast
from xml.etree import ElementTree

import numpy as np

from staticlookup._files.pairs import Pairs
from staticlookup._lookup.results import Sense
from staticlookup._maths.linalg import Array, Floats, unit
from staticlookup._maths.statistics import Statistic
from staticlookup._report import DotPlot
from staticlookup.evaluate._datasets import split_lines
from staticlookup.evaluate._evaluated_table import EvaluatedTable
from staticlookup.evaluate._results import Measure, accuracy_measure
from staticlookup.evaluate._tasks.pairs import measure_pairs, rated_measure, word_numbers

_NEAR = 10  # words on each side
_POS_LETTERS = {"NOUN": "n", "VERB": "v", "ADJ": "a", "ADV": "r"}
_DEV_CORPUS = "semeval2007"
WIC_NOTE = "some of WiC's sentences are WordNet's examples, which a table may have been built from"
_SCWS_TAG = re.compile("</?b> ?")


class Use(NamedTuple):
    text: str
    start: int
    end: int

    @property
    def word(self) -> str:
        return self.text[self.start : self.end]

    @property
    def surroundings(self) -> str:
        """The words near it, without the word itself."""
        return " ".join([*self.text[: self.start].split()[-_NEAR:], *self.text[self.end :].split()[:_NEAR]])


def _use_among_tokens(sentence: str, position: int) -> Use:
    tokens = sentence.split(" ")
    start = sum(len(token) + 1 for token in tokens[:position])
    return Use(sentence, start, start + len(tokens[position]))


def _tagged_uses(tagged: str, tag: re.Pattern[str]) -> list[Use]:
    """Each stretch between two tags, in the text without them."""
    pieces = tag.split(tagged)
    text, ends = "".join(pieces), list(accumulate(map(len, pieces)))
    return [Use(text, ends[i - 1], ends[i - 1] + len(pieces[i].rstrip())) for i in range(1, len(pieces), 2)]


class Instance(NamedTuple):
    """`tokens[position]` is a use of `lemma`, whose sense is any of the sense keys in `gold`."""

    corpus: str
    lemma: str
    pos: str
    tokens: tuple[str, ...]
    position: int
    gold: frozenset[str]


class WordInContext(NamedTuple):
    lemma: str
    pos: str
    uses: tuple[Use, ...]
    is_same: bool


def read_wsd(data: Path, gold: Path) -> list[Instance]:
    keys = {name: frozenset(senses) for name, *senses in split_lines(gold, None)}
    corpus = ElementTree.parse(data).getroot()
    instances = []
    for sentence in corpus.iter("sentence"):
        tokens = tuple(token.text or "" for token in sentence)
        for position, token in enumerate(sentence):
            if (name := token.get("id")) is not None:
                # Only in a file of several corpora do the ids start with the corpus.
                source = name.split(".")[0] if name.count(".") > 2 else corpus.attrib["source"]
                pos = _POS_LETTERS[token.attrib["pos"]]
                instances.append(Instance(source, token.attrib["lemma"], pos, tokens, position, keys[name]))
    return instances


def read_wsd_test(data: Path, gold: Path) -> list[Instance]:
    return [instance for instance in read_wsd(data, gold) if instance.corpus != _DEV_CORPUS]


def read_wic(data: Path, gold: Path) -> list[WordInContext]:
    rows = zip(split_lines(data), gold.read_text(encoding="utf-8").split(), strict=True)
    return [
        WordInContext(lemma, pos.lower(), tuple(map(_use_among_tokens, texts, map(int, at.split("-")))), label == "T")
        for (lemma, pos, at, *texts), label in rows
    ]


def measure_wsd(instances: Sequence[Instance], evaluated: EvaluatedTable) -> Iterator[Measure]:
    senses = evaluated.part("senses").keys
    covered, right, first_right = (np.zeros(len(instances), bool) for _ in range(3))
    for i, instance in enumerate(instances):
        if keys := _ranked_senses(instance, evaluated):
            first = min(keys, key=lambda key: senses.find(key) or 0)
            covered[i], right[i], first_right[i] = True, keys[0] in instance.gold, first in instance.gold
    scored = evaluated.scored(covered)
    sentences = {tokens: i for i, tokens in enumerate(instance.tokens for instance in instances)}
    clusters = np.array([sentences[instance.tokens] for instance in instances])

    groups = {name: np.array([each.pos == pos for each in instances]) for name, pos in _POS_LETTERS.items()}
    corpora = np.array([instance.corpus for instance in instances])
    groups |= {str(corpus): corpora == corpus for corpus in np.unique(corpora)}
    groups = {name: members & scored for name, members in groups.items() if (members & scored).any()}
    series = {
        name: [credit[members].mean() for members in groups.values()]
        for name, credit in (("this table", right), ("first sense", first_right))
    }
    is_mixed = _DEV_CORPUS in corpora and len(set(corpora)) > 1
    yield replace(
        accuracy_measure(right, covered, scored, clusters=clusters, baselines={"first sense": first_right}),
        level="sense",
        unknown=evaluated.policy_without_lookup,
        notes=["includes SemEval-2007, the dev set, as published figures for ALL do"] if is_mixed else [],
        details=[DotPlot("By part of speech and corpus", "accuracy", "", list(groups), series)] if groups else [],
    )


def _ranked_senses(instance: Instance, evaluated: EvaluatedTable) -> list[str]:
    lemma, _, _ = question = instance.lemma, " ".join(instance.tokens), instance.pos
    if question not in evaluated.ranked_senses:
        ranked = evaluated.table.disambiguate(*question, wordnet=evaluated.stored.manifest.wordnet_version)
        # The lemma is given, so the senses of words that it could be an inflection of are not candidates.
        evaluated.ranked_senses[question] = [
            sense.key for sense in ranked if sense.pos and sense.key.startswith(f"{lemma}%")
        ]
    return evaluated.ranked_senses[question]


def measure_wic(cases: Sequence[WordInContext], evaluated: EvaluatedTable) -> Iterator[Measure]:
    """Two uses mean the same if the table gives them the same sense. Nothing is fitted."""
    covered, right = np.zeros(len(cases), bool), np.zeros(len(cases), bool)
    for i, case in enumerate(cases):
        first, second = (evaluated.table.disambiguate(case.lemma, use.text, case.pos) for use in case.uses)
        if first:
            covered[i], right[i] = True, (first[0].key == second[0].key) == case.is_same
    always_same = np.array([case.is_same for case in cases])
    yield replace(
        accuracy_measure(right, covered, evaluated.scored(covered), baselines={"first sense": always_same}),
        level="sense",
        unknown=evaluated.policy_without_lookup,
        notes=[WIC_NOTE],
    )


class PairsInContext(NamedTuple):
    pairs: Pairs
    pos: Sequence[tuple[str | None, str | None]]
    uses: Sequence[tuple[Use, Use]]


class _Meanings(NamedTuple):
    vectors: Floats
    shares: Array  # in context


# AvgSimC weighs every pair of senses by their shares, and MaxSimC takes the likeliest sense of each word.
_METHODS: dict[str, Callable[[_Meanings, _Meanings], Any]] = {
    "MaxSim": lambda a, b: (a.vectors @ b.vectors.T).max(),
    "AvgSimC": lambda a, b: np.dot(a.shares @ a.vectors, b.shares @ b.vectors),
    "MaxSimC": lambda a, b: np.dot(a.vectors[0], b.vectors[0]),
}


def read_scws(path: Path) -> PairsInContext:
    rows = split_lines(path)
    return PairsInContext(
        Pairs([row[1] for row in rows], [row[3] for row in rows], np.array([float(row[7]) for row in rows]), ()),
        [(row[2], row[4]) for row in rows],
        [(_tagged_uses(row[5], _SCWS_TAG)[0], _tagged_uses(row[6], _SCWS_TAG)[0]) for row in rows],
    )


def _by_senses(
    data: Pairs | PairsInContext, evaluated: EvaluatedTable, *methods: str
) -> Iterator[tuple[Array, Measure]]:
    """Yields each method's similarities and measure. A word that has no senses stands in with its word vector."""
    pairs, table = data if isinstance(data, Pairs) else data.pairs, evaluated.table
    sides, none = (pairs.first, pairs.second), [-1] * len(pairs)
    words = [evaluated.rows(side) if evaluated.has("words") else evaluated.take("senses", none) for side in sides]
    has_senses = np.zeros((2, len(pairs)), bool)

    def meanings(i: int, side: int) -> _Meanings:
        senses: Sequence[Sense]
        if isinstance(data, Pairs):
            senses, shares = table.senses_of(sides[side][i], data.pos[i].lower() or None), []
        else:
            senses = ranked = table.disambiguate(sides[side][i], data.uses[i][side].text, data.pos[i][side])
            shares = [sense.score for sense in ranked]
        has_senses[side, i] = bool(senses)
        vectors = np.array([sense.vector for sense in senses] or [words[side].vectors[i]])
        return _Meanings(unit(vectors), np.array(shares or [1]))

    both = ((meanings(i, 0), meanings(i, 1)) for i in range(len(pairs)))
    similarities = np.array([[_METHODS[method](*each) for method in methods] for each in both], np.float64)
    covered = np.logical_and(*(has_senses | [rows.known for rows in words]))
    found = np.logical_and(*(has_senses | [rows.found for rows in words]))
    count = (found & ~has_senses.all(axis=0)).sum()
    notes = [f"a word with no senses stands in with its word vector in {count:,} of the pairs"] if count else []
    for method, cosines in zip(methods, similarities.T, strict=True):
        measure = rated_measure(pairs, cosines, covered, found, evaluated, word_numbers(pairs))
        yield cosines, replace(measure, metric=f"{method} Spearman", level="sense", notes=notes)


def measure_maxsim(pairs: Pairs, evaluated: EvaluatedTable) -> Iterator[Measure]:
    """The cosine of the two closest senses, within the pair's part of speech where the set gives one."""
    return (measure for _, measure in _by_senses(pairs, evaluated, "MaxSim"))


def measure_scws(data: PairsInContext, evaluated: EvaluatedTable) -> Iterator[Measure]:
    [of_words] = measure_pairs(data.pairs, evaluated)
    if evaluated.has("senses"):
        (_, average), (_, likeliest) = _by_senses(data, evaluated, "AvgSimC", "MaxSimC")
        yield average
        yield replace(likeliest, suffix="-maxsimc", details=[])
    yield replace(of_words, suffix="-word", details=[]) if evaluated.has("senses") else of_words


def read_usim(path: Path) -> PairsInContext:
    """Two lines to a pair, each with its rating."""
    rows = split_lines(path)
    uses = [_use_among_tokens(sentence, int(position)) for sentence, position, _, _ in rows]
    lemmas, pos = zip(*(row[3].split()[0].split(".") for row in rows[::2]), strict=True)
    ratings = np.array([float(row[2]) for row in rows[::2]])
    pairs = Pairs(lemmas, lemmas, ratings, ())
    return PairsInContext(pairs, [(tag, tag) for tag in pos], list(zip(uses[::2], uses[1::2], strict=True)))


def read_cosimlex(path: Path) -> PairsInContext:
    """Each pair of words twice running, once for each of its contexts."""
    first, second, ratings, uses = [], [], [], []
    for cells in split_lines(path)[1:]:
        for context, rating in zip(cells[2:4], cells[4:6], strict=True):
            first.append(cells[0])
            second.append(cells[1])
            ratings.append(float(rating))
            uses.append(_in_order(cells[:2], *_tagged_uses(context, re.compile("</?strong>"))))
    return PairsInContext(Pairs(first, second, np.array(ratings), ()), [(None, None)] * len(uses), uses)


def _in_order(words: list[str], one: Use, other: Use) -> tuple[Use, Use]:
    """The text has the two words in either order, and may inflect them."""

    def agreement(uses: tuple[Use, Use]) -> float:
        return sum(SequenceMatcher(None, word, use.word.lower()).ratio() for word, use in zip(words, uses, strict=True))

    return max((one, other), (other, one), key=agreement)


def measure_usim(data: PairsInContext, evaluated: EvaluatedTable) -> Iterator[Measure]:
    lemmas = np.unique(data.pairs.first, return_inverse=True)[1]
    for _, measure in _each_way(data, evaluated):
        yield by_cluster(measure, lemmas)


def measure_cosimlex(data: PairsInContext, evaluated: EvaluatedTable) -> Iterator[Measure]:
    """The ratings themselves, which is the set's second part; and its first, the change between two contexts."""
    for similarities, measure in _each_way(data, evaluated):
        yield by_cluster(measure, np.arange(len(data.pairs)) // 2)
        yield _of_changes(measure, similarities, data.pairs.ratings)


def by_cluster(measure: Measure, clusters: Array) -> Measure:
    """Returns the same score, with the items of a cluster drawn together."""

    def statistic(chosen: Array) -> Statistic:
        return cast(Statistic, measure.statistic(chosen)).clustered(clusters[chosen])

    return replace(measure, statistic=statistic)


def _of_changes(measure: Measure, similarities: Array, ratings: Array) -> Measure:
    predicted, rated = (np.diff(values.reshape(-1, 2)).ravel() for values in (similarities, ratings))
    return Measure(
        measure.metric.replace("Spearman", "uncentred Pearson"),
        lambda chosen: Statistic.uncentred(predicted[chosen], rated[chosen]),
        measure.covered[::2],
        measure.scored[::2],
        unknown=measure.unknown,
        level=measure.level,
        suffix=f"-change{measure.suffix}",
    )


def _each_way(data: PairsInContext, evaluated: EvaluatedTable) -> Iterator[tuple[Array, Measure]]:
    """By the senses if the table has them, and by the words with their contexts."""
    if evaluated.has("senses"):
        yield from _by_senses(data, evaluated, "AvgSimC")
    first, second = evaluated.rows(data.pairs.first), evaluated.rows(data.pairs.second)

    def in_context(words: Floats, side: int) -> Floats:
        return unit(words + evaluated.encode([uses[side].surroundings for uses in data.uses]).vectors)

    found = first.found & second.found
    cosines = np.vecdot(in_context(first.vectors, 0), in_context(second.vectors, 1)) * found
    measure = rated_measure(data.pairs, cosines, first.known & second.known, found, evaluated)
    yield cosines, replace(measure, suffix="-context", details=[]) if evaluated.has("senses") else measure
