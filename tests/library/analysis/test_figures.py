from itertools import combinations, pairwise
from xml.etree import ElementTree

import numpy as np
import pytest

from staticlookup import InputError
from staticlookup._maths.linalg import cosine_matrix
from staticlookup.analysis._figure import mds_map, place_labels, save_dendrogram, save_heat_map, save_map


def three_groups(count):
    """Cosines and labels of stimuli whose groups a, b and c alternate."""
    groups = np.arange(count) % 3
    vectors = np.eye(12)[groups] + np.random.default_rng(0).normal(0, 0.1, (count, 12))
    return cosine_matrix(vectors), [f"{'abc'[group]}{i}" for i, group in enumerate(groups)]


def texts(path):
    return [element.text for element in ElementTree.parse(path).iter("{http://www.w3.org/2000/svg}text")]


def runs(labels):
    return 1 + sum(first[0] != second[0] for first, second in pairwise(labels))


@pytest.mark.parametrize(("save", "count"), [(save_heat_map, 12), (save_dendrogram, 12), (save_dendrogram, 90)])
def test_every_stimulus_is_named_and_groups_stay_together(tmp_path, save, count):
    cosines, labels = three_groups(count)
    save(tmp_path / "f.svg", cosines, labels)
    shown = [text for text in texts(tmp_path / "f.svg") if text in labels][:count]
    assert sorted(shown) == sorted(labels)
    assert runs(shown) == 3


def test_a_large_heat_map_names_clusters_that_hold_every_stimulus(tmp_path):
    save_heat_map(tmp_path / "f.svg", *three_groups(200))
    names = [text.partition(" +") for text in texts(tmp_path / "f.svg") if text[0] in "abc" and text[1].isdigit()]
    assert len(names) == 30
    assert sum(len(shown.split(", ")) + int(more or 0) for shown, _, more in names) == 200


def test_a_heat_map_leaves_out_missing_stimuli(tmp_path):
    cosines, labels = three_groups(3)
    cosines[1] = cosines[:, 1] = np.nan
    save_heat_map(tmp_path / "f.svg", cosines, labels)
    assert set(texts(tmp_path / "f.svg")) & set(labels) == {"a0", "c2"}
    cosines[0] = cosines[:, 0] = np.nan
    with pytest.raises(InputError, match="at least 2 stimuli that have a vector, found 1"):
        save_heat_map(tmp_path / "f.svg", cosines, labels)


@pytest.mark.parametrize(("suffix", "start"), [(".svg", b"<?xml"), (".PNG", b"\x89PNG"), (".pdf", b"%PDF")])
def test_each_format_holds_the_record_and_is_the_same_every_time(tmp_path, suffix, start):
    cosines, labels = three_groups(4)
    for name in "ab":
        save_dendrogram(tmp_path / f"{name}{suffix}", cosines, labels, "table 0123abcd")
    content = (tmp_path / f"a{suffix}").read_bytes()
    assert content.startswith(start)
    assert b"table 0123abcd" in content
    assert content == (tmp_path / f"b{suffix}").read_bytes()


def test_labels_stay_text(tmp_path):
    cosines, _ = three_groups(4)
    labels = ["$5 or $6", "<b>&", "你好", "a\x00b"]
    save_map(tmp_path / "f.svg", mds_map(cosines), cosines, labels)
    assert texts(tmp_path / "f.svg") == [*labels[:3], "a b"]


def test_mds_recovers_distances_that_fit_a_plane():
    corners = np.array([[0, 0], [0.3, 0], [0.3, 0.4], [0, 0.4], [0.1, 0.1]])
    distances = np.linalg.norm(corners[:, None] - corners, axis=2)
    points = mds_map(1 - distances)
    np.testing.assert_allclose(np.linalg.norm(points[:, None] - points, axis=2), distances, atol=0.01)


def test_placed_labels_never_overlap():
    random = np.random.default_rng(0)
    points, extents = random.uniform(0, 3, (150, 2)), random.uniform([0.2, 0.1], [0.8, 0.12], (150, 2))
    centres = place_labels(points, extents, np.arange(150))
    placed = np.flatnonzero(~np.isnan(centres[:, 0]))
    assert 30 < len(placed) < 150
    assert all(
        (abs(centres[i] - centres[j]) >= (extents[i] + extents[j]) / 2).any() for i, j in combinations(placed, 2)
    )
