"""What the corpus scan looks for: words as written, lemmas in all their forms, and concepts under all their names."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from staticlookup._arrays import Array
from staticlookup._text import as_scanned
from staticlookup_builder.corpus.sampling import Target
from staticlookup_builder.corpus.tokens import CAPITALISED, CASES, LOWER, OPENING, Tokens
from staticlookup_builder.lexicon.build_keys import BuildKeys, Morphology
from staticlookup_builder.lexicon.inflect import FUNCTION_WORDS
from staticlookup_builder.recipe import Recipe, assigns_senses


@dataclass(frozen=True)
class Targets:
    """Words come first in `all`, then the pools of synonyms, then the lemmas."""

    all: list[Target]
    pool_of_concept: Array  # concepts with the same lemmas share one target
    first_lemma: int
    senses_of_form: dict[str, list[int]]  # the candidates for an occurrence of a lemma, by its plain spelling


def make_targets(build_keys: BuildKeys, morphology: Morphology | None, recipe: Recipe) -> Targets:
    quota = recipe.contexts if "word" in recipe.levels else 0
    targets = [
        Target(*entry)
        for entry in zip(build_keys.spellings, [quota] * len(build_keys.words), _cases(build_keys.words), strict=True)
    ]
    pool_of_concept = []
    if morphology and "concept" in recipe.levels:
        pools: dict[tuple[str, ...], int] = {}
        for members in build_keys.concepts:
            names = {name for sense in members for name in (sense.lemma.lower(), *morphology.spellings(sense.lemma))}
            pool_of_concept.append(pools.setdefault(tuple(sorted(names - FUNCTION_WORDS)), len(targets) + len(pools)))
        targets += [Target(names, recipe.contexts) for names in pools]
    first_lemma = len(targets)
    senses_of_form: dict[str, list[int]] = {}
    if morphology and assigns_senses(recipe):
        senses_of_form = _senses_of_forms(build_keys, morphology)
        forms_of_lemma = defaultdict(list)
        for form, senses in senses_of_form.items():
            for lemma in dict.fromkeys(build_keys.senses[sense].lemma.lower() for sense in senses):
                forms_of_lemma[lemma].append(form)
        for lemma, forms in forms_of_lemma.items():
            boost = min(math.sqrt(len(morphology.wordnet.senses_by_lemma[lemma])), recipe.polysemy_boost)
            targets.append(Target(tuple(forms), round(recipe.contexts * boost)))
    return Targets(targets, np.array(pool_of_concept, np.int64), first_lemma, senses_of_form)


def _cases(words: Sequence[str]) -> list[tuple[int, ...]]:
    """A word matches in any case, except those that belong to a twin: 'Apple' beside 'apple'.

    Where either of those two could open a sentence, neither has the occurrence.
    """
    tokens = Tokens(words)
    own = tokens.cases(tokens.context_starts[:-1], tokens.context_starts[1:] - 1).tolist()
    present = defaultdict(set)
    for word, case in zip(words, own, strict=True):
        present[as_scanned(word)].add(case)

    def cases(case: int, twins: set[int]) -> tuple[int, ...]:
        spare = set(CASES) - twins - ({OPENING} if twins >= {LOWER, CAPITALISED} else set())
        return tuple(sorted({case, *(spare if case == min(twins) else ())}))

    return [cases(case, present[as_scanned(word)]) for word, case in zip(words, own, strict=True)]


def _senses_of_forms(build_keys: BuildKeys, morphology: Morphology) -> dict[str, list[int]]:
    numbers = {sense.key: number for number, sense in enumerate(build_keys.senses)}
    lemmas = dict.fromkeys(sense.lemma.lower() for sense in build_keys.senses)
    found: dict[str, dict[int, None]] = defaultdict(dict)
    for form in (*lemmas, *(other for lemma in lemmas for other in morphology.spellings(lemma)), *build_keys.forms):
        readings = morphology.readings(form)
        inside = [sense for sense in readings if sense.key in numbers]
        # 'ground' is no evidence for 'grind' in a build that does not know 'ground' itself.
        mostly_ours = 2 * sum(sense.tag_count for sense in inside) >= sum(sense.tag_count for sense in readings)
        if inside and (mostly_ours or form in lemmas) and form not in FUNCTION_WORDS:
            found[as_scanned(form)] |= dict.fromkeys(numbers[sense.key] for sense in inside)
    return {form: list(senses) for form, senses in found.items()}
