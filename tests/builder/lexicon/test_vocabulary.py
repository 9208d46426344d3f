import pytest

from staticlookup import InputError
from staticlookup_builder.lexicon.vocabulary import read_vocabulary


@pytest.mark.parametrize(
    "text",
    [
        "café\nice cream\nHTML5",
        "\ufeffcafé\r\n\r\n ice  cream \r\nHTML5\r\ncafé\r\n",
        '"cafe\u0301",,\n,,\n"ice\u00a0cream",,\nHTML5,,\n',
        "café\t\rice cream;\rHTML5",
    ],
)
def test_lists_as_people_save_them(tmp_path, text):
    (tmp_path / "words.txt").write_bytes(text.encode())
    assert read_vocabulary(tmp_path / "words.txt") == ["café", "ice cream", "HTML5"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"\n \n", "is empty"),
        (b"cat\ncaf\xe9", "line 2 is not UTF-8"),
        (b"cat\t12", "line 1.*several columns"),
        (b"word,count\ncat,12\ndog,7", "line 1.*several columns"),
        (b"cat\n" + b"x" * 100_000, "line 2.*over 200 characters"),
    ],
    ids=lambda value: repr(value[:20]),
)
def test_bad_lists_name_the_line(tmp_path, content, message):
    (tmp_path / "words.txt").write_bytes(content)
    with pytest.raises(InputError, match=message):
        read_vocabulary(tmp_path / "words.txt")


def test_a_comma_may_belong_to_a_phrase(tmp_path):
    (tmp_path / "words.txt").write_text("Washington, D.C.\n1,000\ncat")
    assert read_vocabulary(tmp_path / "words.txt") == ["Washington, D.C.", "1,000", "cat"]
