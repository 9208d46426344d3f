import hashlib
import json
import re
import subprocess
import sys

import numpy as np
import pytest
from typer.testing import CliRunner

import staticlookup
from staticlookup import InputError
from staticlookup_builder.cli import app
from staticlookup_builder.refine import Outline, check_steps, parse_steps, refine_table
from staticlookup_builder.refine.chain import STEPS
from tests.builder.refine.tables import refined, unit, words, write_lines
from tests.tables import Part, TableData, cloud, rotation, table_of, write_table

WIDTH = 12


@pytest.fixture
def levels():
    """Every part and extra repeats the last word rows, so that any step must leave them equal to those."""
    vectors = cloud(300, WIDTH).astype(np.float16).astype(np.float32)
    last = vectors[-5:]
    parts = {
        "words": Part([f"w{i}" for i in range(300)], vectors, {"count": np.arange(300)}),
        "senses": Part([f"a%1:0{i}:00::" for i in range(5)], last, texts={"synset": [f"a.n.0{i}" for i in range(5)]}),
        "concepts": Part([f"a.n.0{i}" for i in range(5)], last),
        "synsets": Part([f"a.n.0{i}" for i in range(5)], last),
        "pieces": Part(list("abcde"), last),
        "forms": Part(["w1s"], None, texts={"lemmas": ["n:w1"]}),
    }
    extras = {
        "transform": {"mean.alone": vectors[0], "matrix": rotation(WIDTH), "shift": vectors[1]},
        "contexts": {"vectors": last.astype(np.float16), "words": np.arange(295, 300)},
        "sentences": {"vectors": last.astype(np.float16), "text": np.frombuffer(b"a\nb\nc\nd\ne\n", np.uint8)},
    }
    return TableData(parts, {"knowledge": ["wordnet-glosses"]}, extras)


@pytest.fixture
def source(tmp_path, levels):
    write_table(tmp_path / "source", levels)
    return tmp_path / "source"


@pytest.fixture
def fill(tmp_path):
    """Puts the paths of real inputs into a written step."""
    random = np.random.default_rng(0)
    names = [f"w{i}" for i in range(60)]
    rated = [(a, b, random.random()) for a in names for b in names if a < b]
    write_table(tmp_path / "other", table_of(cloud(300, 16, seed=5)))
    paths = {
        "pairs": write_lines(tmp_path / "pairs.tsv", zip(names[:30], names[30:], strict=True)),
        "rated": write_lines(tmp_path / "rated.tsv", rated),
        "norms": write_lines(tmp_path / "norms.tsv", [(name, *random.random(3)) for name in names]),
        "other": tmp_path / "other",
    }
    return lambda spec: spec.format(**paths)


AFFINE = ["abtt", "standardise", "whiten", "spectrum:2", "pca:5", "raunak", "align:{other}", "static-anchors:{other}"]
NOT_AFFINE = [
    "clusters:3",
    "retrofit:{pairs}",
    "retrofit:{pairs},post=linear",
    "hypernyms:hypernyms={pairs},post=network",
    "counter-fit:antonyms={pairs},rho=0,post=linear",
    "attract-repel:synonyms={pairs}",
    "glen:hypernyms={pairs},epochs=1",
    "ridge:{norms}",
    "siamese:{rated},epochs=1,neurons=10,dimensions=4,holdout=0.2",
]


@pytest.mark.parametrize("spec", AFFINE + NOT_AFFINE)
def test_every_level_and_extra_stays_in_one_space(spec, levels, fill, tmp_path):
    before = words(levels).copy()
    result = refined(levels, fill(spec))
    last = words(result)[-5:]
    for name in ("senses", "concepts", "synsets", "pieces"):
        np.testing.assert_allclose(result.parts[name].matrix, last, atol=1e-4)
    for name in ("contexts", "sentences"):
        assert result.extras[name]["vectors"].dtype == np.float16
        np.testing.assert_allclose(result.extras[name]["vectors"], last, atol=1e-2, rtol=1e-2)
    width = check_steps(parse_steps([fill(spec)]), Outline.of(levels))
    assert result.extras["transform"]["matrix"].shape == (WIDTH, width) == (WIDTH, last.shape[1])
    assert result.about["steps"][-1]["affine"] == (spec in AFFINE)
    assert set(result.about["steps"][-1]["settings"]) == set(STEPS[spec.partition(":")[0]].model_fields)
    assert str(tmp_path) not in json.dumps(result.about, allow_nan=False)
    np.testing.assert_array_equal(words(levels), before)


def replayed(before, after):
    """The word rows by way of the transform: back to what the build blended, then forward by the new map."""
    old, new = before.extras["transform"], after.extras["transform"]
    return (words(before) - old["shift"]) @ old["matrix"].T @ new["matrix"] + new["shift"]


def test_the_transform_repeats_a_chain_of_affine_steps(levels):
    result = refined(levels, "standardise", "abtt:2", "pca:6", "spectrum:0.5")
    np.testing.assert_allclose(replayed(levels, result), words(result), atol=1e-3)
    np.testing.assert_array_equal(result.extras["transform"]["mean.alone"], words(levels)[0])


