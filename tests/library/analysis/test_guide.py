import json
import re
import shlex
from pathlib import Path

import pytest

from staticlookup.evaluate._datasets import THINGS

GUIDE = (Path(__file__).parents[3] / "docs" / "study.md").read_text(encoding="utf-8")


def test_the_guide_runs_from_files_to_figure(cli, data_folder, in_folder):
    pinned = {source.address.removeprefix("https://raw.githubusercontent.com/"): source for source in THINGS.sources}
    for address in re.findall(r"curl -LO https://raw.githubusercontent.com/(\S+)", GUIDE):
        Path(Path(address).name).write_bytes((data_folder / pinned[address].name).read_bytes())
    printed, names = [], {}
    for language, block in re.findall(r"```(sh|python)\n(.*?)```", GUIDE, re.DOTALL):
        if language == "python":
            exec(block, names)
            continue
        for line in block.splitlines():
            done = cli(*shlex.split(line)[1:])
            assert done.error is None, line
            printed.append(done.out)
    by_word, by_sense, partial = (float(re.search(r"Spearman +(\S+),", out)[1]) for out in printed[:3])
    assert min(by_word, by_sense) > 0.3
    assert 0.1 < partial < by_sense
    assert json.loads(Path("result.json").read_text())["score"] == pytest.approx(names["result"].score)
    assert names["result"].objects >= 46
    assert names["result"].digest in printed[-1]
    for name in ("scatter.pdf", "scatter.svg", "heatmap.png", "map.svg", "vectors.mat", "vectors.mat.json"):
        assert Path(name).stat().st_size > 1000
