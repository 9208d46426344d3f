"""Choosing senses: all-words disambiguation (WSD) and Word-in-Context (WiC)."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

import numpy as np

from staticlookup._arrays import Array
from staticlookup._report.blocks import DotPlot, Series
from staticlookup.evaluate._evaluated_table import EvaluatedTable
from staticlookup.evaluate._results import Measure, accuracy_measure
from staticlookup.evaluate._tasks.uses import Use, use_among_tokens

_POS_LETTERS = {"NOUN": "n", "VERB": "v", "ADJ": "a", "ADV": "r"}
_DEV_CORPUS = "semeval2007"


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
    keys = {name: frozenset(senses) for name, *senses in map(str.split, gold.read_text(encoding="utf-8").splitlines())}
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
    rows = (line.split("\t") for line in data.read_text(encoding="utf-8").splitlines())
    return [
        WordInContext(
            lemma, pos.lower(), tuple(map(use_among_tokens, sentences, map(int, at.split("-")))), label == "T"
        )
        for (lemma, pos, at, *sentences), label in zip(rows, gold.read_text(encoding="utf-8").split(), strict=True)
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
        name: Series([credit[members].mean() for members in groups.values()])
        for name, credit in (("this table", right), ("first sense", first_right))
    }
    is_mixed = _DEV_CORPUS in corpora and len(set(corpora)) > 1
    yield replace(
        _of_senses(evaluated, right, covered, clusters=clusters, baselines={"first sense": first_right}),
        notes=["includes SemEval-2007, the dev set, as published figures for ALL do"] if is_mixed else [],
        details=[DotPlot("By part of speech and corpus", "accuracy", list(groups), series)] if groups else [],
    )


def _ranked_senses(instance: Instance, evaluated: EvaluatedTable) -> list[str]:
    lemma, _, _ = question = instance.lemma, " ".join(instance.tokens), instance.pos
    if question not in evaluated.ranked_senses:
        ranked = evaluated.table.disambiguate(*question)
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
        _of_senses(evaluated, right, covered, clusters=None, baselines={"first sense": always_same}),
        notes=["some of WiC's sentences are WordNet's examples, which a table may have been built from"],
    )


def _of_senses(
    evaluated: EvaluatedTable, right: Array, covered: Array, *, clusters: Array | None, baselines: dict[str, Array]
) -> Measure:
    measure = accuracy_measure(right, covered, evaluated.scored(covered), clusters=clusters, baselines=baselines)
    return replace(measure, level="sense", unknown=evaluated.policy_without_lookup)
