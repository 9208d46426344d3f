"""A stored language: weights on the rows of an English table, from which its parts are derived on first use."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from staticlookup._errors import TableError
from staticlookup._forking import cached_property
from staticlookup._maths.linalg import Array, Floats, unit
from staticlookup._store.data import POS_BITS
from staticlookup._store.english_keys import EnglishKeys
from staticlookup._store.manifest import BUNDLED_DIGESTS, ENGLISH_KEYS, MANIFEST, MIXTURES, Manifest, digest_beside
from staticlookup._store.provenance import Credits
from staticlookup._store.read import Fetch, Positions, StoredPart, StoredTable, inflate
from staticlookup._store.tensors import view_tensors
from staticlookup._store.text import Keys, Lines, build_index, line_offsets

if TYPE_CHECKING:
    from scipy.sparse import csr_array

LANGUAGE_KEYS = "words.keys.txt.gz"
_LARGEST_WEIGHT = 63
_NO_LEMMA = -1
RUNNING_WORDS = 10**9  # what `frequency` is a share of
_STEPS_TO_A_DECADE = 25
_WIDE = ("rows", "lemmas")

_SENSE_DIGITS = {"n": "1", "v": "2", "a": "3", "r": "4", "s": "5"}
_ROWS_AT_ONCE = 16_384
# The next two, and the digest that gives the directions, are part of format 3.
_DIRECTIONS = (1021, 1019)
_RESIDUAL_NOISE = 0.3  # chosen on Spanish

Compose = Callable[[list[str]], Floats]


class Mixtures(NamedTuple):
    """A word has `sizes` consecutive entries of `rows` and `weights`; the first `senses` of them are its synsets, each
    with an entry of `priors`. `rows` count through the English words and then through the synsets. A word with no
    entries has its lemma's."""

    english: Array  # the bytes of that table's digest, which thus enters the language's own
    rarity: Array
    minor: Array
    lemmas: Array  # for an inflected form, its lemma's position
    sizes: Array
    senses: Array
    rows: Array
    weights: Array
    priors: Array

    @classmethod
    def of(
        cls,
        english: str,
        shares: Sequence[float],
        minor: Sequence[bool],
        lemmas: Array,
        weights: Sequence[Mapping[int, float]],
        priors: Sequence[Collection[int]],
    ) -> "Mixtures":
        rarity = np.rint(-_STEPS_TO_A_DECADE * np.log10(np.clip(shares, 1 / RUNNING_WORDS, 1)))
        scales = [_LARGEST_WEIGHT / (max(own.values(), default=0) or 1) for own in weights]
        columns = (
            map(len, weights),
            map(len, priors),
            (row for own in weights for row in own),
            (round(weight * scale) for own, scale in zip(weights, scales, strict=True) for weight in own.values()),
            (prior for own in priors for prior in own),
        )
        digest = np.frombuffer(english.encode(), np.uint8)
        return cls(digest, rarity, np.array(minor), lemmas, *(np.fromiter(column, np.int64) for column in columns))

    @property
    def frequency(self) -> Array:
        return np.rint(RUNNING_WORDS * 10 ** (self.rarity / -_STEPS_TO_A_DECADE)).astype(np.int64)

    def moved(self, rows: Array, held: int) -> "Mixtures":
        """The same with other `rows`. One from `held` up is no synset, so its term is no sense any more."""
        owners, entries = np.repeat(np.arange(len(self.sizes)), self.sizes), _sense_entries(self)
        is_sense = np.zeros(len(rows), bool)
        is_sense[entries] = is_kept = rows[entries] < held
        order = np.argsort(2 * owners + ~is_sense, kind="stable")
        senses = np.bincount(owners[is_sense], minlength=len(self.sizes))
        return self._replace(senses=senses, rows=rows[order], weights=self.weights[order], priors=self.priors[is_kept])

    def packed(self) -> bytes:
        import gzip

        from safetensors.numpy import save

        tensors = {
            name: _planes(each) if name in _WIDE else each.astype(np.uint8) for name, each in self._asdict().items()
        }
        return gzip.compress(save(tensors), mtime=0)


