"""Steps that bring in relations between words, from WordNet or from a user's files."""

from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self

import numpy as np
from pydantic import Field, PlainValidator, model_validator

from staticlookup._arrays import Array, Floats, row_norms, unit
from staticlookup._editing.mapping import with_vectors
from staticlookup._errors import InputError
from staticlookup._format.data import LEVELS, TableData
from staticlookup._format.provenance import wordnet_version
from staticlookup._lookup.in_memory import RowFinder
from staticlookup._maths.alignment import nearest_rows
from staticlookup._maths.rows import blocks, fit_affine, map_rows
from staticlookup._userfiles.word_pairs import WordPair, read_word_pairs
from staticlookup_builder.lexicon.wordnet import find_wordnet, load_wordnet
from staticlookup_builder.refine.known_words import find_pairs, unknown_note
from staticlookup_builder.refine.lexical.hierarchy import NARROWER, RELATED, Hierarchy, Kin
from staticlookup_builder.refine.lexical.left_out import LeftOut, benchmark_names, read_benchmarks
from staticlookup_builder.refine.lexical.margins import ATTRACT, REPEL, Hinge, entailment_lengths, specialise
from staticlookup_builder.refine.lexical.mentions import mention_links
from staticlookup_builder.refine.lexical.relations import Relations
from staticlookup_builder.refine.step import Outcome, Outline, Seed, Step, file_or
from staticlookup_builder.refine.training.carrying import Post, inflected_rows, propagate_change
from staticlookup_builder.refine.training.smoothing import link_matrix, linked_rows, pull, restore_lengths, smooth

Source = Annotated[str | Path, file_or("wordnet", "none")]
_ANTONYM_SOURCES = ("wordnet", "wordnet-indirect", "wordnet-opposites", "none")
AntonymSource = Annotated[str | Path, file_or(*_ANTONYM_SOURCES)]

# Counter-fitting keeps each word near at most so many neighbours, sought among so many of the commonest words.
_NEIGHBOURS = 10
_NEIGHBOUR_ROWS = 30_000


class Lexical(Step):
    """A relation comes from WordNet by default; once any comes from a file, the others default to none."""

    relations: ClassVar[tuple[str, ...]]

    senses: int = Field(3, ge=1)
    without: Annotated[tuple[str | Path, ...], PlainValidator(benchmark_names)] = ()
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

    @cached_property
    def files(self) -> dict[str, list[WordPair]]:
        return {name: read_word_pairs(source) for name, source in self.sources.items() if isinstance(source, Path)}

    @cached_property
    def benchmark_pairs(self) -> list[WordPair]:
        return read_benchmarks(self.without)

    def read_inputs(self) -> None:
        _ = self.files, self.benchmark_pairs
        if self.uses_wordnet:
            find_wordnet()

    def check(self, table: Outline) -> int:
        table.require("words", 3)
        return table.width

    def outcome(self, constraints: "_Constraints", words: Floats, changed: Array) -> Outcome:
        if not len(changed):
            raise InputError("no constraint is left that joins two of the table's words")
        data = propagate_change(constraints.data, words, changed, self.post, self.seed)
        knowledge = {"pair-files" if isinstance(s, Path) else "wordnet-relations" for s in self.sources.values()}
        findings = {**constraints.findings, "words_with_constraints": len(changed)}
        return Outcome(data, False, knowledge, findings, constraints.notes)


class _Constraints:
    """A step's relations as pairs of rows, with an account of what was passed over."""

    def __init__(self, step: Lexical, data: TableData) -> None:
        self.data = data
        self.findings: dict[str, Any] = {}
        self.notes: list[str] = []
        self.left_out = LeftOut(step.benchmark_pairs, data)
        self._step = step
        self._find = RowFinder(data.parts["words"].keys)

    @cached_property
    def wordnet(self) -> Relations:
        wordnet = load_wordnet()
        self.findings["wordnet"] = wordnet.version
        if (built_on := wordnet_version(self.data.about)) not in (None, wordnet.version):
            self.notes.append(f"the table was built on WordNet {built_on}, but these pairs are from {wordnet.version}")
        return Relations(wordnet, self._find, self._step.senses)

    def count(self, name: str, number: int) -> None:
        self.findings[name] = self.findings.get(name, 0) + number

    def count_left_out(self, number: int) -> None:
        if self.left_out:
            self.count("left_out", number)

    def pairs(self, relation: str, *, depth: int = 1, unless: Array | None = None) -> Array:
        """Distinct pairs, less those that are left out or stand in `unless`. Only hypernyms keep their order."""
        rows = self._all_pairs(relation, depth)
        rows = rows[rows[:, 0] != rows[:, 1]]
        rows = np.unique(rows if relation == "hypernyms" else np.sort(rows, axis=1), axis=0)
        if self.left_out:
            keys = self._find.keys
            held = np.array([self.left_out.joins([keys[a]], [keys[b]]) for a, b in rows.tolist()], bool)
            self.count_left_out(int(held.sum()))
            rows = rows[~held]
        if unless is not None:
            code = np.array([len(self._find.keys), 1])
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


