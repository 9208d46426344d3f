"""A table in memory: its parts, its sentence rows, and the changes that give a new table."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from staticlookup._errors import InputError
from staticlookup._maths.linalg import Affine, Array, Floats, RowMap, map_rows, row_norms, spread_sample
from staticlookup._store.provenance import wordnet_version
from staticlookup._store.tensors import int4_as_int8, pack_rows, unpack_rows

# The name of each level in settings and flags, and the part of a table that holds it.
LEVELS = {"word": "words", "sense": "senses", "concept": "concepts", "synset": "synsets"}
WORD_PARTS = ("words", "pieces", "forms")  # the word level, with what its lookups need
PARTS = (*LEVELS.values(), "pieces", "forms")
POS_BITS = {"n": 1, "v": 2, "a": 4, "r": 8}
CONTINUATION = "##"
UNKNOWN_PIECE = "[UNK]"

# The extras, besides kept contexts and sentences.
TRANSFORM = "transform"  # the only one that serves every level
ENCODER = "encoder"  # the sentence rows
CONTEXT_MODEL = "tagger"  # the network that chooses senses
LETTERS = "letters"  # pairs of characters, each with the one that stands for it

SENTENCE_DTYPE = "sentence_dtype"  # in `about`, where it is not int8

_UNKNOWN_COUNT = -1
_FITTED_ROWS = 20_000
_MEASURED_ROWS = 2_000


@dataclass(frozen=True)
class Part:
    """A part has keys, with one row of `vectors` and one entry of each column to a key."""

    keys: Sequence[str]
    vectors: Floats | None
    numbers: dict[str, Array] = field(default_factory=dict)
    texts: dict[str, Sequence[str]] = field(default_factory=dict)

    @property
    def matrix(self) -> Floats:
        """The vectors of a part that has them, which is every part but `forms`."""
        assert self.vectors is not None
        return self.vectors

    def select(self, positions: Sequence[int] | Array) -> "Part":
        chosen = np.asarray(positions, dtype=np.int64)
        return Part(
            [self.keys[i] for i in chosen],
            None if self.vectors is None else self.vectors[chosen],
            {name: column[chosen] for name, column in self.numbers.items()},
            {name: [column[i] for i in chosen] for name, column in self.texts.items()},
        )

    def with_parts_of_speech(self, letters: Iterable[Iterable[str]]) -> "Part":
        """Adds the column `pos`, from the letters of the parts of speech that each key can have."""
        bits = np.array([sum({POS_BITS[letter] for letter in own}) for own in letters])
        return replace(self, numbers=self.numbers | {"pos": bits})

    def extended(self, new: "Part") -> "Part":
        """This part, followed by the keys of `new` that it lacks."""
        known = set(self.keys)
        new = new.select([i for i, key in enumerate(new.keys) if key not in known])
        if not new.keys:
            return self
        # Frequencies in another corpus do not compare with the table's.
        new.numbers.pop("frequency", None)
        names = [*self.numbers, "count"] if "count" in new.numbers else list(self.numbers)
        return Part(
            [*self.keys, *new.keys],
            None if self.vectors is None else np.concatenate([self.matrix, new.matrix]),
            {name: np.concatenate([part._column_or_blanks(name) for part in (self, new)]) for name in names},
            {name: [*column, *new.texts.get(name, [""] * len(new.keys))] for name, column in self.texts.items()},
        )

    def _column_or_blanks(self, name: str) -> Array:
        return self.numbers.get(name, np.full(len(self.keys), _UNKNOWN_COUNT if name in ("count", "frequency") else 0))


@dataclass(frozen=True)
class SentenceRows:
    """`keys` has a line for each row of int8 `codes`, and `scales` has an entry for each."""

    keys: bytes
    codes: Array
    scales: Array

    # The first rows are arbitrary directions with no key. A number, or a word that cannot be read, hashes to a few.
    HASHED = 1024
    MOST = 8_000_000

    @classmethod
    def of(cls, keys: Sequence[bytes], vectors: Floats) -> "SentenceRows":
        return cls.from_tensors(cls.tensors(keys, vectors, "int8"))

    @staticmethod
    def tensors(keys: Sequence[bytes], vectors: Floats, dtype: str) -> dict[str, Array]:
        packed, lines = pack_rows(vectors, dtype), b"".join(key + b"\n" for key in keys)
        return {"keys": np.frombuffer(lines, np.uint8), "codes": packed["vectors"], "scales": packed["scales"]}

    @classmethod
    def from_tensors(cls, tensors: Mapping[str, Array]) -> "SentenceRows":
        """Rows that are stored in int4 become int8, which is quicker to sum."""
        codes, scales = tensors["codes"], tensors["scales"]
        return cls(
            tensors["keys"].tobytes(), *(int4_as_int8(codes, scales) if codes.dtype == np.uint8 else (codes, scales))
        )

    @property
    def full_length(self) -> float:
        """The length of a rare word's row, which is the median since most words are rare."""
        sample = slice(self.HASHED, None, len(self.scales) // _MEASURED_ROWS + 1)
        lengths = row_norms(unpack_rows(self.codes[sample], self.scales[sample], self.codes.shape[1]))
        return float(np.median(lengths[lengths > 0])) if lengths.any() else 1.0

    def unpack(self) -> tuple[list[bytes], Floats]:
        return self.keys.split(b"\n")[:-1], unpack_rows(self.codes, self.scales, self.codes.shape[1])


@dataclass(frozen=True)
class TableData:
    """`about` is the manifest's record of where the table came from; `extras` are named groups of tensors."""

    parts: dict[str, Part]
    about: dict[str, Any] = field(default_factory=dict)
    extras: dict[str, dict[str, Array]] = field(default_factory=dict)

    @property
    def wordnet_version(self) -> str | None:
        return wordnet_version(self.about)

    @property
    def sentence_rows(self) -> SentenceRows | None:
        return SentenceRows.from_tensors(self.extras[ENCODER]) if ENCODER in self.extras else None

    def with_sentence_rows(self, keys: Sequence[bytes], vectors: Floats, dtype: str = "int8") -> "TableData":
        """They are stored as int8, or as int4 if their width is even."""
        dtype = "int8" if vectors.shape[1] % 2 else dtype
        about = {name: value for name, value in self.about.items() if name != SENTENCE_DTYPE}
        extras = self.extras | {ENCODER: SentenceRows.tensors(keys, vectors, dtype)}
        return replace(self, extras=extras, about=about | {SENTENCE_DTYPE: dtype} if dtype == "int4" else about)

    def with_vectors(self, **vectors: Floats) -> "TableData":
        """The table with other vectors in the named parts."""
        changed = {name: replace(self.parts[name], vectors=rows) for name, rows in vectors.items()}
        return replace(self, parts=self.parts | changed)

    def with_rows(self, new: Mapping[str, Part]) -> "TableData":
        """Each part gains the keys of `new` that it lacks. Their vectors must lie in the table's space."""
        parts = {name: part.extended(new[name]) if name in new else part for name, part in self.parts.items()}
        return replace(self, parts=parts)

    def with_coverage(self) -> "TableData":
        """`about` gains, by level, how many keys there are, how many of them had contexts, and how many contexts."""
        coverage = {}
        for level, name in LEVELS.items():
            if part := self.parts.get(name):
                counts = part.numbers.get("count", np.zeros(0, int)).clip(0)
                seen = {"with_contexts": int(np.count_nonzero(counts)), "contexts": int(counts.sum())}
                coverage[level] = {"keys": len(part.keys), **seen}
        return replace(self, about=self.about | {"coverage": coverage})

    def with_step(
        self, name: str, settings: Mapping[str, Any], knowledge: Sequence[str] = (), **more: Any
    ) -> "TableData":
        """The step joins the table's history, with `more` in its record, and the coverage is counted again."""
        step = {"name": name, "settings": dict(settings), "knowledge": list(knowledge), **more}
        about = self.about | {"steps": [*self.about.get("steps", []), step]}
        # An imported table does not say what went into it, and an empty list would claim that nothing did.
        if knowledge:
            about["knowledge"] = list(dict.fromkeys([*about.get("knowledge", []), *knowledge]))
        recorded = replace(self, about=about)
        return recorded.with_coverage() if "coverage" in about else recorded

    def without_kept_texts(self) -> "TableData":
        """Kept contexts and sentences are large, and refer to rows by their positions."""
        extras = {name: each for name, each in self.extras.items() if name in (TRANSFORM, ENCODER, LETTERS)}
        return replace(self, extras=extras)

    def without_context_model(self) -> "TableData":
        """It knows the rows only as they were when it was trained."""
        return replace(self, extras={name: each for name, each in self.extras.items() if name != CONTEXT_MODEL})

    def word_level(self) -> "TableData":
        return TableData({name: part for name, part in self.parts.items() if name in WORD_PARTS}, self.about)

    def mapped(self, function: RowMap, **ready: Floats) -> "TableData":
        """Every vector goes through `function`, but for the parts whose new vectors are `ready`.

        The transform takes the function exactly if it is affine, and otherwise its least-squares fit.
        """
        matrices = {name: part.vectors for name, part in self.parts.items() if part.vectors is not None}
        if isinstance(function, Affine):
            linear = function
        else:
            rows = matrices.get("words", next(iter(matrices.values())))
            sample = rows[spread_sample(len(rows), _FITTED_ROWS)]
            linear = Affine.fit(sample, map_rows(function, sample))
        extras = self.without_context_model().extras
        data = replace(self, extras={name: _mapped_extra(tensors, function) for name, tensors in extras.items()})
        if sentence_rows := self.sentence_rows:
            keys, rows = sentence_rows.unpack()
            data = data.with_sentence_rows(keys, rows @ linear.matrix)  # a shift would add up with a text's length
        transform = data.extras.get(TRANSFORM, {})
        if "matrix" in transform:
            linear = Affine(transform["matrix"], transform["shift"]).then(linear)
        data.extras[TRANSFORM] = {**transform, "matrix": linear.matrix, "shift": linear.shift}
        return data.with_vectors(
            **{name: ready[name] if name in ready else map_rows(function, rows) for name, rows in matrices.items()}
        )


def _mapped_extra(tensors: dict[str, Array], function: RowMap) -> dict[str, Array]:
    if "vectors" not in tensors:
        return tensors
    vectors, dtype = map_rows(function, tensors["vectors"]), tensors["vectors"].dtype
    fits = not vectors.size or max(vectors.max(), -vectors.min()) <= np.finfo(dtype).max
    return {**tensors, "vectors": vectors.astype(dtype, copy=False) if fits else vectors}


def parts_named(levels: Sequence[str], held: Collection[str], holder: object) -> list[str]:
    """`levels` may be singular or plural, and separated by commas. None at all means every level that is held."""
    names = [name.strip().lower() for text in levels for name in text.split(",")]
    available = [level for level, part in LEVELS.items() if part in held]
    for name in names:
        if name.removesuffix("s") not in LEVELS:
            raise InputError(f"unknown level {name!r}; the levels are {', '.join(LEVELS)}")
        if name.removesuffix("s") not in available:
            raise InputError(f"{holder} has no {name} level; it has {', '.join(available)}")
    return list(dict.fromkeys(LEVELS[name.removesuffix("s")] for name in names or available))
