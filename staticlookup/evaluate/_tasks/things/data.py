"""Reading THINGS. Every array follows the order of its concept list."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from staticlookup._arrays import Array, Floats
from staticlookup._forking import cached_property
from staticlookup._maths.similarity import choice_probabilities
from staticlookup._userfiles.sheets import read_sheet


@dataclass(frozen=True, eq=False)
class Things:
    ids: list[str]  # unique, as in `bat1`
    words: list[str]
    sense_keys: list[str]  # empty for the 57 objects that WordNet lacks, as are their `synsets`
    synsets: list[str]
    listed_synsets: list[str]  # as THINGS names them, at times wrongly
    top_down: list[str]  # its categories by manual selection, as in `animal, bird`; empty for some objects
    frequencies: Array  # in COCA
    dimensions: Floats
    dimension_names: list[str]
    categories: Array  # objects by categories, true or false
    category_names: list[str]
    triplets: Array  # the distinct ones, three objects to a row
    choices: Array  # how many people took each object of a triplet for the odd one out
    objects48: Array
    similarity48: Floats  # measured directly, between `objects48`

    @cached_property
    def similarity(self) -> Floats:
        """What the dimensions imply for every pair of objects. It takes a few seconds."""
        return choice_probabilities(self.dimensions)


def _synset_names(sense_keys: list[str], listed: list[str]) -> list[str]:
    """THINGS names a synset after the object's own word, not its first lemma, and at times miscounts: `beaver.n.06`
    is a hat. Its sense keys are sound, so synset_names.tsv holds WordNet 3.0's name wherever the two differ."""
    lines = Path(__file__).with_name("synset_names.tsv").read_text(encoding="utf-8").splitlines()
    names = dict(line.split("\t") for line in lines)
    return [names.get(key, name.lower()) for key, name in zip(sense_keys, listed, strict=True)]


@cache
def read_things(*paths: Path) -> Things:
    from scipy.io import loadmat

    files = {path.name: path for path in paths}

    def matlab(name: str, variable: str) -> Array:
        return np.asarray(loadmat(files[name], simplify_cells=True)[variable])

    header, *rows = read_sheet(files["things_concepts.tsv"]).rows
    concepts = {name: [row.cell(i) for row in rows] for i, name in enumerate(header.cells)}
    words = concepts["Word"]
    category_names, *memberships = (row.cells for row in read_sheet(files["category_mat_manual.tsv"]).rows)

    trials = np.loadtxt(files["test_triplets.csv"], dtype=np.int64)[:, :4] - 1
    odd_ones = trials[np.arange(len(trials)), trials[:, 3]]
    triplets, which = np.unique(np.sort(trials[:, :3]), axis=0, return_inverse=True)
    choices = np.zeros(triplets.shape, np.int64)
    np.add.at(choices, which.ravel(), triplets[which.ravel()] == odd_ones[:, None])

    return Things(
        ids=concepts["uniqueID"],
        words=words,
        sense_keys=concepts["Wordnet ID2"],
        synsets=_synset_names(concepts["Wordnet ID2"], concepts["Wordnet ID4"]),
        listed_synsets=concepts["Wordnet ID4"],
        top_down=concepts["Top-down Category (manual selection)"],
        frequencies=np.array([float(count or 0) for count in concepts["COCA word freq (online)"]]),
        dimensions=np.loadtxt(files["spose_embedding_49d_sorted.txt"], dtype=np.float32),
        dimension_names=matlab("labels_49.mat", "labels").tolist(),
        categories=np.array(memberships) == "1",
        category_names=category_names,
        triplets=triplets,
        choices=choices,
        # Two of the 48 words name several objects, and both mean the first of them.
        objects48=np.array([words.index(word) for word in matlab("words48.mat", "words48")]),
        similarity48=(1 - matlab("RDM48_triplet.mat", "RDM48_triplet")).astype(np.float32),
    )
