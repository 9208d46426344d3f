"""The steps that judge a table's rows by another table, and the one that steadies inflections."""

from dataclasses import replace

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


def with_new_words(before, rows, contexts, defined):
    """`defined` gives words a listed sense that means a computer, and is as much coloured by their spelling."""
    words = before.parts["words"].extended(Part(list(rows), np.array(list(rows.values()))))
    words = replace(words, numbers={"count": np.array([contexts if key in rows else 999 for key in words.keys])})
    parts, names = before.parts | {"words": words}, [f"{word}.n.101" for word in defined]
    if defined:
        vectors = np.array([COMPUTER + 0.6 * rows[word] for word in defined])
        texts = {"source": ["mine"] * len(names), "lemmas": defined}
        parts["synsets"] = parts["synsets"].extended(Part(names, vectors, {"listed": np.ones(len(names))}, texts))
        keys = [f"{word}%1:06:50::" for word in defined]
        parts["senses"] = parts["senses"].extended(Part(keys, vectors, {}, {"synset": names}))
    return replace(before, parts=parts)


def test_a_new_term_follows_its_definition_and_not_its_spelling(before, tmp_path):
    other = other_table(tmp_path, {"shore": RIVER, "lender": MONEY})
    blind, seen = (refined(with_new_words(before, {"shorx": RIVER}, n, ["shorx"]), f"usage:{other}") for n in (0, 99))
    assert cosine(blind, "shorx", "server") > 0.95 and cosine(blind, "shorx", "shore") < 0.1
    assert cosine(seen, "shorx", "shore") > 0.7


def test_a_word_with_no_sense_or_context_follows_the_other_table(before, tmp_path):
    other = other_table(tmp_path, {"shorx": MONEY, "shore": RIVER, "lender": MONEY})
    blind, seen = (refined(with_new_words(before, {"shorx": RIVER}, n, []), f"usage:{other}") for n in (0, 99))
    assert row(blind, "shorx") @ MONEY > 0.9 and row(blind, "shorx") @ RIVER < 0.5 * row(seen, "shorx") @ RIVER


def test_an_emoji_keeps_its_row(before, tmp_path):
    other = other_table(tmp_path, {"🌊": MONEY, "shore": RIVER, "lender": MONEY})
    assert (row(refined(with_new_words(before, {"🌊": RIVER}, 0, []), f"usage:{other}"), "🌊") == RIVER).all()


@pytest.mark.parametrize(("theirs", "is_taken"), [(COMPUTER + MONEY, True), (MONEY, False)])
def test_a_join_takes_a_row_with_a_newer_sense_only_if_it_shows_that_sense(tmp_path, theirs, is_taken):
    common = dict(zip((f"word{i}" for i in range(200)), noise(200, 12), strict=True))
    words = table_of(common | {"cloud": COMPUTER, "lender": MONEY})
    newer = 100 * np.array([key == "cloud" for key in words.keys], np.uint8)
    other = other_table(tmp_path, common | {"cloud": theirs, "lender": MONEY})
    after = refined(TableData({"words": replace(words, numbers={"newer": newer})}), f"join:{other},weight=1")
    assert (cosine(after, "cloud", "lender") > 0.2) == is_taken


def test_only_a_lookalike_that_is_used_otherwise_is_moved(tmp_path):
    before = TableData({"words": table_of({"python": SKY, "pygmy": SKY + RIVER, "pythonic": SKY + MONEY})})
    other = other_table(tmp_path, {"python": COMPUTER, "pygmy": RIVER, "pythonic": COMPUTER})
    after = refined(before, f"lookalikes:{other}")
    assert cosine(after, "python", "pygmy") < cosine(before, "python", "pygmy") - 0.15
    assert (row(after, "python") == row(before, "python")).all()
    assert cosine(after, "python", "pythonic") > cosine(after, "python", "pygmy")


def test_an_inflection_with_few_contexts_moves_towards_its_lemma_and_stays_an_inflection():
    lemmas, mark, quirks = ["build", "walk", "talk"], AXES[3], AXES[4:7]
    forms = [f"{lemma}s" for lemma in lemmas]
    vectors = np.vstack([AXES[:3], AXES[:3] + mark + quirks, AXES[7:8]])
    words = Part([*lemmas, *forms, "building"], vectors, {"count": np.array([50, 50, 50, 0, 500, 500, 0])})
    senses = Part([*(f"{lemma}%2:36:00::" for lemma in lemmas), "building%1:06:00::"], AXES[:4])
    listed = Part([*forms, "building"], None, texts={"lemmas": [f"v:{lemma}" for lemma in (*lemmas, "build")]})
    after = refined(TableData({"words": words, "senses": senses, "forms": listed}), "inflections")
    assert cosine(after, "builds", "build") > cosine(after, "walks", "walk") + 0.1
    assert row(after, "builds") @ mark > 1
    assert cosine(after, "building", "build") == 0 and findings(after) == {"inflections": 4}
    alone = TableData({"words": words.select([0, 1, 2]), "senses": senses, "forms": listed})
    assert findings(refined(alone, "inflections")) == {"inflections": 0}


def test_a_mark_of_its_kind_sets_each_inflection_apart():
    verbs, nouns = ["walk", "talk", "go"], ["cat", "mouse"]
    forms = dict(zip(["walked", "talked", "went", "cats", "mice"], [*verbs, *nouns], strict=True))
    past, plural = 0.1 * AXES[5], 0.1 * AXES[6]
    vectors = np.vstack([AXES[:5], AXES[:5] + np.array([past, past, 0 * past, plural, 0 * plural])])
    words = Part([*forms.values(), *forms], vectors, {"count": np.full(10, 500)})
    senses = Part([f"{lemma}%2:36:00::" for lemma in forms.values()], AXES[:5])
    listed = Part(list(forms), None, texts={"lemmas": [f"{'nv'[each in verbs]}:{each}" for each in forms.values()]})
    after = refined(TableData({"words": words, "senses": senses, "forms": listed}), "inflections")
    assert row(after, "went")[[5, 6]] == pytest.approx([0.37, 0], abs=0.01)
    assert row(after, "mice")[[5, 6]] == pytest.approx([0, 0.37], abs=0.01)
    np.testing.assert_array_equal(row(after, "go"), AXES[2])
