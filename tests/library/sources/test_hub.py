import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from huggingface_hub import constants

import staticlookup
from staticlookup import TableError
from tests.library.sources.conftest import SYNSETS, sample
from tests.library.sources.stand_in_hub import READ_TOKEN, RESET_SECONDS
from tests.tables import Part, TableData, alter_manifest, flip_a_bit, write_table

NAME = "owner/vectors"


def vector(part, seed=0):
    return sample(seed).parts[part].matrix[0]


def owners(names):
    return {name.partition(".")[0] for name in names}


def cached(name):
    return list(Path(constants.HF_HUB_CACHE).glob(f"*/snapshots/*/{name}"))


def test_levels_are_fetched_on_first_use(hub, table):
    hub.put(NAME, table)
    loaded = staticlookup.load(NAME)
    np.testing.assert_array_equal(loaded["bank"], vector("words"))
    assert len(loaded.most_similar("bank")) == 10
    assert owners(hub.asked_for()) == {"manifest", "words"}
    assert [sense.gloss for sense in loaded.senses_of("bank")] == list(SYNSETS.values())
    assert "concepts" not in owners(hub.asked_for())


def test_a_compact_level_fetches_the_rows_that_it_borrows(hub, tmp_path):
    write_table(tmp_path / "compact", sample(), compact=True)
    hub.put(NAME, tmp_path / "compact")
    np.testing.assert_array_equal(staticlookup.load(NAME).senses["bank%1:17:01::"], vector("synsets"))


def test_every_level_comes_from_one_revision(hub, table):
    first = hub.put(NAME, table, tag="v1.0")
    opened = staticlookup.load(NAME)
    write_table(table, sample(seed=1))
    hub.put(NAME, table)
    np.testing.assert_array_equal(opened.synsets["bank.n.01"], vector("synsets"))
    for source, seed in {NAME: 1, f"{NAME}@v1.0": 0, f"{NAME}@{first}": 0, f"{NAME}@main": 1}.items():
        np.testing.assert_array_equal(staticlookup.load(source)["bank"], vector("words", seed))


def test_the_cache_answers_once_the_hub_is_gone(hub, table):
    hub.put(NAME, table, tag="v1")
    staticlookup.load(f"{NAME}@v1")
    hub.stop()
    loaded = staticlookup.load(f"{NAME}@v1")
    np.testing.assert_array_equal(loaded["bank"], vector("words"))
    with pytest.raises(TableError, match=r"synsets.safetensors .* not in the cache: the Hub at .* cannot be reached"):
        len(loaded.synsets)
    with pytest.raises(TableError, match=r"manifest.json .* not in the cache: the Hub at .* cannot be reached"):
        staticlookup.load("owner/other")


def test_offline_mode_and_a_cached_commit_make_no_requests(hub, table, monkeypatch):
    commit = hub.put(NAME, table)
    staticlookup.load(NAME)
    hub.requests.clear()
    assert "bank" in staticlookup.load(f"{NAME}@{commit}")
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    assert "bank" in staticlookup.load(NAME)
    assert hub.requests == []


def test_a_partial_cache_is_named_offline_and_completed_online(hub, table, monkeypatch):
    hub.put(NAME, table)
    staticlookup.load(NAME)
    [tensors] = cached("words.safetensors")
    tensors.resolve().unlink()
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    with pytest.raises(TableError, match=r"words.safetensors .* not in the cache: offline mode is on"):
        staticlookup.load(NAME)
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    np.testing.assert_array_equal(staticlookup.load(NAME)["bank"], vector("words"))


