"""Steps that map the whole table so that it agrees with what people judged of some of its words."""

import re
from collections.abc import Callable, Sequence
from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, NamedTuple

import numpy as np
from pydantic import Field

from staticlookup import InputError
from staticlookup._files.norms import Norms
from staticlookup._files.pairs import Pairs
from staticlookup._lookup.lexicon import Lexicon
from staticlookup._maths.linalg import Affine, Array, Floats, map_rows, unit
from staticlookup._maths.statistics import Statistic
from staticlookup._store.data import TableData
from staticlookup._text.pipeline import ENGLISH
from staticlookup.evaluate._tasks.catalogue import load_task
from staticlookup.evaluate._tasks.things import Things
from staticlookup_builder.refine.step import Outcome, Seed, Step, contexts_by_word, file_or, find_pairs, unknown_note
from staticlookup_builder.train.optimise import Items, RatedPairs, hold_out

_FEWEST = 5
_VALIDATION_SHARE = 0.1
_PENALTIES = np.geomspace(1e-4, 100, 25)
_SCORED_ITEMS = 1000
_FLAG = re.compile("--(columns|encoding|sheet)")

_Source = Things | Norms | Pairs


class _Judged(NamedTuple):
    """The judged items that the table has and that may be trained on."""

    positions: Array  # in the source's list
    vectors: Floats
    word_rows: list[int | None]
    findings: dict[str, Any]
    notes: list[str]


def object_vectors(data: TableData, source: _Source) -> tuple[list[Floats | None], list[int | None]]:
    """Gives each judged item's vector, and its word's row. An object of THINGS has its synset's vector, if any."""
    words, synsets = data.parts["words"], data.parts.get("synsets")
    word_rows = list(map(Lexicon(words.keys).find, source.words))
    vectors = [None if row is None else words.matrix[row] for row in word_rows]
    if synsets and isinstance(source, Things):
        synset_rows = {key: row for row, key in enumerate(synsets.keys)}
        for i, name in enumerate(source.synsets):
            if name in synset_rows:
                vectors[i] = synsets.matrix[synset_rows[name]]
    return vectors, word_rows


def with_views(data: TableData, vectors: Floats, word_rows: Sequence[int | None], contexts: int) -> Items:
    """Items seen as their own `vectors`, as their words' rows, and in up to `contexts` of the kept contexts."""
    words, kept = data.parts["words"].matrix, data.extras.get("contexts")
    positions = contexts_by_word(data) if kept else []
    views = []
    for vector, row in zip(vectors, word_rows, strict=True):
        seen = [vector]
        if row is not None and not np.array_equal(words[row], vector):
            seen.append(words[row])
        if row is not None and kept:
            seen += list(kept["vectors"][positions[row][:contexts]])
        views.append(np.array(seen, np.float32))
    return Items(vectors, np.concatenate(views), np.cumsum([0, *map(len, views)]))


