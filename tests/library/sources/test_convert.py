import json
from pathlib import Path

import numpy as np
import pytest

import staticlookup
from tests.library.sources.conftest import SYNSETS, WORDS, sample
from tests.tables import manifest_of, read_table, write_words

GENSIM_OPTIONS = {"word2vec": {}, "word2vec-binary": {"binary": True}, "glove": {"no_header": True}, "fasttext": {}}
VECTORS = sample().parts["words"].matrix


@pytest.mark.parametrize("to", GENSIM_OPTIONS)
@pytest.mark.parametrize("suffix", ["", ".gz", ".bz2", ".xz"])
@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")  # gensim leaves a file open
def test_gensim_and_we_read_what_we_write(gensim, convert, table, tmp_path, monkeypatch, to, suffix):
    monkeypatch.setattr("staticlookup._sources.vector_files.writing._BLOCK_VALUES", 16 * 7)
    target = tmp_path / f"vectors{suffix}"
    notes = convert(table, target, "--to", to)
    theirs = gensim.models.KeyedVectors.load_word2vec_format(str(target), **GENSIM_OPTIONS[to])
    ours = staticlookup.load(target)
    assert theirs.index_to_key == list(ours) == [word.replace(" ", "_") for word in WORDS]
    np.testing.assert_array_equal(theirs.vectors, VECTORS)
    np.testing.assert_array_equal(ours.vectors, VECTORS)
    assert "'ice cream' is now 'ice_cream'" in notes[0]


def test_renamed_keys_never_collide(convert, tmp_path):
    convert(write_words(tmp_path / "table", np.eye(4), ["a b", "a_b", "a\tb", "tea"]), tmp_path / "v.txt")
    assert list(staticlookup.load(tmp_path / "v.txt")) == ["a_b_", "a_b", "a_b__", "tea"]


def test_fortran_order_survives(convert, tmp_path):
    write_words(tmp_path / "table", np.asfortranarray([[1, 2, 3], [4, 5, 6]], np.float32))
    np.savez(tmp_path / "v.npz", keys=["a", "b"], vectors=np.asfortranarray([[1, 2, 3], [4, 5, 6]], np.float32))
    convert(tmp_path / "v.npz", tmp_path / "v.bin")
    for source in ("table", "v.bin"):
        assert staticlookup.load(tmp_path / source).vectors.tolist() == [[1, 2, 3], [4, 5, 6]]


def test_the_projector_gets_vectors_and_labels(convert, table, tmp_path):
    convert(table, tmp_path / "words.tsv")
    np.testing.assert_array_equal(np.loadtxt(tmp_path / "words.tsv", np.float32, delimiter="\t"), VECTORS)
    assert (tmp_path / "words.metadata.tsv").read_text(encoding="utf-8").splitlines() == WORDS
    convert(table, tmp_path / "synsets.tsv", "--level=synset")
    assert (tmp_path / "synsets.metadata.tsv").read_text().splitlines() == [
        "key\tlemmas\tgloss",
        "bank.n.01\tbank, slope\tsloping land",
        "bank.n.02\t_\ta firm that lends",
    ]


@pytest.mark.parametrize(("dtype", "error"), [("float32", 0), ("float16", 2**-11), ("int8", 1 / 254)])
def test_storage_types_round_within_their_bound(cli, table, tmp_path, dtype, error):
    assert not cli("convert", table, tmp_path / "small", "--dtype", dtype).error
    assert not cli("convert", tmp_path / "small", tmp_path / "copy", "--compact").error
    manifest, copy = manifest_of(tmp_path / "copy"), read_table(tmp_path / "copy")
    assert (manifest["dtype"], manifest["compact"], list(copy.extras)) == (dtype, True, ["transform"])
    assert manifest["parts"] == manifest_of(table)["parts"]
    words = copy.parts["words"]
    assert (words.keys, words.numbers["count"].tolist()) == (WORDS, list(range(len(WORDS))))
    assert (abs(words.matrix - VECTORS).max(axis=1) <= 1.001 * error * abs(VECTORS).max(axis=1)).all()


