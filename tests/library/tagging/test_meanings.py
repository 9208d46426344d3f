"""Meanings, words in context, and senses in place of words."""

import json

import numpy as np
import pytest

import staticlookup
from staticlookup import InputError, TableError, UnknownKeyError, to_json
from staticlookup.documents import Index

LENDER = "bank%1:14:00::"


@pytest.fixture(scope="module")
def bundled():
    return staticlookup.load()


def keys(found):
    return [each.key for each in found]


@pytest.mark.parametrize(("language", "word"), [("en", "seal"), ("en", "Springs"), ("en", "run"), ("es", "banco")])
def test_meanings_divide_the_senses_and_their_use(bundled, language, word):
    table = bundled.language(language)
    meanings, senses = table.meanings(word), table.senses_of(word)
    shares = [meaning.share for meaning in meanings]
    assert 1 < len(meanings) < len(senses)
    assert sorted(key for meaning in meanings for key in keys(meaning.senses)) == sorted(keys(senses))
    assert shares == sorted(shares, reverse=True) and sum(shares) == pytest.approx(1)
    for meaning in meanings:
        assert {sense.pos for sense in meaning.senses} == {meaning.pos}
        assert meaning.gloss == meaning.senses[0].gloss
        assert np.linalg.norm(meaning.vector) == pytest.approx(1)


@pytest.mark.parametrize(
    ("word", "one", "same", "other"),
    [
        ("bank", "depository_financial_institution.n.01", "bank.n.09", "bank.n.01"),
        ("seal", "seal.n.02", "seal.n.05", "seal.n.09"),
    ],
)
def test_homonyms_are_apart_and_close_senses_together(bundled, word, one, same, other):
    place = {sense.synset: i for i, meaning in enumerate(bundled.meanings(word, "n")) for sense in meaning.senses}
    assert place[one] == place[same] != place[other]


def test_shares_are_of_todays_use(bundled):
    assert bundled.meanings("battery")[0].senses[0].synset == "battery.n.02"  # not the guns
    shares = {meaning.senses[0].synset: meaning.share for meaning in bundled.meanings("seal", "n")[:3]}
    assert shares["seal.n.09"] > 0.2  # the animal


def test_a_word_or_table_with_no_senses_has_no_meanings(table, imported):
    assert table.meanings("zzz") == table.meanings("") == table.meanings("bank", pos="r") == []
    with pytest.raises(TableError):
        imported.meanings("bank")


@pytest.mark.parametrize("name", ["table", "imported"])
def test_a_context_moves_a_word(request, name):
    table = request.getfixturevalue(name)
    money, river = (table.in_context("bank", f"the {cue} on the bank") for cue in ("money", "river"))
    assert table.similarity(money, "money") > table.similarity(river, "money")
    assert table.similarity(money, "swim") < table.similarity(river, "swim")


@pytest.mark.parametrize("context", ["", "bank", "\x00 \ud800 ?!", "money " * 5000], ids=len)
@pytest.mark.parametrize("word", ["bank", "Banks", "ice cream", "the", "zzz"])
def test_a_vector_in_any_context_has_length_one(table, word, context):
    vector = table.in_context(word, context)
    assert vector.dtype == np.float32 and np.linalg.norm(vector) == pytest.approx(1)


def test_bad_contexts_are_refused(table):
    with pytest.raises(InputError, match="context should be a string"):
        table.most_similar("bank", context=["money"])
    with pytest.raises(InputError, match="only words have a context"):
        table.senses.most_similar(LENDER, context="money")
    with pytest.raises(UnknownKeyError):
        table.most_similar("zzz", context="money")
    with pytest.raises(UnknownKeyError):
        table.in_context("?", "money")


@pytest.mark.parametrize(
    ("language", "word", "context", "near", "far"),
    [
        ("en", "mouse", "move the cursor with the computer mouse", "keyboard", "rat"),
        ("en", "mouse", "the cat caught a mouse", "rat", "keyboard"),
        ("es", "banco", "pidió un préstamo al banco", "dinero", "silla"),
    ],
)
def test_neighbours_follow_the_context(bundled, language, word, context, near, far):
    table = bundled.language(language)
    found = table.most_similar(word, context=context, among=[word, far, near])
    assert keys(found) == [near, far]
    assert found[0].score == pytest.approx(table.similarity(table.in_context(word, context), near), abs=1e-5)


def test_a_sense_goes_wherever_a_word_does(table):
    sense = table.sense(LENDER)
    expected = table.similarity(sense.vector, "money")
    for term in (sense, LENDER, sense.synset, table.synset(LENDER), "08420278-n", table.meanings("bank", "n")[0]):
        assert table.similarity(term, "money") == pytest.approx(expected, abs=1e-6)
        assert table.n_similarity([term], ["money"]) == pytest.approx(expected, abs=1e-6)
        assert table.most_similar(term) == table.most_similar_batch([term])[0]
        assert table.most_similar(term)[0].key == table.most_similar([(term, 2.0)], ["river"])[0].key == "money"
        assert sense.synset not in keys(table.most_similar(term, level="synset"))
    assert "bank" not in keys(table.most_similar(LENDER))
    assert LENDER not in keys(table.senses.most_similar(sense))
    assert LENDER not in table


@pytest.mark.parametrize("reference", ["bank.n.77", "bank%1:99:00::", "02124272-n"])
def test_an_unknown_sense_is_an_unknown_key(table, imported, reference):
    for each in (table, imported):
        with pytest.raises(UnknownKeyError):
            each.similarity(reference, "money")


def test_senses_serve_in_another_language(bundled):
    spanish = bundled.language("es")
    own = spanish.senses_of("perro")[0]
    for term in (own, own.key, "dog.n.01", "dog%1:05:00::"):
        assert spanish.similarity(term, "cachorro") > spanish.similarity(term, "banco") + 0.2


def test_results_become_json(table):
    [tag] = table.tag("the cat")
    results = {
        "tags": [[tag]],
        "near": table.most_similar("cat", topn=1),
        "meanings": table.meanings("cat"),
        "hits": Index(["a cat"], table=table).search("cat"),
        "numbers": np.array([1, np.nan]),
    }
    found = json.loads(to_json(results))
    assert (found["tags"][0][0]["start"], found["tags"][0][0]["sense"]["synset"]) == (4, "cat.n.01")
    assert found["near"] == [results["near"][0]._asdict()]
    assert found["meanings"][0]["senses"][0]["source"] == "WordNet 3.0"
    assert (found["hits"][0]["text"], found["numbers"]) == ("a cat", [1, None])
    assert "vector" not in to_json(results)
    assert json.loads(to_json(tag, vectors=True))["sense"]["vector"] == tag.sense.vector.tolist()
    with pytest.raises(InputError, match="found the object"):
        to_json([object()])