def _read_mixtures(unpacked: bytes, path: Path, words: int) -> Mixtures:
    tensors = view_tensors(unpacked, path)
    if tensors.keys() == set(Mixtures._fields) and all(
        each.dtype == np.uint8 and (each.shape[:-1] == (4,) if name in _WIDE else each.ndim == 1)
        for name, each in tensors.items()
    ):
        found = Mixtures(**{name: _whole(each) if name in _WIDE else each for name, each in tensors.items()})
        if _is_sound(found, words):
            return found
    raise _damaged(path)


def _damaged(path: Path) -> TableError:
    return TableError(f"{path} is damaged; install or build the language again")


def _sense_entries(mixtures: Mixtures) -> Array:
    """The places among `rows` that are senses."""
    starts = np.cumsum(mixtures.sizes, dtype=np.int64) - mixtures.sizes
    before = np.cumsum(mixtures.senses, dtype=np.int64) - mixtures.senses
    return np.repeat(starts - before, mixtures.senses) + np.arange(len(mixtures.priors))


def _is_sound(found: Mixtures, words: int) -> bool:
    return bool(
        all(len(each) == words for each in (found.rarity, found.minor, found.lemmas, found.sizes, found.senses))
        and len(found.rows) == len(found.weights) == found.sizes.sum()
        and len(found.priors) == found.senses.sum()
        and (found.senses <= found.sizes).all()
        and ((found.lemmas >= _NO_LEMMA) & (found.lemmas < words)).all()
        and (found.rows >= 0).all()
    )


def _planes(numbers: Array) -> Array:
    """All the lowest bytes, then all the next, and so on, which compresses far better."""
    return np.ascontiguousarray(numbers.astype("<i4").view(np.uint8).reshape(-1, 4).T)


def _whole(planes: Array) -> Array:
    return np.ascontiguousarray(planes.T).view("<i4").ravel()


@dataclass(frozen=True)
class _MovedManifest(Manifest):
    """A language's beside another English table than it was made for. Its vectors differ there, so its digest does."""

    @property
    def digest(self) -> str:
        return digest_beside(super().digest, self.about["language"]["english"])


