import gzip
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from staticlookup import InputError
from staticlookup._files.decoding import decoded, read_text


@pytest.mark.parametrize("content", ["é\nb\n", "\ufeffé\r\nb\r\n", "é\rb\r"])
def test_marks_and_line_ends_make_no_difference(tmp_path, content):
    (tmp_path / "a.txt").write_bytes(content.encode())
    (tmp_path / "a.txt.gz").write_bytes(gzip.compress(content.encode()))
    assert read_text(tmp_path / "a.txt") == read_text(tmp_path / "a.txt.gz") == "é\nb\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("text", ["café,tea,7", "niño,año,3\ncat,dog,8", "don’t\ncrème brûlée", "熊猫"])
def test_unicode_with_a_byte_order_mark_is_read(encoding, text):
    assert decoded(Path("a"), f"\ufeff{text}".encode(encoding)) == text


@pytest.mark.parametrize("mark", [b"", b"\xef\xbb\xbf"])
@pytest.mark.parametrize("end", [b"\n", b"\r\n", b"\r"])
@pytest.mark.parametrize("stray", [b"\x92", b"\xe9", b"\xc3", b"\xed\xa0\x80"])
def test_a_stray_byte_is_refused_by_its_line(mark, end, stray):
    raw = mark + end.join(["café".encode(), b"tea", stray + b"t", b"cat"])
    with pytest.raises(InputError, match=r"^a line 3: not UTF-8 text .* in UTF-8; .*--encoding cp1252"):
        decoded(Path("a"), raw, None)


def test_a_reader_with_no_option_offers_none():
    with pytest.raises(InputError, match=r"line 2: .*save the file as plain text in UTF-8$"):
        decoded(Path("a"), b"tea\ncaf\xe9")


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_utf_16_that_is_cut_short_is_refused_by_its_line(encoding):
    with pytest.raises(InputError, match="line 3: not UTF-16"):
        decoded(Path("a"), "\ufefftea\ncafé\ncat".encode(encoding)[:-1])


@given(st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0\r\ufeff")))
def test_utf_8_is_never_taken_for_anything_else(text):
    assert decoded(Path("a"), text.encode()) == text


def test_another_encoding_is_read_when_it_is_named(tmp_path):
    (path := tmp_path / "a.txt").write_bytes("tea\nкошка".encode("cp1251"))
    assert read_text(path, encoding="cp1251") == "tea\nкошка"
    with pytest.raises(InputError, match=r"a\.txt line 2: not UTF-8"):
        read_text(path)
    for name in ("klingon", "hex"):
        with pytest.raises(InputError, match=f"unknown encoding '{name}'"):
            read_text(path, encoding=name)


@pytest.mark.parametrize(("name", "pack"), [("a.txt", bytes), ("a.txt.gz", gzip.compress)])
def test_the_limit_is_on_the_text(tmp_path, name, pack):
    (tmp_path / name).write_bytes(pack(b"a" * 1000))
    assert len(read_text(tmp_path / name, max_bytes=1000)) == 1000
    with pytest.raises(InputError, match="limit of 999 bytes"):
        read_text(tmp_path / name, max_bytes=999)
