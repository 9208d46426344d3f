"""Stored lists of neighbours give the answers of exact search, and only for the rows that they were made for."""

import gzip
import shutil
from pathlib import Path

import numpy as np
import pytest

import staticlookup
from staticlookup import TableError
from staticlookup_builder.refine import refine_table
from staticlookup_builder.release.stages import neighbours
from tests.library.search.reference import lifelike
from tests.tables import Part, TableData, alter_tensors, manifest_of, rotation, verify, write_table

LISTS = "words.search.lists.safetensors"
BUNDLED = Path(staticlookup.__file__).parent / "_bundled"
KEYS = [f"w{i}" for i in range(300)]


def with_lists(folder, count=300, **options):
    rows = lifelike(300, 64, seed=0) @ rotation(64)
    rows[[90, 200]], rows[4] = rows[7], 0
    words = Part(KEYS, rows, {"minor": (np.arange(300) % 50 == 49).astype(np.uint8)}).select(range(count))
    write_table(folder / "plain", TableData({"words": words}), **options)
    neighbours(folder / "listed", folder / "plain")
    return folder / "listed"


@pytest.fixture(params=["float32", "int4"])
def listed(request, tmp_path):
    return with_lists(tmp_path, dtype=request.param, compact=request.param == "int4")


def agrees_with_exact_search(table, keys=KEYS, **options):
    return all(table.most_similar(key, **options) == table.most_similar(key, exact=True, **options) for key in keys)


@pytest.mark.parametrize("topn", [1, 10, 23, 24, 400])
def test_lists_change_no_answer(listed, topn):
    table = staticlookup.load(listed)
    assert table.digest == staticlookup.load(listed.with_name("plain")).digest
    assert agrees_with_exact_search(table, [*KEYS[:12], *KEYS[40::10], "w49", "w299"], topn=topn)
    verify(listed)


def test_a_word_needs_no_search_and_a_batch_searches_for_the_rest(listed, monkeypatch):
    table = staticlookup.load(listed)
    queries = ["w1", ["w1", "w2"], "w299", 3, table["w5"]]
    keys = [list(dict(table.most_similar(query, exact=True))) for query in queries]
    assert [list(dict(answer)) for answer in table.most_similar_batch(queries)] == keys
    assert list(dict(table.most_similar(negative="w1"))) == list(dict(table.most_similar(-table["w1"])))
    monkeypatch.delattr("staticlookup._lookup.searcher.Searcher.nearest")
    assert list(dict(table.most_similar("w1"))) == keys[0]


@pytest.mark.parametrize("count", [1, 3])
def test_a_table_of_a_few_words(tmp_path, count):
    assert agrees_with_exact_search(staticlookup.load(with_lists(tmp_path, count)), KEYS[:count], topn=2)


def test_a_table_that_is_made_from_it_has_none(listed, tmp_path):
    staticlookup.load(listed).save(tmp_path / "saved", words=KEYS[::2])
    refine_table(listed, tmp_path / "refined", ["pca:8"])
    assert not any(LISTS in manifest_of(tmp_path / name)["files"] for name in ("saved", "refined"))


def test_they_are_not_used_once_the_rows_are_edited(listed):
    alter_tensors(listed / "words.safetensors", lambda tensors: tensors.update(vectors=tensors["vectors"][::-1].copy()))
    assert agrees_with_exact_search(staticlookup.load(listed), KEYS[:20])


def test_stored_roots_change_no_answer(tmp_path):
    bundled = staticlookup.load()
    stems = ("yog", "aeropl", "airpl", "maneuv", "manoeuv", "compet", "fantas", "phantas", "mouse", "mice", "colo")
    words = [key for key in bundled if key.lower().startswith(stems)]
    plain = bundled.save(tmp_path / "plain", words=words)
    neighbours(tmp_path / "listed", tmp_path / "plain")
    listed = staticlookup.load(tmp_path / "listed")
    assert {"yogurt", "yoghurt"} <= set(dict(listed.most_similar("yogurts")))
    assert not {"yogurt", "yoghurt"} & set(dict(listed.most_similar("yogurts", exclude_variants=True)))
    for query in (*words, *map(list, zip(words[::9], words[5::9], strict=False))):
        assert listed.most_similar(query, exclude_variants=True) == plain.most_similar(query, exclude_variants=True)


def test_the_bundled_roots_follow_todays_rules(tmp_path):
    """After a change to the rules, make the release's stage `listed` again."""
    bundled = staticlookup.load()
    plain = shutil.copytree(BUNDLED, tmp_path / "plain")
    alter_tensors(plain / LISTS, lambda tensors: tensors.pop("roots"))
    words = bundled.index_to_key[:60_000:300]
    answers = (table.most_similar_batch(words, exclude_variants=True) for table in (bundled, staticlookup.load(plain)))
    assert next(answers) == next(answers)


@pytest.mark.parametrize("roots", [b"no gzip", gzip.compress(b"\n" * 299)], ids=["noise", "too few"])
def test_damaged_roots_are_named(listed, roots):
    alter_tensors(listed / LISTS, lambda tensors: tensors.update(roots=np.frombuffer(roots, np.uint8)))
    with pytest.raises(TableError, match=f"{LISTS} is damaged"):
        staticlookup.load(listed).most_similar("w1", exclude_variants=True)


@pytest.mark.parametrize("change", [np.ravel, np.zeros_like, lambda lists: lists + 300, np.float32])
def test_damaged_lists_are_named(listed, tmp_path, change):
    folder = shutil.copytree(listed, tmp_path / "copy")
    alter_tensors(folder / LISTS, lambda tensors: tensors.update(lists=change(tensors["lists"])))
    with pytest.raises(TableError, match=f"{LISTS} is damaged"):
        staticlookup.load(folder).most_similar("w1")
