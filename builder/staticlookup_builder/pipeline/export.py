"""A build's rows, with their keys in order, their columns and their provenance, as a table."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from staticlookup._maths.linalg import Affine, Array, Floats, unit
from staticlookup._store.data import LEVELS, Part, TableData
from staticlookup_builder.corpus.sampling import Sample
from staticlookup_builder.corpus.stream import IN_MEMORY
from staticlookup_builder.lexicon.inflect import FUNCTION_WORDS
from staticlookup_builder.lexicon.vocabulary import BuildKeys, letters
from staticlookup_builder.lexicon.wordnet import Sense
from staticlookup_builder.pipeline.assemble import blend, blend_words, fit_postprocessing, single, sources_of
from staticlookup_builder.pipeline.encode import Encoded
from staticlookup_builder.pipeline.inputs import Inputs
from staticlookup_builder.pipeline.plan import Plan
from staticlookup_builder.recipe import WORDNET_CORPUS, Recipe
from staticlookup_builder.runtime.ragged import pack_lines

# A phrase repeats its words' meaning, so it must be commoner to be worth a place among their neighbours.
_PHRASE_FACTOR = 4
_TAG_WORTH = 3
SAME_MEANING = 0.6  # the cosine of two spellings


def commonness(words: Sequence[str], sample: Sample, word_counts: Mapping[str, float]) -> Array:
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


def assemble(inputs: Inputs, plan: Plan, encoded: Encoded, backend: str, transform: Affine | None = None) -> TableData:
    """`transform` is fitted on the first level, the words if they are built, unless it is given."""
    recipe, means = inputs.recipe, encoded.means
    parts = {}
    orders: dict[str, Array] = {}
    words = plan.build_keys.words
    frequency, minor = commonness(words, plan.sample, inputs.word_counts), np.zeros(len(words), bool)
    for level in (level for level in LEVELS if level in recipe.levels and (level == "word" or plan.build_keys.senses)):
        sources = sources_of(level, plan, encoded, inputs)
        counts = sources["contexts"].counts
        if level == "word":
            vectors = blend_words(sources, means, words, frequency, inputs)
        else:
            vectors = blend(level, sources, means, recipe)
        del sources
        transform = transform or fit_postprocessing(vectors, recipe)
        vectors = transform(vectors)
        if level == "word" and recipe.minor_below:
            minor = _minor_words(plan.build_keys, frequency, vectors, recipe.minor_below)
        orders = orders or _key_orders(plan.build_keys, frequency, minor)  # the words come first, so `minor` is settled
        parts[LEVELS[level]] = _level(level, vectors, counts, minor, plan, inputs).select(orders[level])
        del vectors
    assert transform is not None

    if plan.pieces:
        parts["pieces"] = Part(plan.pieces, transform(single("word.alone", encoded.pieces.vectors, means, recipe)))
    if forms := plan.build_keys.forms:
        lemmas = ["\t".join(f"{pos}:{lemma}" for pos, lemma in analyses) for analyses in forms.values()]
        parts["forms"] = Part(list(forms), None, texts={"lemmas": lemmas})
    extras = _kept(plan, encoded, recipe, transform, orders["word"])
    extras["transform"] = {"matrix": transform.matrix, "shift": transform.shift, "background": means.background}
    extras["transform"] |= {f"mean.{source}": mean for source, mean in means.fitted.items()}
    return TableData(parts, _about(inputs, plan, backend), extras).with_coverage()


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
    if wordnet.has_princeton_offsets:
        numbers["offset"] = np.array([synset.offset for synset in build_keys.synsets])
    glosses = [synset.definition for synset in build_keys.synsets]
    lemmas = ["\t".join(wordnet.lemmas_of(name)) for name in names]
    return Part(names, vectors, numbers, {"gloss": glosses, "lemmas": lemmas})


def _kept(plan: Plan, encoded: Encoded, recipe: Recipe, transform: Affine, order: Array) -> dict[str, dict[str, Array]]:
    sample, occurrences = plan.sample, plan.kept_occurrences

    def stored(source: str, vectors: Floats) -> Array:
        return transform(single(source, vectors, encoded.means, recipe)).astype(np.float16)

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
