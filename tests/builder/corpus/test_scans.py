import itertools
import random
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from staticlookup import InputError
from staticlookup_builder.corpus import counting, sampling, stream
from staticlookup_builder.corpus.sampling import Sampler, Target
from staticlookup_builder.corpus.stream import Corpus
from staticlookup_builder.recipe import Recipe
from staticlookup_builder.runtime.processes import Scanners

COMMON = ["cat", "Cat", "dog", "old", "New", "York", "жук", "the", "{{x}}"]


@pytest.fixture
def scanners():
    with ThreadPoolExecutor(3) as threads:
        yield Scanners(3, threads.submit)


def random_corpus(folder, seed, sizes=(200,) * 7):
    chooser = random.Random(seed)
    words = COMMON * 30 + [f"rare{i}" for i in range(400)]
    lines = [" ".join(chooser.choices(words, k=chooser.randint(2, 9))) + "." for _ in range(500)]
    for number, most in enumerate(sizes):
        (folder / str(number)).write_text(
            "\n".join(chooser.sample(lines, chooser.randint(most // 2, most))), encoding="utf-8"
        )
    return Corpus(Recipe(corpus=str(folder)), None)


@pytest.mark.parametrize("seed", range(3))
def test_counts_are_those_of_one_process_even_when_words_are_forgotten(tmp_path, seed, scanners, monkeypatch):
    corpus = random_corpus(tmp_path, seed)
    monkeypatch.setattr(stream, "_PASSAGE_CHARS", 300)
    exact = counting.count_corpus(corpus, 5, True, True, None)
    monkeypatch.setattr(counting, "_MIN_WORDS_TRACKED", 60)
    alone, spread = (counting.count_corpus(corpus, 5, True, True, each) for each in (None, scanners))
    assert [list(counts.items()) for counts in spread] == [list(counts.items()) for counts in alone]
    assert all(len(kept) <= 60 < len(every) for kept, every in zip(alone, exact, strict=True))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("sizes", [(200, 0, 50, 200, 100, 200, 1), (500,), (20, 500, 20)])
@pytest.mark.parametrize("part_size", [500, 1 << 30])
def test_the_parts_samples_merge_to_that_of_the_whole(tmp_path, seed, sizes, part_size, scanners, monkeypatch, capsys):
    corpus = random_corpus(tmp_path, seed, sizes)
    monkeypatch.setattr(stream, "_PART_SIZE", part_size)
    monkeypatch.setattr(sampling, "_MIN_PENDING", 5)
    targets = [Target(("cat",), 9), Target(("old", "old dog", "жук"), 40), Target(("rare7",), 99), Target(("the",), 0)]
    alone, spread = (sampling.sample_corpus(corpus, Sampler(targets, seed, (4, 7)), each) for each in (None, scanners))
    for name, tensor in alone.to_tensors().items():
        np.testing.assert_array_equal(spread.to_tensors()[name], tensor, strict=True)
    first, second = (line for line in capsys.readouterr().err.splitlines() if "wiki markup" in line)
    assert first == second


def test_one_large_file_is_shared_out_and_its_bytes_are_told_once(tmp_path, monkeypatch):
    whole, told = random_corpus(tmp_path, 0, (20, 500, 20)).whole, []
    monkeypatch.setattr(stream, "_PART_SIZE", 1000)
    parts = list(whole.divided(2, told.append))
    assert sorted(file.path.name for each in parts for file in each.files) == ["0", "2"]
    assert max(each.size for each in parts) < whole.size / 5
    assert sum(told) == whole.files[1].size


def test_a_slow_item_holds_up_no_other(scanners):
    released = threading.Event()
    results = scanners.as_finished(lambda item: item or released.wait(20), [0, *range(2, 30)])
    assert sorted(itertools.islice(results, 28)) == list(range(2, 30))
    released.set()
    assert list(results) == [True]


def test_a_file_that_a_worker_lacks_is_named(tmp_path, scanners):
    corpus = random_corpus(tmp_path, 0)
    corpus.whole.files[2].path.unlink()
    with pytest.raises(InputError, match="2 is gone; on a cluster"):
        sampling.sample_corpus(corpus, Sampler([Target(("cat",), 1)], 0, (0, 9)), scanners)
