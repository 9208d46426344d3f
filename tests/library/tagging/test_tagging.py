import pickle

import pytest
from hypothesis import given
from hypothesis import strategies as st

import staticlookup
from staticlookup import InputError, TableError
from tests.tables import Part, TableData

PIECES = ["bank", "Banks", "ice", "cream", "saw", "the", "'s", "-", " ", " ", "\n", ".", "é", "😀", "\ud83d", "ﬁ", "3"]
TEXTS = st.lists(st.sampled_from(PIECES)).map("".join)


@pytest.fixture(scope="module")
def bundled():
    return staticlookup.load()


def test_content_words_and_phrases_keep_their_places(table):
    text = "The cats saw  Ice\ncreams on the river bank's edge."
    found = [(tag.text, tag.start, tag.end, tag.sense.synset) for tag in table.tag(text)]
    assert found == [
        ("cats", 4, 8, "cat.n.01"),
        ("saw", 9, 12, "see.v.01"),
        ("Ice\ncreams", 14, 24, "ice_cream.n.01"),
        ("bank", 38, 42, "bank.n.01"),
    ]


def test_each_use_has_its_own_sense(table):
    for text in ("I put money in the bank. We swam by the river bank.", "the money bank on the on the river bank"):
        assert [tag.sense.synset for tag in table.tag(text)] == ["depository_financial_institution.n.01", "bank.n.01"]


def test_a_tag_is_what_disambiguate_gives(bundled):
    text = "She sat on the river bank, and didn't watch the dog's boats."
    tags = bundled.tag(text)
    assert [tag.text for tag in tags] == ["sat", "river", "bank", "watch", "dog", "boats"]
    for tag in tags:
        best = bundled.disambiguate(tag.text, text)[0]
        assert (tag.sense.key, tag.sense.score) == (best.key, pytest.approx(best.score, abs=1e-3))


@pytest.mark.parametrize(
    ("word", "text", "pos"),
    [
        ("book", "Can you book a table for two?", "v"),
        ("book", "I left my book on the train.", "n"),
        ("water", "Please water the plants.", "v"),
        ("saw", "Cut the board with a saw.", "n"),
        ("can", "He opened a can of beans.", "n"),
        ("clean", "Put on a clean shirt.", "a"),
        ("leaf", "The leaves turn yellow.", "n"),
        ("well", "She sings very well.", "r"),
    ],
)
def test_neighbours_tell_the_part_of_speech(bundled, word, text, pos):
    assert bundled.disambiguate(word, text)[0].pos == pos


@pytest.mark.parametrize(
    ("text", "word", "synset"),
    [
        ("The bank raised interest rates and the stock market fell", "bank", "depository_financial_institution.n.01"),
        ("We fished from the bank of the stream", "bank", "bank.n.01"),
        ("The battery drains fast", "battery", "battery.n.02"),
        ("A virus wiped the files on my computer", "virus", "virus.n.03"),
        ("Children catch the virus at school and get a fever", "virus", "virus.n.01"),
        ("I can't log in", "log in", "log_in.v.01"),
    ],
)
def test_todays_text_gets_todays_senses(bundled, text, word, synset):
    assert {tag.text: tag.sense.synset for tag in bundled.tag(text)}[word] == synset


def test_a_long_sentence_is_read_in_windows_that_overlap(bundled):
    tags = bundled.tag("we fished from the bank of the stream and " * 100)
    assert [tag.sense.synset for tag in tags if tag.text == "bank"] == ["bank.n.01"] * 100


def test_a_capital_tells_a_name_except_in_a_title(bundled):
    assert bundled.disambiguate("Turkey", "We spent two weeks in Turkey.")[0].synset == "turkey.n.02"
    assert bundled.disambiguate("Turkey", "How To Roast A Turkey")[0].synset != "turkey.n.02"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("He will be in it, as I am, but it has not been cold for us", {"cold"}),
        ("see https://example.com/cat or bob@dog.com at 3:30", {"see"}),
        ("They gave up a well-known, dog-friendly hotel", {"gave up", "well-known", "dog", "friendly", "hotel"}),
    ],
)
def test_function_words_addresses_and_numbers_are_left_out(bundled, text, expected):
    assert {tag.text for tag in bundled.tag(text)} == expected


@given(TEXTS)
def test_tags_lie_in_order_within_any_text(table, text):
    end = 0
    for tag in table.tag(text):
        assert end <= tag.start < tag.end and text[tag.start : tag.end] == tag.text
        assert tag.sense.key in [sense.key for sense in table.senses_of(tag.text)]
        end = tag.end


def test_a_text_without_stops_is_read_a_window_at_a_time(table):
    def last_score(gap):
        return table.tag("river " + "the " * gap + "bank")[-1].sense.score

    assert last_score(50) == pytest.approx(last_score(300)) != last_score(49)
    assert len(table.tag("the cat on " * 300)) == 300


@pytest.mark.parametrize(
    ("between", "is_one_sentence"),
    [("of Gen. Lee and J. Smith", True), ("of Dr. Lee, e.g. Lee", True), ("of Lee. Smith", False), ("Lee। Lee", False)],
)
def test_an_abbreviation_ends_no_sentence(table, between, is_one_sentence):
    by_river, by_money = (table.tag(f"The {word} {between} bank")[-1].sense for word in ("river", "money"))
    assert (by_river.score != by_money.score) == is_one_sentence


def test_senses_found_by_clustering_are_tagged(store, table_data, table):
    clusters = Part(["bank%k:1", "bank%k:2"], table[["money", "river"]], {}, {"gloss": ["a bank loan", "a muddy bank"]})
    clustered = staticlookup.load(store(TableData({"words": table_data.parts["words"], "senses": clusters})))
    assert [tag.sense.key for tag in clustered.tag("by the river bank")] == ["bank%k:2"]


def test_what_cannot_be_tagged(table, imported):
    assert table.tag("") == table.tag(" ?! ") == []
    assert pickle.loads(pickle.dumps(table)).tag("a cat") == table.tag("a cat")
    with pytest.raises(InputError, match="should be a string"):
        table.tag(["a cat"])
    with pytest.raises(TableError, match="senses"):
        imported.tag("a cat")


@given(st.lists(TEXTS, max_size=4))
def test_a_batch_gives_what_tag_gives(table, texts):
    def places(tags):
        return [(tag.text, tag.start, tag.sense.key, pytest.approx(tag.sense.score, abs=1e-4)) for tag in tags]

    assert list(map(places, table.tag_batch(iter(texts)))) == [places(table.tag(text)) for text in texts]


def test_many_texts_keep_their_own_tags(table):
    texts = ["a cat. " * 4000, "", "the river ba\xadnk", "a cat. " * 4000]
    assert [[tag.text for tag in tags] for tags in table.tag_batch(texts)] == [
        ["cat"] * 4000,
        [],
        ["ba\xadnk"],
        ["cat"] * 4000,
    ]


@pytest.mark.parametrize("texts", ["a cat", ["a cat", None], {"text": ["a cat"]}])
def test_a_batch_is_a_list_of_strings(table, texts):
    with pytest.raises(InputError):
        table.tag_batch(texts)
