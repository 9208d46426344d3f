import bz2
import gzip
import lzma
import pickle
import random
import tracemalloc
import zipfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from staticlookup import InputError
from staticlookup._sources.convert import WRITERS
from staticlookup._sources.vector_files import rows, word2vec, writing
from staticlookup._sources.vector_files.reading import import_file, read_vectors
from tests.library.faults.fuzzing import with_pieces_changed

PETS = {"cat": [1, 0], "dog": [0, 1]}
PLAIN = b"cat 1 0\ndog 0 1\n"


def packed(*entries, header=None, end=b"\n"):
    body = b"".join(key + b" " + np.array(values, "<f4").tobytes() + end for key, values in entries)
    return (header or b"%d %d\n" % (len(entries), len(entries[0][1]))) + body


BINARY = packed((b"cat", [1, 0]), (b"dog", [0, 1]))


@pytest.fixture
def read(tmp_path):
    def read(content, name="vectors.txt", **options):
        (tmp_path / name).write_bytes(content)
        part = import_file(tmp_path / name, **options).part
        assert part.matrix.dtype == np.float32
        return dict(zip(part.keys, part.matrix.tolist(), strict=True))

    return read


@pytest.mark.parametrize(
    "content",
    [
        PLAIN,
        b"2 2\n" + PLAIN,
        BINARY,
        packed((b"cat", [1, 0]), (b"dog", [0, 1]), end=b""),
        b"2 2\ncat 1 0 \ndog 0 1 \n",
        b"\xef\xbb\xbf2 2\r\ncat 1 0\r\ndog 0 1\r\n",
        b"\xef\xbb\xbfcat 1 0\ndog 0 1",
        b"\n\n2 2\n\ncat 1 0\n \ndog 0 1\n\n",
        b"2\t2\ncat\t1\t0\ndog\t0\t1\n",
        b"cat\t1 0\ndog\t0 1\n",
        b"  cat   1.0   -0\n  dog   .0  +1E0\n",
        b"My vectors\n\nword x y\n" + PLAIN,
        b'"V1" "V2"\n"cat" 1 0\n"dog" 0 1\n',
        b"My vectors\n2 2\n" + PLAIN,
        b"\t0\t1\ncat\t1\t0\ndog\t0\t1\n",
        b"word\t0\t1\n" + PLAIN,
    ],
)
def test_layouts_give_the_same_rows(read, content):
    assert read(content) == PETS


@pytest.mark.parametrize(
    "content",
    [
        b"cat,1,0\ndog,0,1\n",
        b",0,1\ncat,1,0\ndog,0,1\n",
        b'Pets\n"","V1","V2"\n"cat",1,0\n"dog",0,1\n',
        b"cat;1,0;0\ndog;0;1,0\n",
    ],
)
def test_csv_as_pandas_r_and_spreadsheets_save_it(read, content):
    assert read(content, "vectors.CSV") == PETS


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b'cat,"1,250",0.5\ndog,0,1\n', "line 1: '1,250' is ambiguous"),
        (b"cat;1.250;0\ndog;0,5;1\n", "line 1: '1.250' is ambiguous"),
        (b"a,b,c\n1.5,0,1\n0,1,0\n-0.25,1,1\n", "numbers but no keys"),
        (b"1,5;0;1\n-0,25;1;1\n", "numbers but no keys"),
    ],
)
def test_a_csv_that_could_be_misread_is_refused(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content, "vectors.csv")


def test_whole_numbers_may_be_the_keys(read):
    assert read(b"7 1 0\n12 0 1\n") == {"7": [1, 0], "12": [0, 1]}


@pytest.mark.parametrize("content", [PLAIN, BINARY])
@pytest.mark.parametrize(("suffix", "codec"), [("gz", gzip), ("bz2", bz2), ("xz", lzma), ("GZ", gzip)])
def test_compressed_files(read, content, suffix, codec):
    assert read(codec.compress(content), f"vectors.{suffix}") == PETS
    with pytest.raises(InputError, match=rf"cannot read .*vectors\.{suffix}"):
        read(codec.compress(content)[:-9], f"vectors.{suffix}")


