"""Sorting what the model gave into the sources of each level."""

import numpy as np
from scipy import sparse

from staticlookup_builder.lexicon.build_keys import BuildKeys
from staticlookup_builder.lexicon.glossary import Glossary
from staticlookup_builder.pipeline.encode.encoding import Encoded
from staticlookup_builder.pipeline.inputs import Inputs
from staticlookup_builder.pipeline.plan.plan import Plan
from staticlookup_builder.runtime.ragged import Ragged
from staticlookup_builder.teacher.merge import RowStatistics, regroup

_SYNSETS_PER_WORD = 5
# 'building' is mostly itself, however common the verb 'build' is.
_INFLECTION_SHARE = 0.1
# A glossary's definitions of a word count for as much as three senses that were never tagged.
_GLOSSARY_WEIGHT = 3


def sources_of(level: str, plan: Plan, encoded: Encoded, inputs: Inputs) -> dict[str, RowStatistics]:
    """A row to each of the level's keys, from each source that it has."""
    build_keys, aggregation = plan.build_keys, inputs.recipe.aggregation
    of_senses = encoded.contexts[plan.targets.first_lemma :]
    if level == "word":
        sources = {
            "alone": encoded.alone,
            "embedding": encoded.embeddings,
            "contexts": encoded.contexts[: len(build_keys.words)],
        }
        sources["glosses"] = _glosses_of_words(build_keys, inputs.glossary, encoded)
        return {name: rows for name, rows in sources.items() if len(rows.counts)}
    if level == "sense":
        alone, glosses = encoded.lemmas[build_keys.lemma_of_senses], encoded.glosses[build_keys.synset_of_senses]
        return {"alone": alone, "glosses": glosses, "examples": encoded.examples, "contexts": of_senses}

    place = build_keys.lemma_rows
    members = (
        [synset.senses for synset in build_keys.synsets]
        if level == "synset"
        else [[sense.key for sense in concept] for concept in build_keys.concepts]
    )
    groups, rows = Ragged.of([[place[key] for key in keys] for keys in members]).expand(np.arange(len(members)))
    sources = {"alone": regroup(encoded.lemmas, rows, groups, len(members)), "glosses": encoded.glosses}
    if level == "concept":
        return sources | {"contexts": encoded.contexts[plan.targets.pool_of_concept]}
    by_synset = np.arange(len(build_keys.senses)), build_keys.synset_of_senses, len(members)
    return sources | {
        "examples": regroup(encoded.examples, *by_synset),
        "contexts": regroup(of_senses, *by_synset, aggregation),
    }


def _glosses_of_words(build_keys: BuildKeys, glossary: Glossary, encoded: Encoded) -> RowStatistics:
    """The mean of each word's definitions and commonest synsets, those by the root of how often each was tagged."""
    rows = build_keys.synset_rows
    words, glosses, weights = [], [], []
    for number, defined in enumerate(glossary.numbers_for(build_keys)):
        senses = build_keys.readings[number]
        own = [sense.lemma.lower() == build_keys.words[number].lower() for sense in senses]
        tags = [
            (sense.tag_count + 1) * (1 if is_own or not any(own) else _INFLECTION_SHARE)
            for sense, is_own in zip(senses, own, strict=True)
        ]
        best = sorted(range(len(senses)), key=lambda i: -tags[i])[:_SYNSETS_PER_WORD]
        shares = [tags[i] ** 0.5 for i in best] + [_GLOSSARY_WEIGHT / len(defined) for _ in defined]
        words += [number] * len(shares)
        glosses += [rows[senses[i].synset] for i in best] + [len(rows) + i for i in defined]
        weights += [share / sum(shares) for share in shares]
    vectors = np.concatenate([encoded.glosses.vectors, encoded.definitions.vectors])
    mixture = sparse.csr_array((weights, (words, glosses)), (len(build_keys.words), len(vectors)), np.float32)
    return RowStatistics(mixture @ vectors, np.diff(mixture.indptr))
