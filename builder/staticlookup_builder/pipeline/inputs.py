"""Everything that a build reads, opened and checked before any long work starts."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import torch

from staticlookup import InputError
from staticlookup._files.word_lists import read_glossary, read_word_list, read_word_values
from staticlookup._sources.vector_files.reading import read_vectors
from staticlookup._store.data import LEVELS, Part
from staticlookup_builder.corpus.stream import Corpus
from staticlookup_builder.lexicon.vocabulary import Glossary, Morphology, morphology_of
from staticlookup_builder.lexicon.wordnet import WordNet, find_semcor, load_wordnet
from staticlookup_builder.recipe import WORDNET_CORPUS, Recipe, assigns_senses, common_words_of, has_wordnet_levels
from staticlookup_builder.refine.chain import check_steps, parse_steps
from staticlookup_builder.refine.step import Outline, Step
from staticlookup_builder.runtime.devices import resolve_device
from staticlookup_builder.runtime.progress import note
from staticlookup_builder.teacher.choose import check_precision
from staticlookup_builder.teacher.model import Model


class PublishedSenses(NamedTuple):
    vectors: Part
    model: Model
    layers: tuple[int, ...]


@dataclass(frozen=True)
class Inputs:
    recipe: Recipe
    corpus: Corpus
    listed_words: list[str]  # of `vocab`, `word_counts` and `glossary`
    word_counts: dict[str, float]
    glossary: Glossary
    wordnet: WordNet | None
    semcor: Path | None
    model: Model
    layers: tuple[int, ...]
    device: torch.device
    published_senses: PublishedSenses | None
    steps: list[Step]

    @property
    def morphology(self) -> Morphology | None:
        return morphology_of(self.wordnet) if self.wordnet else None


def open_inputs(
    recipe: Recipe, device: str | torch.device = "auto", texts: list[str] | None = None, skip: Path | None = None
) -> Inputs:
    """`texts` join the recipe's corpus, and the folder `skip` is no part of it."""
    if not recipe.corpus and texts is None and (recipe.contexts or common_words_of(recipe) or recipe.phrases):
        raise InputError(
            "no corpus: give --corpus PATH (in Python, corpus= or texts=), "
            "or --vocab FILE --contexts 0 to build from the words alone"
        )
    if isinstance(recipe.vocab, str):
        listed_words = read_word_list(Path(recipe.vocab), note) if recipe.vocab else []
    else:
        listed_words = read_word_list(recipe.vocab)
    word_counts = read_word_counts(Path(recipe.word_counts)) if recipe.word_counts else {}
    definitions = read_glossary(Path(recipe.glossary)) if recipe.glossary else {}
    listed_words = list(dict.fromkeys([*listed_words, *word_counts, *definitions]))
    wordnet_folder = Path(recipe.wordnet) if recipe.wordnet else None
    steps = parse_steps(recipe.steps, recipe.without, wordnet=wordnet_folder)
    chosen_device = resolve_device(device)
    needs_wordnet = has_wordnet_levels(recipe) or recipe.wordnet_lemmas or WORDNET_CORPUS in recipe.corpus
    wordnet = load_wordnet(wordnet_folder) if needs_wordnet else None
    corpus = Corpus(recipe, wordnet, texts, skip)

    model = Model(recipe.model, recipe.revision, recipe.prompt, recipe.text_pooling)
    named = recipe.layers or model.default_layers
    recipe, layers = recipe.model_copy(update={"layers": named}), model.resolve_layers(named)  # the table records them
    check_precision(recipe.precision, model, layers, chosen_device)
    if recipe.remove_top + max(recipe.dimensions, 1) > model.width:
        raise InputError(
            f"remove_top = {recipe.remove_top} and dimensions = {recipe.dimensions} "
            f"do not fit the {model.width} dimensions of {model.source}"
        )
    extras = [name for name, kept in (("contexts", recipe.keep_contexts), ("sentences", recipe.keep_sentences)) if kept]
    parts = dict.fromkeys(LEVELS[level] for level in recipe.levels)
    check_steps(steps, Outline(recipe.dimensions or model.width, parts, extras=extras))

    published = _open_published_senses(recipe) if recipe.sense_vectors and assigns_senses(recipe) else None
    semcor = find_semcor() if recipe.semcor and assigns_senses(recipe) else None
    vocabulary = listed_words, word_counts, Glossary(definitions)
    return Inputs(recipe, corpus, *vocabulary, wordnet, semcor, model, layers, chosen_device, published, steps)


def _open_published_senses(recipe: Recipe) -> PublishedSenses:
    model = Model(recipe.sense_model)
    layers = model.resolve_layers(recipe.sense_layers)
    part = read_vectors(Path(recipe.sense_vectors))
    if part.matrix.shape[1] % model.width:
        raise InputError(
            f"{recipe.sense_vectors} has {part.matrix.shape[1]} dimensions, "
            f"which is no multiple of the {model.width} of {model.source}; name the encoder that the vectors live in"
        )
    if not any("%" in key for key in part.keys):
        raise InputError(
            f"{recipe.sense_vectors}: expected sense keys such as 'bank%1:17:01::', found {part.keys[0]!r}"
        )
    return PublishedSenses(part, model, layers)


def read_word_counts(path: Path) -> dict[str, float]:
    """The counts of a repeated word add up."""
    sheet, words, column = read_word_values(path, ("count", "frequency", "freq", "occurrences"), numeric=True)
    sheet.check_decimal_marks([column])
    counts: dict[str, float] = defaultdict(float)
    for word, row in zip(words, sheet.rows, strict=True):
        if (value := sheet.number(row, column, "a count")) < 0 or "," in row.cells[column]:
            raise sheet.error(row, f"expected a count with no sign or comma, found {row.cells[column]!r:.80}")
        counts[word] += value
    if not any(counts.values()):
        raise InputError(f"{path} counts no word")
    return dict(counts)
