import numpy as np
from hypothesis import given
from hypothesis import strategies as st

import staticlookup
from staticlookup_builder.refine.prototypes import cluster_contexts
from tests.builder.refine.tables import unit
from tests.builder.samples import MONEY, RIVER


@given(st.integers(0, 1000), st.lists(st.integers(3, 12), min_size=1, max_size=4))
def test_planted_clusters_are_recovered_and_no_more(seed, sizes):
    random = np.random.default_rng(seed)
    planted = np.repeat(np.arange(len(sizes)), sizes)
    vectors = unit(np.eye(32)[planted] + random.normal(scale=0.03, size=(len(planted), 32)))
    clusters = cluster_contexts(vectors, most=5, fewest=2, apart=0.7, random=random)
    assert sorted(planted[cluster].tolist() for cluster in clusters) == [[i] * size for i, size in enumerate(sizes)]
    assert list(map(len, clusters)) == sorted(sizes, reverse=True)


def test_a_corpus_gives_its_words_senses_without_wordnet(builder, sample_flags, tmp_path):
    flags = ["--levels", "word", "--set", "keep_contexts=10", "--set", "steps=prototypes:2"]
    assert builder("build", tmp_path / "t", *sample_flags, *flags) is None
    table = staticlookup.load(tmp_path / "t")
    money, river = table.senses_of("bank")
    assert set(money.gloss.split(" | ")) < set(MONEY)
    assert set(river.gloss.split(" | ")) < set(RIVER)
    assert table.disambiguate("bank", "a bank by the river")[0].key == river.key
    assert table.disambiguate("bank", "a loan from the bank")[0].key == money.key
    assert [sense.key for sense in table.senses_of("ice cream")] == ["ice_cream%k:1"]


def test_a_build_that_keeps_no_contexts_is_refused_at_once(builder, sample_flags, tmp_path):
    assert "keep_contexts" in builder("build", tmp_path / "t", *sample_flags, "--set", "steps=prototypes")
    assert not list(tmp_path.iterdir())
