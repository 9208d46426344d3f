"""Adding words and phrases to a table, in its own space, or giving new rows to those that it has."""

import math
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from staticlookup import InputError, Table
from staticlookup._maths.linalg import Affine, unit
from staticlookup._store.data import LEVELS, Part, TableData
from staticlookup._store.read import StoredTable
from staticlookup._store.write import check_target, write_table
from staticlookup_builder.derive.row_check import RowCheck
from staticlookup_builder.pipeline.assemble import assemble
from staticlookup_builder.pipeline.encode import Means, encode_plan, pinned_encoder
from staticlookup_builder.pipeline.evidence import evidence_digests, inherit_evidence, store_evidence
from staticlookup_builder.pipeline.inputs import Inputs, open_inputs
from staticlookup_builder.pipeline.plan import Plan, make_plan
from staticlookup_builder.recipe import Recipe, load_recipe
from staticlookup_builder.refine.sentence_rows import with_rows_for_new_words
from staticlookup_builder.runtime.progress import note
from staticlookup_builder.runtime.work import open_work
from staticlookup_builder.teacher.model import Model

# For a table from another model: how many of its words are encoded to learn the map into its space.
_BRIDGE_WORDS = (200, 10_000)
_BRIDGE_PENALTY = 0.1
_LEAST_FOUND = 0.5  # the share of the held-out words that the map must put near their own rows
_NAMED = 200
# What the first build read or kept has no bearing on the new rows.
_NOT_INHERITED = {
    "corpus": [], "common_words": 0, "wordnet_lemmas": False, "sense_vectors": "", "sense_model": "",
    "names": False, "phrases": 0, "context_tokens": 0, "minor_below": 0, "unspell": 0,
    "precision": "auto", "remove_top": 0, "dimensions": 0, "power": 1, "pieces": 0, "keep_contexts": 0,
    "keep_sentences": False, "word_counts": "", "glossary": "", "sampling": "uniform",
}  # fmt: skip
# How the model was read for a table that does not say.
_BEFORE_PROMPTS = {"prompt": "", "text_pooling": "mean"}


def extend_table(
    stored: StoredTable,
    out: Path,
    flags: dict[str, Any],
    device: str,
    work_folder: Path | None,
    texts: list[str] | None,
    *,
    replacing: bool,
    dry_run: bool,
) -> None:
    if stored.language:
        raise InputError(
            f"{stored.folder} is the language {stored.language!r}, which is extended by making it again: give the new "
            "words to `builder language` with --dictionary or --corpus"
        )
    check_target(out, *stored.folders)
    table, known = stored.read(), Table(stored)
    inputs = open_inputs(recipe_for(table, flags, texts is not None), device, texts)
    # A table with names knows 'paris' as 'Paris', and a new row would displace that one.
    keys = {word: known.index_to_key[known.get_index(word)] for word in inputs.listed_words if word in known}
    words = list(dict.fromkeys(keys.get(word, word) for word in inputs.listed_words if replacing or word not in keys))
    if not words:
        raise InputError(f"every word to add is in {stored.folder} already; --replace gives them new rows")
    if keys and not replacing:
        note(f"Skipped, as the table has them (--replace gives them new rows): {_named(list(keys))}")
    if inputs.wordnet and (version := table.wordnet_version) not in (None, inputs.wordnet.version):
        raise InputError(f"the table was built on WordNet {version}, but the WordNet here is {inputs.wordnet.version}")
    space = own_space(table, inputs)
    bridge = [] if space else _bridge_words(table, stored.folder, set(words))

    with ExitStack() as stack:
        if dry_run and work_folder is None:
            work_folder = Path(stack.enter_context(TemporaryDirectory()), "work")
        stack.enter_context((work := open_work(out, work_folder)).locked())
        plan = _without_old_meanings(make_plan(inputs, [*words, *bridge], work), set(keys.values()))
        encoder = pinned_encoder(inputs, plan, work)
        means, transform = space or (None, None)
        encoded = encode_plan(inputs, plan, encoder, work, means)
        built, findings, check = assemble(inputs, plan, encoded, encoder.backend, transform), {}, RowCheck(known)
        if bridge:
            built, findings["bridge_cosine"] = _bridged(built, table, set(words), check)
        new = _sound_rows(built.parts["words"], check.poor_words(built.parts["words"], plan, inputs), check, dry_run)
        if dry_run:
            return
        extended, replaced = _with_words(table.with_rows(built.parts | {"words": new}), new, set(keys.values()))
        extended = with_rows_for_new_words(extended, len(table.parts["words"].keys), replaced)
        settings = {"model": built.about["model"], "corpus": built.about["corpus"], "contexts": inputs.recipe.contexts}
        found = {"affine": True, "findings": {"added": _added(table, extended), "replaced": len(replaced), **findings}}
        extended = extended.with_step("extend", settings, built.about["knowledge"], **found)
        inherit_evidence(stored.folder, table.about, work)
        evidence = store_evidence(work, plan, encoded.assigned, len(built.parts["words"].keys))
        extended.about["evidence"] = [*evidence_digests(table.about), evidence]
        manifest = stored.manifest
        write_table(out, extended, dtype=manifest.dtype, compact=manifest.compact, credits=stored.credits())
    note(f"New rows with contexts: {np.count_nonzero(new.numbers['count']):,} of {len(new.keys):,}.")


