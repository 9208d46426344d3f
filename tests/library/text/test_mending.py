"""Text from PDFs, terminals and word processors is read as the text that was meant."""

from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import staticlookup
from staticlookup.documents import Index

LINE_ENDS = ["\n", "\r\n", "\r", " \n  ", "\u2028", "\n\f"]
CASES = [
    *(("en", f"The vol-{end}cano erup-{end}ted at dawn.", "The volcano erupted at dawn.") for end in LINE_ENDS),
    ("en", "A well-\nknown long-\nterm loan for COVID-\n19", "A well-known long-term loan for COVID-19"),
    ("en", "THE VOL-\nCANO of Kilim‐\nanjaro is inter-\nnatio-\nnal", "THE VOLCANO of Kilimanjaro is international"),
    ("en", "The car\xadpet lay in the gar\xad\nden.", "The carpet lay in the garden."),
    ("en", "\x1b[1;31mError\x1b[0m: the pass\x1b[01m\x1b[Kword\x1b(B\x1b[m expired", "Error: the password expired"),
    ("en", "See \x1b]8;;file:///a\x1b\\the re\u200bport\x1b]8;;\x1b\\ today", "See the report today"),
    ("es", "El vol-\ncán entró en erup\xadción.", "El volcán entró en erupción."),
    ("de", "Der Haustür-\nschlüssel liegt im Gar-\r\nten.", "Der Haustürschlüssel liegt im Garten."),
    *(("zh", f"我们在动物园看到了熊{end}猫。", "我们在动物园看到了熊猫。") for end in LINE_ENDS),
    ("ja", "新しいコンピ\nューターを買った。", "新しいコンピューターを買った。"),
    ("zh", "\u2f55\u2f2d爆发了，\u2ee2在吃草", "火山爆发了，马在吃草"),
    ("ja", "\u2f55\u2f2dに\u2fcaい犬がいる", "火山に黒い犬がいる"),
    *(("de", f"Die Lehrer{mark}innen streiken.", "Die LehrerInnen streiken.") for mark in ["*", ":", "_", "/-", "/"]),
    ("de", "Jede*r Kund:in fragt Ärzt*innen", "Jeder Kundin fragt Ärztinnen"),
]


@cache
def table_of(code):
    return staticlookup.load() if code == "en" else staticlookup.load().language(code)


@pytest.mark.parametrize(("code", "given", "meant"), CASES)
def test_the_text_that_was_meant_is_encoded_compared_and_tagged(code, given, meant):
    table = table_of(code)
    np.testing.assert_allclose(table.encode(given), table.encode(meant), atol=1e-5)
    assert len(Index([given, meant], table=table).duplicates()) == 1
    tags = table.tag(given)
    assert [tag.sense.synset for tag in tags] == [tag.sense.synset for tag in table.tag(meant)] != []
    assert all(given[tag.start : tag.end] == tag.text for tag in tags)


def test_a_tag_spans_the_whole_word_as_given():
    tags = table_of("en").tag("The \x1b[1mcar\xadpet\x1b[0m of the vol-\r\ncano")
    assert [tag.text for tag in tags] == ["car\xadpet", "vol-\r\ncano"]


def test_a_search_finds_a_hyphenated_word():
    index = Index(["The earthquake struck at dawn.", "The vol-\ncano erup-\nted at dawn."])
    assert index.search("volcano")[0].index == 1


@pytest.mark.parametrize(
    ("code", "text", "words"),
    [
        ("de", "Das Auto ist außen/innen sauber", ["innen"]),
        ("de", "Der Ein-\nund Ausgang", ["Ausgang"]),
        ("zh", "熊\n\n猫", ["熊", "猫"]),
        ("en", "a dog-\nfriendly hotel", ["dog", "friendly", "hotel"]),
    ],
)
def test_separate_words_stay_apart(code, text, words):
    assert set(words) <= {tag.text for tag in table_of(code).tag(text)}


@given(st.lists(st.sampled_from(["vol", "cano", "dog", "-", "\n", " ", "\xad", "\x1b[0m", "\x1b", "é"])).map("".join))
def test_offsets_lead_back_to_any_text(text):
    for tag in table_of("en").tag(text):
        assert text[tag.start : tag.end] == tag.text
        assert tag.text[0].isalpha()
        assert tag.text[-1].isalpha()