def test_a_zip_must_hold_one_file(tmp_path):
    with zipfile.ZipFile(tmp_path / "glove.zip", "w") as archive:
        archive.writestr("glove.2d.txt", PLAIN)
    assert read_vectors(tmp_path / "glove.zip").keys == list(PETS)
    with zipfile.ZipFile(tmp_path / "glove.zip", "a") as archive:
        archive.writestr("glove.3d.txt", PLAIN)
    with pytest.raises(InputError, match=r"2 files \(glove.2d.txt, glove.3d.txt\); unzip"):
        read_vectors(tmp_path / "glove.zip")


@pytest.mark.parametrize(
    "key",
    [
        ". . .",
        "at name@domain.com",
        "a\N{NO-BREAK SPACE}1",
        "\x85",
        "a\u2028b",
        "#",
        '"',
        ",",
        "1999",
        "nan",
        "word",
        "</s>",
        "\0",
    ],
)
def test_odd_keys_stay_whole(read, key):
    assert read(f"cat 1 0\n{key} 0 1\n".encode()) == {"cat": [1, 0], key: [0, 1]}
    assert read(f"2 2\n{key} 0 1\ncat 1 0\n".encode()) == {key: [0, 1], "cat": [1, 0]}
    assert read(f"{key} 0 1\ncat 1 0\n".encode()) == {key: [0, 1], "cat": [1, 0]}


def test_a_tab_lets_a_key_end_in_a_number(read):
    assert read(b"route 66\t1\t0\ndog\t0\t1\n") == {"route 66": [1, 0], "dog": [0, 1]}


@pytest.mark.parametrize("header", [b"", b"2 2\n"])
def test_sense_vectors_keep_their_keys(read, header):
    content = bz2.compress(header + b"bank%1:17:01:: 1e-05 0\nbank#2 0 1\n")
    assert read(content, "sense_vectors.txt.bz2") == {"bank%1:17:01::": [np.float32(1e-5), 0], "bank#2": [0, 1]}