class StoredLanguage(StoredTable):
    """`manifest` and `mixtures` describe the language beside `english`, and `written` is the manifest in its folder.

    `compose` is given if `english` is a bundled table or adapted from one, and makes the vectors of keys that it
    lacks.
    """

    english: StoredTable

    def __init__(
        self, folder: Path, english: StoredTable, fetch: Fetch | None = None, compose: Compose | None = None
    ) -> None:
        super().__init__(folder, fetch)
        self.english, self.written, self._compose = english, self.manifest, compose
        self._gone: list[str] = []
        if self.language is None or MIXTURES not in self.manifest.files or "words" not in self.manifest.parts:
            raise TableError(f"{folder} is a table of its own, and no language of another; `load` opens it")
        wanted, digest = self.manifest.about["language"].get("english"), english.manifest.digest
        if wanted != digest and not (compose and wanted in BUNDLED_DIGESTS):
            raise TableError(
                f"the language {self.language!r} in {folder} belongs to the English table with digest {wanted}, but "
                f"{english.folder} has {digest}; open it from its own table, as `load(TABLE).language(FOLDER)` or "
                f"with --table and --language, or make one for this table with `builder language {self.language} "
                "FOLDER --table TABLE`"
            )
        self.mixtures = _read_mixtures(self._unpacked(MIXTURES), folder / MIXTURES, self.manifest.parts["words"])
        if wanted == digest:
            self._check_rows(
                self.mixtures.rows, *(english.manifest.parts.get(name, 0) for name in ("words", "synsets"))
            )
        else:
            self._move()
        if (
            self.mixtures.english.tobytes() != wanted.encode()
            or (self.manifest.dimensions, self.manifest.dtype) != (english.manifest.dimensions, "float32")
            or self.manifest.parts != self._counts()
        ):
            raise TableError(f"{folder / MANIFEST} does not describe its files; install or build the language again")

    def _counts(self) -> dict[str, int]:
        shared = {name: count for name, count in self.english.manifest.parts.items() if name in ("synsets", "concepts")}
        counts = {"words": len(self.mixtures.sizes), "senses": len(self.mixtures.priors), **shared}
        return {name: counts[name] for name in self.written.parts if name in counts}

    def _check_rows(self, rows: Array, words: int, synsets: int) -> None:
        if (rows >= words + synsets).any() or (rows[_sense_entries(self.mixtures)] < words).any():
            raise _damaged(self.folder / MIXTURES)

    def _move(self) -> None:
        """Finds the English rows again by their keys."""
        places = self.mixtures.rows
        if ENGLISH_KEYS in self.manifest.files:
            used, places = np.unique(places, return_inverse=True)
            keys = EnglishKeys.unpacked(self.buffer(ENGLISH_KEYS), used, self.folder / ENGLISH_KEYS)
        else:
            keys = EnglishKeys.first()
        self._check_rows(places, *map(len, keys))
        rows, self._gone = keys.rows_in(self.english)
        english = self.english.manifest
        self.mixtures = self.mixtures.moved(rows[places], english.parts["words"] + english.parts.get("synsets", 0))
        about = self.written.about
        self.manifest = _MovedManifest(
            english.dimensions,
            self.written.dtype,
            self.written.compact,
            self._counts(),
            self.written.files,
            about | {"language": about["language"] | {"english": english.digest}},
        )

    @property
    def digests(self) -> set[str]:
        """Those that these files have beside any bundled table."""
        return {self.written.digest, *(digest_beside(self.written.digest, each) for each in self.english.digests)}

    def english_rows(self, rows: Array) -> Floats:
        """The vectors of ascending `rows` of the mixtures."""
        vectors, start = [], 0
        for name in ("words", "synsets"):
            end = start + self.english.manifest.parts.get(name, 0)
            if len(own := rows[(rows >= start) & (rows < end)] - start) or name == "words":
                vectors.append(self.english.part(name).take(own))
            start = end
        if self._compose and (gone := [self._gone[row - start] for row in rows[rows >= start].tolist()]):
            vectors.append(self._compose(gone))
        return np.concatenate(vectors)

    def terms(self, positions: Array) -> tuple["csr_array", Array]:
        """These words' weights, and the ascending English rows that their columns stand for."""
        from scipy.sparse import csr_array

        mixtures, lemmas = self.mixtures, self.mixtures.lemmas[positions]
        positions = np.where((mixtures.sizes[positions] == 0) & (lemmas != _NO_LEMMA), lemmas, positions)
        sizes = mixtures.sizes[positions]
        bounds = np.concatenate([[0], np.cumsum(sizes, dtype=np.int64)])
        entries = np.repeat(self._starts[positions] - bounds[:-1], sizes) + np.arange(bounds[-1])
        used, columns = np.unique(mixtures.rows[entries], return_inverse=True)
        weights = mixtures.weights[entries].astype(np.float32)
        return csr_array((weights, columns, bounds), (len(positions), len(used))), used

    @cached_property
    def _starts(self) -> Array:
        return np.cumsum(self.mixtures.sizes, dtype=np.int64) - self.mixtures.sizes

    @property
    def folders(self) -> list[Path]:
        return [self.folder, self.english.folder]

    def credits(self) -> Credits:
        """They include those of the English table, whose rows it mixes."""
        return super().credits() | self.english.credits()

    @property
    def storage(self) -> tuple[str, bool]:
        return "int8", True  # in float32, a copy with its senses and synsets would take 400 MB

    def is_at_hand(self, part: str) -> bool:
        return part in self.manifest.parts and self.english.is_at_hand("synsets" if part == "senses" else part)

    def check_checksums(self) -> None:
        super().check_checksums()
        self.english.check_checksums()

    def _new_part(self, name: str) -> StoredPart:
        if name == "words":
            return self._words()
        return self._senses() if name == "senses" else self._from_english(name)

    def _unpacked(self, name: str) -> bytes:
        return inflate(self.buffer(name), self.folder / name)

    def _words(self) -> "DerivedPart":
        numbers = {"frequency": lambda: self.mixtures.frequency, "minor": lambda: self.mixtures.minor}
        numbers |= {"pos": self._parts_of_speech} if "senses" in self.manifest.parts else {}
        texts = {
            "keys": lambda: self._keys,
            "lemma": lambda: ["" if i == _NO_LEMMA else self._keys[i] for i in self.mixtures.lemmas.tolist()],
        }
        return DerivedPart(self, "words", _MixedVectors(self).take, numbers, texts)

    def _senses(self) -> "DerivedPart":
        synsets = self.english.part("synsets")

        def keys() -> Iterable[str]:
            lemmas = [key.replace(" ", "_") for key in self._keys]
            for word, name in zip(self._sense_words.tolist(), self._sense_names, strict=True):
                yield f"{lemmas[word]}%{_SENSE_DIGITS.get(name.rsplit('.', 2)[-2], 'k')}:{name}"

        return DerivedPart(
            self,
            "senses",
            lambda positions: synsets.take_unchecked(self._sense_synsets[positions]),
            {"prior": lambda: self.mixtures.priors},
            {"keys": keys, "synset": lambda: self._sense_names},
        )

    def _from_english(self, name: str) -> "DerivedPart":
        """English's rows, names and glosses, with this language's lemmas."""
        part = self.english.part(name)

        def lemmas() -> Iterable[str]:
            listed: dict[str, list[str]] = {}
            for word, synset in zip(self._sense_words.tolist(), self._sense_names, strict=True):
                listed.setdefault(synset, []).append(self._keys[word])
            return ("\t".join(listed.get(key, ())) for key in part.keys)

        offsets = part.numbers("offset")
        derived = DerivedPart(
            self, name, part.take_unchecked, {} if offsets is None else {"offset": lambda: offsets}, {"lemmas": lemmas}
        )
        derived.share(part)
        return derived

    @cached_property
    def _keys(self) -> list[str]:
        text = self._unpacked(LANGUAGE_KEYS)
        return list(Lines(text, np.zeros(self.manifest.parts["words"] + 1, np.uint8), self.folder / LANGUAGE_KEYS))

    @cached_property
    def _sense_words(self) -> Array:
        return np.repeat(np.arange(len(self.mixtures.senses)), self.mixtures.senses)

    @cached_property
    def _sense_synsets(self) -> Array:
        return np.asarray(self.mixtures.rows[_sense_entries(self.mixtures)] - self.english.manifest.parts["words"])

    @cached_property
    def _sense_names(self) -> list[str]:
        names = list(self.english.part("synsets").keys)
        return [names[synset] for synset in self._sense_synsets.tolist()]

    def _parts_of_speech(self) -> Array:
        """Those of a word's senses, or of its lemma's if it has none."""
        letters = (name.rsplit(".", 2)[-2].replace("s", "a") for name in self._sense_names)
        bits = np.zeros(len(self.mixtures.senses), np.uint8)
        np.bitwise_or.at(bits, self._sense_words, np.array([POS_BITS.get(letter, 0) for letter in letters], np.uint8))
        lemmas = self.mixtures.lemmas
        return np.where((bits == 0) & (lemmas != _NO_LEMMA), bits[lemmas], bits)