def _smoothed(step: Lexical, constraints: _Constraints, pairs: Array, weight: float) -> Outcome:
    before = constraints.data.parts["words"].matrix
    links = link_matrix(pairs, (len(before), len(before)))
    changed = linked_rows(links)
    return step.outcome(constraints, restore_lengths(smooth(before, links, weight), before, changed), changed)


def _check_synset_names(table: Outline) -> None:
    if table.wordnet and table.wordnet != (version := load_wordnet().version):
        raise InputError(
            f"the table was built on WordNet {table.wordnet}, but the one found is {version}, whose synset names "
            f"differ; set WNSEARCHDIR to a copy of {table.wordnet}"
        )


class Retrofit(Lexical):
    name: ClassVar = "retrofit"
    main: ClassVar = "synonyms"
    relations: ClassVar = ("synonyms",)
    synonyms: Source = "wordnet"
    weight: float = Field(1.0, gt=0, le=10)

    def apply(self, data: TableData) -> Outcome:
        constraints = _Constraints(self, data)
        pairs = constraints.pairs("synonyms")
        return _smoothed(self, constraints, np.concatenate([pairs, pairs[:, ::-1]]), self.weight)


class Hypernyms(Lexical):
    name: ClassVar = "hypernyms"
    main: ClassVar = "weight"
    relations: ClassVar = ("hypernyms",)
    hypernyms: Source = "wordnet"
    weight: float = Field(0.4, gt=0, le=10)
    word_weight: float | None = Field(None, ge=0, le=10)
    senses: int = Field(5, ge=1)

    @property
    def for_words(self) -> float:
        return self.weight if self.word_weight is None else self.word_weight

    def check(self, table: Outline) -> int:
        if self.uses_wordnet:
            _check_synset_names(table)
        return super().check(table)

    def apply(self, data: TableData) -> Outcome:
        constraints = _Constraints(self, data)
        if not self.uses_wordnet:
            return _smoothed(self, constraints, constraints.pairs("hypernyms"), self.for_words)
        hierarchy = Hierarchy(data, constraints.wordnet, constraints.left_out, self.weight)
        constraints.count("hypernyms", hierarchy.links_used)
        constraints.count_left_out(hierarchy.links_left_out)
        links = {name: hierarchy.links(name) for name in LEVELS.values() if name in data.parts}
        weights = dict.fromkeys(links, self.weight) | {"words": self.for_words}
        pulled = {name: pull(data.parts[name].matrix, links[name], hierarchy.vectors, weights[name]) for name in links}
        outcome = self.outcome(constraints, pulled.pop("words"), linked_rows(links["words"]))
        return replace(outcome, data=with_vectors(outcome.data, **pulled))


class Relatives(Lexical):
    """Each word adds a share of its own synsets' rows, of those that WordNet relates to them, and of its mentions."""

    name: ClassVar = "relatives"
    main: ClassVar = "weight"
    relations: ClassVar = ()
    weight: float = Field(0.7, ge=0, le=10)
    own: float = Field(0.5, ge=0, le=10)
    narrower: float = Field(0.4, ge=0, le=10)
    mentions: float = Field(0.0, ge=0, le=10)
    senses: int = Field(5, ge=1)

    @property
    def sources(self) -> dict[str, str | Path]:
        return {"relatives": "wordnet"}

    def check(self, table: Outline) -> int:
        table.require("synsets")
        _check_synset_names(table)
        return super().check(table)

    def apply(self, data: TableData) -> Outcome:
        constraints, synsets = _Constraints(self, data), data.parts["synsets"]
        kin = Kin(synsets.keys, constraints.wordnet, constraints.left_out)
        related = self.weight * kin.links(RELATED) + self.narrower * kin.links(NARROWER)
        constraints.count("relatives", related.nnz)
        constraints.count_left_out(kin.links_left_out)
        own = constraints.wordnet.synset_shares(synsets.keys, len(data.parts["words"].keys))
        links = self.own * own + own @ related
        if self.mentions:
            mentions, left_out = mention_links(data, constraints.wordnet.wordnet, own, constraints.left_out)
            links += self.mentions * mentions
            constraints.count("mentions", mentions.nnz)
            constraints.count_left_out(left_out)
        words = pull(data.parts["words"].matrix, links, map_rows(unit, synsets.matrix), 1)
        return self.outcome(constraints, words, linked_rows(links))


