"""Adding words and phrases to a table, in its own space, with its rows left as they are."""

import math
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from staticlookup import InputError, Table
from staticlookup._arrays import unit
from staticlookup._editing.cutting import append_rows
from staticlookup._editing.history import record_step
from staticlookup._editing.mapping import map_table
from staticlookup._editing.target import check_target
from staticlookup._editing.write import write_table
from staticlookup._format.data import LEVELS, TableData
from staticlookup._format.provenance import wordnet_version
from staticlookup._maths.rows import fit_affine
from staticlookup._maths.spectrum import Affine
from staticlookup._sources.opening import open_stored
from staticlookup_builder.pipeline.assemble.export import assemble
from staticlookup_builder.pipeline.encode.centring import Means
from staticlookup_builder.pipeline.encode.encoding import encode_plan, pinned_encoder
from staticlookup_builder.pipeline.evidence import evidence_name, evidence_of
from staticlookup_builder.pipeline.inputs import Inputs, open_inputs
from staticlookup_builder.pipeline.plan.plan import make_plan
from staticlookup_builder.pipeline.run import open_work
from staticlookup_builder.recipe import Recipe, load_recipe

# For a table from another model: how many of its words are encoded to learn the map into its space.
_BRIDGE_WORDS = (200, 10_000)
_BRIDGE_PENALTY = 0.1
# What the first build read or kept has no bearing on the new rows.
_NOT_INHERITED = {
    "corpus": [], "common_words": 0, "wordnet_lemmas": False, "sense_vectors": "", "sense_model": "",
    "names": False, "phrases": 0, "context_tokens": 0, "minor_below": 0, "unspell": 0,
    "precision": "auto", "remove_top": 0, "dimensions": 0, "power": 1, "pieces": 0, "keep_contexts": 0,
    "keep_sentences": False,
}  # fmt: skip


class Extended(NamedTuple):
    added: dict[str, int]  # keys, by part
    with_contexts: int
    already_there: int
    bridge_cosine: float | None  # on held-out words, where a map had to be learned


def extend(
    source: str, out: Path, flags: dict[str, Any], device: str = "auto", work_folder: Path | None = None
) -> Extended:
    stored = open_stored(source)
    check_target(out, stored.folder)
    work, known = open_work(out, work_folder), Table(stored).words
    table = stored.read()
    inputs = open_inputs(_recipe_for(table, flags), device)
    # A table with names knows 'paris' as 'Paris', and a new row would displace that one.
    if not (words := [word for word in inputs.listed_words if word not in known]):
        raise InputError(f"every word of {flags['vocab']} is in {source} already")
    _check_wordnet(table, inputs)
    space = _own_space(table, inputs)
    bridge = [] if space else _bridge_words(table, source)

    with work.locked():
        plan = make_plan(inputs, [*words, *bridge], work)
        encoder = pinned_encoder(inputs, plan, work)
        means, transform = space or (None, None)
        encoded = encode_plan(inputs, plan, encoder, work, means)
        built, bridge_cosine = assemble(inputs, plan, encoded, encoder.backend, transform), None
        if bridge:
            built, bridge_cosine = _bridged(built, table, set(words))
        extended = append_rows(table, built.parts)
        parts = extended.parts
        added = {name: count for name, part in parts.items() if (count := len(part.keys) - len(table.parts[name].keys))}
        findings = {"added": added} | ({"bridge_cosine": bridge_cosine} if bridge else {})
        settings = {"model": built.about["model"], "corpus": built.about["corpus"], "contexts": inputs.recipe.contexts}
        extended = record_step(extended, "extend", settings, built.about["knowledge"], affine=True, findings=findings)
        work.save(evidence_name(extended.about), evidence_of(plan, encoded.assigned))
        write_table(out, extended, dtype=stored.manifest.dtype, compact=stored.manifest.compact)
    with_contexts = np.count_nonzero(parts["words"].numbers["count"][len(known) :])
    return Extended(added, int(with_contexts), len(inputs.listed_words) - len(words), bridge_cosine)


def _recipe_for(table: TableData, flags: dict[str, Any]) -> Recipe:
    settings = table.about.get("recipe", {}) | _NOT_INHERITED
    # Prototypes are no WordNet senses, and a table from elsewhere has only words to learn a map from.
    levels = [level for level in settings.get("levels", []) if LEVELS[level] in table.parts]
    if "senses" in table.parts and "synset" not in table.parts["senses"].texts:
        levels = [level for level in levels if level != "sense"]
    settings["levels"] = levels or ["word"]
    settings["revision"] = ""
    settings["contexts"] = (settings.get("contexts") or Recipe().contexts) if flags.get("corpus") else 0
    return load_recipe(None, settings | flags)


def _check_wordnet(table: TableData, inputs: Inputs) -> None:
    version = wordnet_version(table.about)
    if inputs.wordnet and version not in (None, inputs.wordnet.version):
        raise InputError(f"the table was built on WordNet {version}, but the WordNet here is {inputs.wordnet.version}")


def _own_space(table: TableData, inputs: Inputs) -> tuple[Means, Affine] | None:
    """The means and the map of the table's build, if the model at hand gives the vectors that they were fitted to."""
    stored, recipe = table.extras.get("transform", {}), table.about.get("recipe", {})
    same_reading = all(
        inputs.recipe.model_dump(mode="json")[key] == recipe.get(key) for key in ("layers", "pooling", "centre")
    )
    if "background" not in stored or not same_reading or table.about["model"]["revision"] != inputs.model.revision:
        return None
    fitted = {name.removeprefix("mean."): mean for name, mean in stored.items() if name.startswith("mean.")}
    return Means(stored["background"], fitted), Affine(stored["matrix"], stored["shift"])


def _bridge_words(table: TableData, source: str) -> list[str]:
    fewest, most = _BRIDGE_WORDS
    words = [key for key in table.parts["words"].keys[: 5 * most] if key.isalpha() and len(key) < 40]
    if len(words) < fewest:
        raise InputError(
            f"{source} was not built with this model and these layers, so a map into its space must be learned; "
            f"that takes {fewest} words, and it has {len(words)}. Name its own model with --model"
        )
    stride = math.ceil(len(words) / most)
    return words[::stride]


def _bridged(built: TableData, table: TableData, new: set[str]) -> tuple[TableData, float]:
    """The new words by a ridge map into the table's space, and that map's mean cosine on held-out words."""
    words, old = built.parts["words"], table.parts["words"]
    position = {key: i for i, key in enumerate(old.keys)}
    is_new = np.array([key in new for key in words.keys])
    inputs, targets = words.matrix[~is_new], old.matrix[[position[key] for key in words.keys if key not in new]]
    held_out = np.arange(len(inputs)) % 10 == 0
    predicted = fit_affine(inputs[~held_out], targets[~held_out], _BRIDGE_PENALTY)(inputs[held_out])
    cosine = float((unit(predicted) * unit(targets[held_out])).sum(axis=1).mean())
    bridged = replace(built, parts={"words": words.select(np.flatnonzero(is_new))})
    return map_table(bridged, fit_affine(inputs, targets, _BRIDGE_PENALTY)), cosine
