"""What is asked of the model: a vector for each of some spans of some texts."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from staticlookup._arrays import Array

WHOLE = -1  # as a span's start: the whole input, pooled as the model's Reading says

# How a text becomes the model's input: as usual, with no special tokens, or as the number of a single piece.
Framing = Literal["text", "bare", "piece"]


@dataclass(frozen=True)
class Spans:
    """One entry of `text` (a position in `texts`), `start` and `end` (in characters) to a span."""

    texts: Sequence[str]
    text: Array
    start: Array
    end: Array
    framing: Framing = "text"

    def __len__(self) -> int:
        return len(self.text)

    @staticmethod
    def of(texts: Sequence[str], spans: Sequence[tuple[int, int, int]], framing: Framing = "text") -> "Spans":
        text, start, end = np.array(spans, np.int64).reshape(-1, 3).T
        return Spans(texts, text, start, end, framing)

    def select(self, chosen: Array) -> "Spans":
        """Some of the spans, with only the texts that they need."""
        used, text = np.unique(self.text[chosen], return_inverse=True)
        texts = [self.texts[i] for i in used.tolist()]
        return replace(self, texts=texts, text=text, start=self.start[chosen], end=self.end[chosen])
