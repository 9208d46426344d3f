"""Words, ranks and definitions that come from outside the corpus, and words that are kept out of neighbours."""

import pytest

import staticlookup
import staticlookup_builder
from staticlookup_builder.lexicon.wordnet import is_offensive_gloss
from tests.builder.samples import MINILM, SENTENCES, WORDS

SETTINGS = {"model": MINILM, "texts": SENTENCES, "pieces": 100, "semcor": False, "minor_below": 1}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("glossary")
    (folder / "counts.tsv").write_text("word\tcount\nzorblat\t90\n🚗\t50\nfrog\t20\nhonky\t20\nbastards\t20\nloan\t1\n")
    (folder / "glossary.tsv").write_text(
        "word\tdefinition\nzorblat\ta young dog\n🚗\tan automobile\n", encoding="utf-8"
    )
    facts = {"word_counts": folder / "counts.tsv", "glossary": folder / "glossary.tsv"}
    staticlookup_builder.build(folder / "table", vocab=[*WORDS[1:], "zorblats", "qqzx"], **facts, **SETTINGS)
    return folder


def searchable(table):
    return {key for key, _ in table.most_similar(table["river"], topn=len(table))}


@pytest.mark.model
def test_a_definition_gives_a_word_its_meaning(folder):
    table = staticlookup.load(folder / "table")
    among = ["puppy", "car", "river", "loan"]
    assert [table.most_similar(word, among=among)[0].key for word in ("zorblat", "zorblats", "🚗")] == [
        "puppy",
        "puppy",
        "car",
    ]
    assert "glossary" in table.about["knowledge"]


@pytest.mark.model
def test_counts_rank_words_that_the_corpus_lacks_and_make_them_neighbours(folder, tmp_path):
    table = staticlookup.load(folder / "table")
    assert table.index_to_key[:2] == ["zorblat", "🚗"] and table.get_vecattr("zorblat", "count") == 0
    assert "zorblat" in searchable(table) and "qqzx" not in searchable(table)
    assert "qqzx" in staticlookup_builder.compact(table, tmp_path / "compact")


@pytest.mark.model
def test_offensive_words_keep_their_rows_but_are_no_neighbours(builder, folder, tmp_path):
    (tmp_path / "also.txt").write_text("truck\n")
    assert builder("refine", folder / "table", tmp_path / "out", "--step", f"withhold:{tmp_path / 'also.txt'}") is None
    before, after = staticlookup.load(folder / "table"), staticlookup.load(tmp_path / "out")
    assert searchable(before) - searchable(after) == {"honky", "bastards", "truck"}
    assert (after["honky"] == before["honky"]).all()
    assert after.most_similar("cat", among=["honky"])[0].key == "honky"


@pytest.mark.parametrize(
    ("gloss", "is_offensive"),
    [("(ethnic slur) a person", True), ("offensive term for a person", True), ("an offensive smell", False)],
)
def test_a_gloss_must_say_it_of_the_word(gloss, is_offensive):
    assert is_offensive_gloss(gloss) == is_offensive
