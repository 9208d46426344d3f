import hashlib
import io
import shutil
import tarfile
from pathlib import Path

import pytest
import staticlookup_languages

from staticlookup import InputError
from staticlookup_builder.release import languages
from staticlookup_builder.release.fetch import Download

ROWS = b"02084071-n\tspa:lemma\tperro\n"


def test_lists_come_out_of_the_archive_and_are_checked(tmp_path, monkeypatch):
    monkeypatch.delenv("NLTK_DATA", raising=False)
    with tarfile.open(tmp_path / "data.tar.bz2", "w:bz2") as archive:
        member = tarfile.TarInfo("lib/nltk_data/corpora/omw/spa.tab")
        member.size = len(ROWS)
        archive.addfile(member, io.BytesIO(ROWS))
    pinned = Download("data.tar.bz2", "", hashlib.sha256((tmp_path / "data.tar.bz2").read_bytes()).hexdigest())
    wanted = Download("spa.tab", "corpora/omw/spa.tab", hashlib.sha256(ROWS).hexdigest())
    languages.gather([wanted], tmp_path, pinned)
    assert (tmp_path / "spa.tab").read_bytes() == ROWS
    with pytest.raises(InputError, match="does not match its checksum"):
        languages.gather([wanted._replace(sha256="0" * 64)], tmp_path, pinned)


def test_without_a_checkout_nothing_is_begun(tmp_path, monkeypatch):
    assert (languages.LICENCES / "CREDITS.md").is_file()
    monkeypatch.setattr(languages, "LICENCES", tmp_path / "licences")
    monkeypatch.setattr(languages, "gather", lambda *_: pytest.fail("lists were fetched"))
    monkeypatch.setattr("sys.argv", ["languages", str(tmp_path / "out"), "es"])
    with pytest.raises(SystemExit, match="in a checkout of the project"):
        languages.main()


def test_a_card_credits_the_lists_of_its_language(tmp_path):
    folder = shutil.copytree(Path(staticlookup_languages.__file__).with_name("es"), tmp_path / "es")
    released = (folder / "README.md").read_text(encoding="utf-8")
    (folder / "README.md").unlink()
    languages.write_card("es", folder, "bundled")
    written = (folder / "README.md").read_text(encoding="utf-8")
    assert written.partition("## Credits of the language")[2][:1000] in released
    assert "Multilingual Central Repository" in written
