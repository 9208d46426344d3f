"""Giving each occurrence the nearest of its lemma's senses."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from staticlookup._arrays import Array, Floats
from staticlookup_builder.runtime.ragged import Ragged

NO_SENSE = -1
_PAIRS_AT_ONCE = 16_384


class Anchors(NamedTuple):
    """A sense scores `vectors[sense] @ unit(occurrence - centre) + bias[sense]`, as a log probability."""

    vectors: Floats
    bias: Floats  # minus infinity for a sense with no anchor
    centre: Floats
    confidence: float  # the least probability at which the best sense is accepted


def assign_senses(occurrences: Tensor, groups: Array, candidates: Ragged, anchors: Anchors) -> Array:
    """The sense of each occurrence, among `candidates` of its group; NO_SENSE where none is likely enough."""
    owners, senses = candidates.expand(groups)
    needed, rows = np.unique(senses, return_inverse=True)
    device = occurrences.device
    vectors = torch.from_numpy(anchors.vectors[needed]).to(device)
    directions = functional.normalize(occurrences - torch.tensor(anchors.centre, device=device))
    pairs = zip(*(torch.from_numpy(index).to(device).split(_PAIRS_AT_ONCE) for index in (owners, rows)), strict=True)
    scores = torch.cat([(directions[own] * vectors[row]).sum(dim=1) for own, row in pairs]).cpu().numpy()
    scores = scores + anchors.bias[senses]

    anchored = np.isfinite(scores)
    owners, senses, scores = owners[anchored], senses[anchored], scores[anchored]
    # Ties go to the earlier candidate, which is WordNet's commoner sense.
    order = np.lexsort((-scores, owners))
    best = order[np.diff(owners[order], prepend=-1) != 0]
    top = np.zeros(len(groups))
    top[owners[best]] = scores[best]
    odds = np.bincount(owners, np.exp(scores - top[owners]), len(groups))
    best = best[1 / odds[owners[best]] >= anchors.confidence]
    assigned = np.full(len(groups), NO_SENSE)
    assigned[owners[best]] = senses[best]
    return assigned
