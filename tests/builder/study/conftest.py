from itertools import combinations

import numpy as np
import pytest

from staticlookup_builder.recipe import load_recipe
from staticlookup_builder.runtime.work import WorkFolder
from staticlookup_builder.study.passes import set_up
from staticlookup_builder.study.ratings import open_ratings
from staticlookup_builder.study.run import run_study

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
LAYERS = (0, 1, 2)
# How many paragraphs hold each word. Two of them have several pieces.
WORDS = {"bank": 14, "river": 13, "money": 13, "cat": 12, "dog": 12, "aardvark": 12, "car": 12, "xylophone": 3}
WORDS |= {"mouse": 12, "tiger": 2, "cup": 1, "zebra": 0}
FILLERS = ["Nobody knew", "She said that", "In the end", "Last spring", "We heard how", "Oddly", "By noon"]
ENDINGS = ["was gone from the old town", "stood there", "had been sold twice"]


def paragraphs():
    for word, count in WORDS.items():
        for i in range(count):
            yield f"It rained. {FILLERS[i % 7]} the {word} {ENDINGS[i % 3]}.  Then {i} people left."
    yield "The cat saw the dog by the river."


@pytest.fixture(scope="session")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    (folder / "corpus.txt").write_text("\n".join(paragraphs()))
    ratings = np.random.default_rng(0).uniform(0, 10, 100).round(1)
    rows = [f"{a},{b},{rating}" for (a, b), rating in zip(combinations(WORDS, 2), ratings, strict=False)]
    (folder / "pairs.csv").write_text("\n".join(rows))
    return folder


@pytest.fixture(scope="session")
def make_setup(files):
    def make(windows=(), layers=LAYERS, ratings=None, **settings):
        base = {"model": MODEL, "corpus": str(files / "corpus.txt"), "contexts": 12, "precision": "fp32"}
        recipe = load_recipe("thesis", base | {"levels": "word", "semcor": False} | settings)
        return set_up(recipe, ratings or open_ratings([str(files / "pairs.csv")]), layers, windows, "cpu")

    return make


@pytest.fixture(scope="session")
def findings(make_setup, files):
    return run_study(make_setup(windows=[0, 2], levels="word,sense,concept,synset"), WorkFolder(files / "work"))
