import numpy as np
import pytest

from staticlookup_builder.corpus import sampling
from staticlookup_builder.corpus.sampling import Picks, Reservoir, Texts


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("shift", [0, 57], ids=["priorities differ in their last bits", "in their first"])
def test_it_keeps_what_sorting_everything_would(seed, shift, monkeypatch):
    monkeypatch.setattr(sampling, "_MIN_PENDING", 8)
    rng = np.random.default_rng(seed)
    quotas, offered = rng.integers(0, 6, 7), []
    kept = Reservoir(quotas)
    for _ in range(40):
        priorities = rng.integers(0, 100, 3).astype(np.uint64) << np.uint64(shift)
        # A context has the same matches each time that it comes.
        rows = [(target, key, start, end) for key in priorities.tolist() for target, start, end in matches(key, shift)]
        offered += rows
        picks = Picks.of(*np.array(rows, np.uint64).T)
        texts = Texts(priorities, np.array(list(map(str, priorities)), object))
        kept.add(picks.select(picks.priority < kept.limits[picks.target]), texts)

    firsts = sorted({row[:2]: row for row in sorted(offered, reverse=True)}.values())
    expected = [
        row for target, quota in enumerate(quotas) for row in [each for each in firsts if each[0] == target][:quota]
    ]
    found = kept.best()
    assert list(zip(*(column.tolist() for column in found.picks), strict=True)) == expected
    assert found.texts.text.tolist() == [str(key) for key in sorted({row[1] for row in expected})]


def matches(priority, shift):
    return np.random.default_rng(priority >> shift).integers(0, [7, 2, 3], (6, 3)).tolist()