def test_the_transform_comes_close_to_a_step_that_is_not_affine(levels, fill):
    result = refined(levels, fill("ridge:{norms}"), "abtt:0")
    assert np.vecdot(unit(replayed(levels, result)), unit(words(result))).mean() > 0.9


def test_the_command_writes_a_table_that_records_its_steps(source, tmp_path, fill):
    contents = {path: path.read_bytes() for path in source.iterdir()}
    arguments = ["refine", str(source), str(tmp_path / "out"), "--step", fill("retrofit:{pairs}"), "--step", "PCA:4"]
    run = CliRunner().invoke(app, arguments)
    assert run.exit_code == 0
    assert "retrofit: unknown keys 0, synonyms 30" in run.output
    table = staticlookup.load(tmp_path / "out")
    assert table["w7"].shape == table.synsets["a.n.01"].shape == (4,)
    assert table.lookup("w7").count == 7
    about = table.about
    assert about["knowledge"] == ["wordnet-glosses", "pair-files"]
    assert [(step["name"], step["knowledge"]) for step in about["steps"]] == [("retrofit", ["pair-files"]), ("pca", [])]
    checksum = hashlib.sha256((tmp_path / "pairs.tsv").read_bytes()).hexdigest()
    assert about["steps"][0]["settings"]["synonyms"] == {"name": "pairs.tsv", "sha256": checksum}
    assert {path: path.read_bytes() for path in source.iterdir()} == contents


def test_a_table_of_unknown_origin_is_not_declared_free_of_outside_knowledge():
    assert "knowledge" not in refined(table_of(cloud(30, 4)), "abtt").about


def test_a_second_run_adds_to_the_record_and_keeps_the_storage(tmp_path, levels):
    write_table(tmp_path / "a", levels, dtype="int8", compact=True)
    first = refine_table(tmp_path / "a", tmp_path / "b", ["abtt"])
    second = refine_table(tmp_path / "b", tmp_path / "c", ["whiten"], dtype="float16")
    assert (first.dtype, first.compact, second.dtype) == ("int8", True, "float16")
    assert [step["name"] for step in second.about["steps"]] == ["abtt", "whiten"]


@pytest.mark.parametrize("out", ["source", "source/../source", "source/inner", "link"])
def test_the_source_is_never_the_destination(out, source, tmp_path):
    (tmp_path / "link").symlink_to(source)
    with pytest.raises(InputError, match="the source is never changed"):
        refine_table(source, tmp_path / out, ["abtt"])


@pytest.mark.parametrize(
    ("specs", "message"),
    [
        (["abt"], "did you mean 'abtt'?"),
        (["abtt:-1"], "step abtt: components=-1: it should be greater than or equal to 0"),
        (["abtt:many"], "components=many: it should be a valid integer"),
        (["abtt:12"], "cannot remove 12 components: the vectors have 12"),
        (["pca:4", "abtt:4"], "cannot remove 4 components: the vectors have 4"),
        (["pca:13"], "cannot keep 13 dimensions"),
        (["pca"], "it needs the setting dimensions"),
        (["raunak:11"], "cannot keep 11 dimensions after removing 2"),
        (["spectrum:nan"], "power=nan"),
        (["abtt:dims=3"], "it has no setting 'dims'; its settings are level, components"),
        (["abtt:2,components=3"], "components is given twice"),
        (["abtt:components="], "components has no value"),
        (["standardise:3"], "expected SETTING=VALUE, found '3'"),
        (["clusters:100"], "it needs at least 400 words, and the table has 300"),
        (["retrofit:absent.tsv"], "synonyms=absent.tsv: there is no such file"),
        (["retrofit:none"], "nothing to do"),
        (["retrofit:without=simlx"], "one of simlex, ws353"),
        (["lear:hypernyms=none"], "it needs hypernyms"),
        (["align:./absent"], "absent"),
        (["siamese:{rated},loss=hinge"], "loss=hinge: it should be 'mse', 'mae' or 'contrastive'"),
    ],
)
def test_an_impossible_chain_is_refused_before_any_work(specs, message, source, tmp_path, fill):
    lines = []
    with pytest.raises(InputError, match=re.escape(message)):
        refine_table(source, tmp_path / "out", ["standardise", *map(fill, specs)], report=lines.append)
    assert not lines
    assert not (tmp_path / "out").exists()


def test_a_chain_is_checked_against_a_table_that_is_yet_to_be_built():
    planned = Outline(384, {"words": None})
    assert check_steps(parse_steps(["abtt", "raunak"]), planned) == 192
    with pytest.raises(InputError, match="keep_sentences=true"):
        check_steps(parse_steps(["distil"]), planned)
    with pytest.raises(InputError, match="needs the table's synsets"):
        check_steps(parse_steps(["abtt:level=synset"]), planned)


def test_a_file_name_may_hold_commas_and_colons(tmp_path):
    path = write_lines(tmp_path / "a,b:c.tsv", [("x", "y")])
    [step] = parse_steps([f"retrofit:synonyms={path}, weight=2"])
    assert (step.synonyms, step.weight) == (path, 2)


def test_the_help_names_every_step():
    assert set(STEPS) <= set(re.findall(r"[\w-]+", CliRunner().invoke(app, ["refine", "--help"]).output))


def test_parsing_imports_no_torch():
    code = "import sys, staticlookup_builder.refine as r; r.parse_steps(['abtt']); sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
