"""From the teacher's vectors to a table: a blended row for each key, in order, with its columns and provenance."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from staticlookup._maths.linalg import (
    Affine,
    Array,
    Floats,
    blocks,
    fit_spectrum,
    row_norms,
    spread_sample,
    unit,
)
from staticlookup._store.data import LEVELS, Part, TableData
from staticlookup_builder.corpus.sampling import Sample
from staticlookup_builder.corpus.stream import IN_MEMORY
from staticlookup_builder.lexicon.inflect import FUNCTION_WORDS
from staticlookup_builder.lexicon.vocabulary import BuildKeys, Glossary, letters
from staticlookup_builder.lexicon.wordnet import Sense, WordNet
from staticlookup_builder.pipeline.encode import Encoded, Means, steady_mean
from staticlookup_builder.pipeline.inputs import Inputs
from staticlookup_builder.pipeline.plan import Plan
from staticlookup_builder.recipe import WORDNET_CORPUS, Recipe
from staticlookup_builder.runtime.ragged import Ragged, pack_lines
from staticlookup_builder.teacher.shard import RowStatistics, regroup

# A phrase repeats its words' meaning, so it must be commoner to be worth a place among their neighbours.
_PHRASE_FACTOR = 4
_TAG_WORTH = 3
SAME_MEANING = 0.6  # the cosine of two spellings

_SYNSETS_PER_WORD = 5
# 'building' is mostly itself, however common the verb 'build' is.
_INFLECTION_SHARE = 0.1
# A glossary's definitions of a word count for as much as three senses that were never tagged.
_GLOSSARY_WEIGHT = 3

_FITTED_ROWS = 25_000
_FEWEST_TO_FIT = 2_000
_PIECE_PENALTY = 2
_SWEEPS, _STEP = 4, 0.6
# Case variants part fully from the first cosine down, and not at all from the second up: 'King' is a king.
_DIFFERENT, _ALIKE = 0.7, 0.9
_PARTING = 0.45


def assemble(inputs: Inputs, plan: Plan, encoded: Encoded, backend: str, transform: Affine | None = None) -> TableData:
    """`transform` is fitted on the first level, the words if they are built, unless it is given."""
    recipe, means = inputs.recipe, encoded.means
    parts = {}
    orders: dict[str, Array] = {}
    words = plan.build_keys.words
    frequency, minor = _commonness(words, plan.sample, inputs.word_counts), np.zeros(len(words), bool)
    for level in (level for level in LEVELS if level in recipe.levels and (level == "word" or plan.build_keys.senses)):
        sources = sources_of(level, plan, encoded, inputs)
        counts = sources["contexts"].counts
        if level == "word":
            vectors = _blend_words(sources, means, words, frequency, inputs)
        else:
            vectors = _blend(level, sources, means, recipe)
        del sources
        transform = transform or _fit_postprocessing(vectors, recipe)
        vectors = transform(vectors)
        if level == "word" and recipe.minor_below:
            minor = _minor_words(plan.build_keys, frequency, vectors, recipe.minor_below)
        orders = orders or _key_orders(plan.build_keys, frequency, minor)  # the words come first, so `minor` is settled
        parts[LEVELS[level]] = _level(level, vectors, counts, minor, plan, inputs).select(orders[level])
        del vectors
    assert transform is not None

    if plan.pieces:
        parts["pieces"] = Part(plan.pieces, transform(_single("word.alone", encoded.pieces.vectors, means, recipe)))
    if forms := plan.build_keys.forms:
        lemmas = ["\t".join(f"{pos}:{lemma}" for pos, lemma in analyses) for analyses in forms.values()]
        parts["forms"] = Part(list(forms), None, texts={"lemmas": lemmas})
    extras = _kept(plan, encoded, recipe, transform, orders["word"])
    extras["transform"] = {"matrix": transform.matrix, "shift": transform.shift, "background": means.background}
    extras["transform"] |= {f"mean.{source}": mean for source, mean in means.fitted.items()}
    return TableData(parts, _about(inputs, plan, backend), extras).with_coverage()


def sources_of(level: str, plan: Plan, encoded: Encoded, inputs: Inputs) -> dict[str, RowStatistics]:
    """Gives a row to each of the level's keys, from each source that it has."""
    build_keys, aggregation = plan.build_keys, inputs.recipe.aggregation
    of_senses = encoded.contexts[plan.targets.first_lemma :]
    if level == "word":
        contexts = encoded.contexts[: len(build_keys.words)]
        glosses = _glosses_of_words(build_keys, inputs.glossary, encoded)
        sources = {"alone": encoded.alone, "embedding": encoded.embeddings, "contexts": contexts, "glosses": glosses}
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
    mixture = csr_array((weights, (words, glosses)), (len(build_keys.words), len(vectors)), np.float32)
    return RowStatistics(mixture @ vectors, np.diff(mixture.indptr))


