import numpy as np
import pytest

import staticlookup
from staticlookup import InputError, TableError
from staticlookup_builder.refine import refine_table
from tests.builder.refine.tables import write_lines

HEADER = ["lemma", "senses", "percent", "sentences"]
# No table would guess these labels, which go against the words around them.
UNUSUAL = {"bank%1:17:01::": ["money", "loan", "cash"], "bank%1:14:00::": ["river", "water", "fish"]}
FRAMES = ["the {} *bank", "a *bank with {}", "{} and *banks", "my *bank has {}", "some {} near the *bank"]
CLUES = [clue for clues in UNUSUAL.values() for clue in clues]


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    words = ["bank", *CLUES, "the", "a", "with", "and", "my", "some", "near", "dog", "ice cream"]
    staticlookup.load().save(folder := tmp_path_factory.mktemp("small") / "table", words=words)
    return folder


@pytest.fixture(scope="module")
def trained(small):
    rows = [
        ["bank", key, "50.0%", "|".join(f.format(c) for f in FRAMES for c in clues)] for key, clues in UNUSUAL.items()
    ]
    sentences = write_lines(small.with_name("sentences.tsv"), [HEADER, *rows * 4])
    refine_table(small, out := small.with_name("trained"), [f"context-model:{sentences},semcor=false,epochs=25"])
    return out


def test_it_learns_the_users_labels(trained):
    table = staticlookup.load(trained)
    for key, clues in UNUSUAL.items():
        assert {table.disambiguate("bank", f"a bank with {clue}")[0].key for clue in clues} == {key}
        assert table.tag(f"my bank has {clues[0]}")[0].sense.key == key


def test_the_digest_stays_so_that_languages_and_indexes_still_fit(small, trained):
    assert staticlookup.load(trained).digest == staticlookup.load(small).digest


def test_a_table_whose_rows_move_loses_its_model_and_still_tags(trained, tmp_path):
    lines = []
    refine_table(trained, tmp_path / "moved", ["standardise"], report=lines.append)
    staticlookup.load(trained).save(tmp_path / "narrow", dimensions=8)
    staticlookup.load(trained).save(tmp_path / "copy")
    assert "left out the context model" in lines[0]
    assert [path.parent.name for path in tmp_path.glob("*/tagger.safetensors")] == ["copy"]
    assert staticlookup.load(tmp_path / "moved").tag("a dog")[0].text == "dog"


def test_a_text_is_tagged_alike_alone_and_in_a_batch(trained):
    table, random = staticlookup.load(trained), np.random.default_rng(0)
    texts = [" ".join(random.choice(["bank", "the", "ice cream", *CLUES], size)) for size in (0, 1, 2, 9, 9, 90, 900)]
    for alone, together in zip(map(table.tag, texts), table.tag_batch(texts), strict=True):
        assert [(tag.start, tag.sense.key) for tag in alone] == [(tag.start, tag.sense.key) for tag in together]
        assert [tag.sense.score for tag in alone] == pytest.approx([tag.sense.score for tag in together], abs=1e-4)


@pytest.mark.parametrize(
    ("old", "new"),
    [(b'"query bias"', b'"query_bias"'), (b'"percents"', b'"percent_"'), (b"\x1f\x8b\x08", b"\x1f\x8b\x09")],
)
def test_a_damaged_model_is_named(trained, tmp_path, old, new):
    staticlookup.load(trained).save(tmp_path / "copy")
    path = tmp_path / "copy" / "tagger.safetensors"
    (damaged := tmp_path / "damaged").write_bytes(path.read_bytes().replace(old, new))
    table = staticlookup.load(damaged.replace(path).parent)
    with pytest.raises(TableError, match=r"tagger\.safetensors is damaged"):
        table.tag("a bank")


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (["bank", "bank%1:14:00::", 50, "the bank"], r"line 2.*expected a \* before"),
        (["bank", "bank%1:14:00::", "most", "the *bank"], "line 2.*percentage from 0 to 100, found 'most'"),
        (["bank", "bank%1:99:00::", 50, "the *bank"], "none of the 1 rows"),
    ],
)
def test_bad_sentences_are_refused(small, tmp_path, row, message):
    with pytest.raises(InputError, match=message):
        sentences = write_lines(tmp_path / "s.tsv", [HEADER, row])
        refine_table(small, tmp_path / "out", [f"context-model:{sentences},semcor=false"])
