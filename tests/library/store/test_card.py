import re
from html import unescape

import numpy as np
import pytest
import yaml
from huggingface_hub import DatasetCard
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from staticlookup._store.provenance import without_paths
from tests.tables import write_words

MARKER = "<!-- `builder publish` rewrites what is above this line"
ABOUT = {
    "recipe": {"contexts": 10, "corpus": ["/home/user/my texts/wiki.txt"], "corpus_licence": "CC BY-SA 3.0"},
    "model": {"id": "owner/encoder", "revision": "abc123", "licence": "apache-2.0"},
    "corpus": [{"name": "wiki.txt", "bytes": 1234, "sha256": "feed"}],
    "wordnet": {"version": "3.0"},
    "knowledge": ["wordnet-glosses", "wordnet-relations"],
    "coverage": {"word": {"keys": 2000, "with_contexts": 1500, "contexts": 9000}},
    "steps": [{"name": "retrofit", "settings": {"weight": 0.5}, "knowledge": ["wordnet-relations"]}],
}
FIELDS = [*ABOUT, "imported", "id", "revision", "licence", "corpus_licence", "name", "bytes", "version", "word", "keys"]
TEXT = st.text() | st.text("`|<>\\&[]()*_#!-:\n a") | st.sampled_from(["<script>", "[a](b)", "\n---\n", MARKER])
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | TEXT,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(FIELDS) | TEXT, inner, max_size=4),
    max_leaves=10,
)
TAGS = {"h1", "h2", "p", "code", "pre", "table", "thead", "tbody", "tr", "th", "td", "ul", "li", "strong", "a"}


@pytest.fixture(scope="module")
def card(tmp_path_factory):
    """The card of a table with this record."""

    def write(about, words=1):
        folder = tmp_path_factory.mktemp("card")
        return (write_words(folder, np.ones((words, 2)), about=about, dtype="float16") / "README.md").read_text("utf-8")

    return write


def page(text):
    return MarkdownIt("commonmark").enable("table").render(text.split("---\n", 2)[2])


def test_the_card_tells_what_the_manifest_records(card):
    text = card(ABOUT, words=2000)
    data = DatasetCard(text).data
    assert (data.language, data.size_categories) == (["en"], ["1K<n<10K"])
    for expected in (
        "| words | 2,000 | 1,500 | 9,000 |",
        "| Model | `owner/encoder` at `abc123` | `apache-2.0` |",
        "`wiki.txt`, 1,234 bytes | `CC BY-SA 3.0`",
        "include pairs of SimLex",
    ):
        assert expected in text
    assert "home" not in text and "my texts" not in text


def test_what_is_not_known_is_not_claimed(card):
    text = card({**ABOUT, "model": {"id": "encoder", "licence": None}, "recipe": {"corpus_licence": ""}}, words=10)
    assert DatasetCard(text).data.license is None
    assert "| Model | `encoder` | not recorded |" in text and "bytes | not recorded |" in text
    assert "| words | 10 | not recorded | not recorded |" in text


def test_the_notices_of_wordnet_and_semcor_go_with_the_tables_that_used_them(tmp_path):
    notices = ("WordNet 3.0 Copyright 2006 by Princeton University.", "SemCor 1.6 was created and is property of")
    abouts = ({}, ABOUT, {**ABOUT, "knowledge": ["semcor"]})
    folders = (write_words(tmp_path, [[1]], about=about) for about in abouts)
    texts = ("".join(path.read_text("utf-8") for path in folder.glob("NOTICES.txt")) for folder in folders)
    assert [[notice in text for notice in notices] for text in texts] == [[False, False], [True, False], [True, True]]


@given(about=st.dictionaries(st.sampled_from(FIELDS), JSON))
def test_any_manifest_gives_valid_yaml_and_no_markup(card, about):
    text = card(about)
    assert yaml.safe_load(text.split("---\n")[1])["task_categories"] == ["feature-extraction"]
    assert text.count(MARKER) == 1
    assert set(re.findall(r"<(\w+)", page(text))) <= TAGS
    assert set(re.findall(r'href="(.*?)"', page(text))) <= {"NOTICES.txt"}


@pytest.mark.parametrize("name", ["a|b", "`x` *y*", "<img src=x>", "[a](b)", "&amp;", "a_b_.txt", "a\\|b"])
def test_text_reads_as_it_was_written(card, name):
    cells = re.findall(r"<td><code>([^<]*)</code></td>", page(card({"model": {"id": name}})))
    assert list(map(unescape, cells)) == [name]


@pytest.mark.parametrize(
    ("setting", "value", "shown"),
    [
        ("model", "owner/encoder", "owner/encoder"),
        ("model", "/home/user/models/bert/", "bert"),
        ("model", "~/models/bert", "bert"),
        ("model", "C:\\Users\\user\\bert", "bert"),
        ("vocab", "private/lists/words.txt", "words.txt"),
        ("corpus", "https://user:secret@host.invalid/a/wiki.txt?signature=x/y", "wiki.txt"),
        ("steps", "retrofit:synonyms=/home/user/pairs.tsv,weight=1", "retrofit:synonyms=pairs.tsv,weight=1"),
        ("corpus_licence", "CC0, see https://host.invalid/terms/1.0", "CC0, see https://host.invalid/terms/1.0"),
    ],
)
def test_paths_are_cut_to_their_names(setting, value, shown):
    assert without_paths({"recipe": {setting: [value]}}) == {"recipe": {setting: [shown]}}


def test_every_table_has_a_card_whose_example_runs(store, table_data, capsys):
    folder = store(table_data)
    example = re.findall(r"```python\n(.*?)```", (folder / "README.md").read_text(encoding="utf-8"), re.DOTALL)[-1]
    exec(example.replace("path/to/this/folder", folder.as_posix()), {})
    assert len(capsys.readouterr().out.splitlines()) == 4
