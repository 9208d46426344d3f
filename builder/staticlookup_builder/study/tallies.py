"""The totals of a study's passes. Their size follows the words and the layers, not the number of contexts."""

import re
from collections.abc import Mapping
from functools import partial

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from staticlookup._arrays import Array
from staticlookup_builder.recipe import Pooling
from staticlookup_builder.runtime.ragged import pack_lines
from staticlookup_builder.study.design import NOWHERE, Design
from staticlookup_builder.study.passes import Tally, Totals
from staticlookup_builder.teacher.assign import NO_SENSE, assign_senses
from staticlookup_builder.teacher.encoder import Encoder
from staticlookup_builder.teacher.shard import Disambiguator, Job
from staticlookup_builder.teacher.spans import Spans

POOLINGS: tuple[Pooling, ...] = ("mean", "first", "last", "min", "max")
_WORD = re.compile(r"\w+(?:['’-]\w+)*")

Shapes = Mapping[str, tuple[int, ...]]


def main_shapes(design: Design, encoder: Encoder) -> Shapes:
    layers, words, senses = len(encoder.layers), len(design.words), len(design.plan.build_keys.senses)
    senses *= bool(len(design.job.ambiguous))
    row = layers, encoder.model.width
    return {
        "sums": (len(design.steps), words, *row),  # of the occurrences that each step adds to the one before
        "counts": (len(design.steps), words),
        "other poolings": (words, len(POOLINGS) - 1, *row),
        "min": (words, *row),
        "max": (words, *row),
        "unit sums": (words, *row),
        "cosines with context": (words, layers),
        "pool sums": (len(design.pools), *row),
        "pool counts": (len(design.pools),),
        "sense sums": (senses, *row),
        "sense counts": (senses,),
        "probes": (len(design.probed_words) * design.few, *row),
        "intra-sentence": (len(design.probed_texts), layers),
        "tokens": (1,),
    }


def shorter_shapes(job: Job, encoder: Encoder) -> Shapes:
    return {"sums": (job.rows, len(encoder.layers), encoder.model.width), "counts": (job.rows,), "tokens": (1,)}


def main_tally(design: Design, encoder: Encoder, disambiguator: Disambiguator | None) -> Tally:
    shapes = main_shapes(design, encoder)
    places = {text: place for place, text in enumerate(sorted(design.probed_texts))}

    def start() -> Totals:
        totals = _zeros(shapes, encoder)
        totals["min"].fill_(torch.inf)
        totals["max"].fill_(-torch.inf)
        totals["intra-sentence"].fill_(torch.nan)
        return totals

    def add(totals: Totals, shard: Job) -> None:
        # After the shard's own spans come its whole texts, then each word of the probed ones.
        own, texts = len(shard.spans), shard.spans.texts
        extra = [(i, 0, len(text)) for i, text in enumerate(texts)]
        extra += [(i, *word.span()) for i, text in enumerate(texts) if text in places for word in _WORD.finditer(text)]
        spans = _joined(shard.spans, Spans.of(texts, extra))
        vectors, found = _encode(totals, spans, encoder)
        means = vectors[:, 0]

        span, occurrence = (column[found[shard.link_span]] for column in (shard.link_span, shard.link_row))
        of_word = design.word[occurrence] != NOWHERE
        word, step = design.word[occurrence[of_word]], design.step[occurrence[of_word]]
        contexts = means[encoder.to_device(own + spans.text[span[of_word]])]
        _add_words(totals, vectors[encoder.to_device(span[of_word])], contexts, *map(encoder.to_device, (word, step)))
        _add_rows(totals, "pool ", means, span, design.pool[occurrence])
        probe = design.probe[occurrence]
        totals["probes"][probe[probe != NOWHERE]] = means[span[probe != NOWHERE]]
        if disambiguator and len(shard.ambiguous):
            _add_rows(totals, "sense ", means, shard.ambiguous, _senses(shard, means[:, -1], found, disambiguator))

        words = own + len(texts) + np.flatnonzero(found[own + len(texts) :])
        for text in np.unique(spans.text[words]):
            if len(inside := words[spans.text[words] == text]) > 1:
                totals["intra-sentence"][places[texts[text]]] = intra_sentence_similarity(means[inside])

    identity: list[object] = [shapes, design.word, design.step, design.probe, design.pool, pack_lines(places)]
    identity += [*design.job.candidates, *(disambiguator.identity if disambiguator else [])]
    return Tally(identity, start, add, partial(_finish, design.few))


