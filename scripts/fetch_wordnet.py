"""Gets WordNet 3.0 if the builder cannot find it: through NLTK, or failing that from Debian's packages."""

import shutil
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

from staticlookup import InputError
from staticlookup_builder.lexicon.wordnet import find_wordnet


def is_present() -> bool:
    try:
        print("WordNet:", find_wordnet())
    except InputError:
        return False
    return True


def from_nltk() -> None:
    import nltk

    socket.setdefaulttimeout(20)
    nltk.download("wordnet", quiet=True)


def from_debian() -> None:
    """Unpacks the packages into this environment, which needs no root and installs nothing on the system."""
    if not shutil.which("apt-get"):
        return
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "partial").mkdir()
        apt = ["apt-get", "-qq", "-o", f"Dir::State::Lists={scratch}", "-o", f"Dir::Cache={scratch}"]
        for command in (["update"], ["download", "wordnet-base", "wordnet-sense-index"]):
            subprocess.run([*apt, "-o", "APT::Sandbox::User=root", *command], cwd=scratch, check=False)
        for package in Path(scratch).glob("*.deb"):
            subprocess.run(["dpkg-deb", "--extract", package, scratch], check=True)
        if (unpacked := Path(scratch, "usr", "share", "wordnet")).is_dir():
            shutil.copytree(unpacked, Path(sys.prefix, "share", "wordnet"), dirs_exist_ok=True)


if __name__ == "__main__":
    if not is_present() and not any(fetch() or is_present() for fetch in (from_nltk, from_debian)):
        sys.exit("error: WordNet 3.0 could not be fetched; unpack it by hand and set WNSEARCHDIR to its folder")
