"""Cloze probing (Apidianaki and Garí Soler 2021): does a masked model name the properties that people give a noun?"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import torch

from staticlookup import InputError
from staticlookup._files.progress import progress_bar
from staticlookup._maths.linalg import Array, blocks
from staticlookup._maths.statistics import Estimate, Statistic
from staticlookup._report import Grid
from staticlookup._text.pipeline import ENGLISH
from staticlookup.evaluate._datasets import Dataset
from staticlookup_builder.runtime.devices import resolve_device
from staticlookup_builder.teacher.model import Model

MCRAE = Dataset("McRae's norms", "norms/mcrae/*", "McRae et al. 2005; Apidianaki and Garí Soler 2021")
MASK = "[MASK]"
RANKS = (1, 5, 10)
_BATCH = 64
_BASELINE = "the commonest properties"


class Norms(NamedTuple):
    properties: dict[str, set[str]]  # by noun
    queries: dict[str, dict[str, str]]  # by template, then noun


@dataclass(frozen=True)
class Finding:
    """`hits` gives, for each of `RANKS`, the share of covered nouns with a right property among so many guesses.

    A noun is covered if one of its properties is a single token, since nothing longer can fill the mask.
    """

    template: str
    example: str
    covered: int
    total: int
    hits: dict[int, Estimate]
    over_singular: Estimate | None = None  # a plural template's gain at the last rank

    def to_dict(self) -> dict[str, Any]:
        gain = self.over_singular and self.over_singular._asdict()
        return vars(self) | {"hits": {rank: hit._asdict() for rank, hit in self.hits.items()}, "over_singular": gain}


def load_norms() -> Norms:
    properties: dict[str, set[str]] = defaultdict(set)
    queries = {}
    for path in MCRAE.files():
        lines = path.read_text(encoding="utf-8").splitlines()
        if path.suffix == ".gold":
            for noun, feature in map(str.split, lines):
                properties[noun].update(feature.removeprefix("is_").split("/"))
        else:
            queries[path.stem] = dict(line.split(" :: ") for line in lines)
    return Norms(dict(properties), queries)


class MaskFiller:
    def __init__(self, source: str, device: str) -> None:
        self._device = resolve_device(device)
        self._tokenizer, network = Model(source).load_masked()
        self._network = network.to(self._device)

    def spellings(self, words: Iterable[str]) -> set[str]:
        """Gives those spellings of the words that are one known token."""
        spellings = {spelling for word in words for spelling in (word, *ENGLISH.other_spellings(word))}
        ids = {each: self._tokenizer.encode(f" {each}", add_special_tokens=False) for each in spellings}
        return {each for each, own in ids.items() if len(own) == 1 and own[0] != self._tokenizer.unk_token_id}

    def guesses(self, queries: Sequence[str]) -> list[list[str]]:
        """For each query, the likeliest tokens at its mask, best first and in lower case."""
        tokenizer, found = self._tokenizer, []
        for block in blocks(len(queries), _BATCH):
            texts = [query.replace(MASK, tokenizer.mask_token) for query in queries[block]]
            inputs = tokenizer(texts, padding=True, return_tensors="pt").to(self._device)
            with torch.no_grad():
                logits = self._network(**inputs).logits[inputs.input_ids == tokenizer.mask_token_id]
            best = logits.topk(max(RANKS)).indices[..., None].tolist()
            found += [[word.strip().lower() for word in tokenizer.batch_decode(tokens)] for tokens in best]
        return found


def probe(filler: MaskFiller, norms: Norms) -> list[Finding]:
    """A finding for each template, and one for guessing the norms' commonest properties whatever the noun."""
    answers = {noun: filler.spellings(words) for noun, words in norms.properties.items()}
    if not (answers := {noun: words for noun, words in answers.items() if words}):
        raise InputError("the model has no token for any of the properties, which are English")
    ranks, examples = {}, {_BASELINE: ""}
    with progress_bar("probing", len(norms.queries), "template") as bar:
        for template, queries in norms.queries.items():
            ranks[template] = _first_right(filler.guesses([queries[noun] for noun in answers]), answers)
            examples[template] = queries[next(iter(answers))]
            bar.update()
    counts = Counter(word for words in norms.properties.values() for word in sorted(words))
    ranks[_BASELINE] = _first_right([[word for word, _ in counts.most_common(max(RANKS))]] * len(answers), answers)

    def finding(template: str) -> Finding:
        hits = {rank: Statistic.mean(ranks[template] <= rank).estimate() for rank in RANKS}
        gain, singular = None, template.replace("plural", "singular")
        if singular != template and singular in ranks:
            one, many = (Statistic.mean(ranks[name] <= max(RANKS)) for name in (singular, template))
            gain, _ = one.paired_test(many)
        return Finding(template, examples[template], len(answers), len(norms.properties), hits, gain)

    return list(map(finding, ranks))


def _first_right(guesses: Sequence[Sequence[str]], answers: Mapping[str, set[str]]) -> Array:
    """Each noun's rank from 1, or infinity."""
    hits = ([word in right for word in words] for words, right in zip(guesses, answers.values(), strict=True))
    return np.array([own.index(True) + 1 if any(own) else np.inf for own in hits])


def findings_grid(findings: Sequence[Finding]) -> Grid:
    header = ["query", *(f"right in {rank}" for rank in RANKS), f"over the singular, in {max(RANKS)}"]
    rows = [[f.example or f.template, *f.hits.values(), f.over_singular or ""] for f in findings]
    return Grid(header, rows)
