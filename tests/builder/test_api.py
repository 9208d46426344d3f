import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import staticlookup
from staticlookup import InputError
from staticlookup_builder import Recipe, build, compact, extend
from staticlookup_builder.lexicon.wordnet import find_wordnet
from tests.builder.samples import MINILM, SENTENCES, WORDS
from tests.tables import manifest_of

pytestmark = pytest.mark.model

QUICK = {"model": MINILM, "levels": ["word"], "layers": [1], "pieces": 50}
FOX = "A quick fox slipped under the fence at dawn."


def test_texts_and_words_in_memory_give_the_table_that_their_files_give(sample_table, tmp_path):
    texts = iter(["\r\n".join(SENTENCES[:3]), "", *SENTENCES[3:]])
    table = build(tmp_path / "out", texts=texts, vocab=[*WORDS, " bank ", ""], model=MINILM, pieces=300, semcor=False)
    from_files = staticlookup.load(sample_table)
    for level in ("words", "senses", "concepts", "synsets"):
        assert list(getattr(table, level)) == list(getattr(from_files, level))
        np.testing.assert_allclose(getattr(table, level).vectors, getattr(from_files, level).vectors, atol=1e-4)
    assert table.get_vecattr("bank", "count") == from_files.get_vecattr("bank", "count") == 7
    assert [file["name"] for file in table.about["corpus"]] == ["(in memory)"]


def test_a_recipe_paths_and_texts_combine(tmp_path, contexts_of):
    (tmp_path / "a.txt").write_text(SENTENCES[0])
    recipe = Recipe(corpus=tmp_path / "a.txt", vocab=np.array(["bank", "fox"]), contexts=1, **QUICK)
    table = build(tmp_path / "out", recipe, texts=[FOX, SENTENCES[1] + " \ud83d"], contexts=5, work=tmp_path / "w")
    assert [table.lookup(word).count for word in ("bank", "fox")] == [2, 1]
    assert len(contexts_of("fox", tmp_path / "out", tmp_path / "w")) == 1


def test_extend_and_compact_take_an_open_table(sample_table, tmp_path):
    table = staticlookup.load(sample_table)
    larger = extend(table, tmp_path / "larger", words=["fox", "cat"], texts=[FOX], levels="word")
    assert (list(larger), larger.lookup("fox").count) == ([*table, "fox"], 1)
    small = compact(larger, tmp_path / "small", dimensions=8)
    assert (small.vector_size, small.most_similar("car")[0].key) == (8, "truck")


@pytest.mark.parametrize("shared", [True, False])
def test_extending_keeps_the_contexts_of_both_tables(tmp_path, contexts_of, shared):
    texts, work = [*SENTENCES, FOX], tmp_path / "a.work" if shared else None
    build(tmp_path / "a", texts=texts, vocab=["cat", "dog"], **QUICK)
    extend(tmp_path / "a", tmp_path / "b", ["fox"], texts=texts, work=work)
    assert contexts_of("cat", tmp_path / "a") == contexts_of("cat", tmp_path / "b", work) != {}
    assert list(contexts_of("fox", tmp_path / "b", work)) == [FOX]


def test_builds_that_share_their_work_keep_their_own_contexts(tmp_path, contexts_of):
    for word in ("cat", "dog"):
        build(tmp_path / word, texts=SENTENCES, vocab=[word], work=tmp_path / "work", **QUICK)
    assert all(contexts_of(word, tmp_path / word, tmp_path / "work") for word in ("cat", "dog"))


@pytest.mark.parametrize("pattern", ["c", "c/*", "c/**/*"])
def test_tables_work_folders_and_system_files_are_never_corpus(tmp_path, contexts_of, pattern):
    (tmp_path / "c").mkdir()
    (tmp_path / "c" / "a.txt").write_text("\n".join(SENTENCES))
    settings = {"corpus": tmp_path / pattern, "vocab": ["cat", "dog"], **QUICK}
    first = build(tmp_path / "c" / "out", **settings)
    for folder in ("c", "c/out", "c/out.work", "c/out.work/builder-store"):
        for name in ("Thumbs.db", ".DS_Store"):
            (tmp_path / folder / name).write_bytes(b"\0\xff")
    assert build(tmp_path / "c" / "out", **settings).about == first.about
    assert build(tmp_path / "c" / "other", **settings).about == first.about
    assert contexts_of("cat", tmp_path / "c" / "out")


def test_steps_use_the_recipes_wordnet(tmp_path, monkeypatch):
    folder = find_wordnet()
    monkeypatch.setenv("WNSEARCHDIR", str(tmp_path / "nowhere"))
    settings = {"vocab": ["car", "automobile", "motor vehicle"], "contexts": 0, "steps": ["retrofit", "hypernyms"]}
    with pytest.raises(InputError, match="no WordNet"):
        build(tmp_path / "out", **settings, **QUICK)
    table = build(tmp_path / "out", wordnet=folder, **settings, **QUICK)
    assert [step["findings"]["wordnet"] for step in table.about["steps"]] == ["3.0", "3.0"]


