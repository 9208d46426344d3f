"""The rules of reading, and that the compiled code follows them exactly."""

import random
import shutil
from functools import partial

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import staticlookup
from staticlookup._encode import sentence_rows
from staticlookup._encode.typos import TableWords
from staticlookup._store.data import SentenceRows
from staticlookup._table import lexicon_of, stored_of
from staticlookup._text.english import HOSTS_OF_IS
from staticlookup._text.normalise import clean, clean_alone
from staticlookup._text.tokens import split_tokens
from tests.tables import noise, table_of, write_table

KEYS = [
    *["<number>", "a", "b", "s", "x", "1", "2", "1.2", "ab", "aab", "Ab", "abba", "baba", "good", "so", "я", "$"],
    *["##a", "##b", "##s", "##1", "##ab", "##é", "'b", "a's", "a.b.", "a+", "a b", "a b a", "a , b", "ab ab"],
]
JOINERS = "eαΣかｶﾞ가\u1161\u11a8ㄱ\u0301\u200d🇫🇷கொ\u0bbe "
FRAGMENTS = [
    *"aabbABsSxé я ''..,,--_+#:;/$%!?()<>&\n\t\0 0112",
    *[
        "000",
        "ab",
        "abba",
        "'s",
        "www.",
        "WW.",
        "http://",
        "<b>",
        "&amp;",
        "NET",
        ".io",
        ".com",
        "ooo",
        "😀",
        "\ud800",
        "\u0301",
        "D",
        "🇫",
        "\u0f72",
        "٣",
        "’",
        "—",
        "Σ",
        "熊",
        "‐",
        "\xad",
        "\u2028",
        "\x85",
        "\u200b",
        "\x1b[0m",
        "&#97;",
        "abababab",
    ],
    *HOSTS_OF_IS,
]
TEXTS = st.lists(st.sampled_from(FRAGMENTS), max_size=24).map("".join) | st.text(st.characters(exclude_categories=[]))
needs_compiler = pytest.mark.skipif(not shutil.which("cc"), reason="the extension needs a C compiler")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1,000 1000.00 3.50 .5 -.50 100", "1000 1000 3.5 0.5 -0.5 100"),
        ("-5 5-3 a-5 1/2 10:30 1.2.0 1,2 5kg $4 9%", "-5 5 3 a 5 1/2 10:30 1.2.0 1 , 2 5 kg $ 4 9 %"),
        ("Apple", "Apple"),
        ("Apple fell on the US today. Turkey too", "apple fell on the US today , turkey too"),
        ("How to Cook a Turkey", "how to cook a turkey"),
        ("TELL US WHO DID IT", "tell us who did it"),
        ("WHO says that I lie", "WHO says that i lie"),
        ("Watch On YouTube", "watch on YouTube"),
        ("the U.S. and U.K, e.g. x.yz", "the u.s. and u.k. , e.g. x , yz"),
        ("in C++ or C# or .NET, not a+b", "in C++ or C# or .NET , not a , b"),
        ("it’s Ann’s 'cat' don´t", "it's Ann , , cat , don't"),
        ("see [this](https://a.example/b?c=1) or www.a.example, a.com/b now", "see , this , , , , or , , now"),
        ("<p class='x'>fish &amp; chips<br/><style>p {}</style></p> List<int>", "fish , chips List , int ,"),
        ("ok :) no:-( <3 f(a:)) 10:)", "ok 🙂 no 🙁 ❤ f , a 🙂 10 , ,"),
        ("cat😀👍🏽❤️🇫🇷🇩🇪 €5", "cat 😀 👍 ❤ 🇫🇷 🇩🇪 € 5"),
        ("Éa cafe\u0301 ﬁn—½ so\u00adft ２ −3", "éa café fin , 1/2 soft 2 -3"),
        ("पानी। می\u200cروم 你好，МИР", "पानी , می\u200cروم 你好 , мир"),
        ("snake_case\0well-known", "snake case well known"),
    ],
)
def test_how_text_is_cut(text, expected):
    assert b" ".join(split_tokens(clean(text, accents=True))).decode() == expected


@needs_compiler
def test_the_extension_is_built_where_there_is_a_compiler():
    assert sentence_rows.IS_COMPILED


@pytest.fixture(scope="module")
def twins():
    keys = [b""] * SentenceRows.HASHED + [key.encode() for key in KEYS]
    rows = SentenceRows.of(keys, np.random.default_rng(0).normal(size=(len(keys), 45)).astype(np.float32))
    kinds = sentence_rows.PythonVocabulary, sentence_rows.Vocabulary
    return [kind(rows.keys, rows.codes, rows.scales, partial(clean, accents=True)) for kind in kinds]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a b a", "a|b|a|a b|a b a"),
        ("a, b", "a|b|a , b"),
        ("x x x Ab AB", "x|x|x|Ab|ab|ab ab"),
        ("sabs", "s|##ab|##s"),
        ("xbaba", "x|baba"),
        ("abbaBaba1", "abba|baba|1"),
        ("x'b", "x|'b"),
        ("goooood sooo", "good|so"),
        ("1.20 3", "1.2|*|<number>|*"),
        ("b+ zzz", "b|*|*"),
    ],
)
def test_which_rows_are_added(twins, text, expected):
    """`*` is the hashed rows of one word."""
    for twin in twins:
        names = "|".join(
            KEYS[row - SentenceRows.HASHED] if row >= SentenceRows.HASHED else "." for row in twin.rows(text)
        )
        assert names.replace("|".join("." * 8), "*") == expected