def shorter_tally(job: Job, encoder: Encoder) -> Tally:
    shapes = shorter_shapes(job, encoder)

    def add(totals: Totals, shard: Job) -> None:
        vectors, found = _encode(totals, shard.spans, encoder)
        rows = np.where(found[shard.link_span], shard.link_row, NOWHERE)
        _add_rows(totals, "", vectors[:, 0], shard.link_span, rows)

    return Tally([shapes], partial(_zeros, shapes, encoder), add)


def intra_sentence_similarity(words: Tensor) -> Tensor:
    """The mean cosine of a sentence's words with their mean (Ethayarajh 2019), from words x layers x width."""
    return functional.cosine_similarity(words, words.mean(dim=0, keepdim=True), dim=-1).mean(dim=0)


def explainable_variance(groups: Tensor) -> Tensor:
    """The first singular vector's share of each group of vectors (Ethayarajh 2019), from groups x vectors x layers x
    width to groups x layers. As in that paper, the vectors are not centred."""
    squares = torch.linalg.eigvalsh(torch.einsum("gild,gjld->glij", groups, groups).double())
    share: Tensor = squares[..., -1] / squares.sum(dim=-1)
    return share.float()


def _finish(few: int, totals: Totals) -> Totals:
    probes = totals.pop("probes").unflatten(0, (-1, few))
    # The same number of vectors, each from another word.
    strangers = torch.stack([probes[:, turn].roll(turn, 0) for turn in range(few)], dim=1)
    return totals | {
        "explainable": explainable_variance(probes),
        "explainable by chance": explainable_variance(strangers[: len(probes) * (len(probes) >= few)]),
    }


def _zeros(shapes: Shapes, encoder: Encoder) -> Totals:
    return {
        name: torch.zeros(
            shape,
            dtype=torch.int64 if name.endswith(("counts", "tokens")) else torch.float32,
            device=encoder.vector_device,
        )
        for name, shape in shapes.items()
    }


def _joined(first: Spans, second: Spans) -> Spans:
    pairs = (first.text, second.text), (first.start, second.start), (first.end, second.end)
    text, start, end = map(np.concatenate, pairs)
    return Spans(first.texts, text, start, end)


def _encode(totals: Totals, spans: Spans, encoder: Encoder) -> tuple[Tensor, Array]:
    """Spans x poolings x layers x width, and which spans have a vector."""
    batches = encoder.tokenise(spans)
    totals["tokens"] += sum(int(batch.mask.sum()) for batch in batches)
    vectors, found = encoder.encode(spans, batches)
    return vectors.unflatten(1, (len(encoder.poolings), len(encoder.layers), -1)), found


def _add_words(totals: Totals, pooled: Tensor, contexts: Tensor, word: Tensor, step: Tensor) -> None:
    vectors = pooled[:, 0]
    cell = step * totals["counts"].shape[1] + word
    totals["sums"].flatten(0, 1).index_add_(0, cell, vectors)
    totals["counts"].flatten().index_add_(0, cell, torch.ones_like(cell))
    totals["other poolings"].index_add_(0, word, pooled[:, 1:])
    for name in ("min", "max"):
        totals[name].scatter_reduce_(0, word[:, None, None].expand_as(vectors), vectors, f"a{name}")
    totals["unit sums"].index_add_(0, word, functional.normalize(vectors, dim=-1))
    totals["cosines with context"].index_add_(0, word, functional.cosine_similarity(vectors, contexts, dim=-1))


def _add_rows(totals: Totals, prefix: str, vectors: Tensor, spans: Array, rows: Array) -> None:
    index = torch.from_numpy(rows[rows != NOWHERE]).to(vectors.device)
    totals[f"{prefix}sums"].index_add_(0, index, vectors[spans[rows != NOWHERE]])
    totals[f"{prefix}counts"].index_add_(0, index, torch.ones_like(index))


def _senses(shard: Job, vectors: Tensor, found: Array, disambiguator: Disambiguator) -> Array:
    if disambiguator.encoder:
        occurrences, readable = disambiguator.encoder.encode(shard.spans.select(shard.ambiguous))
    else:
        occurrences, readable = vectors[shard.ambiguous], found[shard.ambiguous]
    senses = assign_senses(occurrences, shard.groups, shard.candidates, disambiguator.anchors)
    return np.where(readable & found[shard.ambiguous] & (senses != NO_SENSE), senses, NOWHERE)