class _Judgements(Step):
    """`holdout` is the share of the items that is never trained on, and is scored."""

    needs: ClassVar = {"words": _FEWEST}
    holdout: float = Field(0.1, ge=0, le=0.5)
    without: Annotated[str | Path, file_or("none")] = "none"
    seed: Seed = 0
    # How to read a file of judgements. Its columns are headings or numbers, with commas between them.
    columns: str | None = None
    encoding: str | None = None
    sheet: str | None = None

    @property
    def reading(self) -> dict[str, Any]:
        return {"columns": self.columns or "", "encoding": self.encoding, "worksheet": self.sheet}

    @cached_property
    def excluded(self) -> set[str]:
        return set(map(ENGLISH.fold, Pairs.read_named_words(self.without))) if isinstance(self.without, Path) else set()

    def judged(self, data: TableData, read: _Source, setting: str | Path) -> _Judged:
        vectors, word_rows = object_vectors(data, read)
        names: list[tuple[str, ...]]
        if isinstance(read, Things):
            source, names, notes = "THINGS", list(zip(read.ids, read.words, strict=True)), []
        else:
            source, names = Path(setting).name, [(word,) for word in read.words]
            notes = [_FLAG.sub(r"the setting \1", f"{source}: {note}") for note in read.notes]
        unknown = [name[0] for name, vector in zip(names, vectors, strict=True) if vector is None]
        notes += unknown_note(source, unknown, len(unknown), len(names), "words")
        known = [i for i, vector in enumerate(vectors) if vector is not None]
        kept = [i for i in known if self.excluded.isdisjoint(map(ENGLISH.fold, names[i]))]
        findings = {"unknown_keys": len(unknown)} | ({"left_out": len(known) - len(kept)} if self.excluded else {})
        if len(kept) < _FEWEST:
            raise InputError(f"only {len(kept)} words of {source} are there to train on; it needs {_FEWEST}")
        chosen = np.array([vectors[i] for i in kept], np.float32)
        return _Judged(np.array(kept), chosen, [word_rows[i] for i in kept], findings, notes)

    def outcome(
        self, data: TableData, judged: _Judged, function: Callable[[Floats], Floats], held: RatedPairs
    ) -> Outcome:
        findings, notes = judged.findings, judged.notes
        if len(held.ratings) >= _FEWEST:
            findings["held_out_pairs"] = len(held.ratings)
            for name, vectors in (("before", judged.vectors), ("after", map_rows(function, judged.vectors))):
                score = Statistic.spearman(held.cosines(vectors), held.ratings).score
                findings[f"held_out_spearman_{name}"] = score if np.isfinite(score) else None
        elif self.holdout:
            notes.append("warning: too few pairs were held out to tell whether this step helps; raise holdout")
        return Outcome(data.mapped(function), False, ["human-judgements"], findings, notes)


def choose_penalty(inputs: Floats, targets: Floats) -> float:
    """The penalty for `Affine.fit` with the least leave-one-out error, which ridge regression gives in closed form."""
    centred, wanted = inputs - inputs.mean(axis=0, dtype=np.float64), targets - targets.mean(axis=0, dtype=np.float64)
    left, singular, _ = np.linalg.svd(centred, full_matrices=False)
    projected, unit_penalty = left.T @ wanted, (singular**2).sum() / inputs.shape[1] or 1

    def error(penalty: float) -> float:
        shrinkage = singular**2 / (singular**2 + penalty * unit_penalty)
        leverage = left**2 @ shrinkage + 1 / len(inputs)
        return float((((wanted - left * shrinkage @ projected) / (1 - leverage)[:, None]) ** 2).sum())

    return float(min(_PENALTIES, key=error))


class Ridge(_Judgements):
    """A linear map from a row's direction to the 49 dimensions of THINGS, or to the columns of a user's norms."""

    name: ClassVar = "ridge"
    main: ClassVar = "norms"
    norms: Annotated[str | Path, file_or("things")] = "things"
    penalty: float | None = Field(None, ge=1e-9, le=1e6)

    @cached_property
    def source(self) -> Things | Norms:
        path = self.norms
        return Norms.read(path, as_vectors=True, **self.reading) if isinstance(path, Path) else load_task("things-rsa")

    @property
    def values(self) -> Floats:
        return self.source.values if isinstance(self.source, Norms) else self.source.dimensions

    def _new_width(self, width: int) -> int:
        return int(self.values.shape[1])

    def apply(self, data: TableData) -> Outcome:
        judged = self.judged(data, self.source, self.norms)
        held, training = hold_out(len(judged.positions), self.holdout, np.random.default_rng(self.seed))
        inputs, targets = unit(judged.vectors[training]), self.values[judged.positions[training]]
        penalty = self.penalty or choose_penalty(inputs, targets)
        linear = Affine.fit(inputs, targets, penalty)
        held = held[:_SCORED_ITEMS]
        pairs = RatedPairs.among(held, self._similarity(judged.positions[held]))
        judged.findings.update(trained_on=len(training), penalty=penalty)
        return self.outcome(data, judged, lambda rows: linear(unit(rows)), pairs)

    def _similarity(self, positions: Array) -> Array:
        if isinstance(self.source, Norms) or not len(positions):
            return np.asarray(unit(self.values[positions]) @ unit(self.values[positions]).T)
        return np.asarray(self.source.similarity[np.ix_(positions, positions)])


