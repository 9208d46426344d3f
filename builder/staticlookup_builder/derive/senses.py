"""Adding senses to a table: each definition that the table has nothing like becomes a synset, in its own space."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from staticlookup import InputError
from staticlookup._maths.linalg import Floats, row_norms, unit
from staticlookup._store.data import Part, TableData
from staticlookup._store.read import StoredTable
from staticlookup._store.write import check_target, write_table
from staticlookup_builder.derive.extend import own_space, recipe_for
from staticlookup_builder.lexicon.added_senses import Entry, as_wordnet, read_entries, with_added_senses
from staticlookup_builder.lexicon.vocabulary import Morphology, letters
from staticlookup_builder.lexicon.wordnet import WordNet
from staticlookup_builder.pipeline.assemble import assemble, wordnet_columns
from staticlookup_builder.pipeline.encode import encode_plan, pinned_encoder
from staticlookup_builder.pipeline.inputs import open_inputs
from staticlookup_builder.pipeline.plan import make_plan
from staticlookup_builder.refine.sentence_rows import with_rows_for_new_words
from staticlookup_builder.refine.step import portable, with_minor
from staticlookup_builder.runtime.work import WorkFolder, open_work

# From these cosines up, a definition only rewords a sense of the table or an earlier entry; a minor one sooner.
_SAME_SENSE, _SAME_ENTRY, _SAME_MINOR_SENSE = 0.85, 0.72, 0.58


def add_senses(stored: StoredTable, senses_file: Path, out: Path, device: str, work_folder: Path | None) -> None:
    if stored.language or not {"words", "senses", "synsets"} <= stored.manifest.parts.keys():
        raise InputError(f"{stored.folder} is no English table with words, senses and synsets, so it takes no senses")
    check_target(out, stored.folder)
    entries, work, table = read_entries(senses_file), open_work(out, work_folder), stored.read()
    with work.locked():
        known, synset_vectors, sense_vectors = _encoded(entries, table, device, work)
    new = _unlike_the_rest(entries, synset_vectors, table, known)
    if not (kept := list(new)):
        raise InputError(f"{stored.folder} has every sense of {senses_file} already")
    starts = np.cumsum([0, *(len(entry.lemmas) for entry in entries)])
    wanted = {entry.lemmas[0] for entry in entries if not entry.minor}
    entries, rows = list(new.values()), np.concatenate([np.arange(starts[i], starts[i + 1]) for i in kept])
    added = as_wordnet(entries, table, known)
    grown = _with_synsets(table, entries, added, synset_vectors[kept], known)
    grown = _with_words(_with_senses(grown, added, sense_vectors[rows]), wanted, added, sense_vectors[rows])
    counts = {name: len(part.keys) - len(table.parts[name].keys) for name, part in grown.parts.items()}
    findings = {
        "added": {name: count for name, count in counts.items() if count},
        "left_out": len(starts) - 1 - len(kept),
    }
    settings = {"senses": portable(senses_file)}
    grown = grown.with_step("add-senses", settings, ["glossary"], affine=True, findings=findings)
    write_table(out, grown, dtype=stored.manifest.dtype, compact=stored.manifest.compact, credits=stored.credits())


def _encoded(entries: list[Entry], table: TableData, device: str, work: WorkFolder) -> tuple[WordNet, Floats, Floats]:
    """The senses that the table has, a row for each entry, and one for each of their lemmas, all by a small build."""
    flags = {"vocab": list(dict.fromkeys(lemma for entry in entries for lemma in entry.lemmas))}
    inputs = open_inputs(recipe_for(table, flags | {"levels": ["sense", "synset"], "semcor": False}, False), device)
    assert inputs.wordnet is not None
    if table.wordnet_version != inputs.wordnet.version:
        found = inputs.wordnet.version
        raise InputError(f"the table was built on WordNet {table.wordnet_version}, but the WordNet here is {found}")
    if (space := own_space(table, inputs)) is None:
        raise InputError("senses can only be added to a table that `builder build` made, with the model that made it")
    known, added = with_added_senses(inputs.wordnet, table), as_wordnet(entries, table, inputs.wordnet)
    inputs = replace(inputs, wordnet=added)
    plan = make_plan(inputs, list(added.senses_by_lemma), work)
    encoder = pinned_encoder(inputs, plan, work)
    built = assemble(inputs, plan, encode_plan(inputs, plan, encoder, work, space[0]), encoder.backend, space[1])

    def rows(part: Part, keys: Sequence[str]) -> Floats:
        place = {key: row for row, key in enumerate(part.keys)}
        if missing := next((key for key in keys if key not in place), None):
            raise InputError(f"the model cannot read the lemma of {missing!a}")
        return part.matrix[[place[key] for key in keys]]

    return known, rows(built.parts["synsets"], list(added.synsets)), rows(built.parts["senses"], list(added.senses))


def _unlike_the_rest(entries: list[Entry], vectors: Floats, table: TableData, known: WordNet) -> dict[int, Entry]:
    """The entries that differ from each sense that their first lemma has, in the table or by an earlier entry.

    An earlier one is no longer minor once a later one that is not has repeated it.
    """
    synsets, vectors = table.parts["synsets"], unit(vectors)
    place = {name: row for row, name in enumerate(synsets.keys)}
    earlier: dict[tuple[str, str], list[int]] = defaultdict(list)
    kept, morphology = {}, Morphology(known)
    for number, (entry, vector) in enumerate(zip(entries, vectors, strict=True)):
        own = [sense.synset for sense in morphology.readings(entry.lemmas[0]) if sense.pos == entry.pos]
        rivals = unit(synsets.matrix[[place[name] for name in own if name in place]])
        if (rivals @ vector).max(initial=0) >= (_SAME_MINOR_SENSE if entry.minor else _SAME_SENSE):
            continue
        others = earlier[letters(entry.lemmas[0]), entry.pos]
        if (cosines := vectors[others] @ vector).max(initial=0) < (_SAME_MINOR_SENSE if entry.minor else _SAME_ENTRY):
            kept[number] = entry
            for lemma in entry.lemmas:
                earlier[letters(lemma), entry.pos].append(number)
        elif not entry.minor:
            first = others[cosines.argmax()]
            kept[first] = kept[first]._replace(minor=False)
    return kept


def _with_synsets(table: TableData, entries: list[Entry], added: WordNet, vectors: Floats, known: WordNet) -> TableData:
    old = table.parts["synsets"]
    place = {name: row for row, name in enumerate(old.keys)}

    def hypernym(entry: Entry, vector: Floats) -> str:
        """A word stands for the nearest of its synsets."""
        senses = known.senses_by_lemma.get(entry.hypernym.lower().replace("_", " "), ())
        names = [name for name in (entry.hypernym, *(s.synset for s in senses if s.pos == entry.pos)) if name in place]
        return max(names, key=lambda name: float(unit(old.matrix[place[name]]) @ vector), default="")

    numbers, texts = wordnet_columns(known, old.keys)  # a table from an earlier release lacks some
    numbers["listed"] = np.zeros(len(old.keys), np.uint8)
    old = replace(old, numbers=numbers | old.numbers, texts={"source": [""] * len(old.keys)} | texts | old.texts)
    names = list(added.synsets)
    numbers, texts = wordnet_columns(added, names)
    numbers |= {"count": np.zeros(len(names), int), "offset": np.full(len(names), -1)}
    numbers["listed"] = np.array([not entry.minor for entry in entries], np.uint8)
    texts |= {"source": [entry.source for entry in entries], "hypernyms": list(map(hypernym, entries, vectors))}
    new = Part(names, vectors, numbers, texts)
    return replace(table, parts=table.parts | {"synsets": old}).with_rows({"synsets": new, "concepts": new})


def _with_senses(table: TableData, added: WordNet, vectors: Floats) -> TableData:
    """Each comes after its lemma's other senses in that part of speech."""
    counts = {"count": np.zeros(len(vectors), int)}
    new = Part(list(added.senses), vectors, counts, {"synset": [sense.synset for sense in added.senses.values()]})
    senses = table.parts["senses"].extended(new)
    first: dict[str, int] = {}
    places = [
        (first.setdefault(lemma, row), rest[0].replace("5", "3"))
        for row, (lemma, _, rest) in enumerate(key.partition("%") for key in senses.keys)
    ]
    return replace(
        table, parts=table.parts | {"senses": senses.select(sorted(range(len(places)), key=places.__getitem__))}
    )


