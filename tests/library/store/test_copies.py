"""What a copy of a table checks, inherits and leaves alone."""

import shutil
from pathlib import Path

import pytest

import staticlookup
from tests.tables import flip_a_bit

CREDITS = "## Credits\n\nMade from the Example Corpus, by A. Person."
EXPORTS = ["v.txt", "v.bin.gz", "v.vec", "v.tsv", "v.parquet"]


@pytest.fixture(autouse=True)
def source(store, table_data, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    card = shutil.copytree(store(table_data), Path("tab")) / "README.md"
    card.write_text(card.read_text().replace("---\n", '---\nlicense: "cc-by-4.0"\n', 1) + f"\n{CREDITS}\n")


def text(name):
    return Path(name).read_text(encoding="utf-8")


def is_credited(name):
    return 'license: "cc-by-4.0"' in text(name) and text(name).count(CREDITS) == 1


@pytest.mark.parametrize("target", ["copy", "copy --level word", "copy --to model2vec", *EXPORTS])
def test_a_damaged_table_is_not_converted(cli, target):
    flip_a_bit(Path("tab/words.safetensors"))
    assert "checksum of words.safetensors" in cli("convert", "tab", *target.split()).error
    assert [path.name for path in Path().iterdir()] == ["tab"]


@pytest.mark.parametrize("settings", [{}, {"words": ["cat"]}, {"dimensions": 4}])
def test_a_damaged_table_is_not_saved(settings):
    flip_a_bit(Path("tab/words.safetensors"))
    with pytest.raises(staticlookup.TableError, match="checksum"):
        staticlookup.load("tab").save("copy", **settings)


def test_a_damaged_table_is_not_saved_for_gensim():
    flip_a_bit(Path("tab/words.safetensors"))
    with pytest.raises(staticlookup.TableError, match="checksum"):
        staticlookup.load("tab").save_word2vec_format("v.txt")


def test_copies_of_copies_carry_the_licence_and_credits(cli):
    for _ in range(2):
        staticlookup.load("tab").save("saved", words=["cat", "dog"], dimensions=4)
        assert not cli("convert", "saved", "converted", "--dtype", "int8").error
        assert is_credited("saved/README.md") and is_credited("converted/README.md")


@pytest.mark.parametrize("name", EXPORTS)
def test_an_export_has_them_beside_it(cli, name):
    assert f"{name}.LICENSE.md" in cli("convert", "tab", name).out
    assert is_credited(f"{name}.LICENSE.md") and "Princeton" in text(f"{name}.LICENSE.md")


def test_they_come_back_with_a_vector_file(cli):
    staticlookup.load("tab").save_word2vec_format("v.txt")
    assert not cli("convert", "v.txt", "v.bin").error
    for _ in range(2):
        assert not cli("convert", "v.bin", "converted").error
    staticlookup.load("v.bin").save("saved")
    assert all(map(is_credited, ["v.bin.LICENSE.md", "converted/README.md", "saved/README.md"]))


def test_the_bundled_tables_credits_go_with_a_few_words():
    staticlookup.load().save("few", words=["cat"])
    assert 'license: "cc-by-sa-' in text("few/README.md") and "Wikipedia's contributors" in text("few/README.md")


def test_other_vectors_do_not_get_the_credits_of_those_that_they_replace(cli):
    Path("mine.txt").write_text("cat 1 0\ndog 0 1\n")
    for source in ("tab", "mine.txt"):
        assert not cli("convert", source, "copy").error
        assert not cli("convert", source, "v.txt", "--to", "word2vec").error
    assert not cli("convert", "mine.txt", "fresh").error
    assert text("copy/README.md") == text("fresh/README.md")
    assert not Path("v.txt.LICENSE.md").exists()


@pytest.mark.parametrize(
    "edit",
    [
        lambda card: card + "\nMy café notes.\n",
        lambda card: "My café notes.\n" + card,
        lambda card: card.replace("## Usage", "My café notes.\n\n## Usage"),
        lambda card: card.replace("## Scores\n", "## Scores\n\nMy café notes.\n"),
        lambda card: card.replace("## Credits\n", "My café notes.\n\n## Credits\n").replace("\n", "\r\n"),
        lambda card: card.replace("by A. Person.", "by A. Person.\n\n## Mine\n\nMy café notes."),
        lambda card: "My café notes.",
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "cp1252"])
def test_notes_in_a_card_outlast_the_table(cli, edit, encoding):
    assert not cli("convert", "tab", "copy").error
    card = Path("copy/README.md")
    card.write_bytes(edit(text(card)).encode(encoding, "replace"))
    for level in ("synset", "word"):
        assert not cli("convert", "tab", "copy", "--level", level).error
        assert card.read_bytes().count("My café notes.".encode(encoding.removesuffix("-sig"))) == 1
        assert card.read_bytes().count(CREDITS.encode()) == 1


@pytest.mark.parametrize("place", ["## Usage", "## Sources and licences", "## Citation", "<!-- `builder"])
@pytest.mark.parametrize(
    "note",
    [
        "One paragraph.\n\nAnother.",
        "```python\nimport staticlookup\n\nprint(1)\n```",
        "| Run | Day | By |\n| --- | --- | --- |\n| 1 | Monday | Ann |",
        "### Credits\n\nAnn helped.",
    ],
)
def test_a_note_above_the_marker_moves_below_it_whole(cli, place, note):
    assert not cli("convert", "tab", "copy").error
    fresh = text("copy/README.md")
    Path("copy/README.md").write_text(fresh.replace(place, f"{note}\n\n{place}"), encoding="utf-8")
    for _ in range(2):
        assert not cli("convert", "tab", "copy").error
        assert text("copy/README.md") == f"{fresh}\n{note}\n"


@pytest.mark.parametrize("first", ["tab", "mine.txt"])
@pytest.mark.parametrize("replacement", ["tab", "mine.txt"])
@pytest.mark.parametrize("heading", ["## Credits", "## Licence of my labels"])
def test_credits_that_a_user_puts_where_inherited_ones_go_outlast_the_table(cli, first, replacement, heading):
    Path("mine.txt").write_text("cat 1 0\ndog 0 1\n")
    assert not cli("convert", first, "copy").error and not cli("convert", replacement, "fresh").error
    place = "<!-- `builder"
    Path("copy/README.md").write_text(text("copy/README.md").replace(place, f"{heading}\n\nAnn helped.\n\n{place}"))
    for _ in range(2):
        assert not cli("convert", replacement, "copy").error
        assert text("copy/README.md").startswith(text("fresh/README.md"))
        assert text("copy/README.md").count("Ann helped.") == 1
    assert not cli("convert", "copy", "passed-on").error
    assert ("Example Corpus" in text("passed-on/README.md")) == (replacement == "tab")
