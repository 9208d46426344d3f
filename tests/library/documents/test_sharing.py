"""One index among threads, and one saved index among programs."""

import copy
import pickle
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from staticlookup import InputError
from staticlookup.documents import Index


def texts_of(index):
    return [index.text(i) for i in range(len(index))]


def assert_sound(index):
    for i, text in enumerate(texts_of(index)):
        hit = index.search(text, 1, mode="vector")[0]
        assert (hit.index, hit.source, hit.score) == (i, text, pytest.approx(1, abs=1e-5))


def test_threads_may_add_ask_and_save_at_once(random_table, random_texts, tmp_path):
    index, texts = Index((), random_table), random_texts(200)

    def work(start):
        own = texts[start : start + 5]
        index.add(own, sources=own)
        assert index.search(own[0], 1)[0].text == own[0]
        assert index.duplicates() == []
        clustered = sorted(i for cluster in index.clusters(2) for i in cluster.indices)
        assert clustered == list(range(len(clustered)))
        index.save(tmp_path)
        assert set(own) <= set(texts_of(Index.open(tmp_path, random_table)))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(0, 200, 5)))
    for each in (index, Index.open(tmp_path)):
        assert sorted(texts_of(each)) == sorted(texts)
        assert_sound(each)


@pytest.mark.parametrize("copied", [copy.copy, copy.deepcopy, lambda index: pickle.loads(pickle.dumps(index))])
def test_a_copy_is_an_index_of_its_own(table, copied):
    first = Index(["cat"], table, sources=["cat"])
    second = copied(first)
    first.add(["river"], sources=["river"])
    second.add(["money"], sources=["money"])
    assert (texts_of(first), texts_of(second)) == (["cat", "river"], ["cat", "money"])
    assert_sound(second)


def test_a_save_that_would_lose_anothers_texts_is_refused(table, tmp_path, monkeypatch):
    maker = Index(["cat"], table)
    maker.save(tmp_path)
    monkeypatch.chdir(tmp_path)
    first, second = Index.open(tmp_path), Index.open(".")
    second.save(tmp_path)  # which changes nothing
    first.add(["river"])
    second.add(["money"])
    first.save(tmp_path)
    for late in (second, maker):
        with pytest.raises(InputError, match=r"has changed since.*overwrite"):
            late.save(tmp_path)
    assert texts_of(Index.open(tmp_path)) == ["cat", "river"]
    second.save(tmp_path, overwrite=True)
    assert texts_of(Index.open(tmp_path)) == ["cat", "money"]
    assert [path.name for path in tmp_path.iterdir()] == ["index.sqlite"]


def test_every_save_that_succeeds_is_kept(random_table, random_texts, tmp_path):
    Index((), random_table).save(tmp_path)

    def add(text):
        while True:
            index = Index.open(tmp_path, random_table)
            index.add([text])
            with suppress(InputError):
                return index.save(tmp_path)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(add, random_texts(24)))
    assert sorted(texts_of(Index.open(tmp_path))) == sorted(random_texts(24))


def test_searches_see_whole_changes_while_other_threads_replace_and_remove(random_table, random_texts):
    texts = random_texts(60)
    index = Index(texts[:2], random_table, ids=["a", "b"], metadata=[{"turn": 0}] * 2, sources=texts[:2])

    def work(turn):
        own = texts[turn : turn + 3]
        index.add(own, ids=["a", "b", turn], metadata=[{"turn": turn}, {"turn": turn}, None], sources=own)
        hits = index.search("balbo", 100)
        assert all(hit.text == hit.source for hit in hits)
        assert len({hit.metadata["turn"] for hit in hits if hit.id in ("a", "b")}) == 1
        assert index.remove([turn]) == 1

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(57)))
    assert [index.id(i) for i in range(len(index))] == ["a", "b"]