def test_senses_keep_their_glosses_when_the_synsets_go(cli, table, tmp_path):
    result = json.loads(cli("convert", table, tmp_path / "less", "--level", "Words, sense", "--json").out)
    assert result["parts"] == {"words": 200, "senses": 2, "pieces": 2, "forms": 1}
    assert [sense.gloss for sense in staticlookup.load(tmp_path / "less").senses_of("bank")] == list(SYNSETS.values())


def test_an_import_has_the_chosen_level_and_no_made_up_counts(cli, tmp_path):
    (tmp_path / "ares.txt").write_text("bank%1:17:01:: 1 0\n")
    assert not cli("convert", tmp_path / "ares.txt", tmp_path / "senses", "--level", "sense").error
    assert [sense.key for sense in staticlookup.load(tmp_path / "senses").senses_of("bank")] == ["bank%1:17:01::"]
    (tmp_path / "glove.txt").write_text("Apple 1 0\napple 0 1\napple 1 1\n")
    assert "left out 1 row" in cli("convert", tmp_path / "glove.txt", tmp_path / "words", "--lenient").out
    words = staticlookup.load(tmp_path / "words")
    assert (words["Apple"].tolist(), words["apple"].tolist(), words.lookup("apple").count) == ([1, 0], [0, 1], None)


def test_one_file_becomes_another(cli, tmp_path):
    (tmp_path / "glove.txt").write_text("cat 1 0\n")
    assert (
        json.loads(cli("convert", tmp_path / "glove.txt", tmp_path / "v.bin", "--json").out)["format"]
        == "word2vec-binary"
    )
    assert (tmp_path / "v.bin").read_bytes() == b"1 2\ncat \0\0\x80\x3f\0\0\0\0\n"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("table glove.txt", "glove.txt exists; to replace it, give --to word2vec"),
        ("glove.txt glove.txt --to glove", "is the source"),
        ("table table --dtype int8", "is the source"),
        ("table table/words.keys.txt --to glove", "lies inside it"),
        ("table notes", "holds 'draft.txt'"),
        ("table notes --to glove", "it is a folder"),
        ("table out --to feather", "unknown format 'feather'; the formats are table, word2vec"),
        ("table out.gz", "does not tell its format"),
        ("table out.txt.zip", "choose one of .gz"),
        ("table out.tsv.gz", "does not read compressed"),
        ("table out --dtype int2", "not one of float32"),
        ("table out.txt --dtype int8", "apply to tables"),
        ("table out --level lemma", "unknown level 'lemma'"),
        ("table out.txt --level word --level sense", "holds one level"),
        ("bad.txt table", "bad.txt line 2"),
        ("bad.txt glove.txt --to glove", "bad.txt line 2"),
        ("huge.txt table --dtype float16", "too large for float16"),
        ("glvoe.txt out", "did you mean glove.txt?"),
    ],
)
def test_a_refused_conversion_changes_nothing(cli, table, monkeypatch, arguments, message):
    monkeypatch.chdir(table.parent)
    Path("notes").mkdir()
    for name, text in {
        "glove.txt": "a 1 0",
        "bad.txt": "a 1 0\nb 1",
        "huge.txt": "a 1e9 0",
        "notes/draft.txt": "",
    }.items():
        Path(name).write_text(text)

    def contents():
        return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}

    before = contents()
    assert message in cli("convert", *arguments.split()).error
    assert contents() == before


def test_an_interrupted_export_keeps_the_old_file(cli, table, tmp_path, monkeypatch):
    def interrupt(*arguments):
        raise KeyboardInterrupt

    (out := tmp_path / "out").mkdir()
    (out / "v.txt").write_text("old")
    monkeypatch.setattr("staticlookup._sources.vector_files.writing._text_lines", interrupt)
    assert cli("convert", table, out / "v.txt", "--overwrite").error == 130
    assert [(path.name, path.read_text()) for path in out.iterdir()] == [("v.txt", "old")]