def _with_words(table: TableData, wanted: set[str], added: WordNet, vectors: Floats) -> TableData:
    """A lemma with no row gets the mean of its senses. Those that are `wanted` are searchable."""
    old = table.parts["words"]
    in_any_case, exact = {key.lower() for key in old.keys}, set(old.keys)
    rows: dict[str, list[int]] = defaultdict(list)
    for row, sense in enumerate(added.senses.values()):
        # `Slack` needs a row beside `slack`; `kubernetes` would only displace `Kubernetes`.
        is_name = sense.lemma in wanted and not sense.lemma.islower()
        if sense.lemma.lower() not in in_any_case or (is_name and sense.lemma not in exact):
            rows[sense.lemma].append(row)
    means = np.array([vectors[own].mean(axis=0) for own in rows.values()]).reshape(len(rows), vectors.shape[1])
    ones = np.ones(len(rows), np.uint8)
    new = Part(
        list(rows), unit(means) * row_norms(old.matrix).mean(), {"count": 0 * ones, "listed": ones, "minor": ones}
    )
    grown = with_rows_for_new_words(table.with_rows({"words": new}), len(old.keys))
    words = grown.parts["words"]
    letters_of = ([sense.pos for sense in added.senses_by_lemma.get(key.lower(), ())] for key in words.keys)
    pos = words.with_parts_of_speech(letters_of).numbers["pos"] | words.numbers.get("pos", 0)
    grown = replace(grown, parts=grown.parts | {"words": replace(words, numbers=words.numbers | {"pos": pos})})
    grown = _with_forms(grown, added)
    if "minor" not in words.numbers:
        return grown
    return with_minor(grown, (words.numbers["minor"] != 0) & np.array([key not in wanted for key in words.keys]))


def _with_forms(table: TableData, added: WordNet) -> TableData:
    old = table.parts.get("forms")
    forms = dict(zip(old.keys, old.texts["lemmas"], strict=True)) if old else {}
    for form, analyses in Morphology(added).lemmas_of_form.items():
        entries = [*forms.get(form, "").split("\t"), *(f"{pos}:{lemma}" for pos, lemma in analyses)]
        forms[form] = "\t".join(dict.fromkeys(filter(None, entries)))
    return replace(
        table, parts=table.parts | {"forms": Part(list(forms), None, texts={"lemmas": list(forms.values())})}
    )