def _blend(
    level: str, sources: dict[str, RowStatistics], means: Means, recipe: Recipe, trust: Floats | float = 1
) -> Floats:
    """With `centre`, a unit sum of the sources, each centred and of unit length; without, their weighted mean.

    `trust` scales the weight of the word alone.
    """
    full = {
        "embedding": recipe.embedding_weight,
        "alone": recipe.alone_weight,
        "glosses": recipe.gloss_weight,
        "examples": recipe.example_weight,
        "contexts": recipe.context_weight,
    }
    weights = {}
    for name, rows in sources.items():
        # A mean of few occurrences is noisy, so it earns its weight as they add up.
        half = recipe.half_weight_contexts if name in ("contexts", "examples") else 0
        weights[name] = np.asarray(full[name] * rows.counts / (rows.counts + half).clip(1e-9), np.float32)
    if "alone" in weights:
        weights["alone"] *= trust
    # Every key gets a row: one that no weighted source knows falls back on the model's view of it alone.
    fallback = "alone" if level == "word" else "glosses"
    weights[fallback] += sum(weights.values()) == 0
    total = np.zeros_like(sources[fallback].vectors)
    for name, rows in sources.items():
        if weights[name].any():
            vectors = means.standardised(f"{level}.{name}", rows) if recipe.centre else rows.vectors
            total += weights[name][:, None] * vectors
    return unit(total) if recipe.centre else np.asarray(total / np.sum(list(weights.values()), axis=0)[:, None])


def _blend_words(
    sources: dict[str, RowStatistics], means: Means, words: list[str], commonness: Array, inputs: Inputs
) -> Floats:
    recipe, tokenizer = inputs.recipe, inputs.model.tokenizer
    trust = trust_in_word_alone(words, commonness) if recipe.names else np.ones(len(words), np.float32)
    if inputs.glossary.entries:
        trust *= tokenizer.reads(words)  # all emoji are one unknown token
    vectors = _blend("word", sources, means, recipe, trust)
    if recipe.unspell and "glosses" in sources:
        pieces = tokenizer.ids([tokenizer.word_prefix + word for word in words])
        remove_pieces(vectors, words, pieces, sources["glosses"], recipe.unspell)
    if recipe.names:
        separate_case_variants(vectors, words, commonness)
    return vectors


def _single(source: str, vectors: Floats, means: Means, recipe: Recipe) -> Floats:
    """Puts vectors that have one source, such as pieces and kept contexts, in the space of the blends."""
    return means.standardised(source, RowStatistics(vectors, np.ones(len(vectors)))) if recipe.centre else vectors


def remove_pieces(
    vectors: Floats, words: Sequence[str], pieces: list[list[int]], glosses: RowStatistics, weight: float
) -> None:
    """Works in place. A model that reads 'Cathar' as cat + har puts it near 'cat'.

    What the words with a piece have in common, beyond what their glosses explain, is that piece's doing. It is learned
    by ridge regression from the words that have glosses, and taken from every word that the model splits.
    """
    split = np.flatnonzero([word.isalnum() and len(ids) > 1 for word, ids in zip(words, pieces, strict=True)])
    known = np.flatnonzero(glosses.counts[split])
    if len(known) < _FEWEST_TO_FIT:
        return
    lengths = np.array([len(pieces[row]) for row in split])
    shares = np.repeat(lengths**-0.5, lengths).astype(np.float32)
    made_of = csr_array((shares, np.concatenate([pieces[row] for row in split]), np.append(0, lengths.cumsum())))

    meanings, rows, design = unit(glosses.vectors[split[known]]), vectors[split[known]], made_of[known]
    sample = spread_sample(len(known), _FITTED_ROWS)
    unexplained = rows - Affine.fit(meanings[sample], rows[sample], penalty=0.01)(meanings)
    steps = _STEP / (design.power(2).sum(axis=0) + _PIECE_PENALTY).astype(np.float32)[:, None]
    effects = np.zeros((design.shape[1], vectors.shape[1]), np.float32)
    for _ in range(_SWEEPS):
        effects += steps * (design.T @ (unexplained - design @ effects) - _PIECE_PENALTY * effects)
    for block in blocks(len(split)):
        before = vectors[split[block]]
        vectors[split[block]] = unit(before - weight * (made_of[block] @ effects)) * row_norms(before)[:, None]


def trust_in_word_alone(words: Sequence[str], frequency: Array) -> Floats:
    """A model that ignores case has one idea of 'china' and 'China', and it is mostly of the commoner."""
    trust = np.ones(len(words), np.float32)
    for rows in _case_variants(words):
        trust[rows] = (frequency[rows] + 1) / (frequency[rows].max() + 1)
    return np.sqrt(trust)


