import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from staticlookup._text import normalise
from staticlookup._text.pipeline import ENGLISH, Pipeline
from staticlookup._text.sentences import passages_in

PIECES = ["bank", "Banks", "the", "'s", "-", " ", " ", "\n", ".", "é", "😀", "\ud83d", "ﬁ", "3", "狗", "Gen"]
TEXTS = st.lists(st.sampled_from(PIECES)).map("".join)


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


def test_diacritics_stay_in_their_words():
    assert [token.text for token in Pipeline("hi").word_tokens("कुत्ता पानी पीता है। 3.5")] == [
        "कुत्ता",
        "पानी",
        "पीता",
        "है",
        "3.5",
    ]
    assert [token.text for token in Pipeline("zh").word_tokens("我用iPhone拍照。")] == ["我用", "iPhone", "拍照"]


@given(st.sampled_from(["", "ו", "ב", "וכשה", "של"]), st.text("אגדזחטסעקר", min_size=3), st.sampled_from(["ו", "יהם"]))
def test_a_hebrew_word_is_found_among_its_clitics(start, host, ending):
    assert host in Pipeline("he").without_clitics(start + host + ending)
    assert not list(Pipeline("he").without_clitics(host))
    assert not list(Pipeline("es").without_clitics(start + host + ending))


@pytest.mark.parametrize(
    ("fold", "expected"),
    [
        (normalise.spaced, "grosse café’s x y"),
        (normalise.unspaced, "GroßeCafé’sxY"),
        (normalise.as_phrase, "große café’s x-y"),
        (normalise.as_lemma, "große_café’s_x-y"),
        (normalise.as_typed, "große cafe’s_x-y"),
        (ENGLISH.root, "grossecafe’sxy"),
    ],
)
def test_each_fold_gives_up_its_own_differences(fold, expected):
    assert fold("Große Café’s_x-Y") == expected


@given(st.text("aAéÉ _-'"))
def test_spellings_that_any_fold_joins_have_one_root(text):
    folds = (
        normalise.spaced,
        normalise.unspaced,
        normalise.as_phrase,
        normalise.as_lemma,
        normalise.as_typed,
    )
    assert {ENGLISH.root(fold(text)) for fold in folds} == {ENGLISH.root(text)}


def test_other_spellings():
    assert list(ENGLISH.other_spellings("(Colour)")) == ["(Colour)", "Colour", "color"]
    assert not list(ENGLISH.other_spellings("four"))


@given(st.sampled_from([ENGLISH, Pipeline("es"), Pipeline("zh")]), TEXTS)
def test_tokens_keep_their_offsets_in_any_language(pipeline, text):
    tokens = [token for sentence in pipeline.sentence_tokens(text) for token in sentence]
    assert all(text[token.start : token.end] == token.text for token in [*tokens, *pipeline.tokens(text)])


def test_where_sentences_end():
    text = 'Dr. No left the U.S. at 3.30, "alone." It\nrained\nA title\n\nand more. Gen. Lee met J. Smith.'
    assert [sentence[0].text for sentence in ENGLISH.sentence_tokens(text)] == ["Dr", "It", "A", "and", "Gen"]


@given(
    st.lists(
        st.sampled_from(["Gen. Lee met J. Smith.", 'She said "Stop."', "Why?", "See Fig. 3, e.g. Here.", "Да!", "है।"]),
        min_size=1,
    )
)
def test_both_ways_to_split_agree_on_edited_prose(sentences):
    text = " ".join(sentences)
    by_tokens = [text[tokens[0].start : tokens[-1].end] for tokens in ENGLISH.sentence_tokens(text)]
    assert by_tokens == ENGLISH.sentences(text) == sentences


@given(TEXTS, st.integers(3, 40))
def test_passages_cover_a_text_once(text, size):
    passages = [text[start:end] for start, end in passages_in(text, size)]
    assert "".join(passages) == text
    assert all(min(size // 3, len(text)) <= len(passage) <= size for passage in passages)
