"""The step that trains the small network by which `disambiguate` and `tag` choose senses."""

import re
import tempfile
from collections import Counter
from functools import cache, cached_property
from pathlib import Path
from typing import Annotated, ClassVar, Literal

import numpy as np
from pydantic import Field

from staticlookup import InputError, Table, load
from staticlookup._lookup import open_lexicon
from staticlookup._store.data import TableData
from staticlookup._store.write import write_table
from staticlookup._table import stored_of
from staticlookup._tagging.model import ContextModel
from staticlookup._tagging.reading import Reader
from staticlookup.evaluate._tasks.catalogue import load_task
from staticlookup_builder.lexicon.wordnet import find_semcor
from staticlookup_builder.refine.lexical.constraints import WithWordNet
from staticlookup_builder.refine.step import Outcome, Seed, file_or, unknown_note
from staticlookup_builder.train import labelled
from staticlookup_builder.train.examples import choose_vocabulary, read_examples
from staticlookup_builder.train.labelled import Labelled, Written

_HELD_OUT = 30  # one in so many of SemCor's documents, and of the written sentences
_FEWEST_CHOICES = 20
_FIRST_SHARE = 0.7  # of a percentage that several senses have together


class TrainContextModel(WithWordNet):
    name: ClassVar = "context-model"
    main: ClassVar = "sentences"
    needs: ClassVar = {"words": 1, "senses": 1}
    moves: ClassVar = False

    sentences: Annotated[str | Path, file_or("none")] = "none"
    semcor: bool = True
    unseen: Literal["none", "wic"] = "none"
    epochs: float = Field(5, gt=0, le=1000)
    seed: Seed = 0

    @cached_property
    def written(self) -> list[Written]:
        return labelled.read_written(self.sentences) if isinstance(self.sentences, Path) else []

    @cached_property
    def semcor_folder(self) -> Path | None:
        if self.semcor and find_semcor() is None:
            raise InputError("SemCor was not found: run `python -m nltk.downloader semcor`, or set semcor=false")
        return find_semcor() if self.semcor else None

    @cached_property
    def unseen_texts(self) -> set[str]:
        """Many of WiC's sentences are WordNet's examples."""
        cases = load_task("wic") if self.unseen == "wic" else ()
        return {_letters(use.text) for case in cases for use in case.uses}

    def apply(self, data: TableData) -> Outcome:
        from staticlookup_builder.train.context_model import Trainer  # these import torch
        from staticlookup_builder.train.networks import seeded

        senses = data.parts["senses"]
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            # The library's own reader cuts the sentences, and it needs a stored table.
            parts = {name: part for name, part in data.parts.items() if name not in ("concepts", "pieces")}
            write_table(Path(folder, "table"), TableData(parts, data.about), dtype="float16", compact=True)
            table = load(Path(folder, "table"))
            sentences, is_held, percents, notes = self.sentences_for(table)
            vocabulary = choose_vocabulary(sentences, percents, senses)
            reader = Reader(open_lexicon(stored_of(table)), vocabulary)
            examples = read_examples(sentences, reader, senses.keys)
            vectors = reader.vectors(np.arange(len(senses.keys)))
        if examples is None or (choices := np.count_nonzero(np.diff(examples.choices.bounds))) < _FEWEST_CHOICES:
            raise InputError(
                f"it takes {_FEWEST_CHOICES} labelled uses of words that have several of WordNet's senses in the "
                "table; give more `sentences`"
            )
        held = np.array(is_held)[examples.origins]
        with seeded(self.seed):
            trainer = Trainer(examples, vectors, reader.sizes, self.seed)
            trainer.fit(np.flatnonzero(~held), self.epochs)
            held_out = trainer.calibrate(np.flatnonzero(held))
        findings = {"sentences": len(held), "choices": int(choices), "held_out": held_out}
        knowledge = ["wordnet-glosses", *["semcor"] * self.semcor, *["labelled-sentences"] * bool(self.written)]
        return Outcome(ContextModel.added(data, vocabulary, trainer.weights()), True, knowledge, findings, notes)

    def sentences_for(self, table: Table) -> tuple[list[Labelled], list[bool], Counter[str], list[str]]:
        """Gives them with which are held out, each sense's percentage of its lemma's uses, and notes for the user."""
        sentences: list[Labelled] = []
        percents, unknown = Counter[str](), []
        senses_of = cache(table.senses_of)
        for row in self.written:
            if keys := row.keys(senses_of):
                sentences += row.labelled(keys)
                percents.update({key: row.percent * (1 - _FIRST_SHARE) / len(keys) for key in keys})
                percents.update({keys[0]: row.percent * _FIRST_SHARE})
            else:
                unknown.append(row.senses[0] if row.senses else row.lemma)
        notes = unknown_note(str(self.sentences), unknown, len(unknown), len(self.written), "rows") if unknown else []
        is_held = [number % _HELD_OUT == _HELD_OUT - 1 for number in range(len(sentences))]
        for number, document in enumerate(labelled.semcor_documents(self.semcor_folder) if self.semcor_folder else ()):
            sentences += document
            is_held += [number % _HELD_OUT == _HELD_OUT - 1] * len(document)
        known = set(table.senses.index_to_key)
        examples = (each for each in labelled.wordnet_examples(self.wordnet()) if not known.isdisjoint(each.sought))
        sentences += [each for each in examples if _letters(each.text) not in self.unseen_texts]
        return sentences, is_held + [False] * (len(sentences) - len(is_held)), +percents, notes


def _letters(text: str) -> str:
    return re.sub("[^a-z]", "", text.lower())
