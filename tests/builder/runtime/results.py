import numpy as np

import staticlookup

SHARD_CHARS = 700


def stored(table):
    """The files of a table's work folder, with the times they were written."""
    return {path.name: path.stat().st_mtime_ns for path in table.parent.glob(f"{table.name}.work/*/[!.]*")}


def assert_same_table(found, expected):
    assert stored(found).keys() == stored(expected).keys()
    found, expected = staticlookup.load(found), staticlookup.load(expected)
    for name in ("words", "senses", "concepts", "synsets"):
        ours, theirs = getattr(found, name), getattr(expected, name)
        assert list(ours) == list(theirs)
        assert [ours.lookup(key).count for key in ours] == [theirs.lookup(key).count for key in theirs]
        np.testing.assert_allclose(ours.vectors, theirs.vectors, atol=1e-5, rtol=0)
