import pytest

from staticlookup_builder.corpus.stream import Splitter


def without_links(paragraph):
    return "".join(Splitter(sentences=False).split([paragraph]))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("See [the guide](https://example.com/cat/dog.html) for more.", "See the guide for more."),
        ('See [the guide](../cat_(pet).md "Cats") and ![a dog](dog.png).', "See the guide and a dog."),
        ("[![Build](https://example.com/b.svg)](https://example.com/ci) passes", "Build passes"),
        ("See [the guide][cats].", "See the guide."),
        ("[cats]: https://example.com/cat", ""),
        ("See www.example.com now.", "See now."),
        ('See <a href="cat.html">the guide</a>.', "See the guide."),
        ("Go to https://example.com/a?b=c#d. Then rest.", "Go to. Then rest."),
        ("A guide (www.example.com/cat_(pet)) and <ftp://example.com/x> exist.", "A guide () and exist."),
        ("Write to cat.lover@example.co.uk, please.", "Write to, please."),
    ],
)
def test_link_text_stays_and_addresses_go(text, expected):
    assert without_links(text) == expected


@pytest.mark.parametrize(
    "text",
    ["It was [sic] fine [1][2].", "Call rows[i](x) or rows[i][j].", "Awww. So @cat paid 3@4.50.", "[Anna]: Hello."],
)
def test_other_brackets_and_signs_are_left_alone(text):
    assert without_links(text) == text


@pytest.mark.parametrize("piece", [" [a](", "[a", " [a][", "a@", "a.", "http://(", "<a "])
def test_a_long_run_of_half_links_does_not_stall(piece):
    assert without_links("kept @ " + piece * 20_000).startswith("kept")


def test_a_corpus_gives_no_text_for_an_address():
    paragraphs = ["https://example.com/cat", "A [dog](https://example.com/cat) barks."]
    assert Splitter(sentences=True).split(paragraphs) == ["A dog barks."]
    assert Splitter(sentences=True).split(paragraphs[:1]) == []
