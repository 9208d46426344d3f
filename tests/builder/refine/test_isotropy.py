import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from staticlookup_builder.refine.isotropy import retrofit_groups
from tests.builder.refine.tables import findings, refined, unit, words
from tests.tables import Part, TableData, cloud, noise, rotation, table_of


def axes_of(vectors):
    return np.linalg.svd(vectors - vectors.mean(axis=0), full_matrices=False)[2]


def slow_abtt(vectors, components):
    centred, top = vectors - vectors.mean(axis=0), axes_of(vectors)[:components]
    return centred - centred @ top.T @ top


def singular_values(vectors):
    return np.linalg.svd(vectors - vectors.mean(axis=0), compute_uv=False)


@given(st.integers(0, 7), st.integers(0, 99))
def test_abtt_removes_the_mean_and_top_components_and_nothing_else(components, seed):
    vectors = cloud(200, 8, seed)
    result = words(refined(table_of(vectors), f"abtt:{components}"))
    np.testing.assert_allclose(result, slow_abtt(vectors.astype(np.float64), components), atol=1e-4)


@pytest.mark.parametrize(("width", "components"), [(20, 1), (300, 3), (768, 8)])
def test_abtt_removes_one_component_in_a_hundred_by_default(width, components):
    result = refined(table_of(cloud(width + 50, width)), "abtt")
    assert findings(result) == {"components_removed": components}
    assert (singular_values(words(result)) < 1e-2).sum() == components


def test_standardising_tames_a_rogue_dimension_and_spares_a_constant_one():
    vectors = noise(500, 6)
    vectors[:, 0] = 300 + 40 * vectors[:, 0]
    vectors[:, 1] = 7
    result = words(refined(table_of(vectors), "standardise"))
    assert (unit(vectors) @ unit(vectors).T).mean() > 0.99
    assert abs((unit(result) @ unit(result).T).mean()) < 0.01
    assert not result[:, 1].any()
    np.testing.assert_allclose(np.delete(result.std(axis=0), 1), result[:, 0].std(), rtol=1e-4)


@pytest.mark.parametrize(("spec", "width"), [("whiten", 8), ("whiten:5", 5)])
def test_whitening_leaves_no_direction_wider_than_another(spec, width):
    covariance = np.cov(words(refined(table_of(cloud(300, 8)), spec)).T)
    np.testing.assert_allclose(covariance / covariance[0, 0], np.eye(width), atol=1e-4)


@given(st.floats(0, 3))
def test_spectrum_raises_the_singular_values_to_the_power(power):
    vectors = cloud(200, 6)
    before, after = singular_values(vectors), singular_values(words(refined(table_of(vectors), f"spectrum:{power}")))
    np.testing.assert_allclose(after / after[0], (before / before[0]) ** power, atol=1e-4)


def test_pca_keeps_the_distances_of_a_cloud_that_fits():
    vectors = noise(100, 3) @ rotation(10)[:3]
    result = words(refined(table_of(vectors), "pca:3"))
    assert result.shape == (100, 3)
    np.testing.assert_allclose(*(np.linalg.norm(each - each[0], axis=1) for each in (result, vectors)), atol=1e-4)


def test_raunak_equals_its_three_published_stages():
    vectors = cloud(300, 16).astype(np.float64)
    first = slow_abtt(vectors, 2)
    slow = slow_abtt(first @ axes_of(first)[:8].T, 2)
    result = words(refined(table_of(vectors.astype(np.float32)), "raunak:6,components=2"))
    assert result.shape == (300, 6)
    np.testing.assert_allclose(result @ result.T, slow @ slow.T, atol=1e-3)


def test_cluster_removal_takes_each_clusters_own_direction():
    halves = [noise(200, 6, seed) for seed in (1, 2)]
    for axis, half in enumerate(halves):
        half[:, axis] *= 6
        half[:, 5] += 100 * axis
    result = words(refined(table_of(np.concatenate(halves)), "clusters:2,components=1"))
    np.testing.assert_allclose(result, np.concatenate([slow_abtt(half, 1) for half in halves]), atol=1e-3)


def test_cluster_removal_does_not_erase_an_outlier():
    vectors = noise(60, 6)
    vectors[0] *= 1000
    assert np.linalg.norm(words(refined(table_of(vectors), "clusters:8,components=0")), axis=1).min() > 0.1


def test_a_map_can_be_fitted_on_another_level():
    synsets = Part([f"s.n.{i:02}" for i in range(50)], cloud(50, 6, seed=1))
    data = TableData({**table_of(cloud(50, 6)).parts, "synsets": synsets})
    result = refined(data, "abtt:2,level=synset")
    np.testing.assert_allclose(result.parts["synsets"].matrix, slow_abtt(synsets.matrix, 2), atol=1e-4)


@pytest.mark.parametrize("spec", ["abtt", "whiten", "spectrum:2", "standardise", "clusters:2", "pca:2"])
def test_identical_rows_give_no_nan(spec):
    assert np.isfinite(words(refined(table_of(np.ones((30, 4), np.float32)), spec))).all()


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
