"""Every shipped card states its licence, credits and notices, and an export keeps them."""

import json
import os
import stat
from pathlib import Path

import numpy as np
import pytest

import staticlookup
from staticlookup.evaluate import evaluate
from tests.tables import write_words

ROOT = Path(__file__).parents[3]
LICENCES, THEIRS = ROOT / "staticlookup" / "_licences", ROOT / "languages" / "licences"
BUNDLED = ROOT / "staticlookup" / "_bundled" / "README.md"
LANGUAGES = {path.parent.name: path for path in sorted(ROOT.glob("languages/staticlookup_languages/*/README.md"))}


def read(path):
    return path.read_text(encoding="utf-8").strip()


def assert_has_the_english_terms(card):
    assert '\nlicense: "cc-by-sa-4.0"\n' in card and "SUBTLEX" in card
    for name in ("CREDITS.md", "WordNet-3.0.txt", "SemCor-3.0.txt", "Unicode-3.0.txt"):
        assert read(LICENCES / name) in card, name


@pytest.mark.parametrize("path", [BUNDLED, ROOT / "dataset_card.md", *LANGUAGES.values()], ids=lambda p: p.parent.name)
def test_a_shipped_card_has_the_licence_credits_and_notices(path):
    assert_has_the_english_terms(read(path) + read(path.with_name("NOTICES.txt")))
    is_full_table = path.parent == ROOT
    assert ("every sense and concept has its synset's row" in read(path)) != is_full_table


def test_each_notice_of_the_languages_is_on_a_card():
    cards = {code: read(path) + read(path.with_name("NOTICES.txt")) for code, path in LANGUAGES.items()}
    for notice in set(THEIRS.glob("*.txt")) - {THEIRS / "CC-BY-SA-4.0.txt"}:
        assert any(read(notice) in card for card in cards.values()), notice.name
    assert [code for code, card in cards.items() if "SGJP" in card] == ["pl"]


@pytest.mark.parametrize("code", ["es", "pt", "tr"])
def test_a_dictionary_with_other_terms_did_not_go_in(code):
    assert "simplemma" not in staticlookup.load().language(code).about["language"]


def test_the_card_gives_the_racial_bias_that_eval_measures():
    results = evaluate(staticlookup.load(), "bias", unknown="lookup").results
    [race] = (result.score for result in results if result.task == "weat-race")
    assert f"African American names with unpleasant words | {race:.2f} (" in read(BUNDLED)


def test_credits_are_read_from_anyones_card(tmp_path):
    credits = "## Licence\n\nBy Ann.\n\n```text\n# not a heading\n```\n\n### More\n\nAnd Bo."
    card = f"---\nlicense:\n- MIT\n---\n\n# Mine\n\n{credits}\n\n## Scores\n\nlicense: other\n"
    (write_words(tmp_path / "table", [[1]]) / "README.md").write_text(card)
    staticlookup.load(tmp_path / "table").save(tmp_path / "copy")
    copy = read(tmp_path / "copy" / "README.md")
    assert '\nlicense: "mit"\n' in copy and f"\n{credits}\n\n<!--" in copy and "other" not in copy.split("## Limits")[1]


def test_a_model2vec_export_has_the_terms_follows_the_umask_and_reads_a_long_text_to_its_end(cli, tmp_path):
    exported, before = tmp_path / "model", os.umask(0o022)
    try:
        assert not cli("convert", "bundled", exported, "--to", "model2vec").error
    finally:
        os.umask(before)
    assert_has_the_english_terms(read(exported / "README.md"))
    if os.name == "posix":
        assert {stat.S_IMODE(path.stat().st_mode) for path in exported.iterdir()} == {0o644}
    assert json.loads(read(exported / "config.json"))["max_length"] is None
    model = pytest.importorskip("model2vec").StaticModel.from_pretrained(exported)
    start, whole = model.encode(["dog " * 600, "dog " * 600 + "mortgage " * 3000])
    assert np.dot(start, whole) < 0.5