def separate_case_variants(vectors: Floats, words: Sequence[str], frequency: Array) -> None:
    """In place, moves words that differ in case and in meaning further apart, since their pieces draw them together.

    A word moves little for a much rarer variant: 'Berlin' owes nothing to the carriage.
    """
    for rows in _case_variants(words):
        own = unit(vectors[rows])
        parting = _PARTING * ((_ALIKE - own @ own.T) / (_ALIKE - _DIFFERENT)).clip(0, 1) / (len(rows) - 1)
        seen = frequency[rows] + 1
        parting *= np.sqrt(seen / seen[:, None]).clip(max=1).astype(np.float32)
        away = parting.sum(axis=1)[:, None] * own - parting @ own
        vectors[rows] = unit(own + away) * row_norms(vectors[rows])[:, None]


def _case_variants(words: Sequence[str]) -> Iterator[list[int]]:
    groups = defaultdict(list)
    for row, word in enumerate(words):
        groups[word.lower()].append(row)
    return (rows for rows in groups.values() if len(rows) > 1)


def _fit_postprocessing(vectors: Floats, recipe: Recipe) -> Affine:
    if recipe.remove_top or recipe.dimensions or recipe.power != 1:
        return fit_spectrum(vectors, drop=recipe.remove_top, dimensions=recipe.dimensions or None, power=recipe.power)
    origin = np.zeros(vectors.shape[1], np.float32)
    mean = steady_mean(vectors, len(vectors), origin) if recipe.centre else origin
    return Affine(np.eye(len(mean), dtype=np.float32), -mean)


def _commonness(words: Sequence[str], sample: Sample, word_counts: Mapping[str, float]) -> Array:
    """Each word's occurrences in the corpus or, if more, as many as its share of `word_counts` would give it there."""
    frequency = sample.frequency[: len(words)]
    if not word_counts:
        return frequency
    total = sum(word_counts.values())
    scale = (int(sample.corpus_words[0]) or total) / total
    return np.asarray(np.maximum(frequency, scale * np.array([word_counts.get(word, 0) for word in words])))


def _minor_words(build_keys: BuildKeys, frequency: Array, vectors: Floats, fewest: int) -> Array:
    """Hides from neighbours the rare words, and those that only repeat another in other case or spacing."""
    words = build_keys.words
    entries = zip(words, build_keys.readings, frequency.tolist(), strict=True)
    minor = np.array([_is_rare(*entry, fewest) for entry in entries])
    spellings: dict[str, list[int]] = defaultdict(list)
    for row in sorted(np.flatnonzero(~minor).tolist(), key=lambda i: (not words[i].islower(), -frequency[i])):
        earlier = spellings[letters(words[row])]
        if earlier and (unit(vectors[earlier]) @ unit(vectors[row])).max() > SAME_MEANING:
            minor[row] = True
        else:
            earlier.append(row)
    return minor


def _is_rare(word: str, senses: list[Sense], frequency: float, fewest: int) -> bool:
    first, *others = word.lower().replace("-", " ").split() or [word]
    if others:
        # Most occurrences of 'run for' or 'good and' are no phrase at all.
        return frequency < _PHRASE_FACTOR * fewest or not FUNCTION_WORDS.isdisjoint([first, others[-1]])
    # An encyclopaedia has few giggles or sneezes; WordNet's tagged text shows such words to be everyday ones.
    tags = sum(sense.tag_count for sense in senses if sense.lemma == word)
    return frequency * (1 + _TAG_WORTH * tags) < fewest


def _key_orders(build_keys: BuildKeys, frequency: Array, minor: Array) -> dict[str, Array]:
    """By level. Senses go lemma by lemma in the order of the words that read as them, and synsets by their senses."""
    words = np.lexsort((-frequency, minor))
    lemmas = dict.fromkeys(sense.lemma.lower() for word in words.tolist() for sense in build_keys.readings[word])
    rank = {lemma: place for place, lemma in enumerate(lemmas)}
    senses = np.argsort([rank.get(sense.lemma.lower(), len(rank)) for sense in build_keys.senses], kind="stable")
    synsets = np.argsort(np.unique(build_keys.synset_of_senses[senses], return_index=True)[1])
    return {"word": words, "sense": senses, "concept": synsets, "synset": synsets}


