"""Sorting what the model gave into the sources of each level."""

import numpy as np
from scipy import sparse

from staticlookup_builder.lexicon.build_keys import BuildKeys
from staticlookup_builder.pipeline.encode.encoding import Encoded
from staticlookup_builder.pipeline.plan.plan import Plan
from staticlookup_builder.recipe import Aggregation
from staticlookup_builder.runtime.ragged import Ragged
from staticlookup_builder.teacher.merge import RowStatistics, regroup

_SYNSETS_PER_WORD = 5
# 'building' is mostly itself, however common the verb 'build' is.
_INFLECTION_SHARE = 0.1


def sources_of(level: str, plan: Plan, encoded: Encoded, aggregation: Aggregation) -> dict[str, RowStatistics]:
    """A row to each of the level's keys, from each source that it has."""
    build_keys = plan.build_keys
    of_senses = encoded.contexts[plan.targets.first_lemma :]
    if level == "word":
        sources = {
            "alone": encoded.alone,
            "embedding": encoded.embeddings,
            "contexts": encoded.contexts[: len(build_keys.words)],
        }
        sources["glosses"] = _glosses_of_words(build_keys, encoded.glosses)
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


def _glosses_of_words(build_keys: BuildKeys, glosses: RowStatistics) -> RowStatistics:
    """The mean of each word's commonest synsets, weighted by the root of how often each was tagged."""
    rows = build_keys.synset_rows
    words, synsets, weights = [], [], []
    for number, (word, senses) in enumerate(zip(build_keys.words, build_keys.readings, strict=True)):
        own = [sense.lemma.lower() == word.lower() for sense in senses]
        tags = [
            (sense.tag_count + 1) * (1 if is_own or not any(own) else _INFLECTION_SHARE)
            for sense, is_own in zip(senses, own, strict=True)
        ]
        best = sorted(range(len(senses)), key=lambda i: -tags[i])[:_SYNSETS_PER_WORD]
        total = sum(tags[i] ** 0.5 for i in best)
        words += [number] * len(best)
        synsets += [rows[senses[i].synset] for i in best]
        weights += [tags[i] ** 0.5 / total for i in best]
    mixture = sparse.csr_array((weights, (words, synsets)), shape=(len(build_keys.words), len(rows)), dtype=np.float32)
    return RowStatistics(mixture @ glosses.vectors, np.diff(mixture.indptr))
