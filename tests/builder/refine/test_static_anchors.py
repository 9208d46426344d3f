import numpy as np
import pytest

from staticlookup import InputError
from staticlookup._maths.linalg import unit
from staticlookup._store.data import TableData
from staticlookup._store.write import write_table
from tests.builder.refine.tables import findings, noise, refined, rotation, table_of, words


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
