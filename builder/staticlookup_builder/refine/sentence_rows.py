"""A second set of rows, for words, pieces and phrases, whose sum imitates a sentence teacher.

`encode` then uses them in place of the word rows.
"""

import heapq
import tempfile
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from functools import cached_property
from itertools import chain, islice, pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, NamedTuple

import numpy as np
from pydantic import Field
from scipy.sparse import csr_array, eye_array, vstack

from staticlookup import InputError
from staticlookup._encode.sentence_rows import SentenceRowEncoder
from staticlookup._files.progress import progress_bar
from staticlookup._maths.linalg import Affine, Floats, blocks, fit_rotation, fit_spectrum, map_rows, row_norms, unit
from staticlookup._store.data import CONTINUATION, Part, SentenceRows, TableData
from staticlookup._text.normalise import has_latin_letter
from staticlookup._text.pipeline import ENGLISH
from staticlookup_builder.corpus.stream import Corpus
from staticlookup_builder.lexicon.added_senses import Entry, read_entries
from staticlookup_builder.lexicon.inflect import FUNCTION_WORDS
from staticlookup_builder.recipe import Recipe
from staticlookup_builder.refine.step import Outcome, Seed, Step, file_or
from staticlookup_builder.runtime.work import WorkFolder, digest
from staticlookup_builder.train.optimise import Adagrad, Texts, sentence_sums

if TYPE_CHECKING:
    from staticlookup_builder.teacher.model import Model

_PHRASE_SHARE = 0.15  # of the rows
_MOST_WORDS = 4
_FEWEST_WORDS, _FEWEST_NUMBERS, _FEWEST_PAIRS = 4, 10, 25  # occurrences
_PAIR_SURPRISE = 10  # how much likelier two words must be together than apart
_ANOTHER_MEANING = 0.7  # the cosine under which a name is not its word in lower case
_PIECE_LENGTH = 0.4  # against a rare word's
_EMOJI = (range(0x231A, 0x23FB), range(0x2600, 0x27C0), range(0x2B50, 0x2B56), range(0x1F000, 0x1FB00))
_ALPHABET = "abcdefghijklmnopqrstuvwxyz0123456789"

_FITTED_SENTENCES = 100_000
_POWER = 0.55  # of the teacher's singular values
_RATE, _GAIN_RATE = 0.5, 0.3
_DAMPING = 0.1
_PENALTY = 0.1
_LENGTH_POWER = 0.75
_PAIR_SHARE = 0.5

_FEWEST_SENTENCES = 100
_BLOCK = 40_000  # of sentences
_TERM_REPEATS = 2
_HELD_OUT_SHARE = 0.02
_HASHED_LENGTH = 0.49  # eight hashed features are 1.4 times as long as a rare word's row
_PHRASE_WORD_SHARE = 0.5  # that an added phrase keeps of its words


class Keys(NamedTuple):
    """A tied key's row is the sum of the rows of its text, so that `don't` is `do not` whatever is learned."""

    free: list[bytes]
    tied: dict[bytes, str]
    pairs: list[int]  # the free keys that are no set phrase, but two words that often meet

    @property
    def all(self) -> list[bytes]:
        return [*self.free, *self.tied]

    def counts(self, texts: Sequence[str]) -> csr_array:
        """How often each text adds each free key's row."""
        return _counts(self.all, texts) @ self.expansion()

    def expansion(self) -> csr_array:
        """Each key as a sum of free keys."""
        itself = eye_array(len(self.free), dtype=np.float32, format="csr")
        return vstack([itself, _counts(self.free, list(self.tied.values()))], format="csr")


