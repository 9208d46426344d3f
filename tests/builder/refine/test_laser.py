import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from staticlookup._maths.linalg import unit
from staticlookup._store.data import Part, TableData
from staticlookup_builder.refine.isotropy import retrofit_groups
from tests.builder.refine.tables import cloud, findings, noise, refined, table_of, words


@given(st.lists(st.integers(-1, 3), min_size=1, max_size=12), st.floats(0, 5))
def test_the_closed_form_solves_the_retrofitting_equations(labels, weight):
    groups, vectors = np.array(labels), noise(len(labels), 3)
    result = retrofit_groups(vectors, groups, weight)
    for i, group in enumerate(groups):
        rest = result[(groups == group) & (np.arange(len(groups)) != i)]
        expected = (vectors[i] + weight * rest.mean(axis=0)) / (1 + weight) if group >= 0 and len(rest) else vectors[i]
        np.testing.assert_allclose(result[i], expected, atol=1e-5)


def test_the_contexts_of_a_sense_draw_together_and_its_twin_stays_apart():
    sense = np.arange(200) % 2
    centres = np.zeros((2, 16), np.float32)
    centres[:, 1] = 3, -3
    contexts = centres[sense] + 0.5 * noise(200, 16) + 4
    contexts[:, 0] += 20 * noise(200, 1, seed=1)[:, 0]  # a rogue dimension
    parts = {
        "words": Part(["banks", "zzz", "the"], noise(3, 16)),
        "senses": Part(["bank%1:14:00::", "bank%1:17:01::"], centres + 4),
        "forms": Part(["banks"], None, texts={"lemmas": ["n:bank"]}),
    }
    data = TableData(parts, extras={"contexts": {"vectors": contexts, "words": np.repeat([0, 1], [198, 2])}})

    def closeness(table):
        rows = unit(table.extras["contexts"]["vectors"])
        return (rows @ rows.T)[sense[:, None] == sense].mean(), (rows @ rows.T)[sense[:, None] != sense].mean()

    isotropic, result = refined(data, "laser:weight=0"), refined(data, "laser")
    (same, other), (same_after, other_after) = closeness(isotropic), closeness(result)
    assert closeness(data)[0] < same < same_after - 0.1 and other_after < other < closeness(data)[1]
    assert findings(result) == {"contexts_with_a_sense": 198}
    np.testing.assert_array_equal(*(table.extras["contexts"]["vectors"][198:] for table in (isotropic, result)))


def test_the_senses_of_a_synset_draw_together():
    senses = Part(["car%1", "auto%1", "bus%1"], noise(3, 8), texts={"synset": ["car.n.01", "car.n.01", "bus.n.01"]})
    data = TableData({**table_of(cloud(50, 8)).parts, "senses": senses})
    before, after = (refined(data, step).parts["senses"].matrix for step in ("abtt:1", "laser"))
    assert after[0] - after[1] == pytest.approx((before[0] - before[1]) / 3, abs=1e-5)
    np.testing.assert_array_equal(after[2], before[2])


def test_a_table_of_words_alone_only_loses_components_and_is_told_so():
    data, lines = table_of(cloud(50, 8)), []
    np.testing.assert_array_equal(words(refined(data, "laser:2", lines=lines)), words(refined(data, "abtt:2")))
    assert "only removed components" in lines[-1]
