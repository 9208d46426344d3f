"""Small tables whose geometry is known: each topic is an axis, and a row is its topics plus a little noise."""

import itertools
import string
import sys
from types import SimpleNamespace

import numpy as np
import pytest

import staticlookup
from staticlookup._cli import main
from tests.tables import Part, TableData, table_of, write_table

TOPICS = ["grammar", "money", "water", "pet", "rodent", "food", "cold", "sight", "tool", "hue", "big", "play", "mend"]
WIDTH = 32
N, V, A, R = 1, 2, 4, 8

# key: topics, frequency, parts of speech
WORDS = {
    "the": ("grammar", 500_000, 0),
    "on": ("grammar", 300_000, 0),
    "us": ("grammar", 100_000, 0),
    "not": ("grammar", 90_000, R),
    "do": ("grammar", 80_000, V),
    "see": ("sight", 900, V),
    "saw": ("sight tool", 800, N + V),
    "bank": ("money water", 700, N + V),
    "money": ("money", 600, N),
    "river": ("water", 500, N),
    "cat": ("pet", 400, N),
    "cats": ("pet", 300, 0),
    "dog": ("pet pet play", 290, N + V),
    "mouse": ("rodent pet", 280, N),
    "ice": ("cold water", 270, N),
    "cream": ("food hue", 260, N + A),
    "ice cream": ("food food cold", 250, N),
    "ice cream cone": ("food tool", 240, N),
    "color": ("hue", 230, N + V),
    "colour": ("hue", 220, N + V),
    "flavor": ("food", 215, N),
    "elephant": ("big", 210, N),
    "play": ("play", 200, N + V),
    "recover": ("mend", 190, V),
    "cafe": ("food money", 180, N),
    "u.s.": ("big money", 170, N),
    "москва": ("big cold", 160, N),
    "पानी": ("water", 150, N),
    "swim": ("water play", 140, N + V),
}
# name: topics, offset, lemmas, gloss
SYNSETS = {
    "bank.n.01": ("water", 9213565, "bank", "the slope beside a river"),
    "depository_financial_institution.n.01": ("money", 8420278, "depository_financial_institution\tbank", "a lender"),
    "bank.v.01": ("money tool", 2039413, "bank", "keep money at a lender"),
    "bargain.n.01": ("money play", 6771159, "bargain\tdeal", "an agreement"),
    "first.s.02": ("big", 2186338, "first\t1st", "opening a series"),
    "cat.n.01": ("pet", 2121620, "cat\ttrue_cat", "a small feline"),
    "saw.n.01": ("tool", 4140064, "saw", "a toothed blade"),
    "see.v.01": ("sight", 2129289, "see", "perceive with the eyes"),
    "ice_cream.n.01": ("food cold", 7614500, "ice_cream", "a frozen dessert"),
    "uranium.n.01": ("tool big", 14660443, "uranium\tU", "a heavy metal"),
    "recover.v.01": ("mend", 2247977, "recover", "get back"),
    "recover.v.06": ("tool", 1332730, "re-cover", "cover anew"),
}
# key: synset, prior
SENSES = {
    "bank%1:17:01::": ("bank.n.01", 25),
    "bank%1:14:00::": ("depository_financial_institution.n.01", 20),
    "bank%2:40:00::": ("bank.v.01", 2),
    "cat%1:05:00::": ("cat.n.01", 18),
    "deal%1:10:00::": ("bargain.n.01", 3),
    "first%5:00:00:ordinal:00": ("first.s.02", 9),
    "ice_cream%1:13:00::": ("ice_cream.n.01", 1),
    "re-cover%2:35:00::": ("recover.v.06", 0),
    "recover%2:40:00::": ("recover.v.01", 5),
    "saw%1:06:00::": ("saw.n.01", 1),
    "see%2:39:00::": ("see.v.01", 600),
    "u%1:27:00::": ("uranium.n.01", 0),
}
FORMS = {
    "banks": "n:bank\tv:bank",
    "cats": "n:cat",
    "mice": "n:mouse",
    "saw": "v:see",
    "ice creams": "n:ice cream",
    "colours": "n:colour\tv:colour",
    "swam": "v:swim",
}
PIECES = {
    "[UNK]": "",
    **dict.fromkeys(
        (prefix + letter for prefix in ("", "##") for letter in string.ascii_lowercase + string.digits), ""
    ),
    "play": "play",
    "##ing": "",
    "##ful": "",
    "aqua": "water",
    "##tic": "",
}


