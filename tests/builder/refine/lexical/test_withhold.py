import numpy as np

from tests.builder.refine.tables import findings, refined, row, write_lines
from tests.tables import Part, TableData, noise


def test_a_misspelling_takes_its_words_row_and_goes_last(tmp_path):
    keys, pos = ["freind", "friend", "form", "from", "teh"], np.array([0, 1, 3, 0, 0])
    before = TableData({"words": Part(keys, noise(5, 4), {"pos": pos})})
    pairs = write_lines(tmp_path / "typos.tsv", [("freind", "friend"), ("form", "from"), ("teh", "the")])
    after = refined(before, f"respell:{pairs}")
    assert after.parts["words"].keys == [*keys[1:], "freind"]
    assert after.parts["words"].numbers["minor"].tolist() == [0, 0, 0, 0, 1]
    assert (row(after, "freind") == row(before, "friend")).all()
    assert all((row(after, key) == row(before, key)).all() for key in keys[1:])
    assert findings(after) == {"respelt": 1}
