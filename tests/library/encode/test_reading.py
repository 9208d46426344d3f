"""Text as people write it, by the bundled table's sentence rows and by its word rows alone."""

import shutil
import unicodedata
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import staticlookup
from staticlookup import InputError
from tests.tables import alter_manifest

LINK = " https://www.example.com/a/index.html?id=3"


@pytest.fixture(scope="module")
def bundled():
    return staticlookup.load()


@pytest.fixture(scope="module", params=["sentence rows", "word rows"])
def cosine(request, bundled, tmp_path_factory):
    table = bundled
    if request.param == "word rows":
        [manifest] = Path(staticlookup.__file__).parent.rglob("manifest.json")
        folder = shutil.copytree(manifest.parent, tmp_path_factory.mktemp("words") / "table")
        alter_manifest(folder, lambda fields: fields["files"].pop("encoder.safetensors"))
        table = staticlookup.load(folder)
        assert table.encode("a cat") @ bundled.encode("a cat") < 0.999
    return lambda first, second: float(table.encode(first) @ table.encode(second))


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("1000", "1,000"),
        ("3.5", "3.50"),
        ("four cats", "4 cats"),
        ("5kg of rice", "5 kg of rice"),
        ("how to cook a turkey", "How To Cook A Turkey"),
        ("how to cook a turkey", "How to Cook a Turkey"),
        ("tell us who did it", "TELL US WHO DID IT"),
        ("I don't know", "I do not know"),
        ("won’t", "will not"),
        ("isn't", "is not"),
        ("dont", "don't"),
        ("it's late", "it is late"),
        ("I love cats", "I love cats" + LINK),
        ("fish & chips", "<p>Fish &amp; <b>chips</b></p>"),
        ("read the guide", "read [the guide](https://example.com/cat/dog.html)"),
        ("that was good", "that was goooood"),
        ("open file handle", "openFileHandle"),
        ("open file handle", "open_file_handle()"),
        ("thanks 🙂", "thanks :)"),
        ("nice 👍", "nice👍🏽"),
    ],
)
def test_the_same_text_written_in_another_way(cosine, first, second):
    assert cosine(first, second) > 0.99


@pytest.mark.parametrize(("first", "second"), [("3.5", "5.3"), ("-5", "5"), ("1/2", "2/1"), ("10:30", "30:10")])
def test_unequal_numbers_differ(cosine, first, second):
    assert cosine(first, second) < 0.8


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("你好", "谢谢"),
        ("你好", "ሰላም"),
        ("สวัสดี", "ขอบคุณ"),
        ("здравствуйте", "благодарю"),
        ("I love cats" + LINK, "Stocks fell" + LINK),
    ],
)
def test_what_cannot_be_read_makes_no_likeness(cosine, first, second):
    assert cosine(first, second) < 0.3
    assert cosine(first, first) > 0.99


def test_an_emoji_counts_for_its_meaning(cosine):
    assert cosine("I feel 😀", "I feel 😢") < 0.9
    assert cosine("I feel 😢", "I feel sad") > cosine("I feel 😀", "I feel sad")
    assert cosine("🍕", "pizza") > 0.5


def test_a_capital_that_sets_a_word_apart_counts(cosine):
    assert cosine("we flew over Turkey", "Ankara") > cosine("we flew over turkey", "Ankara") + 0.05


def test_emoji_need_no_spaces(words_table):
    table = words_table({"😀": [1, 0], "😢": [0, 1], "cat": [1, 1]})
    np.testing.assert_allclose(table.encode(["😀😀", "cat😀"]), table.encode(["😀 😀", "cat 😀"]))
    assert table.encode("😀😀")[0] == 1


def test_an_emoji_with_no_row_counts_as_its_name(words_table):
    np.testing.assert_allclose(words_table({"pizza": [1, 0], "cat": [0, 1]}).encode("🍕"), [1, 0])


def test_no_long_run_of_marks_is_ever_sorted(bundled, monkeypatch):
    """That takes quadratic time."""
    normalize, longest = unicodedata.normalize, []

    def watched(form, text):
        longest.append(max(map(len, text.split("\u034f"))))
        return normalize(form, text)

    monkeypatch.setattr(unicodedata, "normalize", watched)
    text = "a" + "\u0301\u0316" * 2000
    bundled.encode(text), bundled.lookup(text)
    assert 0 < max(longest) <= 100


@pytest.mark.parametrize("columns", [pd.DataFrame({"text": ["cat", "dog"]}), {"text": ["cat", "dog"]}])
def test_a_frame_is_not_taken_for_its_headings(table, columns):
    for call in (
        table.encode,
        table.most_similar_batch,
        table.lookup_batch,
        lambda c: table.most_similar("cat", among=c),
    ):
        with pytest.raises(InputError, match="pass one column"):
            call(columns)
    assert table.encode(columns["text"]).shape == (2, 32)


@pytest.mark.parametrize(("value", "named"), [(float("nan"), "float"), (None, "NoneType"), (b"cat", "decode it")])
def test_what_is_no_text_is_named(table, value, named):
    for texts in (value, ["cat", value]):
        with pytest.raises(InputError, match=named):
            table.encode(texts)


def test_bytes_are_no_row_numbers(table):
    for call in (table.__getitem__, table.most_similar, table.get_vector, lambda key: table.similarity(key, "cat")):
        with pytest.raises(InputError, match="decode it"):
            call(b"cat")


def test_a_series_of_floats_is_a_vector(table):
    series = pd.Series(table["cat"])
    assert table.most_similar(series) == table.most_similar([series]) == table.most_similar(table["cat"])
    assert table.most_similar(pd.Series(["cat", "dog"])) == table.most_similar(["cat", "dog"])
