"""The steps that judge a table's rows by another table, and the one that steadies inflections."""

import numpy as np
import pytest

from tests.builder.refine.tables import cosine, findings, refined, row
from tests.tables import Part, TableData, noise, write_table

AXES = np.eye(12, dtype=np.float32)
RIVER, MONEY, COMPUTER, SKY = AXES[:4]
FILLERS = [f"filler{letter}" for letter in "abcdefgh"]


def table_of(rows):
    rows = rows | dict(zip(FILLERS, AXES[4:], strict=True))
    return Part(list(rows), np.array(list(rows.values())) + 0.02 * noise(len(rows), 12))


def other_table(tmp_path, rows):
    write_table(tmp_path / "other", TableData({"words": table_of(rows)}))
    return tmp_path / "other"


@pytest.fixture
def before():
    """`bank` leans to the river, and `cloud` has a listed sense that its row knows nothing of."""
    words = table_of({"bank": RIVER + 0.3 * MONEY, "shore": RIVER, "lender": MONEY, "cloud": SKY, "server": COMPUTER})
    names = ["bank.n.01", "depository_financial_institution.n.01", "cloud.n.02", "cloud.n.101"]
    texts = {"source": ["", "", "", "mine"], "lemmas": ["bank", "bank", "cloud", "cloud"], "hypernyms": [""] * 4}
    vectors = np.array([RIVER, MONEY, SKY, COMPUTER])
    synsets = Part(names, vectors, {"listed": np.array([0, 0, 0, 1])}, texts | {"gloss": ["a gloss"] * 4})
    senses = Part(
        ["bank%1:17:01::", "bank%1:14:00::", "cloud%1:17:00::", "cloud%1:06:50::"], vectors, {}, {"synset": names}
    )
    return TableData({"words": words, "senses": senses, "synsets": synsets})


def test_a_word_leans_to_the_sense_that_the_other_table_shows(before, tmp_path):
    leaning = {}
    for name, meaning in (("money", MONEY), ("river", RIVER)):
        other = other_table(tmp_path, {"bank": meaning, "shore": RIVER, "lender": MONEY})
        leaning[name] = refined(before, f"usage:{other}")
    assert cosine(leaning["money"], "bank", "lender") > cosine(before, "bank", "lender")
    assert cosine(leaning["river"], "bank", "lender") < cosine(leaning["money"], "bank", "lender")
    money, river = (each.parts["senses"].numbers["share"][:2].astype(int) for each in leaning.values())
    assert money[1] > river[1] and abs(money.sum() - 255) <= 1
    np.testing.assert_allclose(np.linalg.norm(row(leaning["money"], "bank")), np.linalg.norm(row(before, "bank")), 1e-5)


def test_a_listed_sense_counts_though_the_other_table_is_older(before, tmp_path):
    other = other_table(tmp_path, {"shore": RIVER, "lender": MONEY})
    after, without = (refined(before, f"usage:{other},floor={floor}") for floor in (0.55, 0))
    assert cosine(after, "cloud", "server") > cosine(without, "cloud", "server") + 0.05
    assert after.parts["words"].numbers["newer"].nonzero()[0].tolist() == [3]


def test_only_a_lookalike_that_is_used_otherwise_is_moved(tmp_path):
    before = TableData({"words": table_of({"python": SKY, "pygmy": SKY + RIVER, "pythonic": SKY + MONEY})})
    other = other_table(tmp_path, {"python": COMPUTER, "pygmy": RIVER, "pythonic": COMPUTER})
    after = refined(before, f"lookalikes:{other}")
    assert cosine(after, "python", "pygmy") < cosine(before, "python", "pygmy") - 0.15
    assert (row(after, "python") == row(before, "python")).all()
    assert cosine(after, "python", "pythonic") > cosine(after, "python", "pygmy")


def test_an_inflection_with_few_contexts_moves_towards_its_lemma():
    keys = ["build", "builds", "built", "building"]
    words = Part(keys, AXES[:4], {"count": np.array([50, 0, 50, 0])})
    senses = Part(["build%2:36:00::", "building%1:06:00::"], AXES[:2])
    forms = Part(keys[1:], None, texts={"lemmas": ["v:build"] * 3})
    after = refined(TableData({"words": words, "senses": senses, "forms": forms}), "inflections")
    assert [round(cosine(after, "build", key), 2) for key in keys[1:]] == [0.71, 0.09, 0]
    assert findings(after) == {"inflections": 2}