class _MixedVectors:
    """Each row is made once, and has length 1. Threads that race write the same values."""

    def __init__(self, language: StoredLanguage) -> None:
        self._language = language
        self._mixtures = language.mixtures
        self._positions = np.arange(len(self._mixtures.sizes))
        self._vectors = np.empty((len(self._positions), language.manifest.dimensions), np.float32)
        self._is_made = np.zeros(len(self._positions), bool)

    def take(self, positions: Positions) -> Floats:
        if not (is_made := self._is_made[positions]).all():
            wanted = self._positions[positions][~is_made]
            for start in range(0, len(wanted), _ROWS_AT_ONCE):
                block = wanted[start : start + _ROWS_AT_ONCE]
                self._vectors[block] = self._mixed(block)
                self._is_made[block] = True
        vectors: Floats = self._vectors[positions]
        vectors.flags.writeable = not isinstance(positions, slice)
        return vectors

    def _mixed(self, positions: Array) -> Floats:
        weights, used = self._language.terms(positions)
        mixed = unit(weights @ unit(self._language.english_rows(used)))
        return self._with_residual_noise(mixed, positions) if len(self._mixtures.priors) else mixed

    def _with_residual_noise(self, mixed: Floats, positions: Array) -> Floats:
        """A predicted row holds only the part of a word's meaning that was found, so `Autounfall` would be nearer to
        `car` than `Auto` is. An arbitrary direction, which a lemma's forms share, stands for the rest."""
        mixtures = self._mixtures
        lemmas = np.where(mixtures.lemmas[positions] == _NO_LEMMA, positions, mixtures.lemmas[positions])
        is_predicted = (mixtures.senses[positions] == 0) & (mixtures.senses[lemmas] == 0) & (mixtures.sizes[lemmas] > 1)
        first, second = _DIRECTIONS
        rest = self._directions[lemmas[is_predicted] % first] + self._directions[first + lemmas[is_predicted] % second]
        mixed[is_predicted] = unit(mixed[is_predicted] + _RESIDUAL_NOISE * unit(rest))
        return mixed

    @cached_property
    def _directions(self) -> Floats:
        from hashlib import shake_128

        digest = shake_128(b"").digest(sum(_DIRECTIONS) * self._vectors.shape[1])
        return np.frombuffer(digest, np.uint8).reshape(sum(_DIRECTIONS), -1) - np.float32(127.5)


