"""`builder release` on a tiny recipe, with a real model."""

import json
import re
import shutil
import subprocess
import sys
from itertools import permutations
from pathlib import Path

import pytest

import staticlookup
from staticlookup_builder.release.recipe import ENGLISH, read_recipe
from tests.builder.samples import SENTENCES, WORDS

FILES = {
    "copies/text.txt": "".join(f"{one[:-1]}, and {other}\n" for one, other in permutations(SENTENCES[:12], 2)),
    "words.txt": "\n".join(WORDS),
    "synonyms.csv": "word1,word2\ncar,truck\ndog,puppy\nbank,loan\n",
    "pairs.csv": "word1,word2,score\ndog,puppy,9\ncat,dog,6\ncar,river,1\nmouse,cat,5\nbank,truck,0\n",
    "eu.tsv": "katu\tcat\ntxakur\tdog\nibai\triver\nauto\tcar\nsagu\tmouse\n",
    "senses.tsv": "lemma\tdefinition\nvape\tan electronic cigarette\n",
    "notes.md": "## Notes\n\nMade for a test.\n",
}
STAGES = (
    "base today full compact bundled listed languages/eu language-cards/eu held-out scores/full scores/held-out card "
    "upload"
)


def write_recipe(folder):
    (folder / "copies").mkdir()
    for name, text in FILES.items():
        (folder / name).write_bytes(text.encode())
    shutil.copy(Path(__file__).with_name("tiny.toml"), folder)