def _named(words: list[str]) -> str:
    more = f" and {len(words) - _NAMED:,} more" if len(words) > _NAMED else ""
    return ", ".join(words[:_NAMED]) + more


def _without_old_meanings(plan: Plan, replaced: set[str]) -> Plan:
    """WordNet's definitions would pull a word that the corpus uses in its own way back to where it was."""
    keys, seen = plan.build_keys, set(plan.sample.target.tolist())
    readings = [[] if row in seen and keys.words[row] in replaced else own for row, own in enumerate(keys.readings)]
    return replace(plan, build_keys=replace(keys, readings=readings))


def _sound_rows(words: Part, poor: set[str], check: RowCheck, is_shown: bool) -> Part:
    for word, near in zip(words.keys, check.neighbours(words), strict=True) if is_shown else ():
        note(f"{word}{' (poor)' if word in poor else ''}: {', '.join(near)}")
    advice = "give a corpus that uses them more, or learn them with `staticlookup adapt`"
    names = _named([word for word in words.keys if word in poor])
    if len(poor) == len(words.keys):
        raise InputError(f"the model gave only poor rows, so nothing is written: {names}; {advice}")
    if poor:
        note(f"Skipped, as the model gave them poor rows ({advice}): {names}")
    return words.select([row for row, word in enumerate(words.keys) if word not in poor])


def _with_words(table: TableData, new: Part, known: set[str]) -> tuple[TableData, list[int]]:
    """The `known` words among the `new` take their new rows. It also gives the positions of those."""
    words, new = table.parts["words"], new.select([row for row, word in enumerate(new.keys) if word in known])
    if not new.keys:
        return table, []
    position = {word: row for row, word in enumerate(words.keys)}
    rows, vectors, numbers = [position[word] for word in new.keys], words.matrix.copy(), dict(words.numbers)
    vectors[rows] = new.matrix
    for name, values in {"count": new.numbers["count"], "minor": 0}.items():
        if name in numbers:
            numbers[name] = numbers[name].astype(np.int64)
            numbers[name][rows] = values
    return replace(table, parts=table.parts | {"words": replace(words, vectors=vectors, numbers=numbers)}), rows


def _added(before: TableData, after: TableData) -> dict[str, int]:
    counts = {name: len(part.keys) - len(before.parts[name].keys) for name, part in after.parts.items()}
    return {name: count for name, count in counts.items() if count}


