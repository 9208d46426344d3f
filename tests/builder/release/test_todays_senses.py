from collections import Counter

import pytest

from staticlookup import load
from staticlookup_builder.lexicon.added_senses import read_entries
from staticlookup_builder.release import senses
from staticlookup_builder.release.evidence import Evidence
from staticlookup_builder.release.term_sources import Sources, count_descriptions
from staticlookup_builder.release.terms import choose
from staticlookup_builder.release.wiktionary import Article, parse_freedict

YAML = """
02086723-n: {ili: i1, partOfSpeech: n, members: [dog], definition: [a pet]}
90000001-n: {partOfSpeech: n, members: [designer dog], definition: [A crossbred dog.], hypernym: [02086723-n]}
90000002-n:
  partOfSpeech: n
  members: [puggle, "on"]
  definition: [a cross of a pug, and a  beagle]
  example: [a puggle, {text: my puggle barks, source: a book}]
  hypernym: [90000001-n]
"""


@pytest.fixture(scope="module")
def evidence(morphology):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("staticlookup_builder.release.evidence.ROWS", 15_000)
        return Evidence(load(), morphology)


def test_the_rule_takes_topical_terms_and_leaves_names_plurals_and_fragments(evidence):
    words = dict.fromkeys(["smartphone", "smartphones", "jessica", "table", "the"], 1e-5)
    web = Counter({"payday loan": 900, "loan and": 900, "senate election": 900, "credit card": 900})
    lists = [], ["hair serum"], [], ["no cap"], ["Zyxbrand"], ["zyxomab"]
    sources = Sources(words, {}, web, Counter(), Counter(), [], [], Counter(), *lists)
    chosen = choose(evidence, sources)
    assert {"smartphone", "payday loan", "no cap", "Zyxbrand"} <= set(chosen)
    assert not {"smartphones", "Jessica", "the", "loan and", "senate election", "credit card", "zyxomab"} & set(chosen)


def test_a_paragraph_that_packages_share_counts_once():
    text = "".join(f"Package: {n}\nDescription-en: {n}\n .\n A web server.\n\n" for n in ("a", "b"))
    assert count_descriptions(text)["web server"] == 1


def test_open_wordnet_gives_its_new_synsets_under_a_hypernym_of_wordnet_3(tmp_path, wordnet):
    extract, ili = tmp_path / "synsets.tsv", tmp_path / "ili.tab"
    extract.write_bytes(senses.extract_open_wordnet(lambda at: YAML.encode() if "noun.animal" in at else b"{}", ""))
    ili.write_text(f"i1\t{wordnet.synsets['dog.n.01'].offset:08}-n\n")
    assert [row[:6] for row in senses.open_wordnet_rows(extract, ili, wordnet)] == [
        ("designer dog", "n", "noun.animal", "A crossbred dog", "", "dog.n.01"),
        (
            "puggle|on",
            "n",
            "noun.animal",
            "a cross of a pug; and a beagle",
            "a puggle|my puggle barks",
            "dog.n.01",
        ),
    ]


def test_wiktionary_gives_only_fit_glosses_without_their_labels(evidence):
    text = "mouse /maʊs/ <n>\n1. hiiri\n(computing) A device that moves a pointer. It has buttons. [from 20th c.]\n"
    articles = [
        *parse_freedict(text),
        Article("mouse", "n", ["(obsolete) A term of endearment."]),
        Article("mouse", "n", ["(derogatory) A quiet or shy person."]),
        Article("mouse", "n", ["(slang) A sexual partner of any kind."]),
        Article("mouse", "v", ["hunt mice"]),
        Article("selfie", "n", ["A photo of oneself."]),
        Article("emoji", "n", ["A small picture in a message."]),
    ]
    earlier = [senses.Row("selfie", "n", "", "a photo of oneself", "", "", "model-written", "")]
    rows = senses.wiktionary_rows(articles, evidence, ["mouse", "selfie", "emoji"], earlier)
    assert [(row.lemma, row.definition) for row in rows] == [
        ("emoji", "A small picture in a message"),
        ("mouse", "A device that moves a pointer"),
    ]


def test_every_written_definition_is_labelled_and_has_a_known_hypernym(wordnet):
    entries = read_entries(senses.DEFINITIONS)
    assert len(set(entries)) == len(entries) > 6000
    assert {row.source for row in senses.written_rows()} == {"model-written"}
    hypernyms = {entry.hypernym.lower() for entry in entries}
    assert hypernyms - {"", *wordnet.synsets, *wordnet.senses_by_lemma} == set()