def test_extend_loads_the_revision_that_built_the_table(sample_table, tmp_path, monkeypatch):
    """The model's branch has moved on, in a cache that is all there is of the Hub."""
    from huggingface_hub import constants

    built_with = staticlookup.load(sample_table).about["model"]["revision"]
    name = f"models--{MINILM.replace('/', '--')}"
    for revision in (built_with, newer := "f" * 40):
        snapshot = Path(constants.HF_HUB_CACHE, name, "snapshots", built_with)
        shutil.copytree(
            snapshot, tmp_path / name / "snapshots" / revision, copy_function=lambda a, b: Path(b).symlink_to(a)
        )
    (tmp_path / name / "refs").mkdir()
    (tmp_path / name / "refs" / "main").write_text(newer)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    for named in ({}, {"model": MINILM}):
        table = extend(sample_table, tmp_path / "out", ["fox"], levels="word", **named)
        assert table.about["steps"][-1]["settings"]["model"]["revision"] == built_with
    with pytest.raises(InputError, match="must be learned"):
        extend(sample_table, tmp_path / "out", ["fox"], levels="word", revision="main")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"texts": "one text"}, "a list or one column of strings, found a str"),
        ({"texts": {"text": ["a"]}}, "found a dict"),
        ({"texts": ["a", float("nan")]}, "at position 1, found nan"),
        ({"texts": ["", " "]}, r"corpus \(in memory\) is empty"),
        ({"texts": ["a"], "contxts": 3}, "unknown recipe key 'contxts'; did you mean 'contexts'"),
        ({"texts": ["a"], "contexts": -1}, "contexts = -1"),
        ({"texts": ["a"], "vocab": []}, "the vocabulary is empty"),
        ({"texts": ["a"], "vocab": ["a", None]}, r"vocab = \['a', None\]"),
        ({"texts": ["a"], "vocab": ["a" * 201]}, "up to 200 characters"),
        ({"texts": ["a"], "vocab": "kubelet"}, "cannot read kubelet"),
        ({"texts": ["a"], "device": "gpu"}, "choose one of auto, cpu, cuda, mps"),
        ({}, "no corpus.*texts="),
    ],
)
def test_bad_arguments_are_refused_before_anything_is_written(tmp_path, arguments, message):
    with pytest.raises(InputError, match=message):
        build(tmp_path / "out", levels="word", **arguments)
    assert not list(tmp_path.iterdir())


def test_importing_is_light():
    script = "import sys, staticlookup_builder as b; print(*sys.modules); b.Recipe(), b.build; print(*sys.modules)"
    bare, used = subprocess.check_output([sys.executable, "-c", script], text=True).splitlines()
    assert not {"numpy", "pydantic"} & set(bare.split())
    assert not {"torch", "transformers", "scipy"} & set(used.split())


@pytest.mark.parametrize(
    "script",
    [
        "from staticlookup_builder import cli; cli.app(['build', '--help'], standalone_mode=False)",
        "from staticlookup_builder.corpus import counting, sampling",
    ],
    ids=["help", "scanning"],
)
def test_help_and_the_processes_that_scan_need_no_torch(script):
    printed = subprocess.check_output([sys.executable, "-c", f"import sys; {script}; print(*sys.modules)"], text=True)
    assert not {"torch", "transformers", "onnxruntime"} & set(printed.split())


def test_a_script_needs_no_main_guard_for_the_workers(tmp_path):
    (tmp_path / "script.py").write_text(
        "from staticlookup_builder.runtime.processes import child_processes\n"
        "print('started')\n"
        "with child_processes(1) as submit:\n"
        "    print(submit(abs, -3).result())\n"
    )
    assert subprocess.check_output([sys.executable, tmp_path / "script.py"], text=True).split() == ["started", "3"]


@pytest.mark.parametrize("names", [False, True])
def test_a_build_that_drops_capitals_says_how_to_keep_them(tmp_path, capsys, names):
    table = build(tmp_path / "de", texts=["Der Hund schläft heute im großen Haus."], names=names, **QUICK)
    assert ("Hund" in list(table)) == names
    assert ("names=true" in capsys.readouterr().err) != names


def test_a_4_bit_table_can_be_extended_and_refined(builder, sample_table, tmp_path):
    small = compact(sample_table, tmp_path / "small", dimensions=256, dtype="int4")
    wide = compact(sample_table, tmp_path / "wide", dimensions=256)
    np.testing.assert_allclose(small.similarity_matrix(WORDS), wide.similarity_matrix(WORDS), atol=0.03)
    larger = extend(small, tmp_path / "larger", ["kitten"], levels="word")
    np.testing.assert_allclose(larger[WORDS], small[WORDS], rtol=1e-5)
    assert larger.most_similar("kitten")[0].key == "cat"
    assert builder("refine", tmp_path / "small", tmp_path / "narrow", "--step", "pca:4") is None
    assert manifest_of(tmp_path / "narrow")["dtype"] == "int8"