def recipe_for(table: TableData, flags: dict[str, Any], has_texts: bool) -> Recipe:
    settings = table.about.get("recipe", {}) | _NOT_INHERITED
    # Prototypes are no WordNet senses, and a table from elsewhere has only words to learn a map from.
    levels = [level for level in settings.get("levels", []) if LEVELS[level] in table.parts]
    if "senses" in table.parts and "synset" not in table.parts["senses"].texts:
        levels = [level for level in levels if level != "sense"]
    settings["levels"] = levels or ["word"]
    # The commit that built the table, since a branch may have moved on.
    model = table.about.get("model", {})
    settings["revision"] = model.get("revision", "") if flags.get("model") in (None, model.get("id")) else ""
    if model and Path(flags.get("model") or model["id"]).name == Path(model["id"]).name:
        settings = _BEFORE_PROMPTS | settings
    else:
        settings |= dict.fromkeys(_BEFORE_PROMPTS)  # another model reads in its own way
        # A model's folder may only have been renamed.
        if flags.get("model") and Model(str(flags["model"])).revision != model.get("revision"):
            settings.pop("layers", None)
    settings["contexts"] = (settings.get("contexts") or Recipe().contexts) if has_texts or flags.get("corpus") else 0
    return load_recipe(None, settings | flags)


def own_space(table: TableData, inputs: Inputs) -> tuple[Means, Affine] | None:
    """The means and the map of the table's build, if the model at hand gives the vectors that they were fitted to."""
    stored, recipe = table.extras.get("transform", {}), table.about.get("recipe", {})
    same_reading = all(
        inputs.recipe.model_dump(mode="json")[key] == recipe.get(key) for key in ("layers", "pooling", "centre")
    )
    was_read = {key: recipe.get(key, value) for key, value in _BEFORE_PROMPTS.items()}
    same_reading &= was_read.items() <= inputs.model.reading._asdict().items()
    # For such a table a decoder had no start token, either.
    same_reading &= "prompt" in recipe or not inputs.model.is_decoder
    if "background" not in stored or not same_reading or table.about["model"]["revision"] != inputs.model.revision:
        return None
    fitted = {name.removeprefix("mean."): mean for name, mean in stored.items() if name.startswith("mean.")}
    return Means(stored["background"], fitted), Affine(stored["matrix"], stored["shift"])


def _bridge_words(table: TableData, source: Path, wanted: set[str]) -> list[str]:
    fewest, most = _BRIDGE_WORDS
    words = [
        key for key in table.parts["words"].keys[: 5 * most] if key.isalpha() and len(key) < 40 and key not in wanted
    ]
    if len(words) < fewest:
        raise InputError(
            f"{source} was not built with this model and these layers, so a map into its space must be learned; "
            f"that takes {fewest} words, and it has {len(words)}. Name its own model with --model"
        )
    stride = math.ceil(len(words) / most)
    return words[::stride]


def _bridged(built: TableData, table: TableData, new: set[str], check: RowCheck) -> tuple[TableData, float]:
    """The new words by a ridge map into the table's space, and that map's mean cosine on held-out words."""
    words, old = built.parts["words"], table.parts["words"]
    position = {key: i for i, key in enumerate(old.keys)}
    is_new = np.array([key in new for key in words.keys])
    inputs, targets = words.matrix[~is_new], old.matrix[[position[key] for key in words.keys if key not in new]]
    held_out = np.arange(len(inputs)) % 10 == 0
    predicted = Affine.fit(inputs[~held_out], targets[~held_out], _BRIDGE_PENALTY)(inputs[held_out])
    cosine = float((unit(predicted) * unit(targets[held_out])).sum(axis=1).mean())
    if (found := check.fits(targets[held_out], predicted).mean()) < _LEAST_FOUND:
        raise InputError(
            f"a map from this model into the table's space puts only {found:.0%} of held-out words near their own "
            "rows, so nothing is written; name the table's own model with --model, or use `staticlookup adapt`"
        )
    bridged = replace(built, parts={"words": words.select(np.flatnonzero(is_new))})
    return bridged.mapped(Affine.fit(inputs, targets, _BRIDGE_PENALTY)), cosine
