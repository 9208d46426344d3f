import hashlib
import io
import tarfile

import pytest

from staticlookup import InputError
from staticlookup_builder.release.fetch import Download
from staticlookup_builder.release.languages import gather

ROWS = b"02084071-n\tspa:lemma\tperro\n"


def test_lists_come_out_of_the_archive_and_are_checked(tmp_path, monkeypatch):
    monkeypatch.delenv("NLTK_DATA", raising=False)
    with tarfile.open(tmp_path / "data.tar.bz2", "w:bz2") as archive:
        member = tarfile.TarInfo("lib/nltk_data/corpora/omw/spa.tab")
        member.size = len(ROWS)
        archive.addfile(member, io.BytesIO(ROWS))
    pinned = Download("data.tar.bz2", "", hashlib.sha256((tmp_path / "data.tar.bz2").read_bytes()).hexdigest())
    wanted = Download("spa.tab", "corpora/omw/spa.tab", hashlib.sha256(ROWS).hexdigest())
    gather([wanted], tmp_path, pinned)
    assert (tmp_path / "spa.tab").read_bytes() == ROWS
    with pytest.raises(InputError, match="does not match its checksum"):
        gather([wanted._replace(sha256="0" * 64)], tmp_path, pinned)