@pytest.mark.parametrize(
    ("levels", "parts"),
    [
        (["--level", "word"], {"words", "pieces", "forms"}),
        (["--level", "sense"], {"words", "pieces", "forms", "senses", "synsets"}),
        ([], {"words", "pieces", "forms", "senses", "synsets", "concepts"}),
    ],
)
def test_download_makes_its_levels_work_offline(cli, hub, table, levels, parts):
    commit = hub.put(NAME, table)
    result = json.loads(cli("download", NAME, *levels, "--json").out)
    assert (result["source"], set(result["parts"])) == (f"{NAME}@{commit}", parts)
    assert owners(hub.asked_for()) == {"manifest", "README", "transform", *parts}
    hub.stop()
    loaded = staticlookup.load(NAME)
    assert (loaded.lookup("banks").key, loaded.lookup("zzz").how) == ("bank", "composed")
    assert loaded.encode(["a river bank"]).any()
    if "senses" in parts:
        assert {sense.gloss for sense in loaded.disambiguate("bank", "the river")} == set(SYNSETS.values())


def test_kept_sentences_come_only_with_the_whole_table(cli, hub, table):
    write_table(table, TableData(sample().parts, extras={"sentences": {"text": np.zeros(3, np.uint8)}}))
    assert "holds sentences of its corpus" in (table / "README.md").read_text(encoding="utf-8")
    hub.put(NAME, table)
    assert not cli("download", NAME, "--level", "word").error and not cached("sentences.*")
    assert not cli("download", NAME).error and cached("sentences.*")


def test_download_mends_a_damaged_cache(cli, hub, table):
    hub.put(NAME, table)
    assert not cli("verify", NAME).error
    flip_a_bit(*cached("words.safetensors"))
    assert "checksum of words.safetensors" in cli("verify", NAME).error
    assert not cli("download", NAME).error
    assert not cli("verify", NAME).error


def test_a_damaged_manifest_in_the_cache_is_fetched_again(hub, table):
    hub.put(NAME, table)
    staticlookup.load(NAME)
    cached("manifest.json")[0].write_bytes(b"")
    assert "bank" in staticlookup.load(NAME)


@pytest.mark.parametrize("path", ["manifest.json", "/lfs/", "words.keys.txt"])
@pytest.mark.parametrize("update", [False, True])
def test_a_download_cut_short_loses_nothing_and_can_be_run_again(cli, hub, table, monkeypatch, path, update):
    def offline_vector():
        with monkeypatch.context() as patch:
            patch.setattr(constants, "HF_HUB_OFFLINE", True)
            return staticlookup.load(NAME)["bank"]

    monkeypatch.setattr("time.sleep", lambda seconds: None)  # between the client's retries
    if update:
        hub.put(NAME, table)
        assert "bank" in staticlookup.load(NAME)
    newer = sample(seed=1).parts["words"]
    write_table(table, TableData({"words": Part([*newer.keys[:-1], "new"], newer.matrix)}))
    hub.put(NAME, table)
    hub.cut = path
    with pytest.raises(TableError, match=r"broke off .*; try again"):
        staticlookup.load(NAME)["bank"]
    assert "broke off" in cli("download", NAME).error
    if update:
        np.testing.assert_array_equal(offline_vector(), vector("words"))
    else:
        with pytest.raises(TableError, match="not in the cache"):
            offline_vector()
    hub.cut = None
    assert "new" in staticlookup.load(NAME)
    np.testing.assert_array_equal(offline_vector(), vector("words", seed=1))


@pytest.mark.parametrize("status", [429, 503])
def test_a_busy_hub_is_waited_for_unless_the_cache_can_answer(hub, table, monkeypatch, status):
    monkeypatch.setattr("time.sleep", (waits := []).append)
    hub.put(NAME, table)
    hub.refuse_at_first(status)
    np.testing.assert_array_equal(staticlookup.load(NAME)["bank"], vector("words"))
    assert (min(waits) >= RESET_SECONDS) == (status == 429)
    waits.clear()
    hub.busy = lambda method, path: status
    opened = staticlookup.load(NAME)
    assert "bank" in opened and not waits
    with pytest.raises(TableError, match=f"status {status} .*; try again later"):
        len(opened.senses)


def test_a_cache_without_links_is_used_and_mended(cli, hub, table, monkeypatch):
    """Windows gives most users none."""
    monkeypatch.setattr("huggingface_hub.file_download.are_symlinks_supported", lambda *_: False)
    hub.put(NAME, table)
    assert not cli("download", NAME).error
    [words] = cached("words.safetensors")
    assert not words.is_symlink()
    words.write_bytes(bytes(words.stat().st_size))
    assert not cli("download", NAME).error
    np.testing.assert_array_equal(staticlookup.load(NAME)["bank"], vector("words"))


