import gzip
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from staticlookup import InputError
from staticlookup._userfiles import read_text
from staticlookup._userfiles.decoding import decode


@pytest.mark.parametrize("content", ["é\nb\n", "\ufeffé\r\nb\r\n", "é\rb\r"])
def test_marks_and_line_ends_make_no_difference(tmp_path, content):
    (tmp_path / "a.txt").write_bytes(content.encode())
    (tmp_path / "a.txt.gz").write_bytes(gzip.compress(content.encode()))
    assert read_text(tmp_path / "a.txt") == read_text(tmp_path / "a.txt.gz") == "é\nb\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-32", "cp1252"])
@pytest.mark.parametrize("text", ["café,tea,7", "niño,año,3\ncat,dog,8", "don’t\ncrème brûlée", "±§¶,©®,1"])
def test_what_windows_saves_is_read_and_a_guess_is_said(encoding, text):
    decoded = decode(Path("a"), text.encode(encoding), None)
    assert decoded.text == text
    assert bool(decoded.notes) == (encoding == "cp1252")


@given(st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0\r\ufeff")))
def test_utf_8_is_never_taken_for_anything_else(text):
    assert decode(Path("a"), text.encode(), None) == (text, ())


def test_another_encoding_is_read_when_it_is_named(tmp_path):
    (path := tmp_path / "a.txt").write_bytes("tea\nкошка".encode("cp1251"))
    assert read_text(path, encoding="cp1251") == "tea\nкошка"
    assert (
        "if 'êîøêà' looks wrong, save it as UTF-8 or give --encoding" in decode(path, path.read_bytes(), None).notes[0]
    )
    with pytest.raises(InputError, match=r"a\.txt line 2: not UTF-8"):
        read_text(path, encoding="utf-8")
    for name in ("klingon", "hex"):
        with pytest.raises(InputError, match=f"unknown encoding '{name}'"):
            read_text(path, encoding=name)


@pytest.mark.parametrize(("name", "pack"), [("a.txt", bytes), ("a.txt.gz", gzip.compress)])
def test_the_limit_is_on_the_text(tmp_path, name, pack):
    (tmp_path / name).write_bytes(pack(b"a" * 1000))
    assert len(read_text(tmp_path / name, max_bytes=1000)) == 1000
    with pytest.raises(InputError, match="limit of 999 bytes"):
        read_text(tmp_path / name, max_bytes=999)
