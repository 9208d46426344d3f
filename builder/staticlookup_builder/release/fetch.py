"""Putting a release's pinned inputs in its folder, from local copies or else from their addresses."""

import hashlib
import json
import os
import shutil
import sys
import tempfile
import zipfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from staticlookup import InputError, StaticLookupError
from staticlookup._files.atomic import replacing
from staticlookup._files.disk import names_in, sha256
from staticlookup._files.downloads import Download
from staticlookup.evaluate._tasks.catalogue import choose
from staticlookup_builder.release.recipe import Pin, function_named
from staticlookup_builder.runtime.progress import note

if sys.version_info >= (3, 14):
    import tarfile
else:
    from backports.zstd import tarfile

_UNREACHABLE = "its server cannot be reached"  # as a download reports it
_LEXICOGRAPHER_FILES = {
    "adj": "all pert ppl",
    "adv": "all",
    "noun": "Tops act animal artifact attribute body cognition communication event feeling food group location motive "
    "object person phenomenon plant possession process quantity relation shape state substance time",
    "verb": "body change cognition communication competition consumption contact creation emotion motion perception "
    "possession social stative weather",
}


class Checksums:
    """A file is read once for as long as it stays unchanged. `known` is where that is remembered between runs."""

    def __init__(self, known: Path) -> None:
        self._path = known
        self._known: dict[str, str] = {}
        with suppress(OSError, ValueError):
            self._known = json.loads(known.read_bytes())

    def of(self, path: Path) -> str:
        """A folder's is that of the lines that `sha256sum` prints for its files, in the order of their paths."""
        if path.is_dir():
            return _of_listing(self.listing(path))
        status = path.stat()
        state = f"{status.st_ino or path.resolve()} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
        if state not in self._known:
            self._known[state] = sha256(path)
        return self._known[state]

    def listing(self, folder: Path) -> dict[str, str]:
        return {name: self.of(folder / name) for name in files_in(folder)}

    def save(self) -> None:
        with replacing(self._path) as temporary:
            temporary.write_text(json.dumps(self._known), encoding="utf-8")


def files_in(folder: Path) -> Iterator[str]:
    for name in names_in(folder) if folder.is_dir() else ():
        yield from (f"{name}/{file}" for file in files_in(folder / name)) if (folder / name).is_dir() else [name]


def _of_listing(checksums: Mapping[str, str]) -> str:
    return hashlib.sha256("".join(f"{checksums[name]}  {name}\n" for name in sorted(checksums)).encode()).hexdigest()


def copy(source: Path, target: Path) -> None:
    """Copies contents only, so that a copy of what is read-only can be replaced later."""
    with replacing(target, folder=source.is_dir()) as temporary:
        for name in files_in(source) if source.is_dir() else [""]:
            (temporary / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source / name, temporary / name)


