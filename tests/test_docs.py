"""The manual's examples run: its Python blocks and its `sh` blocks, in order. A `console` block is only read."""

import doctest
import json
import re
import shlex
import sys
from importlib.metadata import entry_points
from pathlib import Path

import pandas as pd
import pytest

import staticlookup
import staticlookup_builder
from scripts import write_api_reference

ROOT = Path(__file__).parents[1]
MANUAL = {page.stem: page.read_text(encoding="utf-8") for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]}
PROGRAMS = {each.name: each for each in entry_points(group="console_scripts")}
FILES = {
    "story.txt": "She sat on the river bank.",
    "notes/delivery.txt": "The parcel came late, so we paid the money back.",
    "notes/soup.txt": "Boil the onions.",
    "tickets.csv": "id,body\n7,Reset my password\n8,reset my pasword!\n",
    "vectors.txt": "cat 1 0 0 2\ndog 1 1 0 2\ncar 0 3 1 0\nbus 0 2 2 1\nsoup 3 0 1 0\ntea 2 1 4 0\n",
    "my_pairs.csv": "cat,dog,8\ncar,bus,7\ncat,bus,1\nsoup,tea,5\ndog,tea,0\ncar,soup,2\n",
}


@pytest.fixture
def command(monkeypatch, capsys):
    def run(program, *arguments):
        monkeypatch.setattr(sys, "argv", [program, *arguments])
        with pytest.raises(SystemExit) as stop:
            PROGRAMS[program].load()()
        assert not stop.value.code, (arguments, capsys.readouterr().err)
        return capsys.readouterr().out

    return run


@pytest.fixture
def follow(command, tmp_path, monkeypatch):
    """Runs a page's examples, and gives the names that they define and what each command printed."""
    monkeypatch.chdir(tmp_path)
    Path("notes").mkdir()
    for name, text in FILES.items():
        Path(name).write_text(text, encoding="utf-8")

    def run(page):
        names, printed = {}, []
        for language, block in re.findall(r"```(sh|python)\n(.*?)```", MANUAL[page], re.DOTALL):
            if language == "sh":
                printed += [command(*shlex.split(line, comments=True)) for line in block.splitlines()]
            elif block.startswith(">>>"):
                session = doctest.DocTestParser().get_doctest(block, names, page, page, 0)
                assert not doctest.DocTestRunner().run(session, clear_globs=False).failed
                names = session.globs
            else:
                exec(block, names)
        return names, printed

    return run


@pytest.mark.parametrize(
    "page",
    ["README", "queries", "text", "documents", "adapting", "languages", "explorer", "files", "evaluation", "recipes"],
)
def test_a_pages_examples_run(follow, page):
    assert any(follow(page))


@pytest.mark.model
def test_the_example_of_building_runs(follow):
    assert "kitten" in follow("building")[0]["small"]


def test_the_study_runs_from_files_to_figure(follow, data_folder):
    sources = (ROOT / "staticlookup/evaluate/sources.tsv").read_text(encoding="utf-8")
    for address in re.findall(r"curl -LO https://raw.githubusercontent.com/(\S+)", MANUAL["analysis"]):
        assert address in sources
        Path(Path(address).name).write_bytes((data_folder / "things" / Path(address).name).read_bytes())
    names, printed = follow("analysis")
    by_word, by_sense, partial = (float(re.search(r"Spearman +(\S+),", out)[1]) for out in printed[:3])
    assert min(by_word, by_sense) > 0.3
    assert 0.1 < partial < by_sense
    assert json.loads(Path("result.json").read_bytes())["score"] == pytest.approx(names["result"].score)
    assert names["result"].objects >= 46
    assert names["result"].digest in printed[-1]
    for name in ("scatter.pdf", "scatter.svg", "heatmap.png", "map.svg", "vectors.mat", "vectors.mat.json"):
        assert Path(name).stat().st_size > 1000


def test_a_study_goes_from_candidates_to_matched_stimuli(follow):
    names, printed = follow("stimuli")
    stimuli, balance = pd.read_csv("stimuli.csv"), pd.read_csv("balance.csv", index_col="name")
    assert stimuli.role.tolist() == ["stimulus", "control"] * 20
    assert not stimuli.columns.str.startswith("study_").any()
    assert balance.difference[balance.matched == 1].abs().max() < 0.25
    assert balance.difference["entropy"] > 1
    assert "20 controls were matched" in printed[-1]
    assert names["pupil"].relatedness < names["oak"].relatedness


def test_the_commands_that_are_not_run_have_the_flags_shown(command):
    blocks = re.findall(r"```console\n(.*?)```", "".join(MANUAL.values()), re.DOTALL)
    lines = re.findall(r"^(staticlookup|builder) ([\w-]+)(.*)", "".join(blocks).replace("\\\n", ""), re.MULTILINE)
    assert len(lines) > 10
    for program, name, rest in lines:
        assert set(re.findall(r"--[\w-]+", rest)) <= set(re.findall(r"--[\w-]+", command(program, name, "--help")))


def test_the_manual_names_only_methods_that_exist():
    used = set(re.findall(r"\btable\.([a-z_]+)", MANUAL["queries"] + MANUAL["text"]))
    from_gensim = set(re.findall(r"`([a-z_]+)`", MANUAL["queries"].partition("| Keys |")[2].partition("\n\n")[0]))
    assert len(used) > 10
    assert len(from_gensim) > 25
    assert used | from_gensim <= set(dir(staticlookup.Table))


def test_the_manual_lists_exactly_the_settings():
    section = MANUAL["recipes"].partition("## Settings")[2].partition("\n## ")[0]
    assert set(re.findall(r"^\| `(\w+)` \|", section, re.MULTILINE)) == set(staticlookup_builder.Recipe.model_fields)


def anchors(page):
    headings = re.findall(r"^#+ (.+)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize(
    "page", sorted([*ROOT.glob("*.md"), *ROOT.glob("[a-z]*/*.md")]), ids=lambda page: str(page.relative_to(ROOT))
)
def test_links_lead_to_files_and_headings(page):
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / name if name else page
        assert target.exists()
        assert not anchor or anchor in anchors(target)


def test_the_api_reference_is_what_the_docstrings_give():
    """Making the page fails on a public name with no docstring."""
    assert write_api_reference.PAGE.read_text(encoding="utf-8") == write_api_reference.page(), "run `make api`"