def rows_of(descriptions, seed):
    rows = np.random.default_rng(seed).normal(0, 0.02, (len(descriptions), WIDTH)).astype(np.float32)
    for row, topics in zip(rows, descriptions, strict=True):
        for topic in topics.split():
            row[TOPICS.index(topic)] += 1
    return rows


@pytest.fixture(scope="session")
def table_data():
    topics, frequency, pos = zip(*WORDS.values(), strict=True)
    counts = np.minimum(frequency, 200)
    words = Part(
        list(WORDS), rows_of(topics, 0), {"count": counts, "frequency": np.array(frequency), "pos": np.array(pos)}
    )
    topics, offsets, lemmas, glosses = zip(*SYNSETS.values(), strict=True)
    numbers = {"offset": np.array(offsets), "count": np.arange(len(SYNSETS))}
    synsets = Part(list(SYNSETS), rows_of(topics, 1), numbers, {"lemmas": lemmas, "gloss": glosses})
    names, priors = zip(*SENSES.values(), strict=True)
    vectors = synsets.matrix[[synsets.keys.index(name) for name in names]]
    senses = Part(list(SENSES), vectors, {"prior": np.array(priors), "count": np.array(priors) * 2}, {"synset": names})
    concepts = Part(["cat.n.01", "bank.n.01"], rows_of(["pet", "water"], 2), {}, {"lemmas": ["cat\ttrue_cat", "bank"]})
    parts = {
        "words": words,
        "senses": senses,
        "concepts": concepts,
        "synsets": synsets,
        "pieces": Part(list(PIECES), rows_of(PIECES.values(), 3)),
        "forms": Part(list(FORMS), None, {}, {"lemmas": list(FORMS.values())}),
    }
    about = {"wordnet": {"version": "3.0", "princeton_offsets": True}, "knowledge": ["wordnet-glosses"]}
    transform = {"matrix": 2 * np.eye(WIDTH, dtype=np.float32), "shift": np.ones(WIDTH, np.float32)}
    return TableData(parts, about, {"transform": transform})


@pytest.fixture(scope="session")
def store(tmp_path_factory):
    """Writes `TableData` to a new folder and returns the folder."""
    root, numbers = tmp_path_factory.mktemp("tables"), itertools.count()

    def write(data, **options):
        folder = root / str(next(numbers))
        write_table(folder, data, **options)
        return folder

    return write


@pytest.fixture(scope="session")
def folder(store, table_data):
    return store(table_data)


@pytest.fixture(scope="session")
def table(folder):
    return staticlookup.load(folder)


@pytest.fixture(scope="session")
def words_table(store):
    """Makes a table as an import does: words and vectors, and nothing else."""

    def make(rows):
        return staticlookup.load(store(table_of(rows)))

    return make


@pytest.fixture(scope="session")
def imported(words_table, table_data):
    words = table_data.parts["words"]
    return words_table(dict(zip(words.keys, words.matrix, strict=True)))


@pytest.fixture(scope="session")
def data():
    synsets = np.array([[1, 2, 3], [0, -1, 5]], np.float32)
    words = np.array([[1, 0, 0], [0, 2, 0], [0, 2, 0], [7, 7, -7]], np.float32)
    parts = {
        "words": Part(["cat", "Cat", "ice cream", "naïve"], words, {"count": np.array([9, 300, -1, 0])}),
        "senses": Part(["cat%1:05:00::", "cat%2:29:00::"], np.stack([synsets[1], words[3]])),
        "synsets": Part(["cat.n.01", "vomit.v.01"], synsets, texts={"gloss": ["a feline", ""]}),
        "forms": Part(["cats"], None, texts={"lemmas": ["n:cat\tv:cat"]}),
    }
    return TableData(parts, {"knowledge": []}, {"transform": {"matrix": np.eye(3, dtype=np.float32)}})


@pytest.fixture
def cli(monkeypatch, capsys):
    """Run a command line; `.error` is its message if it failed."""

    def run(*arguments, main=main):
        monkeypatch.setattr(sys, "argv", ["command", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        return SimpleNamespace(error=ended.value.code or None, out=capsys.readouterr().out)

    return run
