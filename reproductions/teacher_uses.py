"""A teacher's vectors for words in their texts, kept in a work folder, for the benchmarks of contextual spaces."""

import numpy as np
import torch

from staticlookup._maths.linalg import Floats
from staticlookup.evaluate._tasks.senses import Use
from staticlookup_builder.runtime.work import WorkFolder
from staticlookup_builder.teacher.choose import pin_backend
from staticlookup_builder.teacher.encoder import Encoder
from staticlookup_builder.teacher.model import Model
from staticlookup_builder.teacher.shard import Job, run_job
from staticlookup_builder.teacher.tokenizer import Spans


class Teacher:
    def __init__(self, source: str, layers: list[int], work: WorkFolder) -> None:
        model = Model(source)
        self._encoder = Encoder(model, model.resolve_layers(layers), "fp32", torch.device("cpu"))
        self._work = work

    def vectors(self, name: str, uses: list[Use]) -> Floats:
        texts = {text: number for number, text in enumerate(dict.fromkeys(use.text for use in uses))}
        job = Job.row_to_a_span(name, Spans.of(list(texts), [(texts[use.text], use.start, use.end) for use in uses]))
        if self._encoder.backend == "fp32":
            self._encoder = pin_backend(self._encoder, "auto", [job], self._work)
        return np.asarray(run_job(job, self._encoder, self._work).rows.vectors)
