import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from staticlookup._text.pipeline import Pipeline


def fold(code, text):
    pipeline = Pipeline(code)
    return pipeline.fold(pipeline.normal(text))


@pytest.mark.parametrize(
    ("code", "first", "second"),
    [
        ("tr", "IŞIK", "ışık"),
        ("tr", unicodedata.normalize("NFD", "İSTANBUL"), "istanbul"),
        ("de", "STRASSE", "Straße"),
        ("fr", "cœur", "coeur"),
        ("fr", "aujourd’hui", "aujourd'hui"),
        ("ru", "ёж", "Еж"),
        ("ru", "соба\u0301ка", "собака"),
        ("ar", "كَلْـب", "كلب"),
        ("ar", "أسد", "اسد"),
        ("he", "כֶּלֶב", "כלב"),
        ("ja", "ｺﾝﾋﾟｭｰﾀ", "コンピュータ"),
        ("ko", unicodedata.normalize("NFD", "학교"), "학교"),
    ],
)
def test_spellings_of_one_word(code, first, second):
    assert fold(code, first) == fold(code, second)


@pytest.mark.parametrize(
    ("code", "first", "second"),
    [("tr", "SIR", "sir"), ("es", "año", "ano"), ("fi", "sää", "saa"), ("ru", "мой", "мои"), ("hi", "काम", "कम")],
)
def test_different_words(code, first, second):
    plain = Pipeline(code).without_accents
    assert plain(fold(code, first)) != plain(fold(code, second))


@given(st.sampled_from(["de", "tr", "ar", "zh"]), st.lists(st.text() | st.text("Iİıß -_aΣ"), min_size=1))
def test_folding_all_keys_at_once_is_folding_each(code, texts):
    pipeline = Pipeline(code)
    keys = list(map(pipeline.normal, texts))
    assert pipeline.fold_lines("\n".join(keys)) == list(map(pipeline.fold, keys))


def test_marks_stay_in_their_words():
    assert [token.text for token in Pipeline("hi").tokens("कुत्ता पानी पीता है। 3.5")] == [
        "कुत्ता",
        "पानी",
        "पीता",
        "है",
        "3.5",
    ]
    assert [token.text for token in Pipeline("zh").tokens("我用iPhone拍照。")] == ["我用", "iPhone", "拍照"]


@given(st.sampled_from(["", "ו", "ב", "וכשה", "של"]), st.text("אגדזחטסעקר", min_size=3), st.sampled_from(["ו", "יהם"]))
def test_a_hebrew_word_is_found_among_its_clitics(start, host, ending):
    assert host in Pipeline("he").without_clitics(start + host + ending)
    assert not list(Pipeline("he").without_clitics(host))
    assert not list(Pipeline("es").without_clitics(start + host + ending))
