"""The file of licence and credits that lies beside a vector file, which has no room for them."""

import os
from pathlib import Path

from staticlookup._userfiles import compression
from staticlookup._userfiles.outputs import start_of

_HEADING = "# Licence and credits of the vectors\n\n"


def notice_path(vectors: Path) -> Path:
    return vectors.with_name(f"{vectors.name}.LICENSE.md")


def as_notice(licence: str | None, terms: str) -> str:
    """In a card's form, so that a table made from the file inherits them."""
    front_matter = f'---\nlicense: "{licence}"\n---\n' if licence else ""
    return terms and front_matter + _HEADING + terms


def is_own_notice(path: Path) -> bool:
    return _HEADING.encode() in start_of(path)[:200].replace(b"\r\n", b"\n")


def read_notice(vectors: Path) -> str:
    path = notice_path(vectors)
    return path.read_text(encoding="utf-8-sig", errors="replace") if os.path.isfile(path) else ""  # noqa: PTH113


def write_notice(vectors: Path, notice: str) -> list[str]:
    """With nothing to pass on, the notice of the vectors that these replace is removed. Returns notes."""
    path = notice_path(vectors)
    if notice:
        with compression.writing(path) as stream:
            stream.write(notice.encode())
        return [f"the licence and credits are in {path}; pass that file on with the vectors"]
    if path.is_file() and is_own_notice(path):
        path.unlink()
    return []