def _level(level: str, vectors: Floats, counts: Array, minor: Array, plan: Plan, inputs: Inputs) -> Part:
    build_keys, numbers = plan.build_keys, {"count": counts}
    if level == "word":
        if inputs.corpus.name:
            numbers["frequency"] = plan.sample.frequency[: len(build_keys.words)]
        if inputs.recipe.minor_below:
            numbers["minor"] = minor.astype(np.uint8)
        if inputs.recipe.minor_below and (requested := set(inputs.listed_words)):
            numbers["listed"] = np.array([word in requested for word in build_keys.words], np.uint8)
        words = Part(build_keys.words, vectors, numbers)
        tags = ([sense.pos for sense in senses] for senses in build_keys.readings)
        return words.with_parts_of_speech(tags) if build_keys.senses else words

    wordnet = inputs.wordnet
    assert wordnet is not None
    if level == "sense":
        texts: dict[str, Sequence[str]] = {"synset": [sense.synset for sense in build_keys.senses]}
        if "synset" not in inputs.recipe.levels:
            texts["gloss"] = [wordnet.synsets[sense.synset].definition for sense in build_keys.senses]
        numbers["prior"] = np.array([sense.tag_count for sense in build_keys.senses])
        return Part([sense.key for sense in build_keys.senses], vectors, numbers, texts)
    names = [synset.name for synset in build_keys.synsets]
    if level == "concept":
        lemmas = ["\t".join(sense.lemma for sense in concept) for concept in build_keys.concepts]
        return Part(names, vectors, numbers, {"lemmas": lemmas})
    columns, texts = wordnet_columns(wordnet, names)
    return Part(names, vectors, numbers | columns, texts)


def wordnet_columns(wordnet: WordNet, names: Sequence[str]) -> tuple[dict[str, Array], dict[str, Sequence[str]]]:
    """The columns of numbers and of text that describe these synsets."""
    synsets = [wordnet.synsets[name] for name in names]
    numbers = {"category": np.array([int(synset.senses[0].split(":")[-4]) for synset in synsets])}
    if wordnet.has_princeton_offsets:
        numbers["offset"] = np.array([synset.offset for synset in synsets])
    return numbers, {
        "gloss": [synset.definition for synset in synsets],
        "lemmas": ["\t".join(wordnet.lemmas_of(name)) for name in names],
        "hypernyms": ["\t".join(synset.hypernyms) for synset in synsets],
    }


def _kept(plan: Plan, encoded: Encoded, recipe: Recipe, transform: Affine, order: Array) -> dict[str, dict[str, Array]]:
    sample, occurrences = plan.sample, plan.kept_occurrences

    def stored(source: str, vectors: Floats) -> Array:
        return transform(_single(source, vectors, encoded.means, recipe)).astype(np.float16)

    extras = {}
    if recipe.keep_contexts:
        texts, text_of = np.unique(sample.text[occurrences], return_inverse=True)
        extras["contexts"] = {
            "vectors": stored("word.contexts", encoded.kept[: len(occurrences)]),
            "words": np.argsort(order)[sample.target[occurrences]].astype(np.int32),
            "lines": text_of.astype(np.int32),
            "text": pack_lines(sample.texts[i] for i in texts),
        }
    if recipe.keep_sentences:
        extras["sentences"] = {
            "vectors": stored("sentences", encoded.kept[len(occurrences) :]),
            "text": pack_lines(sample.texts),
        }
    return extras


def _about(inputs: Inputs, plan: Plan, backend: str) -> dict[str, Any]:
    recipe, model = inputs.recipe, inputs.model
    sources: dict[str, object] = {
        "wordnet-glosses": plan.build_keys.senses,
        "glossary": inputs.glossary.entries,
        "semcor": inputs.semcor,
        "published-sense-vectors": inputs.published_senses,
    }
    tuning = getattr(model.config, "staticlookup_steps", [])  # what `builder lexfit` did to the model
    sources |= {name: True for step in tuning for name in step["knowledge"]}
    about: dict[str, Any] = {
        "builder": version("staticlookup-builder"),
        "recipe": _portable(recipe, inputs),
        "model": {"id": model.name, "revision": model.revision, "licence": model.licence, "backend": backend},
        "corpus": inputs.corpus.digests,
        "knowledge": [name for name, source in sources.items() if source],
        "steps": list(tuning),
    }
    if inputs.corpus.name:
        about["corpus_words"] = int(plan.sample.corpus_words[0])
    if recipe.names:
        about["names"] = True
    if inputs.wordnet:
        about["wordnet"] = inputs.wordnet.described()
    return about


def _portable(recipe: Recipe, inputs: Inputs) -> dict[str, Any]:
    """The settings with files by their names only, since a table may be published. Steps have their own record."""
    settings = recipe.model_dump(mode="json", exclude={"steps", "without", "wordnet"})
    settings["corpus"] = [source if source == WORDNET_CORPUS else Path(source).name for source in recipe.corpus]
    return settings | {
        "vocab": Path(recipe.vocab).name if isinstance(recipe.vocab, str) else IN_MEMORY,
        **{key: Path(settings[key]).name for key in ("word_counts", "glossary", "sense_vectors")},
        "model": inputs.model.name,
        "prompt": inputs.model.reading.prompt,
        "text_pooling": inputs.model.reading.text_pooling,
        "sense_model": inputs.published_senses.model.name if inputs.published_senses else "",
    }
