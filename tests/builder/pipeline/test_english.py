"""The `english` recipe from end to end, on a small corpus and model, and its compact form."""

import numpy as np
import pytest
from sklearn.preprocessing import normalize

import staticlookup
from tests.builder.samples import MINILM, SENTENCES

pytestmark = pytest.mark.model

PLACES = ["Paris", "Lisbon", "Tokyo", "Oslo", "Cairo", "Lima"]
CORPUS = [
    *SENTENCES,
    *(f"In year {year} the firm Apple sold {year} laptops in {PLACES[year % 6]}." for year in range(60)),
    *(f"She ate an apple and {year} hot pies, said Steve Jobs." for year in range(12)),
    *(f"Tea is cold at {year}, and the laptop is hot." for year in range(12)),
    "An aardvark met a zorblat near some apples.",
]


@pytest.fixture(scope="module")
def folder(builder, tmp_path_factory):
    folder = tmp_path_factory.mktemp("english")
    (folder / "corpus.txt").write_text("\n".join(CORPUS))
    (folder / "words.txt").write_text("\n".join(["Orycteropus afer", "happy", "unhappy", "wet", "dry", "rise", "fall"]))
    (folder / "pairs.txt").write_text("hot cold\n")
    settings = ["wordnet_lemmas=false", "semcor=false", "pieces=300", "minor_below=5", "context_tokens=5000"]
    settings += ["layers=3", "precision=fp32"]  # half the model, and no trial of back ends
    flags = ["--recipe", "english", "--model", MINILM, "--corpus", folder / "corpus.txt", "--work", folder / "work"]
    flags += ["--vocab", folder / "words.txt", *(part for setting in settings for part in ("--set", setting))]
    assert builder("build", folder / "full", *flags) is None
    assert builder("build", folder / "held-out", *flags, "--set", f"without={folder / 'pairs.txt'}") is None
    assert builder("compact", folder / "full", folder / "compact", "--dimensions", 48) is None
    return folder


@pytest.fixture(scope="module")
def full(folder):
    return staticlookup.load(folder / "full")


@pytest.fixture(scope="module")
def compact(folder):
    return staticlookup.load(folder / "compact")


def test_names_and_phrases_are_keys_as_they_are_written(full):
    assert {"Apple", "apple", "Paris", "Steve Jobs"} <= set(full.index_to_key)
    assert "paris" not in full.index_to_key and "paris" in full
    assert full.similarity("Apple", "laptop") > full.similarity("apple", "laptop")
    assert full.similarity("Apple", "pies") < full.similarity("apple", "pies")


def test_rare_words_come_last_and_are_not_neighbours(full):
    neighbours = [key for key, _ in full.most_similar("Orycteropus afer", topn=len(full))]
    assert "aardvark" not in neighbours and sorted(map(full.get_index, neighbours)) == list(range(len(neighbours)))
    assert full.most_similar("Orycteropus afer", restrict_vocab=len(full))[0].key == "aardvark"


def test_senses_and_synsets_follow_their_words_and_keep_their_columns(full):
    for level, keys in ((full.senses, "key"), (full.synsets, "synset")):
        common, rare = (level.get_index(getattr(full.senses_of(word)[0], keys)) for word in ("year", "aardvark"))
        assert common < rare
    for sense in full.senses_of("apple") + full.senses_of("aardvark"):
        assert full.synsets.most_similar(sense.vector, topn=1)[0].key == sense.synset
    assert "fruit" in full.synset("apple.n.01").gloss


def test_without_reaches_every_step_that_uses_relations(folder, full):
    held_out = staticlookup.load(folder / "held-out")
    steps = held_out.about["steps"]
    assert [len(step["settings"].get("without", ())) for step in steps] == [1, 1, 1, 0]
    assert held_out.similarity("hot", "cold") > full.similarity("hot", "cold") + 0.05


def test_sentences_teach_the_weights_and_are_not_stored(folder, full):
    findings = full.about["steps"][-1]["findings"]
    assert findings["held_out_cosine_after"] > findings["held_out_cosine_before"]
    assert not (folder / "full" / "sentences.safetensors").exists()


def test_the_compact_form_keeps_every_synset_and_shares_their_rows(full, compact):
    assert compact.vector_size == 48 and compact.about["steps"][-1]["settings"] == {"dimensions": 48}
    assert list(compact.synsets) == list(full.synsets) and list(compact.senses) == list(full.senses)
    aardvark = compact.synsets["aardvark.n.01"]
    shared = [compact.concepts["aardvark.n.01"], compact.senses_of("aardvark")[0].vector]
    assert all(np.array_equal(row, aardvark) for row in shared)
    words = ["aardvark", "Orycteropus afer", "apple", "apples"]
    assert len({row.tobytes() for row in (aardvark, *compact[words])}) == 5
    assert "zorblat" in full and compact.lookup("zorblat").how == "composed"


def test_the_compact_form_keeps_the_cosines_of_common_words(full, compact):
    first, second = (normalize(table[full.index_to_key[:25]]) for table in (full, compact))
    upper = np.triu_indices(25, 1)
    assert np.corrcoef((first @ first.T)[upper], (second @ second.T)[upper])[0, 1] > 0.9


def test_any_table_with_words_can_be_made_compact_but_not_over_itself(builder, tmp_path, folder):
    (tmp_path / "vectors.txt").write_text("cat 1 0 0\ndog 1 1 0\ncar 0 0 1\n")
    assert builder("compact", tmp_path / "vectors.txt", tmp_path / "out") is None
    table = staticlookup.load(tmp_path / "out")
    assert np.allclose([table.similarity("cat", "dog"), table.similarity("cat", "car")], [0.5**0.5, 0], atol=0.01)
    assert "is the source" in builder("compact", folder / "full", folder / "full")