def test_binary_values_may_hold_spaces_and_newlines(read):
    values = np.frombuffer(b" \n \n\n\n  ", "<f4").tolist()
    assert read(packed((b"a", values), (b"b", values), end=b""), "v.bin") == {"a": values, "b": values}


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("test_glove.txt", {"no_header": True}),
        ("lee_fasttext.vec", {}),
        ("crime-and-punishment.vec", {}),
        ("word2vec_pre_kv_c", {}),
        ("high_precision.kv.txt", {}),
        ("euclidean_vectors.bin", {"binary": True}),
        ("poincare_vectors.bin", {"binary": True}),
    ],
)
@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")  # gensim leaves a file open
def test_real_files_read_as_gensim_reads_them(gensim, name, options):
    path = gensim.test.utils.datapath(name)
    theirs = gensim.models.KeyedVectors.load_word2vec_format(path, **options)
    ours = read_vectors(Path(path))
    assert ours.keys == theirs.index_to_key
    np.testing.assert_array_equal(ours.matrix, theirs.vectors)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "holds no vectors"),
        (b"0 5\n", "holds no vectors"),
        (b"3 2\n" + PLAIN, "promises 3 rows, found 2"),
        (b"1 2\n" + PLAIN, "line 3: the header promises 1 rows, and there are more"),
        (b"2 3\n" + PLAIN, "line 2: expected a key and 3 numbers, found 2"),
        (b"2 1\n" + PLAIN, "line 2: expected a key and 1 numbers, found 2"),
        (b"999999999999 300\n" + PLAIN, "promises 999,999,999,999 rows .* limits"),
        (b"2 999999999\n" + PLAIN, "999,999,999 dimensions; the limits"),
        (b"2 0\ncat\ndog\n", "0 dimensions; the limits"),
        (b"cat 1 0\n\ndog 0\n", "line 3: expected a key and 2 numbers, found 1 after 'dog'"),
        (b"cat 1 0\ndog 0 1 5\n", "line 2: expected a key and 2 numbers, found 3"),
        (b"cat 1 0\ndog\n", "line 2: .*found 'dog' alone"),
        (b"cat 1 0\ndog 0 n/a\n", "line 2: .*found 'n/a'"),
        (b"cat 1 0\ndog 0 1.2.3\n", "line 2: .*found '1.2.3'"),
        (b"cat 1 0\ndog 0 1cow 1 1\n", "line 2: .*found '1cow'"),
        (b"cat\tn/a\t0\ndog\t0\t1\n", "line 1: .*found 'n/a'"),
        (b"cat 1 0\rdog 0 1\r", "line 1: .*carriage return"),
        (b"0.5\t1.0\t0.0\n-0.25\t0.0\t1.0\n", "numbers but no keys"),
        (b"cat 1,0 0,5\ndog 0 1\n", "line 1: .*'0,5'; use spaces and decimal points"),
        (b"cat,1,0\ndog,0,1\n", "line 1: .*suffix .csv"),
        (b"cat 1 0\ndog NaN 1\n", "line 2: the vector of 'dog' holds NaN"),
        (b"cat 1 0\ndog 1e99 1\n", "line 2: .*too large for float32"),
        (PLAIN + b"cat 1 1\n", "line 3: duplicate key 'cat', first seen in line 1"),
        (b"cat 1 0\ncaf\xe9 0 1\n", r"line 2: the key b'caf\\xe9' is not UTF-8"),
        (b"cat 1 0\n  0 1\n", "line 2: the key '' is empty"),
        (b"x" * 5000 + b" 1 0\n", "line 1: the key is longer than the limit of 4,096"),
        (b"cat" + b" 1" * 70_000, "line 1: 70,000 dimensions; the limit is 65,536"),
        (PLAIN + b"x" * (4 << 20), "line 3: longer than the limit of 2,097,152 bytes"),
        (BINARY[:-5], "row 2: the file ends inside this row"),
        (b"3" + BINARY[1:], "promises 3 rows, found 2"),
        (b"1" + BINARY[1:], "row 2: the header promises 1 rows"),
        (packed((b"cat", [1, 0]), (b"dog", [np.inf, 1])), "row 2: the vector of 'dog' holds NaN, infinity"),
        (packed((b"cat", [1, 0]), (b"cat", [0, 1])), "row 2: duplicate key 'cat'"),
        (packed((b"cat", [1, 0]), (b"\xd0\xb0\xd0", [0, 1])), "row 2: .*not UTF-8.*--lenient"),
        (b"2 2\n" + b"\0" * 9000, "row 1: the key is longer"),
        (b"900000 300\n" + b"\0" * (2 << 20), "more than its 2,097,163 bytes can hold"),
        (pickle.dumps({"cat": [1.0, 0.0]}), "a pickle.*save_word2vec_format"),
        (gzip.compress(PLAIN, mtime=0), "compressed or an archive"),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 12345\n", "Git LFS pointer"),
        (b"<!DOCTYPE html>\n<title>Not found</title>\n", "a web page"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_files_name_the_place_and_the_cause(read, content, message):
    with pytest.raises(InputError, match=rf"vectors\.txt.*{message}"):
        read(content)


def test_a_whole_fasttext_model_is_named(gensim):
    with pytest.raises(InputError, match=r"fastText model; use the \.vec"):
        read_vectors(Path(gensim.test.utils.datapath("toy-model.bin")))


def test_lenient_mends_keys_and_says_what_it_left_out(tmp_path):
    entries = (b"cat", [1, 0]), (b"cat", [2, 0]), (b"dog", [np.nan, 0]), (b"\xd0\xb0\xd0", [0, 1])
    (tmp_path / "v.bin").write_bytes(packed(*entries))
    part, notes = import_file(tmp_path / "v.bin", lenient=True)
    assert (part.keys, part.matrix.tolist()) == (["cat", "а\N{REPLACEMENT CHARACTER}"], [[1, 0], [0, 1]])
    assert notes == ["left out 2 row(s), the first at row 2: duplicate key 'cat', first seen in row 1"]


def test_rows_past_the_limit_are_refused(read, monkeypatch):
    monkeypatch.setattr(rows, "MAX_KEYS", 1)
    with pytest.raises(InputError, match="line 2: the limit is 1 rows"):
        read(PLAIN)


@pytest.mark.parametrize("header", [b"", b"99999999 65536\n"])
def test_memory_follows_neither_a_header_nor_an_endless_line(read, header):
    content = gzip.compress(header + b"x" * (64 << 20), 1)
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match="longer than the limit"):
            read(content, "vectors.gz")
        assert tracemalloc.get_traced_memory()[1] < 24 << 20
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("block", [1, 7, 64])
def test_rows_may_straddle_blocks(read, monkeypatch, block):
    expected = {f"w{row}": [row, 0.5, -row] for row in range(20)}
    monkeypatch.setattr(word2vec, "BLOCK_BYTES", block)
    lines = "".join(f"{key} {' '.join(map(str, values))}\n\n" for key, values in expected.items()).encode()
    assert read(lines) == read(packed(*((key.encode(), values) for key, values in expected.items()))) == expected
    with pytest.raises(InputError, match="line 41:"):
        read(lines + b"last 1\n")