def choose_keys(data: TableData, texts: Sequence[str], terms: Sequence[str], most: int) -> Keys:
    """The `terms` come first, then the corpus's words and the table's, commonest first, as far as `most` allows."""
    words, tokens = data.parts["words"], [SentenceRowEncoder.key(text).split() for text in texts]
    counts = Counter(chain.from_iterable(tokens))
    is_latin = sum(has_latin_letter(word.decode()) for word, _ in counts.most_common(1000)) > min(len(counts), 1000) / 2
    # Without its apostrophe a contraction may be a word of another language.
    is_english = b"not" in counts and b"do" in counts
    ties = ENGLISH.full_forms if is_english else {}
    tied = {key.encode(): text for key, text in ties.items()}
    # A phrase with one of these would be found in `do not know` and not in `don't know`.
    of_ties = {*tied, *" ".join(ties.values()).encode().split()} - {b"to"}

    hidden = words.numbers.get("minor", np.zeros(len(words.keys)))
    own = list(map(SentenceRowEncoder.key, words.keys))
    searchable = [key for key, is_hidden in zip(own, hidden.tolist(), strict=True) if not is_hidden]
    common = [
        word
        for word, count in counts.most_common()
        if count >= (_FEWEST_NUMBERS if SentenceRowEncoder.is_number(word) else _FEWEST_WORDS)
    ]
    phrases = chain(_common_pairs(tokens, counts), (key for key in searchable if 0 < key.count(b" ") < _MOST_WORDS))
    defined = [key for key in map(SentenceRowEncoder.key, terms) if _is_term(key, of_ties)]
    first = [
        *(SentenceRowEncoder.ANY_NUMBER, b"$", b"%"),
        *(f"{start}{letter}".encode() for start in ("", CONTINUATION) for letter in _ALPHABET),
        *(chr(code).encode() for code in chain(*_EMOJI) if unicodedata.category(chr(code)) == "So"),
        *_pieces(data.parts.get("pieces"), is_latin),
        *_names_apart(words, hidden),
        *defined,
        *islice(dict.fromkeys(key for key in phrases if of_ties.isdisjoint(key.split())), int(_PHRASE_SHARE * most)),
    ]
    singles = (key for key in chain(common, own) if key and b" " not in key and _is_word(key, counts, is_latin))
    keys = dict.fromkeys(key for key in chain(first, singles) if key not in tied)
    room = max(most - SentenceRows.HASHED - len(tied), len(first))
    free, known = [b""] * SentenceRows.HASHED + list(keys)[:room], {*own, *defined}
    return Keys(free, tied, [row for row, key in enumerate(free) if b" " in key and key not in known])


def word_space_rows(data: TableData, keys: Sequence[bytes]) -> Floats:
    """What each key adds to a sum of the table's weighted word rows. A phrase adds what its words do not."""
    any_number, continuation = SentenceRowEncoder.ANY_NUMBER, CONTINUATION.encode()
    texts = [b"" if key == any_number or key.startswith(continuation) else key for key in keys]
    distinct = {text: row for row, text in enumerate(dict.fromkeys([*texts, *b" ".join(texts).split()]))}
    weights, rest = sentence_sums(data, [text.decode() for text in distinct])
    sums = weights @ unit(data.parts["words"].matrix) + rest
    rows: Floats = sums[[distinct[text] for text in texts]]
    pieces = data.parts.get("pieces")
    piece_rows = {} if pieces is None else {key.encode(): row for row, key in enumerate(pieces.keys)}
    for row, key in enumerate(keys):
        if b" " in key:
            rows[row] -= sums[[distinct[word] for word in key.split()]].sum(axis=0)
        elif pieces is not None and key in piece_rows and not texts[row]:
            rows[row] = _PIECE_LENGTH * unit(pieces.matrix[piece_rows[key]])
    return rows


def full_length(rows: Floats) -> float:
    """Gives the length of a rare word's row, which is the median since most words are rare."""
    lengths = row_norms(rows[SentenceRows.HASHED :])
    return float(np.median(lengths[lengths > 0])) if lengths.any() else 1.0


def _counts(keys: Sequence[bytes], texts: Sequence[str]) -> csr_array:
    rows = list(map(SentenceRowEncoder(SentenceRows.of(keys, np.zeros((len(keys), 1), np.float32))).rows, texts))
    bounds = np.cumsum([0, *map(len, rows)])
    found = np.fromiter(chain.from_iterable(rows), np.int32, bounds[-1])
    return csr_array((np.ones(len(found), np.float32), found, bounds), (len(texts), len(keys)))


def _is_word(key: bytes, counts: Counter[bytes], is_latin: bool) -> bool:
    """A stray letter of another script would read every word that starts with it."""
    if SentenceRowEncoder.is_number(key):
        return counts[key] >= _FEWEST_NUMBERS
    text = key.decode()
    return key != SentenceRowEncoder.BREAK and (not is_latin or len(text) > 1 or not text.isalpha() or text.isascii())


def _is_term(key: bytes, of_ties: set[bytes]) -> bool:
    words = key.split()
    return (
        0 < len(words) <= _MOST_WORDS
        and of_ties.isdisjoint(words)
        and not (len(words) == 1 and SentenceRowEncoder.is_number(key))
    )


def _pieces(pieces: Part | None, is_latin: bool) -> Iterator[bytes]:
    for piece in pieces.keys if pieces else ():
        bare = piece.removeprefix(CONTINUATION)
        is_plain = bare.isalnum() and bare == bare.lower() and (bare.isascii() or not is_latin)
        if is_plain and not SentenceRowEncoder.is_number(piece.encode()):
            yield piece.encode()


def _names_apart(words: Part, hidden: Iterable[int]) -> Iterator[bytes]:
    """Names such as `Turkey` and `WHO` get their own rows. Any other word has one row for all its cases."""
    row_of = {key: row for row, key in enumerate(words.keys)}
    for (key, row), is_hidden in zip(row_of.items(), hidden, strict=True):
        twin = row_of.get(key.lower(), row)
        is_name = twin != row and not is_hidden and len(key) > 1 and SentenceRowEncoder.tokens(key) == [key.encode()]
        if is_name and unit(words.matrix[row]) @ unit(words.matrix[twin]) < _ANOTHER_MEANING:
            yield key.encode()


