"""What every lexical step has: sources of relations, and pairs to leave out of them."""

from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self

import numpy as np
from pydantic import Field, PlainValidator, model_validator

from staticlookup import InputError
from staticlookup._files.pairs import read_word_pairs
from staticlookup._lookup.lexicon import Lexicon
from staticlookup._maths.linalg import Array, Floats
from staticlookup._store.data import TableData
from staticlookup._text.pipeline import ENGLISH
from staticlookup_builder.lexicon.wordnet import WordNet, find_wordnet, load_wordnet
from staticlookup_builder.refine.lexical.relations import LeftOut, Relations, benchmark_names, read_benchmarks
from staticlookup_builder.refine.propagation import Post, lemmas_by_form, propagate_change
from staticlookup_builder.refine.step import Outcome, Outline, Seed, Step, file_or, find_pairs, unknown_note

Source = Annotated[str | Path, file_or("wordnet", "none")]
_ANTONYM_SOURCES = ("wordnet", "wordnet-indirect", "wordnet-opposites", "none")
Benchmarks = Annotated[tuple[str | Path, ...], PlainValidator(benchmark_names)]
AntonymSource = Annotated[str | Path, file_or(*_ANTONYM_SOURCES)]


class WithWordNet(Step):
    """A step that reads the WordNet of the build that it is part of."""

    names_synsets: ClassVar[bool] = False  # so the table's synset names must be those of this WordNet
    _wordnet_folder: Path | None = None

    def model_post_init(self, context: Any) -> None:
        self._wordnet_folder = (context or {}).get("wordnet")

    @property
    def uses_wordnet(self) -> bool:
        return True

    def read_inputs(self) -> None:
        super().read_inputs()
        if self.uses_wordnet:
            find_wordnet(self._wordnet_folder)

    def wordnet(self) -> WordNet:
        return load_wordnet(self._wordnet_folder)

    def check(self, table: Outline) -> int:
        width, must_match = super().check(table), self.names_synsets and self.uses_wordnet
        if must_match and table.wordnet and table.wordnet != (version := self.wordnet().version):
            raise InputError(
                f"the table was built on WordNet {table.wordnet}, but the one found is {version}, whose synset names "
                f"differ; set WNSEARCHDIR to a copy of {table.wordnet}"
            )
        return width


class LeavingOut(WithWordNet):
    """A step whose relations may include a benchmark's pairs."""

    without: Benchmarks = ()

    @cached_property
    def benchmark_pairs(self) -> list[tuple[str, str]]:
        return read_benchmarks(self.without)


class Lexical(LeavingOut):
    """A relation comes from WordNet by default; once any comes from a file, the others default to none."""

    needs: ClassVar = {"words": 3}
    relations: ClassVar[tuple[str, ...]]

    senses: int = Field(3, ge=1)
    post: Post = "none"
    seed: Seed = 0

    @model_validator(mode="before")
    @classmethod
    def _files_displace_wordnet(cls, settings: dict[str, str]) -> dict[str, str]:
        given = [settings[name].lower() for name in cls.relations if name in settings]
        if any(source not in _ANTONYM_SOURCES for source in given):
            return dict.fromkeys(cls.relations, "none") | settings
        return settings

    @model_validator(mode="after")
    def _has_a_source(self) -> Self:
        if not self.sources:
            raise ValueError(f"{' and '.join(self.relations)} set to none leaves it nothing to do")
        return self

    @property
    def sources(self) -> dict[str, str | Path]:
        return {name: getattr(self, name) for name in self.relations if getattr(self, name) != "none"}

    @property
    def uses_wordnet(self) -> bool:
        return any(isinstance(source, str) for source in self.sources.values())

    @property
    def supervision(self) -> set[str]:
        return {"pair-files" if isinstance(source, Path) else "wordnet-relations" for source in self.sources.values()}

    @cached_property
    def files(self) -> dict[str, list[tuple[str, str]]]:
        return {name: read_word_pairs(source) for name, source in self.sources.items() if isinstance(source, Path)}

    @cached_property
    def unseen_words(self) -> set[str]:
        """No constraint may name a word with one of these roots."""
        return set()

    def outcome(self, constraints: "Constraints", words: Floats, changed: Array) -> Outcome:
        if not len(changed):
            raise InputError("no constraint is left that joins two of the table's words")
        data = propagate_change(constraints.data, words, changed, self.post, self.seed)
        findings = constraints.account() | {"words_with_constraints": len(changed)}
        return Outcome(data, False, self.supervision, findings, constraints.notes)


class Constraints:
    """A step's relations as pairs of rows, with an account of what was passed over."""

    def __init__(self, step: Lexical, data: TableData) -> None:
        self.data = data
        self.findings: dict[str, Any] = {}
        self.notes: list[str] = []
        self.left_out = LeftOut(step.benchmark_pairs, data)
        self._step = step
        self._find = Lexicon(data.parts["words"].keys).find

    @cached_property
    def wordnet(self) -> Relations:
        wordnet = self._step.wordnet()
        self.findings["wordnet"] = wordnet.version
        if (built_on := self.data.wordnet_version) not in (None, wordnet.version):
            self.notes.append(f"the table was built on WordNet {built_on}, but these pairs are from {wordnet.version}")
        return Relations(wordnet, self._find, self._step.senses, self.left_out)

    @cached_property
    def _is_unseen(self) -> Array:
        """A lemma is unseen with its inflections, as they move together."""
        keys, lemmas, roots = self.data.parts["words"].keys, lemmas_by_form(self.data), self._step.unseen_words
        roots = roots | {ENGLISH.root(lemma) for root in roots for lemma in lemmas(root)}
        unseen = np.array([ENGLISH.root(key) in roots for key in keys], bool)
        self.count("unseen_words", int(unseen.sum()))
        return unseen

    def account(self) -> dict[str, Any]:
        return self.findings | ({"left_out": self.left_out.removed} if self.left_out else {})

    def count(self, name: str, number: int) -> None:
        self.findings[name] = self.findings.get(name, 0) + number

    def pairs(self, relation: str, *, depth: int = 1, unless: Array | None = None) -> Array:
        """Gives distinct pairs, less those left out or in `unless`. Only hypernyms keep their order."""
        rows = self._all_pairs(relation, depth)
        rows = rows[rows[:, 0] != rows[:, 1]]
        rows = np.unique(rows if relation == "hypernyms" else np.sort(rows, axis=1), axis=0)
        if self.left_out:
            keys = self.data.parts["words"].keys
            held = np.array([self.left_out.removes([keys[a]], [keys[b]]) for a, b in rows.tolist()], bool)
            rows = rows[~held]
        if self._step.unseen_words:
            rows = rows[~self._is_unseen[rows].any(axis=1)]
        if unless is not None:
            code = np.array([len(self.data.parts["words"].keys), 1])
            rows = rows[~np.isin(np.sort(rows, axis=1) @ code, unless @ code)]
        if relation in self._step.sources:
            self.count(relation, len(rows))
        return rows

    def _all_pairs(self, relation: str, depth: int) -> Array:
        source = self._step.sources.get(relation)
        if source is None:
            return np.empty((0, 2), np.int64)
        if isinstance(source, Path):
            rows, known, unknown = find_pairs(self._step.files[relation], self._find, self._find)
            self.notes += unknown_note(source.name, unknown, int((~known).sum()), len(known))
            self.count("unknown_keys", len(unknown))
            return rows
        if relation == "antonyms":
            return self.wordnet.antonyms(indirect=source == "wordnet-indirect", beings=source != "wordnet-opposites")
        return self.wordnet.synonyms() if relation == "synonyms" else self.wordnet.hypernyms(depth)
