"""GPT-2's layer 0 in the thesis's own paragraphs, with and without its position embeddings.

    python benchmarks/thesis_layer_zero.py OUT --corpus 'enwiki/*.xz'

That layer is the sum of two look-ups, so with no block run it can be given far more contexts than the others.
"""

import argparse
from dataclasses import dataclass
from pathlib import Path

from staticlookup_builder.recipe import load_recipe
from staticlookup_builder.runtime.work import WorkFolder
from staticlookup_builder.study.observe import Setup, set_up
from staticlookup_builder.study.ratings import open_ratings
from staticlookup_builder.study.run import run_study, save_study
from staticlookup_builder.teacher.backends import Backend

RUNS = {
    "gpt2-layer-0": ("openai-community/gpt2", True),
    "gpt2-layer-0-no-positions": ("openai-community/gpt2", False),
    "gpt2-medium-layer-0": ("openai-community/gpt2-medium", True),
}


@dataclass(frozen=True)
class LookUps(Setup):
    with_positions: bool

    def encoder(self, backend):
        encoder = super().encoder(f"look-ups, {'with' if self.with_positions else 'no'} positions")
        network = self.inputs.model.load(1)
        positions = network.wpe.weight * self.with_positions
        encoder.loaded = Backend(lambda ids, mask: [network.wte(ids) + positions[: ids.shape[1]]])
        return encoder


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("out", type=Path)
    parser.add_argument("--corpus", action="append", required=True)
    parser.add_argument("--contexts", type=int, default=50)
    arguments = parser.parse_args()
    settings = {"corpus": arguments.corpus, "contexts": arguments.contexts, "levels": "word", "precision": "fp32"}
    ratings = open_ratings(["simlex", "ws353"])
    for name, (model, with_positions) in RUNS.items():
        setup = set_up(load_recipe("thesis", settings | {"model": model}), ratings, [0], [], "cpu")
        findings = run_study(
            LookUps(**vars(setup), with_positions=with_positions), WorkFolder(arguments.out / "work-layer-0")
        )
        save_study(findings, arguments.out / name)


if __name__ == "__main__":
    main()