def _common_pairs(tokens: list[list[bytes]], counts: Counter[bytes]) -> Iterator[bytes]:
    total, light = counts.total(), {SentenceRowEncoder.BREAK, *(word.encode() for word in FUNCTION_WORDS)}
    for (first, second), count in Counter(chain.from_iterable(map(pairwise, tokens))).most_common():
        if count < _FEWEST_PAIRS:
            return
        is_surprising = count * total > _PAIR_SURPRISE * counts[first] * counts[second]
        if is_surprising and first not in light and second != SentenceRowEncoder.BREAK:
            yield first + b" " + second


def sample_sentences(corpus: Corpus, most: int) -> list[str]:
    """Chooses distinct sentences by their hashes, so that the order of the corpus makes no difference."""
    kept: dict[str, str] = {}
    for batch in corpus.batches("reading sentences"):
        kept.update((text, digest(text)) for text in batch)
        if len(kept) > 2 * most:
            kept = {text: kept[text] for text in heapq.nsmallest(most, kept, kept.__getitem__)}
    return sorted(kept, key=kept.__getitem__)[:most]


def defined_terms(entries: Iterable[Entry]) -> tuple[list[str], list[tuple[str, int]]]:
    """Gives definitions and examples, and each lemma with the position of its definition among those."""
    texts: list[str] = []
    terms: list[tuple[str, int]] = []
    for entry in entries:
        terms += [(lemma, len(texts)) for lemma in entry.lemmas]
        texts += [f"{', '.join(entry.lemmas)}: {entry.definition}", *entry.examples]
    return texts, terms


def starting_point(counts: csr_array, word_rows: Floats, teacher: Floats) -> tuple[Floats, Floats]:
    """The targets, and the rows to start from.

    The targets are the teacher's main components, rotated to agree with the sums of the word rows, which changes none
    of their cosines. One linear map then takes all rows towards them, those of words that no sentence holds too.
    """
    sums, sample = unit(counts[:_FITTED_SENTENCES] @ word_rows), unit(teacher[:_FITTED_SENTENCES])
    flatten = fit_spectrum(sample, dimensions=min(teacher.shape[1], sums.shape[1]), power=_POWER)
    rotation = fit_rotation(flatten(sample), sums, np.stack([np.arange(len(sample))] * 2, axis=1))
    targets = map_rows(lambda vectors: unit(flatten(unit(vectors))) @ rotation, teacher)
    rows = word_rows @ Affine.fit(sums, targets[: len(sums)], _PENALTY).matrix
    return targets, rows / full_length(rows)


def train(rows: Floats, texts: Texts, epochs: int) -> None:
    """Trains each row's direction and length in place, on 1 - cosine."""
    directions, gains = Adagrad(len(rows), _RATE, _DAMPING), Adagrad(len(rows), _GAIN_RATE, _DAMPING)
    with progress_bar("training", epochs * len(texts.training), "text") as bar:
        for batch in texts.batches(epochs):
            members, own = batch.members, rows[batch.members]
            gradient = texts.gradient(batch, own)
            gradient[members < SentenceRows.HASHED] = 0
            own *= np.exp(-gains.step(np.vecdot(gradient, own), members))[:, None]
            rows[members] = own - directions.step(gradient, members)
            bar.update(len(batch.texts))


