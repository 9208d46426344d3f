"""What Windows and macOS do differently, done on any system."""

import errno
import os
from pathlib import Path

import psutil


def ignore_case(patch, root):
    """Below `root`, `stat` finds a file by any case, while `resolve` keeps the case that it is given, as on macOS."""
    stat, access = os.stat, os.access

    def as_stored(path):
        if isinstance(path, int) or root not in (path := Path(os.fsdecode(path)).absolute()).parents:
            return path
        folder = as_stored(path.parent)
        try:
            return next(each for each in folder.iterdir() if each.name.casefold() == path.name.casefold())
        except (OSError, StopIteration):
            return folder / path.name

    patch.setattr(os, "stat", lambda path, **options: stat(as_stored(path), **options))
    patch.setattr(os, "access", lambda path, mode: access(as_stored(path), mode))


def refuse_open_files(patch):
    """As on Windows, nothing that this process has open or mapped can be moved, replaced or deleted."""

    def guard(function):
        def guarded(*paths, **options):
            # Python keeps a descriptor for each map.
            held = [Path(file.path) for file in psutil.Process().open_files() if not file.path.endswith(".lock")]
            named = [Path(path).parent.resolve() / Path(path).name for path in paths]
            if any(file.is_relative_to(path) for file in held for path in named):
                error = PermissionError(errno.EACCES, "Access is denied", paths[0], None, *paths[1:])
                error.winerror = 5
                raise error
            return function(*paths, **options)

        return guarded

    for name in ("rename", "replace", "unlink"):
        patch.setattr(os, name, guard(getattr(os, name)))
