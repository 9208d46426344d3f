import gzip

import pytest

from staticlookup import InputError
from staticlookup._userfiles import read_text


@pytest.mark.parametrize("content", ["é\nb\n", "\ufeffé\r\nb\r\n", "é\rb\r"])
def test_marks_and_line_ends_make_no_difference(tmp_path, content):
    (tmp_path / "a.txt").write_bytes(content.encode())
    (tmp_path / "a.txt.gz").write_bytes(gzip.compress(content.encode()))
    assert read_text(tmp_path / "a.txt") == read_text(tmp_path / "a.txt.gz") == "é\nb\n"


def test_another_encoding_is_read_when_it_is_named(tmp_path):
    (tmp_path / "a.txt").write_bytes("tea\ncafé".encode("latin-1"))
    assert read_text(tmp_path / "a.txt", encoding="latin-1") == "tea\ncafé"
    with pytest.raises(InputError, match=r"a\.txt line 2: not UTF-8"):
        read_text(tmp_path / "a.txt")


@pytest.mark.parametrize(("name", "pack"), [("a.txt", bytes), ("a.txt.gz", gzip.compress)])
def test_the_limit_is_on_the_text(tmp_path, name, pack):
    (tmp_path / name).write_bytes(pack(b"a" * 1000))
    assert len(read_text(tmp_path / name, max_bytes=1000)) == 1000
    with pytest.raises(InputError, match="limit of 999 bytes"):
        read_text(tmp_path / name, max_bytes=999)