def arguments(folder):
    return ["release", folder / "out", "--recipe", folder / "tiny.toml", "--copies", folder / "copies"]


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def killed_and_resumed(tmp_path_factory):
    """A finished release, and what its second run printed. The first was killed as its second stage began."""
    write_recipe(folder := tmp_path_factory.mktemp("release"))
    command = [sys.executable, "-c", "from staticlookup_builder.cli import main; main()", *arguments(folder)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as first:
        assert any("today: to make" in line for line in first.stderr)
        first.kill()
    second = subprocess.run(command, capture_output=True, text=True, check=False)
    assert second.returncode == 0 and "Warning" not in second.stderr, second.stderr
    return folder.rename(folder.with_name("moved")), second.stderr


@pytest.fixture
def finished(killed_and_resumed, tmp_path):
    shutil.copytree(killed_and_resumed[0], tmp_path, dirs_exist_ok=True)
    return tmp_path


@pytest.fixture
def fresh(tmp_path):
    write_recipe(tmp_path)
    return tmp_path


@pytest.fixture
def release(builder, tmp_path):
    return lambda *more: builder(*arguments(tmp_path), *more)


@pytest.fixture
def made(release, capsys):
    """Runs the release, and gives the stages that it made."""

    def run(*more):
        capsys.readouterr()
        assert release(*more) is None
        return re.findall(r"\] (\S+): made in", capsys.readouterr().err)

    return run


@pytest.fixture
def due(release, capsys):
    """What a dry run says of each stage that is not up to date."""

    def run(*more):
        capsys.readouterr()
        assert release("--dry-run", *more) is None
        return dict(re.findall(r"^(\S+) .* GB  (.*)$", capsys.readouterr().out, re.MULTILINE))

    return run


@pytest.mark.model
class TestFinished:
    def test_it_resumes_after_a_kill_and_makes_everything(self, killed_and_resumed):
        folder, printed = killed_and_resumed
        assert re.findall(r"\] (\S+): made in", printed) == STAGES.split()[1:]
        out = folder / "out"
        bundled = staticlookup.load(out / "bundled")
        assert [step["name"] for step in bundled.about["steps"]][-1] == "sentence-rows"
        assert staticlookup.load(out / "listed").digest == bundled.digest
        assert (out / "listed/words.search.lists.safetensors").is_file()
        assert "katu" in bundled.language(out / "language-cards/eu")
        assert "vape" in staticlookup.load(out / "upload")
        assert list((out / "upload").glob("*.parquet"))
        assert "Made for a test." in (out / "upload/README.md").read_text(encoding="utf-8")
        assert json.loads((out / "scores/held-out/scores.json").read_text())[0]["covered"] == 5
        assert (staticlookup.load(out / "held-out")["puppy"] != staticlookup.load(out / "full")["puppy"]).any()
        assert not list(out.rglob("scratch"))

    def test_new_times_estimates_and_options_change_nothing(self, finished, made, due):
        (finished / "words.txt").touch()
        edit(finished / "tiny.toml", "minutes = 3", "minutes = 4")
        shutil.rmtree(finished / "out/inputs")
        assert (due(), made("--device", "cpu", "--work", finished / "elsewhere")) == ({}, [])

    def test_a_change_reaches_only_the_stages_that_read_it(self, finished, made, due):
        edit(finished / "notes.md", "a test", "another test")
        edit(finished / "tiny.toml", 'dtype = "int8"', 'dtype = "int4"')
        states = due()
        assert list(states) == ["compact", "bundled", "listed", "languages/eu", "language-cards/eu", "card", "upload"]
        assert states["compact"] == "to make, for a change in its settings"
        assert states["card"] == "to make, for a change in ./notes.md"
        assert made("compact", "card") == ["compact", "card"]
        assert due("bundled") == {"bundled": "to make, for a change in compact"}

    def test_a_stage_that_comes_out_the_same_leaves_the_later_ones(self, finished, made):
        (finished / "out/full/manifest.json").write_text("damaged")
        assert made() == ["full"]
        assert made("bundled", "--redo", "full") == ["full"]

    def test_a_failed_stage_leaves_its_last_result(self, finished, release):
        before = contents(finished / "out/full")
        (finished / "synonyms.csv").write_text("word1,word2\nunheard,of\n")
        assert release("full").startswith("error: stage full: step retrofit")
        assert contents(finished / "out/full") == before

    def test_a_finished_folder_stands_in_for_a_stage(self, finished, made, due):
        (finished / "out").rename(finished / "earlier")
        assert list(due("languages", "--use", f"bundled={finished / 'earlier/bundled'}")) == ["languages/eu"]
        assert made("scores/full", "--use", f"full={finished / 'earlier/full'}") == ["scores/full"]

    def test_installing_copies_tables_unedited_and_replaces_only_tables(self, finished, release):
        (checkout := finished / "checkout").mkdir()
        assert "languages is missing" in release("--install", checkout)
        (checkout / "languages").mkdir()
        shutil.copytree(finished / "out/bundled", checkout / "table")
        assert release("--install", checkout) is None
        assert contents(checkout / "table") == contents(finished / "out/card")
        assert contents(checkout / "languages/eu") == contents(finished / "out/language-cards/eu")
        assert (checkout / "card.md").read_bytes() == (finished / "out/upload/README.md").read_bytes()
        (checkout / "table/mine.txt").write_text("mine")
        assert "mine.txt" in release("--install", checkout)
        assert (checkout / "table/mine.txt").exists()


def test_a_dry_run_gives_time_and_disk_and_writes_nothing(fresh, release, due, capsys):
    before = set(fresh.rglob("*"))
    assert due() == dict.fromkeys(STAGES.split(), "to make")
    release("--dry-run", "compact")
    printed = capsys.readouterr().out
    assert "about 3.0 min on two cores, for 4 of 4 stages" in printed and "about 0.5 GB" in printed
    assert set(fresh.rglob("*")) == before


def test_a_folder_that_is_not_its_own_is_left_alone(fresh, release):
    (mine := fresh / "out/compact/mine.txt").parent.mkdir(parents=True)
    mine.write_text("mine")
    assert "holds something other than a release" in release()
    (fresh / "out/.release").mkdir()
    assert f"{mine} was not made by the stage compact" in release()
    assert contents(fresh / "out") == {Path("compact/mine.txt"): b"mine"}


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("retrofit:", "retrofitt:", "stage full: steps: unknown step 'retrofitt'"),
        ("synonyms={", "synonym={", "it has no setting 'synonym'"),
        ('dtype = "int8"', 'dtyp = "int8"', "stage compact: dtype: Missing"),
        ('"stages.upload"', '"shutil.rmtree"', "expected MODULE.FUNCTION"),
        ('"stages.upload"', '"stages.copy"', "expected MODULE.FUNCTION"),
        ('"{base}"', '"{bass}"', "stage today: {bass} is no stage or pinned input"),
        ('"{base}"', '"{compact}"', "these stages need each other"),
        ('like = "full"', 'like = "upload"', "expected a stage that stands above it"),
        ('["{./pairs.csv}"]', '["simlix"]', "did you mean simlex"),
        ("./notes.md", "./absent.md", "absent.md is missing"),
        ('"corpus.txt".', '"../corpus.txt".', "inputs.../corpus.txt"),
        ("[stages.card]", "[stages.card", "(at line"),
        ('models = ["sentence-transformers/all-MiniLM-L6-v2"]', 'packages = ["numpy==0.1"]', "pip install numpy==0.1"),
    ],
)
def test_a_fault_in_the_recipe_is_named_before_any_stage(fresh, release, old, new, message):
    edit(fresh / "tiny.toml", old, new)
    assert message in release()
    assert not (fresh / "out/base").exists()


def test_each_english_card_has_the_scores_of_its_own_table():
    stages = read_recipe(ENGLISH).stages
    cards = [stage.settings for stage in stages.values() if "scores" in stage.settings]
    assert len(cards) == 2
    assert [stages[card["scores"].strip("{}")].settings["table"] for card in cards] == [card["table"] for card in cards]


def test_the_english_recipe_is_sound(builder, tmp_path, capsys):
    assert builder("release", tmp_path / "out", "--dry-run") is None
    assert "to fetch: inputs/corpus/enwiki-2015-AA_00-49.txt.xz" in capsys.readouterr().out
    assert "did you mean 'languages/es'?" in builder("release", tmp_path / "out", "language/es")
