"""A multilingual teacher's vector for each word by itself. The work folder keeps them by word, so a changed setting
or vocabulary encodes only what is new."""

from collections.abc import Sequence
from functools import partial
from itertools import count

import numpy as np

from staticlookup._arrays import Floats, unit
from staticlookup_builder.derive.language.own_text import Use
from staticlookup_builder.runtime.devices import resolve_device
from staticlookup_builder.runtime.progress import progress_bar
from staticlookup_builder.runtime.ragged import pack_lines, unpack_lines
from staticlookup_builder.runtime.work import Tensors, WorkFolder, digest
from staticlookup_builder.teacher.choose import check_precision, pin_backend
from staticlookup_builder.teacher.encoder import Encoder
from staticlookup_builder.teacher.model import Model
from staticlookup_builder.teacher.shard import Job
from staticlookup_builder.teacher.spans import WHOLE, Spans

_SHARD_WORDS = 10_000


class WordTeacher:
    def __init__(self, model: str, revision: str, precision: str, device: str, work: WorkFolder) -> None:
        self.model = Model(model, revision)
        layers, chosen = self.model.resolve_layers(self.model.default_layers), resolve_device(device)
        check_precision(precision, self.model, layers, chosen)
        self._fp32 = Encoder(self.model, layers, "fp32", chosen)
        self._precision = precision
        self._work = work
        self._pinned = self._fp32
        self._is_pinned = False

    def vectors(self, words: Sequence[str], language: str) -> Floats:
        """`language` only names the shards, so that one language does not read another's."""
        if not self._is_pinned:
            job = Job.row_to_a_span("words", _alone(words))
            self._pinned, self._is_pinned = pin_backend(self._fp32, self._precision, [job], self._work), True
        names = (f"words-{digest(self._pinned.identity, language)}-{number}" for number in count())
        known: dict[str, Floats] = {}
        while shard := self._work.load(name := next(names)):
            known.update(zip(unpack_lines(shard["words"]), shard["vectors"], strict=True))
        missing = [word for word in dict.fromkeys(words) if word not in known]
        with progress_bar(f"encoding {language}", len(missing), "words") as bar:
            for start in range(0, len(missing), _SHARD_WORDS):
                batch = missing[start : start + _SHARD_WORDS]
                vectors = self._encoded(_alone(batch))["vectors"]
                self._work.save(name, {"words": pack_lines(batch), "vectors": vectors})
                known.update(zip(batch, vectors, strict=True))
                name = next(names)
                bar.update(len(batch))
        return np.array([known[word] for word in words], np.float32).reshape(len(words), self._fp32.width)

    def in_context(self, uses: Sequence[Sequence[Use]]) -> Floats:
        """For each word the direction of its mean vector in these sentences, less that of all; zero if it has none."""
        flat = [(word, *use) for word, own in enumerate(uses) for use in own]
        totals = np.zeros((len(uses), self._fp32.width), np.float32)
        with progress_bar("encoding the corpus", len(flat), "uses") as bar:
            for start in range(0, len(flat), _SHARD_WORDS):
                words, sentences, starts, ends = zip(*flat[start : start + _SHARD_WORDS], strict=True)
                spans = Spans.of(sentences, list(zip(count(), starts, ends, strict=False)))
                name = f"uses-{digest(self._pinned.identity, sentences, starts, ends)}"
                np.add.at(totals, list(words), self._work.cached(name, partial(self._encoded, spans))["vectors"])
                bar.update(len(words))
        counts = np.array(list(map(len, uses)), np.float32)[:, None]
        return unit(totals - counts * totals.sum(axis=0) / max(len(flat), 1))

    def described(self) -> dict[str, str | None]:
        model = self.model
        return {"id": model.name, "revision": model.revision, "licence": model.licence, "backend": self._pinned.backend}

    def _encoded(self, spans: Spans) -> Tensors:
        return {"vectors": self._pinned.encode(spans)[0].cpu().numpy().astype(np.float16)}


def _alone(words: Sequence[str]) -> Spans:
    return Spans.of(words, [(place, WHOLE, WHOLE) for place in range(len(words))])
