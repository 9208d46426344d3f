"""LexFit (Vulić et al. 2021): tuning a teacher on pairs of words, so that its tables know their relations."""

import json
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar, Literal

import huggingface_hub
import numpy as np
import torch
import transformers
from pydantic import Field
from torch import Tensor
from torch.nn import functional

from staticlookup import InputError
from staticlookup._files.atomic import replacing
from staticlookup._files.disk import names_in
from staticlookup._files.progress import progress_bar
from staticlookup._maths.linalg import Array
from staticlookup._store.data import Part, TableData
from staticlookup_builder.refine.lexical.constraints import AntonymSource, Constraints, Lexical, Source
from staticlookup_builder.runtime.devices import resolve_device
from staticlookup_builder.teacher.model import Model
from staticlookup_builder.teacher.tokenizer import Batch, Spans

_SHARPNESS = 20  # the paper's factor on the cosines
_ANTONYM_SHARE = 1 / 8  # of the synonyms in a batch
_HELD_OUT_SHARE = 0.05
_MOST_HELD_OUT = 1000
_FEWEST_PAIRS = 40
_WARM_UP_SHARE = 0.1
_TOKENS_AT_ONCE = {"cpu": 512, "cuda": 16_384, "mps": 4_096}
_POOLING_MODES = {"mean": "mean", "first": "cls", "last": "lasttoken"}  # as sentence-transformers names them


class LexFit(Lexical):
    """The settings of a lexical step, though what it changes is a model."""

    name: ClassVar = "lexfit"
    relations: ClassVar = ("synonyms", "antonyms")
    synonyms: Source = "wordnet"
    antonyms: AntonymSource = "wordnet"
    post: Literal["none"] = "none"  # a model reads every word, so there is nothing to carry
    layers: int | None = Field(None, ge=1)
    pieces: int = Field(2, ge=1)
    epochs: float = Field(2, gt=0, le=1000)
    batch: int = Field(128, ge=2, le=8192)
    rate: float = Field(3e-4, gt=0, le=1)

    def vocabulary(self, model: Model) -> list[str]:
        """The words of the files, and those of WordNet that are common enough for the model to read in few pieces."""
        words = [word for pairs in self.files.values() for pair in pairs for word in pair]
        if self.uses_wordnet:
            lemmas = [lemma for lemma in self.wordnet().senses_by_lemma if lemma.isalpha()]
            pieces = model.tokenizer.ids([model.tokenizer.word_prefix + lemma for lemma in lemmas])
            words += [lemma for lemma, ids in zip(lemmas, pieces, strict=True) if len(ids) <= self.pieces]
        words = list(dict.fromkeys(words))
        return [word for word, is_read in zip(words, model.tokenizer.reads(words), strict=True) if is_read]


def tune_model(source: str, out: Path, lexfit: LexFit, device: str = "auto") -> tuple[dict[str, Any], list[str]]:
    """Write the tuned model to the new folder `out`. Gives the findings, and notes for the user."""
    if out.exists() and (not out.is_dir() or names_in(out)):
        raise InputError(f"{out} exists already; the tuned model needs a new or empty folder")
    model = Model(source)
    [depth] = model.resolve_layers([lexfit.layers or -1])
    words = lexfit.vocabulary(model)
    constraints = Constraints(lexfit, TableData({"words": Part(words, None)}))
    antonyms = constraints.pairs("antonyms")
    synonyms = constraints.pairs("synonyms", unless=antonyms)
    if (found := len(synonyms)) < _FEWEST_PAIRS:
        raise InputError(f"tuning needs {_FEWEST_PAIRS} pairs of synonyms that the model can read, found {found}")

    random = np.random.default_rng(lexfit.seed)
    held = min(_MOST_HELD_OUT, int(_HELD_OUT_SHARE * found))
    held_out, training = np.split(random.permutation(synonyms), [held])
    # Opened first, so that a place that cannot be written to is known before the long work.
    with replacing(out.resolve(), folder=True) as temporary:
        encoder = WordEncoder(model, depth, words, resolve_device(device))
        before = _mean_reciprocal_rank(encoder, held_out)
        _train(encoder, training, antonyms, lexfit, random)
        scores = {"held_out_mrr_before": before, "held_out_mrr_after": _mean_reciprocal_rank(encoder, held_out)}
        findings = constraints.account() | scores
        step = {"name": lexfit.name, "settings": lexfit.settings(), "knowledge": sorted(lexfit.supervision)}
        record = {**step, "model": model.name, "revision": model.revision, "findings": findings}
        save_tuned(encoder.network, model, record, temporary)
    return findings, constraints.notes