@given(st.data(), st.sampled_from(["word2vec", "word2vec-binary", "glove", "fasttext"]), st.integers(1, 4))
def test_any_keys_and_values_come_back(tmp_path_factory, data, to, dimensions):
    characters = st.sampled_from("a_ \t\f\0\x85\ufeff1.") | st.characters(codec="utf-8", exclude_characters="\r\n")
    keys = data.draw(st.lists(st.text(characters, min_size=1, max_size=4), min_size=1, max_size=5, unique=True))
    values = st.floats(width=32, allow_nan=False, allow_infinity=False)
    vectors = data.draw(arrays(np.float32, (len(keys), dimensions), elements=values))
    path = tmp_path_factory.getbasetemp() / "round-trip.bin"
    WRITERS[to](path, writing.Level(keys, dimensions, vectors.__getitem__, {}))
    found = read_vectors(path)
    assert found.keys == writing.without_spaces(keys)
    np.testing.assert_array_equal(found.matrix, vectors)


def mutations(original, count):
    dice = random.Random(0)
    return (with_pieces_changed(original, dice) for _ in range(count))


@pytest.mark.parametrize(
    ("name", "original"),
    [
        ("v.txt", b"3 2\ncat 1.5 -0.25\n. . . 1e-3 2\ndog 0 1\n"),
        ("v.txt", b"cat\t1.5\t-0.25\ndog\t0\t1\n"),
        ("v.bin", BINARY),
        ("v.csv", b'word,a,b\n"cat",1.5,0\ndog,0,1\n'),
        ("v.gz", gzip.compress(PLAIN, mtime=0)),
        ("v.xz", lzma.compress(BINARY)),
    ],
    ids=["text", "tabs", "binary", "csv", "gzip", "xz"],
)
def test_fuzzed_files_give_sound_rows_or_an_input_error(read, name, original):
    refused = 0
    for content in mutations(original, 300):
        try:
            found = read(content, name)
        except InputError:
            refused += 1
        else:
            assert all(found) and np.isfinite(list(found.values())).all(), content
    assert refused > 30


def test_the_fast_split_agrees_with_the_field_by_field_one(read, monkeypatch):
    def outcomes():
        for original in (b"cat 1.5 -0.25\n. . . 1e-3 2\ndog 0 1\n", b"cat\t1.5\t-0.25\ndog\t0 1\n"):
            for content in mutations(original, 400):
                try:
                    yield content, read(content)
                except InputError:
                    yield content, None

    fast = list(outcomes())
    monkeypatch.setattr(word2vec, "_split_fast", lambda line, dimensions: None)
    assert [(one, other) for one, other in zip(fast, outcomes(), strict=True) if one != other] == []
    assert sum(found is not None for _, found in fast) > 100