class DerivedPart(StoredPart):
    """Its columns are functions, each called when the column is first used."""

    def __init__(
        self,
        table: StoredLanguage,
        name: str,
        rows: Callable[[Positions], Floats],
        numbers: Mapping[str, Callable[[], Array]],
        texts: Mapping[str, Callable[[], Iterable[str]]],
    ) -> None:
        self.table = table
        self.name = name
        self.path = table.folder / MIXTURES
        self.searched = self
        self._count = table.manifest.parts[name]
        self._rows = rows
        self._make_numbers = {column: cache(make) for column, make in numbers.items()}
        self._make_texts, self._texts = texts, {}
        self._text_names = sorted(texts.keys() - {"keys"})

    def share(self, part: StoredPart) -> None:
        """This part takes the keys, the search and all text but the lemmas of `part`, whose rows these are."""
        self.searched, self.keys = part, part.keys
        for column in ("gloss", "hypernyms", "source"):
            if (lines := part.texts(column)) is not None:
                self._texts[column] = lines
                self._text_names = sorted([*self._text_names, column])

    @cached_property
    def keys(self) -> Keys:
        (text, offsets, path), by_lemma = self._lines("keys"), self.name == "senses"
        starts, members = build_index(text, by_lemma).values()
        return Keys(text, offsets, path, starts, members, by_lemma)

    def numbers(self, column: str) -> Array | None:
        return self._make_numbers[column]() if column in self._make_numbers else None

    def number_columns(self) -> dict[str, Array]:
        return {column: make() for column, make in self._make_numbers.items()}

    def take_unchecked(self, positions: Positions) -> Floats:
        return self._rows(positions)

    def _lines(self, column: str) -> tuple[bytes, Array, Path]:
        text = "\n".join([*self._make_texts[column](), ""]).encode()
        return text, line_offsets(text), self.path
