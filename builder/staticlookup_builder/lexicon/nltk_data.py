"""Finding a corpus where `nltk.download` leaves it, without the cost of importing NLTK."""

import os
import sys
import zipfile
from pathlib import Path

Folder = Path | zipfile.Path


def open_folder(path: Path, name: str) -> Folder:
    """A folder as it is, or the folder `name` inside a zip file."""
    return zipfile.Path(path, f"{name}/") if path.is_file() and zipfile.is_zipfile(path) else path


def nltk_corpus_paths(name: str) -> list[Path]:
    named = filter(None, os.environ.get("NLTK_DATA", "").split(os.pathsep))
    roots = [Path(os.path.expanduser(root)) for root in named]  # noqa: PTH111 (pathlib raises on an unknown user)
    roots.append(Path.home() / "nltk_data")
    for prefix in (sys.prefix, "/usr", "/usr/local"):
        roots += [Path(prefix, middle, "nltk_data") for middle in ("", "share", "lib")]
    if "APPDATA" in os.environ:
        roots.append(Path(os.environ["APPDATA"], "nltk_data"))
    if sys.platform == "win32":
        roots += [Path(f"{drive}:/nltk_data") for drive in "CDE"]
    return [root / "corpora" / leaf for root in roots for leaf in (name, f"{name}.zip")]
