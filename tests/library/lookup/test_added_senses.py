"""Senses beyond WordNet's, and a synset's place among the others."""

from dataclasses import replace

import numpy as np
import pytest

import staticlookup
from staticlookup import TableError
from tests.tables import Part

ADDED = "bank%1:06:50::"


@pytest.fixture(scope="module")
def extended(store, table_data):
    synsets, words = table_data.parts["synsets"], table_data.parts["words"]
    hypernyms = [{"cat.n.01": "bank.n.01\tgone.n.01"}.get(name, "") for name in synsets.keys]
    synsets = replace(synsets, texts=synsets.texts | {"hypernyms": hypernyms, "source": [""] * len(hypernyms)})
    row = words.matrix[[words.keys.index("cat")]]
    texts = {"lemmas": ["bank\tking"], "gloss": ["a row"], "hypernyms": ["bank.n.01"], "source": ["model-written"]}
    added = {
        "synsets": Part(["bank.n.101"], row, {"offset": np.array([-1])}, texts),
        "senses": Part(
            [ADDED, "queen%1:06:50::"], row.repeat(2, 0), {"prior": np.array([99, 0])}, {"synset": ["bank.n.101"] * 2}
        ),
    }
    return staticlookup.load(store(replace(table_data, parts=table_data.parts | {"synsets": synsets}).with_rows(added)))


def test_wordnet_alone_answers_as_if_nothing_were_added(extended, table):
    text = "The queen saw a cat on the bank"
    assert extended.disambiguate("bank", text)[0].key == ADDED
    assert extended.senses_of("banks", wordnet="3.0") == table.senses_of("banks") != extended.senses_of("banks")
    assert extended.disambiguate("bank", text, wordnet="3.0") == table.disambiguate("bank", text)
    assert extended.tag(text, wordnet="3.0") == table.tag(text) != extended.tag(text)
    assert extended.tag_batch([text], wordnet="3.0") == table.tag_batch([text])


def test_another_wordnet_is_refused(extended):
    with pytest.raises(TableError, match=r"built on WordNet 3\.0"):
        extended.tag("bank", wordnet="3.1")


def test_a_sense_says_who_defined_it(extended):
    assert [sense.source for sense in extended.senses_of("bank", "n")] == [*["WordNet 3.0"] * 2, "model-written"]
    assert extended.disambiguate("bank", "cat")[0].source == extended.synset(ADDED).source == "model-written"


def test_hypernyms_and_hyponyms_name_synsets_of_the_table(extended, table):
    assert extended.synset("cat.n.01").hypernyms == ("bank.n.01",)
    assert extended.synset("bank.n.01").hyponyms == ("cat.n.01", "bank.n.101")
    assert table.synset("cat.n.01").hypernyms == table.synset("cat.n.01").hyponyms == ()


def test_the_bundled_table_and_its_languages_have_wordnets_links(bundled):
    for table in (bundled, bundled.language("es")):
        assert table.synset("cat.n.01").hypernyms == ("feline.n.01",)
        assert set(table.synset("cat.n.01").hyponyms) == {"domestic_cat.n.01", "wildcat.n.03"}
        assert table.synset("paris.n.01").hypernyms == ("national_capital.n.01",)
        assert table.synset("entity.n.01").hypernyms == table.synset("big.s.02").hyponyms == ()


@pytest.mark.parametrize(
    ("name", "category"),
    [
        ("cat.n.01", "noun.animal"),
        ("paris.n.01", "noun.location"),
        ("run.v.01", "verb.motion"),
        ("big.s.02", "adj.all"),
    ],
)
def test_categories(bundled, name, category):
    assert bundled.synset(name).category == bundled.language("es").synset(name).category == category
