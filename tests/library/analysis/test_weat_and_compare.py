import json
from itertools import combinations, zip_longest
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.linalg import orthogonal_procrustes
from scipy.spatial.distance import cdist

import staticlookup
from staticlookup import InputError
from staticlookup.analysis import compare, methods, weat
from tests.tables import noise, rotation, write_words

pytestmark = pytest.mark.usefixtures("in_folder")

LISTS = {
    "small": ["ant", "bee", "cat", "dog", "eel"],
    "large": ["fox", "gnu", "hen"],
    "good": ["ibis", "jay", "kiwi", "lark"],
    "bad": ["mole", "newt", "owl"],
}


@pytest.mark.parametrize("order", ["small large good bad", "large small good bad", "good bad large small"])
def test_the_effect_and_p_are_as_the_paper_defines_them(animals, order):
    x, y, a, b = (LISTS[name] for name in order.split())
    s = {
        w: np.mean([animals.similarity(w, v) for v in a]) - np.mean([animals.similarity(w, v) for v in b])
        for w in x + y
    }
    effect = (np.mean([s[w] for w in x]) - np.mean([s[w] for w in y])) / np.std(list(s.values()), ddof=1)
    sums = [sum(map(s.get, split)) for split in combinations(s, len(x))]
    result = weat(LISTS, table=animals, order=order.split())
    assert result.score == pytest.approx(effect, abs=1e-5)
    assert result.p == pytest.approx(np.mean(np.array(sums) >= sums[0] - 1e-9))
    assert result.low < result.score < result.high
    assert {each.word: each.association for each in result.words if each.role in "XY"} == pytest.approx(s, abs=1e-5)
    assert f"all {len(sums)} permutations" in methods(result, table=animals).text


def test_every_layout_gives_the_same_test(cli):
    table = write_words(Path("t"), noise(15, 6), [word for words in LISTS.values() for word in words])
    expected = weat(*LISTS.values(), table=table)
    for name, words in LISTS.items():
        Path(f"{name}.txt").write_text("\n".join([*words, "zzqx" + name, words[0]]))
    wide = [";".join(row) for row in zip_longest(*LISTS.values(), fillvalue="")]
    Path("wide.csv").write_text("\n".join(["My lists", ";".join(LISTS), *wide]))
    long = [f"{word},{name},{len(word)}0" for name, words in LISTS.items() for word in words]
    Path("long.csv").write_text("\n".join(["word,set,rt", *long, "Total,,500"]).replace("bee,small", "bee,Small."))
    Path("sorted.csv").write_text("\n".join(["word,set,rt", *reversed(long)]))
    for arguments in (
        [f"{name}.txt" for name in LISTS],
        ["wide.csv"],
        ["long.csv"],
        ["sorted.csv", "--order", "Small,large,good,bad"],
    ):
        found = json.loads(cli("weat", *arguments, "--table", table, "--json", "--out", "w.csv").out)
        assert (found["names"], found["sizes"]) == (list(LISTS), [5, 3, 4, 3])
        assert (found["score"], found["p"]) == pytest.approx((expected.score, expected.p), abs=1e-6)
    assert list(pd.read_csv("w.csv").columns) == ["word", "name", "role", "association", "rt"]
    assert "small (5) with good (4), and large (3) with bad (3)" in cli("weat", "wide.csv", "--table", table).out


@pytest.mark.parametrize(
    ("lists", "message"),
    [
        (list(LISTS.values())[:3], "expected the four lists"),
        ({**LISTS, "more": ["pig"]}, "name X, Y, A and B with --order, from small, large"),
        ({**LISTS, "large": ["fox", "gnu", "zzqx"]}, "2 of 3 stimuli have a vector, and the list large needs 3"),
        ({**LISTS, "large": ["fox", "gnu", "Ant"]}, "'ant' is in both small and large"),
        (pd.DataFrame({"word": LISTS["small"], "set": "a"}), "no column has four different values"),
    ],
)
def test_lists_that_make_no_test(animals, lists, message):
    with pytest.raises(InputError, match=message):
        weat(lists, table=animals)


def test_a_comparison_agrees_with_scipy_and_finds_the_word_that_moved(cli):
    first, keys = noise(60, 5), [f"w{i}" for i in range(60)]
    second = (first + 0.1 * noise(60, 5, 1)) @ rotation(5)
    second[0] = second[30]
    write_words(Path("a"), np.r_[first, first[:1]], [*keys, "only"])
    write_words(Path("b"), second[::-1], [key.upper() for key in keys[::-1]])
    Path("s.csv").write_text("word,group\nw0,moved\nw1,kept\nonly,absent\n")
    result = compare("s.csv", "b", table="a", topn=5)
    first, second = (rows / np.linalg.norm(rows, axis=1, keepdims=True) for rows in (first, second))
    turn = orthogonal_procrustes(first[2:], second[2:])[0]
    for i, found in enumerate(result.words[:2]):
        ours, theirs = (np.delete(1 - cdist(rows[[i]], rows, "cosine")[0], i) for rows in (first, second))
        near, other = ([np.delete(keys, i)[j] for j in np.argsort(-each)[:5]] for each in (ours, theirs))
        expected = first[i] @ turn @ second[i], np.corrcoef(ours, theirs)[0, 1], len(set(near) & set(other)) / 5
        assert (found.cosine, found.correlation, found.overlap) == pytest.approx(expected, abs=1e-5)
        assert (found.neighbours, found.other_neighbours) == (near, other)
    assert result.words[0].cosine < 0.8 < result.words[1].cosine
    assert result.typical["cosine"] > 0.95
    assert (result.shared, result.other_digest) == (60, staticlookup.load("b").digest)
    assert result.other_digest in methods(result, table="a").text
    assert not cli("compare", "s.csv", "c.csv", "--table", "a", "--other", "b").error
    saved = pd.read_csv("c.csv")
    assert (saved.group.tolist(), saved.cosine.isna().tolist()) == (["moved", "kept", "absent"], [False, False, True])
    assert "inside b" in cli("compare", "s.csv", "b/c.csv", "--table", "a", "--other", "b").error


def test_tables_of_other_widths_or_with_few_shared_words(animals, words_table):
    padded = np.c_[animals.vectors, np.zeros((16, 1))]
    [dog] = compare(["dog"], words_table(dict(zip(animals, padded, strict=True))), table=animals).words
    assert (dog.cosine, dog.correlation, dog.overlap) == pytest.approx((1, 1, 1), abs=1e-5)
    few = words_table(dict(zip(list(animals)[:6], padded, strict=False)))
    assert np.isnan(compare(["dog"], few, table=animals, topn=2).words[0].cosine)
    with pytest.raises(InputError, match="share 6 words, and 10 neighbours need 12"):
        compare(["dog"], few, table=animals)