class Inputs:
    """The pins go by their paths in `out`. `copies` are folders to look in, at any depth."""

    def __init__(self, out: Path, pins: Mapping[str, Pin], copies: Sequence[Path], checksums: Checksums) -> None:
        self._out, self._pins, self._copies, self._checksums = out, pins, copies, checksums
        for folder in copies:
            if not folder.is_dir():
                raise InputError(f"--copies {folder}: there is no such folder")

    def absent(self, names: Iterable[str]) -> dict[str, Path | None]:
        """Those that are not in place yet, each with its local copy. An archive comes before its members."""
        found: dict[str, Path | None] = {}
        for name in names:
            if not (path := self._out / name).exists():
                if not (local := self._copy_of(name)) and self._pins[name].within:
                    found |= self.absent([self._pins[name].within])
                found[name] = local
            elif not self._matches(name, path):
                raise InputError(f"{path} does not match its checksum; delete it to have it fetched again")
        return found

    def gather(self, names: Iterable[str]) -> list[str]:
        """Puts in place all that can be had, and returns a line for each of the others."""
        absent, failures, down = self.absent(names), {}, set()
        for name, local in absent.items():
            pin, path = self._pins[name], self._out / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if local:
                self._take(name, local)
            elif not pin.within:
                # One failure stands for all of a server, so that an offline run does not wait on every file.
                server = tuple(pin.address.split("/")[:3])
                if failure := _UNREACHABLE if server in down else self._download(name):
                    failures[name] = f"cannot fetch {pin.address}: {failure}" if pin.address else "no copy was found"
                    down |= {server} if failure == _UNREACHABLE else set()
        members = [name for name, local in absent.items() if self._pins[name].within and not local]
        for archive in dict.fromkeys(self._pins[name].within for name in members):
            wanted = [name for name in members if self._pins[name].within == archive]
            lacking = wanted if archive in failures else self._extract(archive, wanted)
            failures |= dict.fromkeys(lacking, f"it was to be taken from {archive}")
        return [f"{name}: {failure}{self.about_bad_copies(name)}" for name, failure in failures.items()]

    def about_bad_copies(self, name: str) -> str:
        return "".join(f"; {path} does not match the checksum" for path in self._namesakes(name))

    @cached_property
    def _local(self) -> list[Path]:
        walks = (entry for folder in self._copies for entry in os.walk(folder, followlinks=True))
        return [Path(root, name) for root, folders, files in walks for name in sorted(folders + files)]

    def _namesakes(self, name: str) -> list[Path]:
        names = (Path(name).name, f"{Path(name).name}.zip")
        return [path for path in self._local if path.name in names]

    def _copy_of(self, name: str) -> Path | None:
        is_compressed = self._pins[name].compress
        others = (path for path in self._local if path.is_file() and (not is_compressed or path.suffix == ".xz"))
        matches = partial(self._matches, name)
        return next(filter(matches, self._namesakes(name)), None) or next(filter(matches, others), None)

    def _matches(self, name: str, path: Path) -> bool:
        pin = self._pins[name]
        with suppress(OSError, zipfile.BadZipFile):
            if pin.compress:
                return Download(name, pin.address, pin.sha256, compress=True).is_at(path)
            if path.name == f"{Path(name).name}.zip":  # as NLTK keeps a corpus
                with zipfile.ZipFile(path) as archive:
                    files = (file for file in archive.namelist() if not file.endswith("/"))
                    sums = {file.partition("/")[2]: hashlib.sha256(archive.read(file)).hexdigest() for file in files}
                return _of_listing(sums) == pin.sha256
            return self._checksums.of(path) == pin.sha256
        return False

    def _take(self, name: str, local: Path) -> None:
        if local.name != f"{Path(name).name}.zip":
            return copy(local, self._out / name)
        with replacing(self._out / name, folder=True) as temporary, zipfile.ZipFile(local) as archive:
            for file in (file for file in archive.infolist() if not file.is_dir()):
                file.filename = file.filename.partition("/")[2]
                archive.extract(file, temporary)

    def _download(self, name: str) -> str | None:
        """Returns what went wrong, if anything."""
        pin = self._pins[name]
        if pin.task:  # the library fetches its benchmarks, into a cache of its own
            [task] = choose([pin.task])
            [dataset, *_] = (each for each in task.datasets if pin.sha256 in (file.sha256 for file in each.sources))
            try:
                self._take(name, next(filter(partial(self._matches, name), dataset.files())))
            except StaticLookupError as error:
                return _UNREACHABLE if _UNREACHABLE in str(error) else str(error).partition("; get it")[0]
            return None
        if not pin.address:
            return "it has no address"
        note(f"fetching {name}")
        arguments = {"address": pin.address, **(pin.model_extra or {})}
        make = (lambda get: function_named(pin.make)(get=get, **arguments)) if pin.make else None
        return Download(name, pin.address, pin.sha256, pin.compress).save(self._out / name, make)

    def _extract(self, archive: str, names: list[str]) -> list[str]:
        """Takes these out in one pass, and returns those that the archive lacks."""
        note(f"unpacking {archive}")
        starts = tuple(f"{self._pins[name].member}/" for name in names)
        with tempfile.TemporaryDirectory() as folder, tarfile.open(self._out / archive, "r|*") as files:
            files.extractall(folder, (file for file in files if f"{file.name}/".startswith(starts)), filter="data")
            for name in names:
                if self._matches(name, member := Path(folder, self._pins[name].member)):
                    copy(member, self._out / name)
        return [name for name in names if not (self._out / name).exists()]


def wikipedia_shard(get: Callable[[str], bytes], address: str, first: int, files: int = 50) -> bytes:
    """Consecutive files of one of WikiExtractor's folders, joined."""
    return b"".join(get(f"{address}/wiki_{number:02}") for number in range(first, first + files))


def new_senses(get: Callable[[str], bytes], address: str) -> bytes:
    """The members and definitions of the synsets that Open English WordNet added."""
    import yaml

    synsets: dict[str, Any] = {}
    for name in (f"{pos}.{kind}" for pos, kinds in _LEXICOGRAPHER_FILES.items() for kind in kinds.split()):
        synsets |= yaml.load(get(f"{address}/{name}.yaml"), yaml.BaseLoader)  # all strings: `on` and `12` are words
    new = [synset for _, synset in sorted(synsets.items()) if not synset.get("ili")]  # it has no interlingual id
    lines = ([" ".join("|".join(synset[field]).split()) for field in ("members", "definition")] for synset in new)
    return "".join("\t".join(line) + "\n" for line in lines).encode()