def test_a_revision_that_was_deleted_is_not_answered_from_the_cache(hub, table):
    hub.put(NAME, table, tag="v1")
    staticlookup.load(f"{NAME}@v1")
    hub.repositories[NAME].tags.clear()
    with pytest.raises(TableError, match="no branch, tag or commit 'v1'"):
        staticlookup.load(f"{NAME}@v1")


@pytest.mark.parametrize("name", ["words.safetensors", "words.keys.txt"])
@pytest.mark.parametrize("damage", [flip_a_bit, lambda path: path.write_bytes(path.read_bytes()[:-1])])
def test_an_altered_file_is_refused_every_time(hub, table, monkeypatch, name, damage):
    damage(table / name)
    hub.put(NAME, table)
    for _ in range(2):
        with pytest.raises(TableError, match=f"{name} of {NAME} does not match the checksum"):
            staticlookup.load(NAME)["bank"]
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    with pytest.raises(TableError, match=name):
        staticlookup.load(NAME)["bank"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda manifest: manifest.update(format_version=99), "format version 99.*upgrade"),
        (lambda manifest: manifest["files"].update({"../x.txt": {"bytes": 1, "sha256": ""}}), "outside its folder"),
        (lambda manifest: manifest["parts"].update(words=10**15), "claims 1000000000000000 keys"),
        (lambda manifest: manifest["files"]["words.safetensors"].update(bytes=10**4), "should have at most 10,000"),
    ],
)
def test_a_bad_manifest_stops_the_download(hub, table, change, message):
    alter_manifest(table, change)
    hub.put(NAME, table)
    with pytest.raises(TableError, match=message):
        staticlookup.load(NAME)
    assert [path.name for path in cached("*")] == ["manifest.json"]


def test_missing_things_are_named(cli, hub, table):
    hub.put(NAME, table)
    assert "repository owner/absent was not found" in cli("download", "owner/absent").error
    assert "no branch, tag or commit 'v9'" in cli("download", f"{NAME}@v9").error
    assert "does not name a Hub repository" in cli("download", "vectors").error
    (table / "manifest.json").unlink()
    hub.put(NAME, table)
    assert "does not hold a whole table" in cli("download", NAME).error


def test_a_private_table_needs_a_token(hub, table, monkeypatch):
    hub.put(NAME, table, private=True)
    with pytest.raises(TableError, match=r"if it is private, sign in.*HF_TOKEN"):
        staticlookup.load(NAME)
    monkeypatch.setenv("HF_TOKEN", "expired")
    with pytest.raises(TableError, match="refused the token"):
        staticlookup.load(NAME)
    monkeypatch.setenv("HF_TOKEN", READ_TOKEN)
    assert "bank" in staticlookup.load(NAME)


def test_a_new_process_takes_its_settings_from_the_environment_and_shows_progress(hub, table, monkeypatch):
    commit = hub.put(NAME, table)
    monkeypatch.delenv("HF_HUB_DISABLE_PROGRESS_BARS", raising=False)
    monkeypatch.setenv("TQDM_POSITION", "-1")  # the client's switch for showing bars outside a terminal
    command = [sys.executable, "-c", "from staticlookup._cli import main; main()", "download", NAME, "--json"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert json.loads(done.stdout)["source"] == f"{NAME}@{commit}"
    assert "words.keys.txt: 100%" in done.stderr


def test_a_copy_carries_the_credits_on_the_hub(hub, table, tmp_path):
    (table / "README.md").write_text("---\nlicense: cc-by-4.0\n---\n## Credits\n\nBy A. Person.\n")
    hub.put(NAME, table)
    staticlookup.load(NAME).save(tmp_path / "copy")
    card = (tmp_path / "copy" / "README.md").read_text()
    assert 'license: "cc-by-4.0"' in card and "By A. Person." in card
