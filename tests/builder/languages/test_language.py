"""The language here is made up: each of its words is an English noun with an ending."""

from pathlib import Path

import numpy as np
import pytest
import staticlookup_languages

import staticlookup
from staticlookup import InputError, TableError
from staticlookup_builder import language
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
        if key.isalpha() and key.islower() and bundled.senses_of(key, "n", wordnet="3.0")
    ][:500]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("english") / "table"


@pytest.fixture(scope="module")
def english(bundled, nouns, folder):
    return bundled.save(folder, words=[*nouns, "dog", "cat"])


def share_translated(english, made, nouns):
    return np.mean([english.most_similar(made[f"{noun}ak"])[0].key == noun for noun in nouns])


@pytest.mark.model
def test_a_language_from_a_wordnet_and_a_corpus(builder, bundled, english, folder, nouns, tmp_path):
    offsets = [english.synset(english.senses_of(noun, "n", wordnet="3.0")[0].key).offset for noun in nouns[:LISTED]]
    rows = [f"{DOG}\ttxakur", *(f"{offset}\t{noun}ak" for offset, noun in zip(offsets, nouns, strict=False))]
    (tmp_path / "list.tsv").write_text("\n".join(rows), encoding="utf-8")
    (tmp_path / "corpus.txt").write_text(
        "\n".join(f"Hau {noun}ak da." for noun in 2 * nouns[LISTED:]), encoding="utf-8"
    )
    out = tmp_path / "eu"
    flags = ["--table", folder, "--wordnet", tmp_path / "list.tsv", "--corpus", tmp_path / "corpus.txt"]
    assert builder("language", "eu", out, *flags, "--model", MINILM, "--precision", "fp32") is None
    made = english.language(out)
    made._stored.verify()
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


def test_what_is_for_english_refuses_a_language(builder, tmp_path):
    folder, out = Path(staticlookup_languages.__file__).with_name("es"), tmp_path / "out"
    assert "is for English" in builder("refine", folder, out, "--step", "retrofit")
    assert "builder language" in builder("extend", folder, out, "--vocab", tmp_path / "words.txt")
    assert "made from an English table" in builder("language", "eu", out, "--table", folder)


@pytest.mark.model
def test_a_rare_sense_and_a_lookalike_yield_and_sentences_are_english_ones(bundled, tmp_path):
    hammer = bundled.synset("hammer.n.01").offset  # of a gun
    words = {hammer: "cane", DOG: "cane", bundled.synset("eat.v.01").offset: "jan"}
    (tmp_path / "list.tsv").write_text("\n".join(map("{}\t{}".format, words, words.values())), encoding="utf-8")
    small = bundled.save(tmp_path / "table", words=["dog", "hammer", "cane", "stick", "eat", "car"])
    made = language("eu", tmp_path / "eu", table=small, wordnets=tmp_path / "list.tsv", model=MINILM)
    assert small.most_similar(made["cane"])[0].key == "dog"
    assert made.senses_of("cane")[0].synset == "dog.n.01"
    assert (small.encode(["car", "The dog eats.", "a stick"]) @ made.encode("Cane jan.")).argmax() == 1