class Siamese(_Judgements):
    name: ClassVar = "siamese"
    main: ClassVar = "ratings"
    ratings: Annotated[str | Path, file_or("things")] = "things"
    loss: Literal["mse", "mae", "contrastive"] = "mse"
    rate: float = Field(6e-4, gt=0, le=1)
    dropout: float = Field(0.5, ge=0, lt=1)
    batch: int = Field(10_000, ge=1)
    decay: float = Field(1e-5, ge=0, le=1)
    neurons: int = Field(600, ge=1, le=8192)
    layers: int = Field(1, ge=0, le=8)
    dimensions: int = Field(64, ge=2, le=8192)
    epochs: int = Field(20, ge=1, le=10_000)
    contexts: int = Field(5, ge=0)
    trials: int = Field(1, ge=1, le=10_000)

    @cached_property
    def source(self) -> Things | Pairs:
        source = Pairs.read(self.ratings, **self.reading) if isinstance(self.ratings, Path) else load_task("things-rsa")
        if isinstance(source, Pairs) and not np.ptp(source.ratings):
            raise InputError(f"every pair of {self.ratings} has the same rating, which leaves nothing to learn")
        return source

    def _new_width(self, width: int) -> int:
        return self.dimensions

    def apply(self, data: TableData) -> Outcome:
        from staticlookup_builder.train.networks import Training, fit_siamese, search

        judged, pairs = self._rated_pairs(data)
        random = np.random.default_rng(self.seed)
        pairs, held = pairs.split(pairs.draw_items(self.holdout, random))
        pairs, validation = pairs.split(pairs.draw_items(_VALIDATION_SHARE, random))
        if min(len(pairs.ratings), len(np.unique(validation.ratings))) < _FEWEST:
            raise InputError(
                f"split by word, the ratings leave {len(pairs.ratings):,} pairs to train on and "
                f"{len(np.unique(validation.ratings))} distinct ratings to validate on; each needs {_FEWEST}"
            )
        items = with_views(data, judged.vectors, judged.word_rows, self.contexts)
        training = Training(**{name: getattr(self, name) for name in Training.__dataclass_fields__})
        judged.findings.update(training_pairs=len(pairs.ratings), vectors=len(items.views))
        if self.trials == 1:
            fitted = fit_siamese(items, pairs, validation, training)
        else:
            fitted = search(items, pairs, validation, training, self.trials)
            judged.findings["chosen"] = asdict(fitted.training)
        judged.findings.update(best_epoch=fitted.epoch, validation_spearman=fitted.validation)
        return self.outcome(data, judged, fitted.function, held)

    def _rated_pairs(self, data: TableData) -> tuple[_Judged, RatedPairs]:
        """Ratings run from 0 to 1."""
        source, judged = self.source, self.judged(data, self.source, self.ratings)
        if isinstance(source, Things):
            similarity = source.similarity[np.ix_(judged.positions, judged.positions)]
            return judged, RatedPairs.among(np.arange(len(similarity)), similarity)
        names = source.words
        # Two spellings of one row are one item, or it could stand on both sides of a split.
        item_of_row = {row: item for item, row in enumerate(judged.word_rows)}
        item_of = {names[i]: item_of_row[row] for i, row in zip(judged.positions, judged.word_rows, strict=True)}
        items, known, _ = find_pairs(source.word_pairs, item_of.get, item_of.get)
        ratings = ((source.ratings - source.ratings.min()) / np.ptp(source.ratings)).astype(np.float32)
        return judged, RatedPairs(items, ratings[known]).select(items[:, 0] != items[:, 1])
