"""The corpus scanner is a fast path, and finds the words that the pipeline does."""

import re

from hypothesis import given
from hypothesis import strategies as st

from staticlookup._text.pipeline import ENGLISH
from staticlookup_builder.corpus.tokens import Tokens


@given(st.lists(st.text("aBé_3 Жук狗-’'.,!😀\t"), min_size=1))
def test_the_scanner_finds_the_words_of_the_pipeline(contexts):
    text, tokens = "\n".join(contexts), Tokens(contexts)
    found = [text[start:end].lower() for start, end in zip(tokens.starts, tokens.ends, strict=True)]
    assert [word for word in found if word[0].isalnum() or word[0] == "_"] == re.findall(r"\w+", ENGLISH.lower(text))
