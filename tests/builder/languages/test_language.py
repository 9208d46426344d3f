"""The language here is made up: each of its words is an English noun with an ending."""

import numpy as np
import pytest

import staticlookup
from staticlookup import InputError, TableError
from staticlookup._table import stored_of
from staticlookup._text.pipeline import Pipeline
from staticlookup_builder import language
from staticlookup_builder.languages.vocabulary import Vocabulary
from staticlookup_builder.languages.wordnets import read_wordnets
from tests.builder.samples import MINILM

LISTED = 400
DOG = "02084071-n"


@pytest.fixture(scope="module")
def bundled():
    return staticlookup.load()


@pytest.fixture(scope="module")
def nouns(bundled):
    return [
        key
        for key in bundled.index_to_key[2000:5000]
        if key.isalpha() and key.islower() and bundled.senses_of(key, "n")
    ][:500]


@pytest.fixture(scope="module")
def english(bundled, nouns, tmp_path_factory):
    return bundled.save(tmp_path_factory.mktemp("english") / "table", words=[*nouns, "dog", "cat"])


def share_translated(english, made, nouns):
    return np.mean([english.most_similar(made[f"{noun}ak"])[0].key == noun for noun in nouns])


@pytest.mark.model
def test_a_language_from_a_wordnet_and_a_corpus(builder, bundled, english, nouns, tmp_path):
    offsets = [english.synset(english.senses_of(noun, "n")[0].key).offset for noun in nouns[:LISTED]]
    rows = [f"{DOG}\ttxakur", *(f"{offset}\t{noun}ak" for offset, noun in zip(offsets, nouns, strict=False))]
    (tmp_path / "list.tsv").write_text("\n".join(rows), encoding="utf-8")
    (tmp_path / "corpus.txt").write_text(
        "\n".join(f"Hau {noun}ak da." for noun in 2 * nouns[LISTED:]), encoding="utf-8"
    )
    out, folder = tmp_path / "eu", stored_of(english).folder
    flags = ["--table", folder, "--wordnet", tmp_path / "list.tsv", "--corpus", tmp_path / "corpus.txt"]
    assert builder("language", "eu", out, *flags, "--model", MINILM, "--precision", "fp32") is None
    made = english.language(out)
    stored_of(made).verify()
    card = (out / "README.md").read_text(encoding="utf-8")
    assert 'license: "cc-by-sa-4.0"' in card and "which its maker chose" in card and "Unicode, Inc." in card
    assert [sense.synset for sense in made.senses_of("TXAKUR")] == ["dog.n.01"]
    assert english.most_similar(made["txakur"])[0].key == "dog"
    assert share_translated(english, made, nouns[LISTED:]) > 0.6
    with pytest.raises(TableError, match=f"digest {english.digest}, but .* has {bundled.digest}"):
        staticlookup.load(out)


@pytest.mark.model
def test_a_language_from_a_dictionary(english, nouns, tmp_path):
    rows = ["English;Basque", "dog;txakur", *(f"{noun};{noun}ak" for noun in nouns[:50])]
    (tmp_path / "words.csv").write_text("\r\n".join(rows), encoding="utf-8-sig")
    made = language("eu", tmp_path / "eu", table=english, dictionary=tmp_path / "words.csv", model=MINILM)
    assert made.levels == ("word",) and "bilingual-dictionary" in made.about["knowledge"]
    assert english.most_similar(made.encode("Txakur!"))[0].key == "dog"
    assert share_translated(english, made, nouns[:50]) > 0.9


@pytest.mark.parametrize(
    ("code", "rows", "message"),
    [
        ("Basque", f"{DOG}\ttxakur", "expected the ISO 639 code"),
        ("eu", "txakur\tdog", "has no lemmas"),
        ("eu", f"{DOG}\ttxakur\nkatu\tcat", "line 2: expected an offset"),
        ("eu", "02086723-n\ttxakur", "must use WordNet 3.0's offsets"),
    ],
)
def test_bad_input_is_refused_before_any_work(english, tmp_path, code, rows, message):
    (tmp_path / "list.tsv").write_text(rows, encoding="utf-8")
    with pytest.raises(InputError, match=message):
        language(code, tmp_path / "out", table=english, wordnets=tmp_path / "list.tsv")
    assert [path.name for path in tmp_path.iterdir()] == ["list.tsv"]


def test_the_traps_of_the_published_lists(english, tmp_path):
    values = ["ita:lemma\tcane_lupo", "ita:lemma\tGAP!", "ita:def\t0\tun animale", "ita:lemma\t", "ita:lemma:root\tcn"]
    values += ["ita:lemma\t美丽+的", "ita:lemma\tcane (animale)", "als:lemma\tqen"]
    (tmp_path / "list.tab").write_text(
        "\n".join(["# A\tita", *(f"{DOG}\t{each}" for each in values)]), encoding="utf-8"
    )
    senses = read_wordnets([tmp_path / "list.tab"], stored_of(english), Pipeline("it"))
    assert set(senses) == {"cane lupo", "美丽", "cane"}


def test_the_vocabulary_restores_case_and_finds_lemmas(bundled):
    shares = {"chiens": 1e-4, "école": 1e-4, "ecole": 1e-5, "obama": 1e-5, "coeur": 1e-5}
    words = {word.key: word for word in Vocabulary(Pipeline("fr"), stored_of(bundled), shares, {}, {}).words()}
    assert [words[key].lemma for key in ("chiens", "ecole", "coeur")] == ["chien", "école", "cœur"]
    assert words["Obama"].english == [bundled.get_index("Obama")]
    assert words["école"].is_searchable and not words["chiens"].is_searchable


def test_what_is_for_english_refuses_a_language(builder, bundled, tmp_path):
    folder, out = stored_of(bundled.language("es")).folder, tmp_path / "out"
    assert "is for English" in builder("refine", folder, out, "--step", "retrofit")
    assert "builder language" in builder("extend", folder, out, "--vocab", tmp_path / "words.txt")
    assert "made from an English table" in builder("language", "eu", out, "--table", folder)