@needs_compiler
@settings(max_examples=1500)
@given(TEXTS)
@example("a" * 101 + " " + "ab" * 50 + " " + "a1" * 50 + "+" + " .5" * 400)
def test_compiled_and_python_agree(twins, text):
    plain, compiled = twins
    assert sentence_rows.tokens_of(text) == split_tokens(clean(text, accents=True))
    assert compiled.rows(text) == plain.rows(text)
    vectors = np.full((2, 1, 45), np.nan, np.float32)
    for twin, out in zip(twins, vectors, strict=True):
        twin.encode([text], out)
    np.testing.assert_allclose(*vectors, atol=1e-5)


@pytest.fixture(scope="module")
def bundled():
    return staticlookup.load()


@needs_compiler
@settings(max_examples=400, deadline=None)
@given(st.lists(TEXTS, max_size=4))
@example(["vol-\ncano", "vol‐\ncano", "vol-\u2028cano", "熊 \n猫", "car\xad\npet", "cafe\u0301 ΟΔΟΣ", "it’s a — b"])
def test_the_compiled_code_cleans_a_text_as_python_does(bundled, texts):
    cleaned = [clean(lexicon_of(bundled).mend(text).text, accents=False) for text in texts]
    expected = np.empty((len(texts), bundled.vector_size), np.float32)
    bundled._encoder._with_words.encode(cleaned, expected)
    np.testing.assert_array_equal(bundled.encode(texts), expected)


@needs_compiler
def test_vector_instructions_change_nothing(bundled):
    from staticlookup._encode._compiled import allow_avx2

    keys = bundled.index_to_key
    texts = [" ".join(keys[start :: len(keys) // (start + 1)] + keys[:start] * 3) for start in range(80)]
    try:
        assert not allow_avx2(False)
        plain = bundled.encode(texts)
    finally:
        has_avx2 = allow_avx2(True)
    if not has_avx2:
        pytest.skip("this processor has no AVX2")
    np.testing.assert_allclose(bundled.encode(texts), plain, atol=2e-5)  # the weights are rounded to 16 bits


@settings(max_examples=300)
@given(
    st.text(st.characters(min_codepoint=0x80, exclude_categories=["Cs", "Cn", "Co", "Lo"]) | st.sampled_from(JOINERS))
)
@example("ΟΔΟΣ ｶﾞ 🇫🇷 각")
def test_a_character_is_cleaned_alone_only_if_its_neighbours_change_nothing(text):
    alone = {character: clean_alone(character) for character in text if not character.isascii()}
    kept = "".join(character for character in text if alone.get(character, b"") is not None)
    assert clean(kept, accents=False) == b"".join(alone.get(character, character.encode()) for character in kept)


def test_threads_and_batches_change_nothing(bundled, monkeypatch):
    keys = bundled.index_to_key
    texts = [" ".join(keys[start : start * 50 : 97]) for start in range(300)] + ["the cat " * 20_000, ""]
    monkeypatch.setenv("OMP_NUM_THREADS", "3")
    np.testing.assert_allclose(bundled.encode(texts), list(map(bundled.encode, texts)), atol=1e-6)


def slipped(word, chance):
    i, letter = chance.randrange(len(word)), chance.choice("aebnst")
    rest = chance.choice(
        [word[i + 1 :], word[i] + word[i:], letter + word[i:], letter + word[i + 1 :], word[i:][1::-1] + word[i + 2 :]]
    )
    return word[:i] + rest


def encoded_by_both(table, rows, texts):
    words = TableWords.of(stored_of(table).part("words"), rows.full_length)
    vectors = np.full((2, len(texts), rows.codes.shape[1]), np.nan, np.float32)
    for kind, out in zip((sentence_rows.PythonVocabulary, sentence_rows.Vocabulary), vectors, strict=True):
        kind(rows.keys, rows.codes, rows.scales, partial(clean, accents=False), words).encode(texts, out)
    return vectors


@needs_compiler
def test_they_agree_on_the_bundled_words_and_on_typos():
    table, chance = staticlookup.load(), random.Random(0)
    keys = list(table)
    words = [word for word in keys[200:500] + keys[::400] if word.isalpha() and word.isascii() and word[1:]]
    typos = [slipped(word, chance) for word in words]
    texts = [*keys[::500], *typos, *map("get{}Id credit crad".format, words), "a" * 24, "qz" * 12]
    np.testing.assert_allclose(*encoded_by_both(table, stored_of(table).sentence_rows(), texts), atol=1e-5)


@needs_compiler
@pytest.mark.parametrize("compact", [False, True])
@pytest.mark.parametrize("dtype", ["float32", "float16", "int8", "int4"])
def test_they_agree_on_words_in_every_stored_form(tmp_path, dtype, compact):
    words = ["cat", "Cat", "Paris", "café", "hot dog", "hot"]
    write_table(tmp_path / "table", table_of(noise(len(words), 63), words), dtype=dtype, compact=compact)
    table = staticlookup.load(tmp_path / "table")
    rows = SentenceRows.of([b""] * SentenceRows.HASHED, np.ones((SentenceRows.HASHED, table.vector_size), np.float32))
    plain, compiled = encoded_by_both(table, rows, [*words, "paris", "CAT", "cafe", "cat cat cat", "cta"])
    np.testing.assert_allclose(plain, compiled, atol=1e-5)
    np.testing.assert_allclose(
        compiled[[0, 1, 2, 3, 6]], [table.get_vector(words[i], norm=True) for i in (0, 1, 2, 3, 2)], atol=1e-5
    )
