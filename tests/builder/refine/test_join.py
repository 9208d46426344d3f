import numpy as np
import pytest

import staticlookup
from staticlookup import InputError
from staticlookup_builder.refine import refine_table
from tests.builder.refine.tables import cosine, findings, refined, row, unit, words
from tests.tables import Part, TableData, noise, rotation, table_of, write_table

KEYS = [f"w{i}" for i in range(400)]
MEANINGS = noise(400, 8)


@pytest.fixture
def other(tmp_path):
    """It lacks the first 50 words. It knows what ours does, turned and off centre, and four dimensions more."""
    vectors = np.hstack([MEANINGS, noise(400, 4, seed=1)]) @ rotation(12) + 0.3
    write_table(tmp_path / "other", table_of(vectors[50:], KEYS[50:]))
    return tmp_path / "other"


@pytest.fixture
def ours():
    """It lacks the last 50."""
    return TableData({"words": Part(KEYS[:350], MEANINGS[:350], {"count": np.arange(350)})})


def test_a_shared_pairs_cosine_is_the_weighted_mean_of_the_two(ours, other):
    joined = refined(ours, f"join:{other},weight=2,power=1")
    theirs = unit(staticlookup.load(other).vectors)
    theirs = unit(theirs - theirs.mean(axis=0))[:300]
    own, found = unit(MEANINGS[50:350]), unit(words(joined)[50:350])
    np.testing.assert_allclose(found @ found.T, (own @ own.T + 4 * theirs @ theirs.T) / 5, atol=1e-4)
    np.testing.assert_array_equal(words(joined)[:350, :8], words(ours))


def test_words_that_one_side_lacks_get_the_missing_part(ours, other):
    joined = refined(ours, f"join:{other}")
    assert joined.parts["words"].keys == KEYS
    assert findings(joined) == {"shared_words": 300, "added_words": 50}
    assert joined.parts["words"].numbers["count"][349:351].tolist() == [349, -1]
    assert np.vecdot(unit(words(joined)[350:, :8]), unit(MEANINGS[350:])).mean() > 0.95
    theirs = unit(words(joined)[:, 8:])
    assert np.corrcoef((theirs[:50] @ theirs[50:].T).ravel(), (MEANINGS[:50] @ MEANINGS[50:].T).ravel())[0, 1] > 0.8


def test_a_list_chooses_the_words_to_add(ours, other, tmp_path):
    (tmp_path / "list").write_text("w1\nW399\nzzz")
    lines = []
    assert refined(ours, f"join:{other},add={tmp_path / 'list'}", lines=lines).parts["words"].keys[350:] == ["W399"]
    assert "1 listed word" in lines[-1] and "'zzz'" in lines[-1]
    assert len(words(refined(ours, f"join:{other},add=none"))) == 350


def test_senses_concepts_and_synsets_follow_their_lemmas_and_glosses(ours, other):
    """The two synsets have one row, and only their texts tell them apart."""
    names, same = ["a.n.01", "b.n.01"], np.tile(noise(1, 8, seed=5), (2, 1))
    ours.parts["synsets"] = Part(names, same, texts={"lemmas": ["w100", "w200"], "gloss": ["a w101.", "a w201."]})
    ours.parts["concepts"] = Part(names, same)
    ours.parts["senses"] = Part(["a%1", "b%1"], same, texts={"synset": names})
    ours.parts["pieces"] = Part(["##x"], MEANINGS[:1])
    joined = refined(ours, f"join:{other},weight=1")
    first, second = unit(joined.parts["synsets"].matrix)
    for word, sign in (("w100", 1), ("w101", 1), ("w200", -1), ("w201", -1)):
        assert sign * (first - second) @ unit(row(joined, word)) > 0.03
    for level in ("concepts", "senses"):
        np.testing.assert_allclose(joined.parts[level].matrix, joined.parts["synsets"].matrix, atol=1e-5)
    np.testing.assert_allclose(row(joined, "##x", "pieces"), row(joined, "w0"), atol=1e-5)


