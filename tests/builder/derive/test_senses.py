import numpy as np
import pytest

import staticlookup
import staticlookup_builder

pytestmark = pytest.mark.model

HEADER = "lemma\tpos\tcategory\tdefinition\texamples\thypernym\tsource\tminor"
ROWS = [
    "cat\tn\tnoun.communication\ta Unix command that prints files to the terminal\tcat the log file\t\tmodel-written\t",
    "cat\tn\tanimal\ta small feline mammal with thick soft fur that cannot roar\t\t\t\t",
    "Cybertruck|cyber truck\tnoun\tartifact\tan electric pickup truck with a steel body\t\ttruck\t\t",
    "cybertruck\tn\tartifact\tan electric pickup truck that has a steel body\t\t\t\t",
]


@pytest.fixture(scope="module")
def grown(builder, sample_table, tmp_path_factory):
    folder = tmp_path_factory.mktemp("senses")
    (folder / "senses.tsv").write_text("\n".join([HEADER, *ROWS]))
    assert builder("add-senses", sample_table, folder / "out", "--senses", folder / "senses.tsv") is None
    return folder / "out"


def test_a_new_sense_follows_the_others_of_its_part_of_speech_and_a_reworded_one_is_left_out(grown, sample_table):
    before, after = (staticlookup.load(each).senses_of("cats") for each in (sample_table, grown))
    nouns = sum(sense.pos == "n" for sense in before)
    assert after[:nouns] + after[nouns + 1 :] == before
    assert (after[nouns].key, after[nouns].synset) == ("cat%1:10:50::", "cat.n.101")
    assert staticlookup.load(grown).synset("cat.n.101").offset is None


def test_a_new_lemma_gets_a_row_inflections_and_a_synset_in_the_tables_space(grown, sample_table):
    before, after = staticlookup.load(sample_table), staticlookup.load(grown)
    assert after.index_to_key == [*before.index_to_key, "Cybertruck", "cyber truck"]
    np.testing.assert_array_equal(after.vectors[: len(before)], before.vectors)
    assert [key for key, _ in after.most_similar("Cybertruck", topn=2)] == ["cyber truck", "truck"]
    assert [sense.synset for sense in after.senses_of("cybertrucks")] == ["cybertruck.n.101"]
    assert after.synset("cyber_truck%1:06:50::").lemmas == ("Cybertruck", "cyber truck")


def test_senses_added_later_get_keys_of_their_own(grown, tmp_path):
    (tmp_path / "more.csv").write_text("Word,Definition\ncat,a brand of yellow diggers and work boots\n")
    after = staticlookup_builder.add_senses(grown, tmp_path / "out", tmp_path / "more.csv")
    assert [sense.synset for sense in after.senses_of("cat", "n")[-2:]] == ["cat.n.101", "cat.n.102"]
    with pytest.raises(staticlookup.InputError, match="has every sense"):
        staticlookup_builder.add_senses(after, tmp_path / "again", tmp_path / "more.csv")


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("cat\tx\t\ta command", "expected the part of speech"),
        ("cat\tv\tnoun.animal\tto print", "expected a category such as verb."),
        ("5%\tn\t\ta small share", "cannot hold '%'"),
        ("cat\tn\t\t\tan example", "expected a definition"),
    ],
)
def test_a_bad_row_is_named(builder, sample_table, tmp_path, row, cause):
    (tmp_path / "senses.tsv").write_text("\n".join([HEADER, ROWS[0], row]))
    message = builder("add-senses", sample_table, tmp_path / "out", "--senses", tmp_path / "senses.tsv")
    assert "senses.tsv line 3" in message
    assert cause in message
    assert not (tmp_path / "out").exists()
