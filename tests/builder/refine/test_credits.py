"""What a table that is made from others checks and inherits."""

from pathlib import Path

import pytest

from tests.tables import flip_a_bit, noise, table_of, write_table

KEYS = [f"w{i}" for i in range(400)]
STEPS = ["join:other", "align:other", "static-anchors:other"]


@pytest.fixture(autouse=True)
def tables(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for seed, name in enumerate(["ours", "other"]):
        write_table(Path(name), table_of(noise(400, 8, seed=seed), KEYS))
        Path(name, "README.md").write_text(f"---\nlicense: cc-by-4.0\n---\n## Credits\n\nBy the makers of {name}.\n")


@pytest.mark.parametrize("line", ["refine ours out --step pca:4", "compact ours out --dimensions 4"])
def test_the_source_is_credited_and_checked(builder, line):
    assert builder(*line.split()) is None
    card = Path("out/README.md").read_text()
    assert 'license: "cc-by-4.0"' in card and "makers of ours" in card
    flip_a_bit(Path("ours/words.safetensors"))
    assert "checksum" in builder(*line.split())


@pytest.mark.parametrize("step", STEPS)
def test_a_steps_table_is_credited_checked_and_never_replaced(builder, step):
    assert builder("refine", "ours", "out", "--step", step) is None
    card = Path("out/README.md").read_text()
    assert "makers of ours" in card and "makers of other" in card
    assert "never changed" in builder("refine", "ours", "other", "--step", step)
    flip_a_bit(Path("other/words.safetensors"))
    assert "checksum" in builder("refine", "ours", "out", "--step", step)


def test_an_option_of_one_value_is_refused_twice(builder, capsys):
    assert builder("compact", "ours", "out", "--dimensions", 4, "--dimensions", 2) == 2
    assert "--dimensions is given 2 times" in capsys.readouterr().err
