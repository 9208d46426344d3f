import multiprocessing
import operator
import pickle
import subprocess
import sys
import tomllib
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import staticlookup
from staticlookup import InputError, TableError, UnknownKeyError


def test_acts_as_its_words(table, table_data):
    words = table_data.parts["words"]
    assert list(table) == list(table.words) == list(table.keys()) == words.keys
    np.testing.assert_array_equal(table["cat"], words.matrix[words.keys.index("cat")])
    assert table.get("zzz") is None
    assert table.levels == ("word", "sense", "concept", "synset")
    assert repr(table) == "<Table: 29 words, 12 senses, 2 concepts, 12 synsets in 32 dimensions>"
    assert repr(table.senses) == "<Vectors: 12 senses in 32 dimensions>"


@pytest.mark.parametrize("options", [{"dtype": "float16"}, {"dtype": "int8"}, {"dtype": "int8", "compact": True}])
def test_every_storage_gives_float32_and_the_same_answers(table, store, table_data, options):
    other = staticlookup.load(store(table_data, **options))
    results = [other["cat"], other.vectors, other.lookup("aquatic").vector, other.encode(["a cat"])]
    assert {array.dtype for array in results} == {np.dtype(np.float32)}
    assert [key for key, _ in other.most_similar("cat", topn=3)] == ["cats", "dog", "mouse"]
    assert other.senses_of("bank") == table.senses_of("bank")
    np.testing.assert_allclose(other.encode("the river bank"), table.encode("the river bank"), atol=0.01)


def test_callers_cannot_change_it(table):
    table["cat"][:] = 0
    table.about["knowledge"].clear()
    assert table["cat"].any()
    assert table.about["knowledge"]
    with pytest.raises(ValueError, match="read-only"):
        table.vectors[0] = 0


@pytest.mark.parametrize(("key", "first"), [("elephnat", "elephant"), ("Cat", "cat"), ("mice", "mouse")])
def test_a_missing_key_names_near_ones(table, key, first):
    with pytest.raises(UnknownKeyError, match=f"'{key}' is not in the table; did you mean '{first}'") as caught:
        table[key]
    assert pickle.loads(pickle.dumps(caught.value)).suggestions == caught.value.suggestions


def test_similarity_never_falls_back(table):
    with pytest.raises(KeyError, match="zzz"):
        table.similarity("cat", "zzz")


def test_a_missing_level_fails_only_on_use(store, table_data, imported):
    table = staticlookup.load(store(replace(table_data, parts={"synsets": table_data.parts["synsets"]})))
    assert table.levels == ("synset",)
    assert table.synsets.most_similar("saw.n.01")[0].key == "recover.v.06"
    for use in (lambda: table["cat"], lambda: table.words, lambda: table.encode("cat")):
        with pytest.raises(TableError, match="has no words; it holds synsets"):
            use()
    with pytest.raises(TableError, match="has no senses"):
        imported.senses_of("bank")


@pytest.mark.parametrize(
    ("method", "arguments", "message"),
    [
        ("most_similar", [np.full(32, np.nan)], "NaN"),
        ("most_similar", [np.ones(3)], r"shape \(3,\).*32 dimensions"),
        ("most_similar", [[0.5] * 32], "numpy vector"),
        ("most_similar", [[("cat", float("inf"))]], "weight"),
        ("most_similar", ["cat", 5.0], "found 5.0"),
        ("most_similar", ["cat", None, "5"], "topn"),
        ("most_similar_batch", ["cat"], "should be a list"),
        ("similarity_matrix", ["cat"], "should be a list"),
        ("lookup", [None], "should be a string"),
        ("senses_of", [None], "should be a string"),
        ("senses_of", ["bank", "x"], "unknown part of speech 'x'"),
        ("synset", [2121620], "should be a string"),
        ("disambiguate", ["bank", None], "should be a string"),
        ("encode", [["cat", float("nan")]], "position 1.*nan"),
    ],
)
def test_bad_arguments_are_named(table, method, arguments, message):
    with pytest.raises(InputError, match=message):
        getattr(table, method)(*arguments)


def test_threads_share_a_table(table, folder):
    def ask(source, i):
        return source.most_similar(i % 20, topn=3), source.encode([f"cat{i} on the ice cream {i}"] * 2).round(
            4
        ).tolist()

    fresh = staticlookup.load(folder)
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(ask, [fresh] * 300, range(300))) == [ask(table, i) for i in range(300)]


def test_goes_to_another_process_by_name(table):
    assert len(pickle.dumps(table)) < 500
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        assert pool.submit(operator.methodcaller("senses_of", "cat"), table).result() == table.senses_of("cat")
        assert pool.submit(list, table.senses).result() == list(table.senses)


def test_a_first_query_imports_nothing_slow(folder):
    script = f"""
import sys, staticlookup
table = staticlookup.load({str(folder)!r})
table.most_similar("cat"), table.lookup("Mice"), table.senses_of("bank"), table.get("zzz"), table.encode("a cat")
print(*sys.modules)
"""
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert not {"scipy", "typer", "huggingface_hub", "rapidfuzz", "torch", "nltk"}.intersection(loaded)


def test_the_export_list():
    results = {"Match", "Matches", "Neighbour", "ScoredSense", "Sense", "Synset", "Tag"}
    errors = {"InputError", "StaticLookupError", "TableError", "UnknownKeyError"}
    assert set(staticlookup.__all__) == {"Table", "Vectors", "Meaning", "load", "to_json", *results, *errors}


def test_the_digest_follows_the_keys_and_vectors_alone(table, table_data, store):
    def digest(**changes):
        return staticlookup.load(store(replace(table_data, **changes))).digest

    assert digest(about={}, extras={}) == table.digest
    words, synsets = table_data.parts["words"], table_data.parts["synsets"]
    changed = [
        {"words": replace(words, keys=["a", *words.keys[1:]])},
        {"words": replace(words, vectors=np.nextafter(words.matrix, 9))},
        {"synsets": replace(synsets, vectors=-synsets.matrix)},
    ]
    assert len({table.digest, *(digest(parts=table_data.parts | parts) for parts in changed)}) == 4


def test_the_version_is_the_projects(cli):
    stated = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text(encoding="utf-8"))
    assert staticlookup.__version__ == stated["project"]["version"] == cli("--version").out.strip()


def test_a_pickle_whose_table_has_moved_says_what_it_held(table, tmp_path):
    stored = pickle.dumps(table.save(tmp_path / "here"))
    (tmp_path / "here").rename(tmp_path / "there")
    with pytest.raises(TableError, match="a pickle holds only the path"):
        pickle.loads(stored)
