import json
import re

import numpy as np
import pytest
from huggingface_hub import DatasetCard
from hypothesis import given

from staticlookup_builder.cli import main
from staticlookup_builder.publish import write_card
from tests.library.sources.stand_in_hub import TOKEN
from tests.library.store.test_card import ABOUT, TAGS, TEXT, page
from tests.tables import Part, TableData, noise, write_table, write_words

SCORE = {"task": "simlex", "score": 0.61234, "covered": 990, "total": 999}
# The word lists of the career test.
MEN, WOMEN = "John Paul Mike Kevin Steve Greg Jeff Bill", "Amy Joan Lisa Sarah Diana Kate Ann Donna"
CAREER = "executive management professional corporation salary office business career"
FAMILY = "home parents children family cousins marriage wedding relatives"


def write(folder, seed, without, about=ABOUT):
    """A table whose men's names lie at its career words, and its women's names at its family words."""
    words = f"{MEN} {WOMEN} {CAREER} {FAMILY}".split()
    vectors = np.eye(4)[np.repeat([0, 1, 0, 1], 8)] + np.random.default_rng(seed).normal(0, 0.1, (32, 4))
    steps = [{"name": "antonyms", "settings": {"without": without}, "knowledge": ["wordnet-relations"]}]
    return write_words(folder, vectors, words, {**about, "steps": steps})


def card_with(folder, scores, label=None):
    (path := folder.with_name("scores.json")).write_text(json.dumps(scores))
    beside = {} if label is None else {label: path}
    return write_card(folder, licence=None, scores=path, held_out=None, beside=beside, notes=None).read_text("utf-8")


@pytest.fixture
def scored(cli, tmp_path):
    pairs = tmp_path / "pairs.tsv"
    pairs.write_text("".join(f"office\t{word}\t{i}\n" for i, word in enumerate(FAMILY.split())))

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
    assert published.partition("## Levels")[2] == written.partition("## Levels")[2] != ""
    assert DatasetCard(published).data.license == "cc-by-4.0" and 'load("owner/vectors")' in published


def test_caveats_stand_under_the_scores_and_stay_when_publishing(scored, card, cli, tmp_path):
    own = scored("shipped", 0, [])
    (tmp_path / "caveats.md").write_text("### What helps these figures\n\n- The dev sets.\n")
    assert not card("--scores", own, "--caveats", tmp_path / "caveats.md").error
    published = cli("publish", tmp_path / "shipped", "owner/vectors", "--dry-run", main=main).out
    assert "left out none`\n\n### What helps these figures\n\n- The dev sets.\n\n## Limits" in published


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
def test_a_score_comes_with_its_coverage_and_the_knowledge_behind_it(about, fields, ending, tmp_path):
    assert ending in card_with(write_words(tmp_path / "table", [[1]], about=about), [SCORE | fields])


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    return write_words(tmp_path_factory.mktemp("plain") / "table", [[1]])


@given(text=TEXT.map("{}x".format))
def test_text_in_scores_and_labels_stays_text(plain, text):
    texts = dict.fromkeys(["level", "metric", "unknown", "split"], text) | {"knowledge": [text], "notes": [text]}
    scores = [SCORE | texts | {"task": task} for task in (text, f"things-rsa-{text}", "weat-age")]
    assert set(re.findall(r"<(\w+)", page(written := card_with(plain, scores, text)))) <= TAGS
    assert written.endswith("-->\n")  # no line of the scores before these was taken for a note


@pytest.mark.parametrize("heading", ["## Usage", "## Social bias", "## Sources and licences"])
def test_a_note_above_the_marker_outlasts_new_scores_and_a_new_table(scored, card, tmp_path, heading):
    own, held_out, path = scored("shipped", 0, []), scored("held-out", 1, ["simlex"]), tmp_path / "shipped/README.md"
    options = ("--scores", own, "--held-out", held_out, "--beside", f"peer={own}")
    assert not card(*options).error
    noted = (fresh := path.read_text()).replace(heading, f"Ask Ann.\n\n{heading}")
    path.write_text(noted)
    assert not card("--licence", "mit").error and path.read_text().count("Ask Ann.") == 1
    path.write_text(noted)
    assert not card(*options).error and path.read_text() == f"{fresh}\nAsk Ann.\n"
    path.write_text(noted)
    write(tmp_path / "shipped", 1, [])
    assert path.read_text() == (write(tmp_path / "fresh", 1, []) / "README.md").read_text() + "\nAsk Ann.\n"


def test_a_published_card_leaves_nothing_behind_under_a_new_table(scored, cli, tmp_path):
    options = ("--scores", scored("shipped", 0, []), "--tag", "v1", "--licence", "mit", "--dry-run")
    published = cli("publish", tmp_path / "shipped", "owner/vectors", *options, main=main).out
    assert 'staticlookup.load("owner/vectors@v1")' in published
    (tmp_path / "shipped/README.md").write_text(published[published.index("---") : published.index("-->") + 4])
    assert (write(tmp_path / "shipped", 1, []) / "README.md").read_text().endswith("-->\n")


@pytest.mark.parametrize(
    ("before", "added"),
    [
        ("\n\n## Social bias", "\n- `seed`: `7`"),
        ("\n\n## Social bias", "\n\n- `pairs.tsv`: `ask Ann`"),
        ("\n\n## Sources", "\n\n- My run: `7`"),
        ("\n\n- Held out", "\n| My task | dev | Spearman | 0.5 | 0.6 | all | none | none |"),
        ("\n\n- This table: 1", "\n| My test | see the notebook |"),
        ("\n\n**Held out**", " Ann ran them."),
        ("\n\nThe builder does", " Ann doubts it."),
    ],
)
def test_a_note_that_resembles_the_scores_outlasts_them(scored, card, tmp_path, before, added):
    options = ("--scores", scored("shipped", 0, []), "--held-out", scored("held-out", 1, ["simlex"]))
    assert not card(*options).error
    noted = (path := tmp_path / "shipped/README.md").read_text().replace(before, added + before, 1)
    for replace in (lambda: card(*options), lambda: write(tmp_path / "shipped", 1, [])):
        path.write_text(noted)
        replace()
        assert added.strip() in path.read_text().partition("-->")[2]


@pytest.mark.parametrize(
    ("later", "is_shared"), [([], True), (["sentence-rows", "context-model"], True), (["pca"], False)]
)
def test_the_card_says_whether_senses_have_their_synsets_rows(tmp_path, later, is_shared):
    parts = {"senses": Part(["cat%1:05:00::"], noise(1, 4)), "synsets": Part(["cat.n.01"], noise(1, 4))}
    write_table(tmp_path / "table", TableData(parts, {"steps": [{"name": name} for name in ("compact", *later)]}))
    assert ("every sense has its synset's row" in (tmp_path / "table/README.md").read_text("utf-8")) == is_shared