class WordEncoder:
    """A network's first layers, which read each word alone as a build does by default, and keep the gradient."""

    def __init__(self, model: Model, depth: int, words: Sequence[str], device: torch.device) -> None:
        self.network: Any = model.load(depth).to(device).requires_grad_(True)
        self._tokenizer = model.tokenizer
        self._texts = [model.tokenizer.word_prefix + word.replace("_", " ") for word in words]
        self._device = device

    def __call__(self, rows: Array) -> Tensor:
        """Unit vectors, in the shape of `rows`."""
        words, places = np.unique(rows, return_inverse=True)
        spans = Spans.whole([self._texts[word] for word in words])
        batches = self._tokenizer.batches(spans, _TOKENS_AT_ONCE[self._device.type])
        vectors = functional.normalize(torch.cat([self._pooled(batch) for batch in batches]))
        positions = np.argsort(np.concatenate([batch.spans for batch in batches]))
        return vectors[torch.from_numpy(positions[places.reshape(rows.shape)])]

    def _pooled(self, batch: Batch) -> Tensor:
        columns = np.arange(batch.ids.shape[1])
        pooled = (columns >= batch.first[:, None]) & (columns < batch.stop[:, None])
        ids, mask, row, weights = (
            torch.from_numpy(array).to(self._device) for array in (batch.ids, batch.mask, batch.row, pooled)
        )
        states: Tensor = self.network(input_ids=ids, attention_mask=mask.long()).last_hidden_state
        return (states[row] * weights[..., None]).sum(dim=1)


def save_tuned(network: Any, model: Model, record: dict[str, Any], folder: Path) -> None:
    """Keeps the source's tokenizer, licence, prompt and pooling, so that a build reads it as it was tuned."""
    network.config.staticlookup_steps = [*getattr(model.config, "staticlookup_steps", []), record]
    whole_kind: Any = transformers.MODEL_MAPPING[type(model.config)]
    if isinstance(network, whole_kind):
        network.save_pretrained(folder)
    else:  # the encoder of a model that has a decoder too, whose weights must keep their names in the whole
        whole = transformers.AutoModel.from_config(network.config)
        whole.get_encoder().load_state_dict(network.state_dict())
        weights = {name: value for name, value in whole.state_dict().items() if not name.startswith("decoder.")}
        whole.save_pretrained(folder, state_dict=weights)
    transformers.AutoTokenizer.from_pretrained(model.folder).save_pretrained(folder)

    prompt, pooling, _ = model.reading
    modules = enumerate([("", "Transformer"), ("1_Pooling", "Pooling")])
    files = {
        "config_sentence_transformers.json": {"prompts": {"similarity": prompt}, "default_prompt_name": "similarity"},
        "modules.json": [
            {"idx": i, "name": str(i), "path": path, "type": f"sentence_transformers.models.{kind}"}
            for i, (path, kind) in modules
        ],
        "1_Pooling/config.json": {"word_embedding_dimension": model.width, "pooling_mode": _POOLING_MODES[pooling]},
    }
    (folder / "1_Pooling").mkdir()
    for name, settings in files.items():
        (folder / name).write_text(json.dumps(settings), encoding="utf-8")
    header = huggingface_hub.ModelCardData(license=model.licence).to_yaml()
    (folder / "README.md").write_text(f"---\n{header}\n---\n{model.name}, tuned by LexFit.\n", encoding="utf-8")


def ranking_loss(vectors: Tensor, pairs: Array) -> Tensor:
    """Each word should find its synonym among the batch's other words. A word is no rival of its own synonyms."""
    rows = torch.from_numpy(pairs.ravel()).to(vectors.device)
    partners = torch.arange(len(rows), device=vectors.device) ^ 1
    same = rows[:, None] == rows
    exempt = same | (same.float() @ same[partners].float() > 0)
    exempt[torch.arange(len(rows)), partners] = False
    flat = vectors.flatten(0, 1)
    return functional.cross_entropy((_SHARPNESS * flat @ flat.T).masked_fill(exempt, -math.inf), partners)


def _train(encoder: WordEncoder, synonyms: Array, antonyms: Array, lexfit: LexFit, random: np.random.Generator) -> None:
    order = np.concatenate([random.permutation(len(synonyms)) for _ in range(math.ceil(lexfit.epochs))])
    order = order[: math.ceil(lexfit.epochs * len(synonyms))]
    batches = np.array_split(order, math.ceil(len(order) / lexfit.batch))
    optimiser = torch.optim.AdamW(encoder.network.parameters(), lr=lexfit.rate, fused=True)
    schedule = transformers.get_linear_schedule_with_warmup(optimiser, int(_WARM_UP_SHARE * len(batches)), len(batches))
    with progress_bar("tuning", len(order), "pair") as bar:
        for batch in batches:
            opposed = random.permutation(len(antonyms))[: math.ceil(_ANTONYM_SHARE * len(batch))]
            vectors = encoder(np.concatenate([synonyms[batch], antonyms[opposed]]))
            loss = ranking_loss(vectors[: len(batch)], synonyms[batch])
            if len(opposed):
                cosines = torch.linalg.vecdot(*vectors[len(batch) :].unbind(1))
                loss = loss + _SHARPNESS * _ANTONYM_SHARE * cosines.relu().mean()
            if not loss.isfinite():
                raise InputError(f"training diverged at rate={lexfit.rate:g}; lower it")
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            schedule.step()
            bar.update(len(batch))


def _mean_reciprocal_rank(encoder: WordEncoder, pairs: Array) -> float:
    """Ranks each pair's second word among those of all the pairs, by its cosine with the first."""
    with torch.no_grad():
        first, second = encoder(pairs).unbind(1)
    cosines = first @ second.T
    return float((1 / (1 + (cosines > cosines.diagonal()[:, None]).sum(dim=1))).mean())
