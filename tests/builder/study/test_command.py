import csv
import html
import json
import re
import shutil

import pytest
from typer.testing import CliRunner

from staticlookup import InputError
from staticlookup_builder.cli import app
from tests.builder.samples import overridden
from tests.builder.study.conftest import MODEL

pytestmark = pytest.mark.model


@pytest.fixture
def study(files, tmp_path):
    def run(*flags, out=tmp_path / "out", task=files / "pairs.csv", corpus=files / "corpus.txt"):
        usual = ["--model", MODEL, "--task", task, "--levels", "word", "--layers", "1", "--contexts", "2"]
        usual += ["--corpus", corpus] if corpus else []
        return (
            CliRunner()
            .invoke(app, list(map(str, ["study", out, *overridden(usual, flags)])), catch_exceptions=False)
            .stdout
        )

    return run


@pytest.fixture(scope="module")
def saved(findings, files):
    """The command finds the passes of `findings` in their work folder."""
    flags = ["--recipe", "thesis", "--model", MODEL, "--corpus", files / "corpus.txt", "--task", files / "pairs.csv"]
    flags += [
        "--contexts",
        12,
        "--precision",
        "fp32",
        "--layers",
        "0,1,2",
        "--windows",
        "0,2",
        "--work",
        files / "work",
    ]
    flags += ["--levels", "word,sense,concept,synset", "--set", "semcor=false"]
    CliRunner().invoke(app, list(map(str, ["study", files / "out", *flags])), catch_exceptions=False)
    return files / "out"


def test_the_report_has_every_study_and_the_files_agree(findings, saved):
    assert re.findall("<h2>(.*)</h2>", (saved / "report.html").read_text(encoding="utf-8")) == [
        "Summary", "By layer", "By number of contexts", "By context length", "By subword pooling", "By aggregation",
        "By level", "By frequency", "All-but-the-top", "Layer against layer", "Model against people", "Coverage",
        "Self-similarity", "Intra-sentence similarity", "Maximum explainable variance",
    ]  # fmt: skip
    stored = json.loads((saved / "results.json").read_text(), parse_constant=pytest.fail)
    assert [(task["covered"], task["total"]) for task in stored["about"]["tasks"].values()] == [(55, 66)]
    with (saved / "results.csv").open(encoding="utf-8-sig", newline="") as file:
        scores = [float(row["score"]) if row["score"] else None for row in csv.DictReader(file)]
    assert scores == [row["score"] for row in stored["results"]]

    [scored] = findings.scored
    pooled = {r["variant"]: r for r in stored["results"] if r["study"] == "pooling" and r["layer"] == scored.best}
    assert pooled["max"]["difference"] == pytest.approx(pooled["max"]["score"] - pooled["mean"]["score"], abs=1e-4)
    assert sum(curve.cases for curve in scored.comparisons["frequency"]) == 55


def test_one_context_at_one_layer_with_hostile_words(study, tmp_path):
    word = "<script>alert(1)</script>"
    (tmp_path / "=1.csv").write_text(f"cat;dog;7,5\ncat;car;2\nbank;money;8\ndog;river;1\n{word};cat;3\n\u200b;cat;1")
    printed = study("--contexts", "1", "--windows", "none", task=tmp_path / "=1.csv")
    assert "4 of 6" in printed
    page = (tmp_path / "out" / "report.html").read_text(encoding="utf-8")
    assert html.escape(word) in page
    assert "<script" not in page
    assert "Self-similarity" not in page


def test_a_dry_run_writes_no_results(study, tmp_path):
    assert re.match(r"tokens: [\d,]+ \(contexts \d+, ±0 words \d+, ±2 words \d+, ±5 words \d+\)", study("--dry-run"))
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--layers", "1-3"], "--layers '1-3': expected whole numbers"),
        (["--layers", "7"], "layer 7 is out of range"),
        (["--windows", "-1"], "0 to 200 words"),
        (["--windows", "5", "--set", "context=window", "--set", "window=3"], "no shorter than the contexts"),
        (["--contexts", "0"], "--contexts of 1 or more"),
        (["--task", "simlx"], "did you mean simlex"),
    ],
)
def test_bad_flags(study, flags, message):
    with pytest.raises(InputError, match=message):
        study(*flags)


@pytest.mark.parametrize(
    ("text", "message"), [("Nothing rated is here.", "holds none of the rated words"), ("A cat and a dog.", "1 of 66")]
)
def test_a_corpus_without_the_words(study, tmp_path, text, message):
    (tmp_path / "corpus.txt").write_text(text)
    with pytest.raises(InputError, match=message):
        study(corpus=tmp_path / "corpus.txt")


def test_other_files_are_never_overwritten(study, files, tmp_path):
    with pytest.raises(InputError, match="something other than a study's results"):
        study(out=files)
    with pytest.raises(InputError, match="outside each other"):
        study("--work", tmp_path / "out" / "work")


@pytest.mark.parametrize("name", ["report.html", "results.json", "results.csv"])
def test_only_a_studys_own_results_are_replaced(study, saved, tmp_path, name):
    shutil.copytree(saved, tmp_path / "out")
    assert study("--dry-run")
    (tmp_path / "out" / name).write_text("cat,dog,1\n")
    with pytest.raises(InputError, match=f"{name} exists and is not an earlier output"):
        study("--dry-run")
    assert study("--dry-run", "--overwrite")
    with pytest.raises(InputError, match="an input"):
        study("--overwrite", task=tmp_path / "out" / name)
