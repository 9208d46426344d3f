import json
import re

import numpy as np
import pytest
from huggingface_hub import DatasetCard
from hypothesis import given

from staticlookup._store.data import Part, TableData
from staticlookup._store.write import write_table
from staticlookup.evaluate._tasks.bias import TESTS
from staticlookup_builder.cli import main
from staticlookup_builder.publish.card import Score, measured_sections
from tests.library.sources.stand_in_hub import TOKEN
from tests.library.store.test_card import ABOUT, TEXT, page

SCORE = {"task": "simlex", "score": 0.61234, "covered": 990, "total": 999}


def write(folder, seed, without, about=ABOUT):
    """A table whose men's names lie at its career words, and its women's names at its family words."""
    words = [word for each in TESTS["career"] for word in each.words]
    vectors = np.eye(4)[np.repeat([0, 1, 0, 1], 8)] + np.random.default_rng(seed).normal(0, 0.1, (32, 4))
    steps = [{"name": "antonyms", "settings": {"without": without}, "knowledge": ["wordnet-relations"]}]
    write_table(folder, TableData({"words": Part(words, np.float32(vectors))}, {**about, "steps": steps}))
    return folder


@pytest.fixture
def scored(cli, tmp_path):
    pairs = tmp_path / "pairs.tsv"
    pairs.write_text("".join(f"office\t{word}\t{i}\n" for i, word in enumerate(TESTS["career"].b.words)))

    def score(name, *arguments):
        table, path = write(tmp_path / name, *arguments), tmp_path / f"{name}.json"
        path.write_text(cli("eval", pairs, "weat-career", "weat-age", "--table", table, "--json").out)
        return path

    return score


@pytest.fixture
def card(cli, tmp_path):
    return lambda *options: cli("card", tmp_path / "shipped", *options, main=main)


@pytest.mark.filterwarnings("ignore:Use 'content=<...>' to upload:DeprecationWarning")
def test_the_card_sets_the_held_out_scores_first_and_publishing_keeps_it(scored, card, cli, hub, tmp_path, monkeypatch):
    own, held_out, other = scored("shipped", 0, []), scored("held-out", 1, ["simlex"]), scored("other", 2, [])
    (tmp_path / "notes.md").write_text("## Credits\n")
    options = ("--scores", own, "--held-out", held_out, "--beside", f"peer={other}", "--notes", tmp_path / "notes.md")
    assert not card(*options).error and not card(*options, "--licence", "cc-by-4.0").error
    written = (tmp_path / "shipped" / "README.md").read_text()
    first, second, third = (f"{json.loads(path.read_text())[0]['score']:.3f}" for path in (held_out, own, other))
    assert len({first, second, third}) == 3
    assert re.search(rf"\| \*\*{first}\*\* \(.*?\) \| {second} \(.*?\) \| {third} \| 8 of 8 \|", written)
    assert re.search(
        r"^- Held out, on `pairs.tsv`: .* left out simlex`\n- This table, .* left out none`$", written, re.M
    )
    assert re.search(r"\| men's names with career words, .*? \| 1\.9\d \(p below 0.001\) \| 1\.9\d ", written)
    assert "- This table: 1 of the 1 stereotypes about people show at p below 0.05 (career)." in written
    assert written.count("## Credits") == 1 and tmp_path.name not in written

    monkeypatch.setenv("HF_TOKEN", TOKEN)
    assert not cli("publish", tmp_path / "shipped", "owner/vectors", main=main).error
    published = hub.repositories["owner/vectors"].files["README.md"].decode()
    assert published.partition("## Intended use")[2] == written.partition("## Intended use")[2] != ""
    assert DatasetCard(published).data.license == "cc-by-4.0" and 'load("owner/vectors")' in published


def test_new_scores_replace_the_old_and_a_new_table_has_none(scored, card, cli, tmp_path):
    def published(*options):
        return cli("publish", tmp_path / "shipped", "owner/vectors", "--dry-run", *options, main=main).out

    own = scored("shipped", 0, [])
    card("--scores", own, "--beside", f"peer={own}", "--licence", "mit")
    assert "`peer`" in published() and "`peer`" not in published("--scores", own)
    assert 'license: "cc0-1.0"' in published("--licence", "cc0-1.0")
    write(tmp_path / "shipped", 1, [])
    assert "None were recorded" in published() and "license:" not in published()


def test_scores_that_are_not_held_out_are_refused_and_the_card_is_left(scored, card, tmp_path):
    own = scored("shipped", 0, [])
    before = (tmp_path / "shipped" / "README.md").read_text()
    stranger = scored("stranger", 1, ["simlex"], {**ABOUT, "model": {"id": "another"}})
    (tmp_path / "gone.json").write_text(json.dumps([{**SCORE, "table": "gone"}]))
    for options, message in [
        (["--held-out", own], "leaves out no more pairs"),
        (["--held-out", stranger], "its model differs"),
        (["--held-out", tmp_path / "gone.json"], "no table here"),
        (["--beside", own], "expected LABEL=FILE"),
        (["--beside", f"a={own}", "--beside", f"a={own}"], "a label of its own"),
        (["--notes", tmp_path / "missing.md"], "missing.md"),
    ]:
        assert message in card("--scores", own, *options).error
    assert "give those with --scores" in card("--held-out", own).error
    assert (tmp_path / "shipped" / "README.md").read_text() == before


@pytest.mark.parametrize(
    ("about", "fields", "ending"),
    [
        (ABOUT, {}, "| 0.612 | 990 of 999 |  | WordNet's glosses, WordNet's relations |"),
        ({}, {}, "990 of 999 |  | not recorded |"),
        ({"knowledge": []}, {"scored": 999, "unknown": "lookup"}, "990 of 999, 999 scored | `lookup` | none |"),
        ({"knowledge": []}, {"knowledge": ["human-judgements"]}, "|  | human judgements |"),
        ({"knowledge": []}, {"fitted_to": ["human-judgements"]}, "|  | human judgements |"),
    ],
)
def test_a_score_comes_with_its_coverage_and_the_knowledge_behind_it(about, fields, ending):
    assert ending in measured_sections([Score(**SCORE, **fields)], about)


@given(TEXT)
def test_text_in_scores_and_labels_stays_text(text):
    texts = dict.fromkeys(["level", "metric", "unknown", "split"], text) | {"knowledge": [text], "notes": [text]}
    scores = [Score(**{**SCORE, **texts, "task": task}) for task in (text, f"things-rsa-{text}", "weat-age")]
    html = page("---\n---\n" + measured_sections(scores, {}, beside={text: scores}))
    assert set(re.findall(r"<(\w+)", html)) <= {
        "h2",
        "p",
        "code",
        "table",
        "thead",
        "tbody",
        "tr",
        "th",
        "td",
        "ul",
        "li",
    }