def test_the_other_tables_own_levels_and_knowledge_are_taken(ours, tmp_path):
    names, theirs = ["a.n.01", "b.n.01"], table_of(MEANINGS, KEYS)
    theirs.parts["synsets"] = Part(names, MEANINGS[[7, 7]])
    write_table(tmp_path / "theirs", TableData(theirs.parts, {"knowledge": ["human-judgements"]}))
    ours.parts["synsets"] = Part(names, np.eye(2, 8, dtype=np.float32))
    joined = refined(ours, f"join:{tmp_path / 'theirs'},weight=1")
    assert cosine(joined, *names, "synsets") == pytest.approx(0.5, abs=1e-5)
    assert joined.about["knowledge"] == ["human-judgements", "joined-vectors"]
    recorded = joined.about["steps"][0]["settings"]["other"]
    assert recorded == {"name": "theirs", "digest": staticlookup.load(tmp_path / "theirs").digest}


def test_vector_files_can_be_joined_and_refined_further(other, tmp_path):
    staticlookup.load(other).save_word2vec_format(tmp_path / "a.txt")
    manifest = refine_table(tmp_path / "a.txt", tmp_path / "out", [f"join:{tmp_path / 'a.txt'}", "pca:20"])
    assert (manifest.dimensions, manifest.parts) == (20, {"words": 350})


def test_tables_with_too_little_in_common_are_refused(other):
    with pytest.raises(InputError, match="share 3 words"):
        refined(table_of(MEANINGS[:53], KEYS[:53]), f"join:{other}")


def test_only_a_row_that_is_wrong_and_thinly_seen_is_overruled(ours, other):
    vectors, counts = MEANINGS[:350].copy(), np.zeros(350, int)
    vectors[[100, 101]] *= -1
    counts[101] = 1000
    joined = refined(TableData({"words": Part(KEYS[:350], vectors, {"count": counts})}), f"join:{other},overrule=0.6")
    own = unit(words(joined)[:350, :8])
    assert own[100] @ unit(MEANINGS[100]) > 0.9 and own[101] @ unit(MEANINGS[101]) < -0.9
    assert np.isclose(np.delete(np.vecdot(own, unit(vectors)), [100, 101]), 1).all()


def cosines(rows):
    return unit(rows) @ unit(rows).T


def anchored(tmp_path, data, static, settings=""):
    write_table(tmp_path / "static", table_of(static))
    return refined(data, f"static-anchors:{tmp_path / 'static'}{settings}")


def test_a_rotated_copy_changes_nothing(tmp_path):
    rows = unit(noise(2000, 8))
    result = anchored(tmp_path, table_of(rows + 5), 3 * rows @ rotation(8))
    np.testing.assert_allclose(cosines(words(result)[:50]), cosines(rows[:50]), atol=0.05)
    assert (findings(result), result.about["knowledge"]) == ({"anchors": 2000}, ["joined-vectors"])


@pytest.mark.parametrize(("share", "left"), [(0.5, 0.5), (1, 0)])
def test_what_the_static_vectors_lack_shrinks_by_the_share_in_contexts_too(tmp_path, share, left):
    meaning = noise(3000, 6)
    contextual = np.hstack([meaning, noise(3000, 2, seed=1)])
    data = TableData(table_of(contextual).parts, extras={"contexts": {"vectors": 100 * np.eye(8, dtype=np.float32)}})
    result = anchored(tmp_path, data, meaning[:2500] @ rotation(6), f",share={share}")
    gains = np.linalg.norm(result.extras["contexts"]["vectors"], axis=1) / 100
    assert gains[6:] == pytest.approx([left] * 2, abs=0.05) and gains[:6].min() > 1


def test_too_few_shared_words_are_refused(tmp_path):
    with pytest.raises(InputError, match="share 3 words"):
        anchored(tmp_path, table_of(noise(30, 4)), noise(3, 4))