class _Margins(Lexical):
    relations: ClassVar[tuple[str, ...]] = ("synonyms", "antonyms")
    synonyms: Source = "wordnet"
    antonyms: AntonymSource = "wordnet"
    antonym_passes: int = Field(4, ge=1, le=100)  # to an epoch: antonyms are few, and surer than synonyms
    anchor: float = Field(0.0, ge=0, le=10)
    epochs: int = Field(5, ge=1, le=1000)
    rate: float = Field(0.1, gt=0, le=10)

    def hinges(self, constraints: _Constraints, synonyms: Array, antonyms: Array) -> list[Hinge]:
        raise NotImplementedError

    def fit(self, constraints: _Constraints) -> tuple[Outcome, list[Hinge]]:
        antonyms = constraints.pairs("antonyms")
        hinges = self.hinges(constraints, constraints.pairs("synonyms", unless=antonyms), antonyms)
        before = constraints.data.parts["words"].matrix
        words = specialise(before, hinges, anchor=self.anchor, epochs=self.epochs, rate=self.rate, seed=self.seed)
        changed = np.unique(np.concatenate([hinge.pairs for hinge in hinges]))
        return self.outcome(constraints, restore_lengths(words, before, changed), changed), hinges

    def apply(self, data: TableData) -> Outcome:
        return self.fit(_Constraints(self, data))[0]


class CounterFit(_Margins):
    name: ClassVar = "counter-fit"
    delta: float = Field(1.0, gt=0, le=2)
    gamma: float = Field(0.0, ge=0, lt=2)
    rho: float = Field(0.2, ge=0, le=1)

    def hinges(self, constraints: _Constraints, synonyms: Array, antonyms: Array) -> list[Hinge]:
        hinges = [
            Hinge(synonyms, ATTRACT, 1 - self.gamma),
            *[Hinge(antonyms, REPEL, 1 - self.delta)] * self.antonym_passes,
        ]
        if self.rho:
            hinges.append(self._preservation(constraints.data.parts["words"].matrix, synonyms, antonyms))
        return hinges

    def _preservation(self, words: Floats, synonyms: Array, antonyms: Array) -> Hinge:
        """Neighbours within the distance `rho` should end no further apart than they began."""
        named = np.concatenate([synonyms, antonyms])
        rows, code = np.unique(named), np.array([len(words), 1])
        pairs, cosines = [np.empty((0, 2), np.int64)], [np.empty(0, np.float32)]
        for block in blocks(len(rows)):
            found, scores = nearest_rows(words[rows[block]], words[:_NEIGHBOUR_ROWS], _NEIGHBOURS + 1)
            query, place = np.nonzero((scores >= 1 - self.rho) & (found != rows[block, None]))
            pairs.append(np.sort(np.stack([rows[block][query], found[query, place]], axis=1), axis=1))
            cosines.append(scores[query, place])
        near, first = np.unique(np.concatenate(pairs), axis=0, return_index=True)
        free = ~np.isin(near @ code, named @ code)
        return Hinge(near[free], ATTRACT, np.concatenate(cosines)[first][free])


class AttractRepel(_Margins):
    name: ClassVar = "attract-repel"
    attract_margin: float = Field(0.6, ge=0, le=2)
    repel_margin: float = Field(0.0, ge=0, le=2)

    def hinges(self, constraints: _Constraints, synonyms: Array, antonyms: Array) -> list[Hinge]:
        repel = Hinge(antonyms, REPEL, self.repel_margin, True)
        return [Hinge(synonyms, ATTRACT, self.attract_margin, True), *[repel] * self.antonym_passes]


class Lear(AttractRepel):
    """Hypernym pairs attract too, and a word's length comes to say how general it is."""

    name: ClassVar = "lear"
    relations: ClassVar = ("synonyms", "antonyms", "hypernyms")
    hypernyms: Source = "wordnet"
    depth: int = Field(2, ge=1, le=20)

    @model_validator(mode="after")
    def _has_hypernyms(self) -> Self:
        if self.hypernyms == "none":
            raise ValueError("it needs hypernyms, from wordnet or a file; without them it is attract-repel")
        return self

    def hinges(self, constraints: _Constraints, synonyms: Array, antonyms: Array) -> list[Hinge]:
        hypernyms = constraints.pairs("hypernyms", depth=self.depth, unless=antonyms)
        return [*super().hinges(constraints, synonyms, antonyms), Hinge(hypernyms, ATTRACT, self.attract_margin, True)]

    def apply(self, data: TableData) -> Outcome:
        outcome, hinges = self.fit(_Constraints(self, data))
        before, words = data.parts["words"].matrix, outcome.data.parts["words"].matrix
        logs, ranked = entailment_lengths(hinges[-1].pairs, len(words)), np.unique(hinges[-1].pairs)
        if self.post != "none" and len(ranked):
            predict = fit_affine(unit(before[ranked]), logs[ranked, None], penalty=0.1)
            known, logs = logs[ranked], map_rows(lambda rows: predict(unit(rows)), before)[:, 0]
            logs[ranked] = known
        forms, lemmas = inflected_rows(data, ranked).T
        logs[forms] = logs[lemmas]
        lengths = row_norms(words)
        words *= (lengths.mean() * np.exp(logs) / np.where(lengths > 0, lengths, 1))[:, None]
        return outcome
