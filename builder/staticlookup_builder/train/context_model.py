"""Training the context model. Importing this imports torch."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from staticlookup._files.progress import progress_bar
from staticlookup._maths.linalg import Array, Floats
from staticlookup._tagging.network import Network
from staticlookup_builder.runtime.ragged import Ragged
from staticlookup_builder.train.examples import CLASSES, NO_CLASS, Examples
from staticlookup_builder.train.labelled import EXAMPLES, WRITTEN

_SIZES = {"state": 128, "hidden": 192, "learnt": 48}
_BATCH = 2048  # tokens
_RATE, _DECAY, _WARM_UP = 3e-3, 0.3, 0.03
_SYNSET_RATE = 0.13
_DROPOUT, _SYNSET_DROPOUT, _WORD_DROPOUT, _LOWER_CASE = 0.27, 0.45, 0.2, 0.1
_CLASS_WEIGHT = 0.5
_SHARES = (1.0, 2.0, 1.0)  # of each source, that an epoch takes
# The weights of the priors in use, which were chosen on the dev sets of benchmarks/tagging.py.
_PRIOR = (0.03, 0.43, 0.68, 0.05, 0.02, 0.44, 0.58, 0.03, 0.45)
_PRIOR_SHARES = (1.0, 0.5, 0.2)  # that each source starts with
_TEMPERATURES = torch.linspace(0.7, 2, 27)
_NEVER = -1e4


class _Trained(Network):
    def __init__(self, sizes: Mapping[str, int]) -> None:
        super().__init__({name: _initial(name, shape).requires_grad_() for name, shape in self.shapes(sizes).items()})
        # No source shows senses as often as users' texts do, so each has a prior of its own. Senses' rows were made
        # from WordNet's examples, so that source may also scale the query.
        self.priors = (torch.tensor(_PRIOR_SHARES)[:, None] * self.weights["prior"].data).requires_grad_()
        self.gains = torch.zeros_like(self.weights["query bias"], requires_grad=True)
        self.is_training = True
        self._noise = (torch.rand(1 << 22) > _DROPOUT) / (1 - _DROPOUT)

    def layer(self, name: str, inputs: Tensor) -> Tensor:
        return functional.linear(inputs, self.weights[name].T, self.weights[f"{name} bias"])

    def neighbours(self, states: Tensor, distance: int) -> Tensor:
        padded = functional.pad(states, (0, 0, distance, distance))
        return torch.cat([padded[:, : -2 * distance], states, padded[:, 2 * distance :]], -1)

    def relu(self, values: Tensor) -> Tensor:
        return values.relu()

    def take(self, rows: Tensor, places: Array | Tensor) -> Tensor:
        places = torch.as_tensor(places)
        if rows is self.weights["synsets"]:
            return functional.embedding(places, rows, padding_idx=0, sparse=True)
        return rows.index_select(0, places.flatten()).reshape(*places.shape, rows.shape[1])

    def join(self, parts: Sequence[Tensor]) -> Tensor:
        return torch.cat(list(parts), -1)

    def floats(self, values: Tensor) -> Tensor:
        return values.float()

    def softmax(self, logits: Tensor) -> Tensor:
        return logits.softmax(-1)

    def noisy(self, values: Tensor) -> Tensor:
        """A stretch of one stored mask, since drawing a new one would take as long as the layer."""
        if not self.is_training:
            return values
        start = int(torch.randint(len(self._noise) - values.numel(), ()))
        return values * self._noise[start : start + values.numel()].view(values.shape)


def _initial(name: str, shape: tuple[int, ...]) -> Tensor:
    if name == "prior":
        return torch.tensor(_PRIOR)
    if name == "topic gain":
        return torch.ones(shape)
    if name == "distances":
        distance = (torch.arange(shape[0]) - shape[0] // 2).abs()
        return torch.where(distance > 0, -distance.log() / 2, -5)[:, None].repeat(1, shape[1])
    if len(shape) == 1 or name in ("synsets", "query"):
        return torch.zeros(shape)
    return torch.randn(shape) * (0.1 if name in ("marks", "categories") else 0.5 * shape[0] ** -0.5)


class _Answers(NamedTuple):
    class_logits: Tensor
    classes: Tensor
    products: Tensor  # this and the rest have a row of choices to each question that has some
    priors: Tensor
    right: Tensor

    def logits(self, temperature: Tensor | float = 1) -> Tensor:
        return self.products / temperature + self.priors

    def sense_losses(self, temperature: Tensor | float = 1) -> Tensor:
        logits = self.logits(temperature)
        return logits.logsumexp(1) - logits.masked_fill(~self.right, _NEVER).logsumexp(1)

    def class_loss(self, temperature: Tensor | float = 1) -> Tensor:
        return functional.cross_entropy(self.class_logits / temperature, self.classes, reduction="sum")


class Trainer:
    """`vectors` are those of the table's senses."""

    def __init__(self, examples: Examples, vectors: Floats, sizes: Mapping[str, int], seed: int) -> None:
        self._examples, self._vectors, self._random = examples, vectors, np.random.default_rng(seed)
        self._network = _Trained({**sizes, **_SIZES})
        self._lengths = np.diff(examples.tokens.bounds)

    def fit(self, sentences: Array, epochs: float) -> None:
        weights, shares = self._network.weights, np.array(_SHARES)[self._examples.sources[sentences]]
        batches = []
        for epoch in range(int(np.ceil(epochs))):
            repeats = shares * min(1, epochs - epoch) + self._random.random(len(sentences))
            batches += self._batches(sentences.repeat(repeats.astype(int)))
        matrices = [each for name, each in weights.items() if f"{name} bias" in weights or name == "marks"]
        others = [each for name, each in weights.items() if name != "synsets" and not any(each is m for m in matrices)]
        groups: list[dict[str, Any]] = [
            {"params": matrices, "weight_decay": _DECAY},
            {"params": [*others, self._network.gains, self._network.priors]},
        ]
        adam = torch.optim.AdamW(groups, _RATE, (0.9, 0.98), weight_decay=0, fused=True)
        synsets, squares = weights["synsets"], torch.ones(len(weights["synsets"]), 1)
        with progress_bar("context model", len(batches), "batch") as bar:
            for step, batch in enumerate(batches, 1):
                progress = step / (len(batches) + 1)
                for group in adam.param_groups:
                    group["lr"] = _RATE * min(progress / _WARM_UP, 1 - progress)
                answers = self._answers(batch)
                (answers.sense_losses().sum() + _CLASS_WEIGHT * answers.class_loss()).backward()
                assert self._network.priors.grad is not None
                self._network.priors.grad[WRITTEN] = 0  # whoever wrote the sentences also gave the percentages
                adam.step()
                adam.zero_grad()
                # Adagrad, so that a synset's row grows with the evidence for it.
                assert synsets.grad is not None
                gradient, synsets.grad = synsets.grad.coalesce(), None
                rows, values = gradient.indices()[0], gradient.values()
                squares[rows] += values.square().mean(1, keepdim=True)
                synsets.data[rows] -= _SYNSET_RATE * values / squares[rows].sqrt()
                bar.update()

    @torch.no_grad()
    def calibrate(self, sentences: Array) -> dict[str, float]:
        """Scales the queries and classes to suit held-out sentences (Guo et al. 2017), and gives its scores there."""
        self._network.is_training = False
        answers = list(map(self._answers, self._batches(sentences)))
        for_senses = min(_TEMPERATURES, key=lambda t: sum(float(each.sense_losses(t).sum()) for each in answers))
        for_classes = min(_TEMPERATURES, key=lambda t: sum(float(each.class_loss(t)) for each in answers))
        for name in ("query", "query bias", "topic gain", "class", "class bias"):
            self._network.weights[name].div_(for_classes if name.startswith("class") else for_senses)
        senses = torch.cat([each.right.gather(1, each.logits(for_senses).argmax(1, keepdim=True)) for each in answers])
        classes = torch.cat(
            [(each.class_logits.argmax(1) == each.classes)[each.classes != NO_CLASS] for each in answers]
        )
        found = {"senses_right": senses, "classes_right": classes, "temperature": for_senses}
        return {name: round(float(each.float().mean().nan_to_num()), 4) for name, each in found.items()}

    def weights(self) -> dict[str, Floats]:
        return {name: weight.detach().numpy() for name, weight in self._network.weights.items()}

    def _batches(self, sentences: Array) -> list[Array]:
        """Sentences of about one length go together, in a random order."""
        sentences = self._random.permutation(sentences)
        sentences = sentences[np.argsort(self._lengths[sentences], kind="stable")]
        batches = list(_runs(sentences, self._lengths[sentences]))
        return [batches[place] for place in self._random.permutation(len(batches))]

    def _answers(self, sentences: Array) -> _Answers:
        examples, net = self._examples, self._network

        def by_chance(share: float, count: int) -> Array:
            return self._random.random(count) < share * net.is_training

        grid, _ = _padded(examples.tokens, sentences)
        grid = np.where(by_chance(_LOWER_CASE, len(grid))[:, None], examples.lower[grid], grid)
        distinct, places = np.unique(np.append(grid, 0), return_inverse=True)
        rows, marks, features = (each[distinct] for each in examples.words)
        dropped = by_chance(_WORD_DROPOUT, len(marks))
        marks[dropped, -1] = marks[0, -1]
        inputs = net.inputs(type(examples.words)(*map(torch.from_numpy, (rows, marks, features))))
        states = net.states(inputs, torch.from_numpy(places[:-1].reshape(grid.shape)))

        questions, is_question = _padded(examples.questions, sentences)
        owners, questions = is_question.nonzero()[0], questions[is_question]
        first, last = (examples.ends[questions] + grid.shape[1] * owners[:, None]).T
        features = torch.from_numpy(examples.features[questions])
        lacking = functional.pad(1 - features[:, : len(CLASSES) - 1], (0, 1))
        class_logits = net.classes(states, first, last, features) + _NEVER * lacking

        asked = np.flatnonzero(examples.choices.bounds[questions + 1] > examples.choices.bounds[questions])
        choices, is_choice = _padded(examples.choices, questions[asked])
        chosen, source = choices[is_choice], examples.sources[sentences[owners[asked]]]
        candidates = examples.candidates._replace(facts=examples.candidates.facts[chosen])
        senses = candidates.senses(self._vectors[examples.candidates.positions[chosen]])
        asker = is_choice.nonzero()[0]
        senses.synsets[by_chance(_SYNSET_DROPOUT, len(asked))[asker]] = 0
        gains = net.gains * torch.from_numpy(source == EXAMPLES)[:, None]
        queries = net.queries(states, first[asked], last[asked]) * (1 + gains)
        senses = type(senses)(*map(torch.from_numpy, senses))
        weights = net.take(net.priors, source[asker]) if net.is_training else net.weights["prior"]
        openers = grid.ravel()[first[asked]]
        by_case = torch.from_numpy(candidates.by_case((examples.lower[openers] != openers)[asker]))
        products, priors = (net.keys(senses) * net.take(queries, asker)).sum(1), (senses.priors * weights).sum(1)
        mask = torch.from_numpy(is_choice)
        return _Answers(
            class_logits,
            torch.from_numpy(examples.classes[questions]),
            torch.zeros(choices.shape).masked_scatter(mask, products),
            torch.full(choices.shape, _NEVER).masked_scatter(mask, priors + by_case),
            torch.from_numpy(examples.right[choices] & is_choice),
        )


def _runs(sentences: Array, lengths: Array) -> Iterator[Array]:
    start = 0
    for end, length in enumerate(lengths.tolist()):
        if (end + 1 - start) * length > _BATCH:
            yield sentences[start:end]
            start = end
    yield sentences[start:]


def _padded(lists: Ragged, chosen: Array) -> tuple[Array, Array]:
    """Gives a row for each of the `chosen` lists, filled up with zeros, and which of its places are the list's."""
    starts, sizes = lists.bounds[chosen], lists.bounds[chosen + 1] - lists.bounds[chosen]
    is_own = np.arange(sizes.max(initial=1)) < sizes[:, None]
    rows = np.zeros(is_own.shape, np.int64)
    rows[is_own] = lists.values[(starts[:, None] + np.arange(is_own.shape[1]))[is_own]]
    return rows, is_own
