"""Which files of a folder are read."""

import os
from collections import deque
from pathlib import Path
from typing import NamedTuple

from staticlookup._files.decoding import plain_suffix
from staticlookup._files.disk import is_system_file

_MEDIA = frozenset(
    """.png .jpg .jpeg .gif .webp .avif .heic .bmp .tif .tiff .ico .svg .psd .eps .mp3 .m4a .wav .flac .ogg .opus .mp4
    .mov .mkv .webm .avi .ttf .otf .woff .woff2 .eot .exe .dll .so .dylib .o .class .jar .pyc .wasm""".split()  # noqa: SIM905
)


class Listing(NamedTuple):
    files: list[Path]
    media: list[Path]
    failures: dict[Path, str]


def list_folder(top: Path) -> Listing:
    """At any depth, but for hidden files and folders. Links are followed last, so that whatever can be reached in
    several ways is listed once, under its own name if it has one here."""
    files: list[Path] = []
    failures: dict[Path, str] = {}
    home, seen = top.resolve(), set[Path]()
    waiting = deque([(top, home)])  # each with its real place
    while waiting:
        path, place = waiting.popleft()
        if place in seen:
            continue
        seen.add(place)
        try:
            if path.is_file():
                files.append(path)
            elif place != home and home.is_relative_to(place):
                failures[path] = f"{path} is a link to a folder that holds {top}"
            elif path.is_dir():
                for child in sorted(child for child in path.iterdir() if _is_shown(child.name)):
                    if child.is_symlink():
                        waiting.append((child, Path(os.path.realpath(child))))  # `resolve` would raise at a loop
                    else:
                        waiting.appendleft((child, child.resolve() if child.is_dir() else place / child.name))
            else:
                failures[path] = f"{path} is {'a pipe or a device' if path.exists() else 'a link that leads nowhere'}"
        except OSError as error:
            failures[path] = f"cannot read {path}: {error.strerror}"
    # A folder's own files come before those of its folders.
    files.sort(key=lambda file: (file.parent.parts, file.name))
    return Listing(
        [file for file in files if plain_suffix(file) not in _MEDIA],
        [file for file in files if plain_suffix(file) in _MEDIA],
        dict(sorted(failures.items())),
    )


def _is_shown(name: str) -> bool:
    """Office keeps a file that starts with `~$` beside each open document."""
    return not name.startswith((".", "~$")) and not is_system_file(name)