class TrainSentenceRows(Step):
    name: ClassVar = "sentence-rows"
    main: ClassVar = "corpus"
    corpus: str
    senses: Annotated[str | Path, file_or("none")] = "none"
    model: str = "sentence-transformers/all-MiniLM-L6-v2"
    sentences: int = Field(500_000, ge=_FEWEST_SENTENCES, le=100_000_000)
    rows: int = Field(70_000, ge=1, le=SentenceRows.MOST)
    word_share: float = Field(0.45, ge=0, le=10)
    epochs: int = Field(2, ge=1, le=1000)
    dtype: Literal["int8", "int4"] = "int8"
    seed: Seed = 0
    device: Literal["auto", "cpu", "cuda", "mps"] = "auto"
    work: str = ""

    @cached_property
    def texts(self) -> Corpus:
        return Corpus(Recipe(corpus=self.corpus), None)

    @cached_property
    def entries(self) -> list[Entry]:
        """A minor sense is not what its word means alone."""
        return (
            [entry for entry in read_entries(self.senses) if not entry.minor] if isinstance(self.senses, Path) else []
        )

    @cached_property
    def work_folder(self) -> WorkFolder | None:
        return WorkFolder(Path(self.work).expanduser()) if self.work else None

    @cached_property
    def teacher(self) -> "Model":
        from staticlookup_builder.teacher.model import Model  # imports torch

        return Model(self.model)

    def settings(self) -> dict[str, Any]:
        settings = {name: value for name, value in super().settings().items() if name not in ("device", "work")}
        return settings | {"corpus": self.texts.digests, "model": self.teacher.name, "revision": self.teacher.revision}

    def apply(self, data: TableData) -> Outcome:
        if len(texts := sample_sentences(self.texts, self.sentences)) < _FEWEST_SENTENCES:
            raise InputError(f"{self.corpus} has {len(texts)} distinct sentences, and it takes {_FEWEST_SENTENCES}")
        definitions, terms = defined_terms(self.entries)
        lemmas, meanings = [lemma for lemma, _ in terms], [len(texts) + place for _, place in terms]
        # The work folder keeps each block's vectors, so other senses or more sentences cost only their own.
        teacher_vectors = self._teacher_vectors([*(texts[block] for block in blocks(len(texts), _BLOCK)), definitions])
        # A term alone is taught what its definition means, whatever it meant in the corpus's day.
        texts += definitions
        teacher_vectors = teacher_vectors[[*range(len(texts)), *meanings * _TERM_REPEATS]]
        random = np.random.default_rng(self.seed)
        keys = choose_keys(data, texts, lemmas, self.rows)
        counts, word_rows = keys.counts(texts + lemmas * _TERM_REPEATS), word_space_rows(data, keys.free)
        word_rows /= full_length(word_rows)
        targets, rows = starting_point(counts, word_rows, teacher_vectors)
        examples = Texts(counts, np.zeros((len(targets), 1), np.float32), targets, _HELD_OUT_SHARE, random)
        train(rows, examples, self.epochs)
        # The word rows know words that the teacher does not, and keep a text's vector comparable with them.
        rows = rows / full_length(rows) + self.word_share * word_rows
        # Lengths are drawn together, since words that say little in the corpus say more in questions and commands.
        rows = unit(rows) * row_norms(rows)[:, None] ** _LENGTH_POWER
        rows[keys.pairs] *= _PAIR_SHARE  # they fit the corpus better than other text
        hashed = unit(random.normal(size=(SentenceRows.HASHED, rows.shape[1])))
        rows[: SentenceRows.HASHED] = hashed * _HASHED_LENGTH * full_length(rows)
        findings = examples.findings(word_rows, rows, rows=len(keys.all))
        return Outcome(data.with_sentence_rows(keys.all, keys.expansion() @ rows, self.dtype), True, findings=findings)

    def _teacher_vectors(self, groups: Sequence[Sequence[str]]) -> Floats:
        # These import torch.
        from staticlookup_builder.runtime.devices import resolve_device
        from staticlookup_builder.teacher.choose import pin_backend
        from staticlookup_builder.teacher.encoder import Encoder
        from staticlookup_builder.teacher.shard import Job, run_job
        from staticlookup_builder.teacher.tokenizer import Spans

        jobs = [Job.row_to_a_span("sentences", Spans.whole(texts)) for texts in groups if texts]
        layers = self.teacher.resolve_layers(self.teacher.default_layers)
        with ExitStack() as held:
            work = self.work_folder or WorkFolder(Path(held.enter_context(tempfile.TemporaryDirectory())))
            held.enter_context(work.locked())
            fp32 = Encoder(self.teacher, layers, "fp32", resolve_device(self.device))
            encoder = pin_backend(fp32, "auto", jobs, work)
            return np.concatenate([run_job(job, encoder, work).rows.vectors for job in jobs])


def with_rows_for_new_words(data: TableData, first_new: int, replaced: Sequence[int] = ()) -> TableData:
    """Each word from that position on, or at one that was `replaced`, counts in `encode` by its own row, as much as a
    rare word does."""
    if (stored := data.sentence_rows) is None:
        return data
    words = data.parts["words"]
    (keys, rows), encoder = stored.unpack(), SentenceRowEncoder(stored)
    older, length, added = set(words.keys[:first_new]), full_length(rows), {}
    new = words.select([*replaced, *range(first_new, len(words.keys))])
    for word, vector in zip(new.keys, unit(new.matrix) * length, strict=True):
        key = SentenceRowEncoder.key(word)
        if b" " in key:
            added[key] = vector - (1 - _PHRASE_WORD_SHARE) * rows[encoder.rows(word)].sum(axis=0)
        elif key:
            added[SentenceRowEncoder.tokens(word)[0] if word.lower() in older else key] = vector
    kept = [row for row, key in enumerate(keys) if key not in added]
    return data.with_sentence_rows([*(keys[row] for row in kept), *added], np.vstack([rows[kept], *added.values()]))
