import subprocess
import sys
from pathlib import Path

import pytest

import staticlookup
from staticlookup import InputError, TableError


def test_a_vector_file_is_converted_once_and_again_when_it_changes(tmp_path, user_cache, monkeypatch):
    path = tmp_path / "glove.txt"
    path.write_text("cat 1 0\n")
    first = staticlookup.load(path)
    with monkeypatch.context() as patch:
        patch.delattr("staticlookup._sources.convert.import_file")
        assert staticlookup.load(str(path))["cat"].tolist() == [1, 0]
    path.write_text("cat 0 1\n")
    assert (staticlookup.load(path)["cat"].tolist(), first["cat"].tolist()) == ([0, 1], [1, 0])
    assert len(list(user_cache.rglob("manifest.json"))) == 1


def test_without_a_cache_the_message_gives_the_command(tmp_path, user_cache):
    user_cache.write_text("a file where the folder should be")
    (tmp_path / "my vectors.txt").write_text("cat 1 0\n")
    with pytest.raises(InputError, match=r"staticlookup convert '.*my vectors.txt' FOLDER"):
        staticlookup.load(tmp_path / "my vectors.txt")


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("tabel", "no such file or folder; did you mean table?"),
        ("out/vectors", "write out/vectors@main"),
        ("data/glove.txt", "no such file or folder"),
        ("./owner/name", "no such file or folder"),
        (Path("owner/name"), "no such file or folder"),
        ("owner/name@../other", "no such file or folder"),
        ("x" * 5000, "no such file or folder"),
        ("", "name is empty"),
        ("out", "not a table: it has no manifest.json"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_mistyped_path_is_not_sent_to_the_hub(table, hub, monkeypatch, source, message):
    monkeypatch.chdir(table.parent)
    Path("out").mkdir()
    with pytest.raises(TableError, match=message):
        staticlookup.load(source)
    assert hub.requests == []


@pytest.mark.parametrize("name", ["manifest.json", "words.safetensors"])
def test_a_file_of_a_table_points_to_its_folder(table, name):
    with pytest.raises(InputError, match="name its folder"):
        staticlookup.load(table / name)


def test_the_bundled_table_has_a_name_unless_a_path_takes_it(table, tmp_path, monkeypatch):
    monkeypatch.setattr("staticlookup._sources.names.BUNDLED", table)
    monkeypatch.chdir(tmp_path)
    staticlookup.load("bundled").save("bundled", words=["river"])
    assert list(staticlookup.load("bundled")) == ["river"] != list(staticlookup.load())


def test_no_source_means_the_bundled_table(table, monkeypatch):
    monkeypatch.setattr("staticlookup._sources.names.BUNDLED", table)
    assert "river" in staticlookup.load()
    monkeypatch.setattr("staticlookup._sources.names.BUNDLED", table / "absent")
    with pytest.raises(TableError, match=r"no bundled table.*builder build"):
        staticlookup.load()


def test_a_folder_opens_without_slow_imports(table):
    script = "import sys, staticlookup; staticlookup.load(sys.argv[1])['bank']; print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", script, table], capture_output=True, text=True, check=True).stdout
    assert not {"huggingface_hub", "scipy", "typer", "faiss", "platformdirs"} & set(modules.split())
