"""Making the stages that are out of date, each in a process of its own, or saying what that would take.

A stage is made in a scratch folder and then moved into place. Its record holds a digest of all that it was made from,
and the checksums of its files.
"""

import functools
import importlib.metadata
import inspect
import json
import multiprocessing
import os
import shutil
import threading
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import Any

import filelock
import huggingface_hub
from pydantic import BaseModel, ValidationError, validate_call
from tqdm import tqdm

import staticlookup
from staticlookup import InputError, StaticLookupError
from staticlookup._files.atomic import replacing
from staticlookup._files.disk import names_in
from staticlookup._store.write import check_target
from staticlookup_builder.release.fetch import Checksums, Inputs, copy, files_in
from staticlookup_builder.release.recipe import (
    BENCHMARKS,
    BESIDE_RECIPE,
    DEVICE,
    INPUTS,
    LIBRARY,
    REFERENCE,
    WORK,
    ReleaseRecipe,
    explained,
    function_named,
    map_texts,
)
from staticlookup_builder.runtime.processes import ChildDiedError, child_processes, first_finished
from staticlookup_builder.runtime.progress import duration, note
from staticlookup_builder.runtime.work import default_work_folder, digest

_RECORDS = ".release"
_NLTK = f"{INPUTS}/nltk"
_UP_TO_DATE = "up to date"


class _Record(BaseModel):
    sources: dict[str, str] = {}  # a digest of the settings, and of what each reference stood for
    files: dict[str, str] = {}


class Release:
    """`wanted` are stages or groups, by default all. `given` maps others to finished folders that stand in for them."""

    def __init__(
        self,
        out: Path,
        recipe: ReleaseRecipe,
        wanted: Sequence[str],
        *,
        given: Mapping[str, Path],
        redo: Sequence[str],
        copies: Sequence[Path],
        work: Path | None,
        checkout: Path | None,
        device: str,
        ray: str | None,
    ) -> None:
        if out.exists() and not (out / _RECORDS).is_dir() and (out.is_file() or names_in(out)):
            raise InputError(f"{out} holds something other than a release; choose a new or empty folder")
        self._out, self._recipe, self._checkout = out.resolve(), recipe, checkout
        self._flags = {"device": device, "ray": ray}
        self._records = self._out / _RECORDS
        self._checksums = Checksums(self._records / "checksums.json")
        self._inputs = Inputs(self._out, recipe.pins, copies, self._checksums)
        self._given = {
            stage: folder.absolute() / os.path.relpath(stage, name)
            for name, folder in given.items()
            for stage in recipe.named(name)
        }
        self._roots = {
            WORK: (work or default_work_folder(out)).absolute(),
            DEVICE: Path(device),
            BESIDE_RECIPE: recipe.path.parent,
            LIBRARY: Path(staticlookup.__file__).parent,
        }
        self._wanted = [stage for name in wanted for stage in recipe.named(name)] or list(recipe.stages)
        self._redo = [stage for name in redo for stage in recipe.named(name)]
        self._order = recipe.leading_to([*self._wanted, *self._redo], self._given)

    def estimate(self) -> Iterator[str]:
        """Says what `make` would do, and writes nothing."""
        if faults := self._faults():
            raise _cannot_start(faults)
        states = self._states()
        due = {name: self._recipe.stages[name] for name, state in states.items() if state != _UP_TO_DATE}
        width = max(map(len, states), default=0)
        for name, state in states.items():
            cost = f"{duration(60 * due[name].minutes):>9} {due[name].gigabytes:>6.2f} GB" if name in due else ""
            yield f"{name:<{width}} {cost:>19}  {state}"
        absent = self._inputs.absent(self._pins(due))
        for name in (name for name, local in absent.items() if not local):
            pin = self._recipe.pins[name]
            yield f"to fetch: {name} from {pin.within or pin.address or 'a copy'}{self._inputs.about_bad_copies(name)}"
        yield from self._lacking_packages(due)
        copies = sum(map(bool, absent.values()))
        minutes, gigabytes = sum(each.minutes for each in due.values()), sum(each.gigabytes for each in due.values())
        free = shutil.disk_usage(next(filter(Path.exists, [self._out, *self._out.parents]))).free
        yield f"inputs: {copies} to copy, {len(absent) - copies} to fetch"
        yield f"time:   about {duration(60 * minutes)} on two cores, for {len(due)} of {len(states)} stages"
        yield f"disk:   about {gigabytes:,.1f} GB, of {free / 1e9:,.1f} GB that are free"

    def make(self) -> None:
        if faults := self._faults():
            raise _cannot_start(faults)
        self._records.mkdir(parents=True, exist_ok=True)
        due = [name for name, state in self._states().items() if state != _UP_TO_DATE]
        with _alone(self._records / f"{INPUTS}.lock", INPUTS):
            faults = self._inputs.gather(self._pins(due))
        self._checksums.save()
        advice = "\nGive --copies a folder that holds the files, or run this again." if faults else ""
        if faults := [*faults, *self._lacking_packages(due), *self._lacking_models(due)]:
            raise _cannot_start(faults, advice)
        for number, name in enumerate(self._order, 1):
            heading = f"[{number}/{len(self._order)}] {name}"
            (scratch := self._records / name / "scratch").parent.mkdir(parents=True, exist_ok=True)
            with _alone(scratch.with_name("lock"), name):
                note(f"{heading}: {(state := self._state(name))}")
                if state != _UP_TO_DATE:
                    start = time.perf_counter()
                    self._make_stage(name, scratch)
                    note(f"{heading}: made in {duration(time.perf_counter() - start)}")
        for source, target in self._installed():
            if source.is_dir():
                check_target(target)
            copy(source, target)
            note(f"installed {source} as {target}")

    def _make_stage(self, name: str, scratch: Path) -> None:
        sources, new, folder = self._sources(name), scratch / "new", self._out / name
        shutil.rmtree(scratch, ignore_errors=True)
        new.mkdir(parents=True)
        environment: dict[str, str] = {}
        if any(pin.startswith(f"{_NLTK}/") for pin in self._pins([name])):
            environment |= {"NLTK_DATA": str(self._out / _NLTK), "WNSEARCHDIR": ""}
        if any(pin.startswith(f"{BENCHMARKS}/") for pin in self._pins([name])):
            environment["STATICLOOKUP_DATA"] = str(self._out / BENCHMARKS)
        try:
            with child_processes(1) as submit:
                call = submit(_call, self._out, self._recipe.stages[name].make, new, self._arguments(name), environment)
                first_finished([call]).result()
        except ChildDiedError as error:
            raise InputError(f"stage {name} was ended ({error}), perhaps for lack of memory; run this again") from None
        except StaticLookupError as error:
            raise InputError(f"stage {name}: {error}") from None
        record = _Record(sources=sources, files=self._checksums.listing(new))
        if fault := self._foreign(name):
            raise InputError(fault)
        # In this order, a kill never leaves files in the folder that its record does not list.
        with suppress(FileNotFoundError):
            folder.rename(scratch / "old")
        with replacing(self._record_path(name)) as temporary:
            temporary.write_text(record.model_dump_json(indent=2), encoding="utf-8")
        folder.parent.mkdir(exist_ok=True)
        new.rename(folder)
        shutil.rmtree(scratch)
        self._checksums.save()

    def _states(self) -> dict[str, str]:
        states: dict[str, str] = {}
        for name in self._order:
            waits = [each for each in self._recipe.earlier(name) if states.get(each, _UP_TO_DATE) != _UP_TO_DATE]
            if waits and self._record(name).sources and name not in self._redo:
                states[name] = f"after {waits[0]}, if that changes"
            else:
                states[name] = self._state(name)
        return states

    def _state(self, name: str) -> str:
        record = self._record(name)
        if not record.sources or name in self._redo:
            return "to make"
        sources = self._sources(name)
        if changed := [key for key in sources | record.sources if sources.get(key) != record.sources.get(key)]:
            return f"to make, for a change in {changed[0]}"
        if self._checksums.listing(self._out / name) != record.files:
            return "to make, since its files were changed"
        return _UP_TO_DATE

    def _sources(self, name: str) -> dict[str, str]:
        stage = self._recipe.stages[name]
        sources = {"its settings": digest(stage.make, json.dumps(stage.settings, sort_keys=True, default=str))}
        for reference in stage.references:
            if pins := self._recipe.pins_of(reference):
                sources[reference] = digest({pin: self._recipe.pins[pin].sha256 for pin in sorted(pins)})
            else:
                sources[reference] = self._checksums.of(path) if (path := self._path(reference)).exists() else ""
        return sources

    def _path(self, reference: str) -> Path:
        root, _, rest = reference.partition("/")
        if (stage := self._recipe.stage_of(reference)) in self._given:
            return self._given[stage] / os.path.relpath(reference, stage)
        return self._roots[root] / rest if root in self._roots else self._out / reference

    def _arguments(self, name: str) -> dict[str, Any]:
        stage = self._recipe.stages[name]
        taken = inspect.signature(function_named(stage.make)).parameters
        with_paths = functools.partial(REFERENCE.sub, lambda found: str(self._path(found[1])))
        settings: dict[str, Any] = map_texts(stage.settings, with_paths)
        return {key: value for key, value in self._flags.items() if key in taken} | settings

    def _pins(self, names: Iterable[str]) -> list[str]:
        references = {reference for name in names for reference in self._recipe.stages[name].references}
        return sorted({pin for reference in references for pin in self._recipe.pins_of(reference)})

    def _record_path(self, name: str) -> Path:
        return self._records / name / "record.json"

    def _record(self, name: str) -> _Record:
        with suppress(FileNotFoundError, ValidationError):
            return _Record.model_validate_json(self._record_path(name).read_bytes())
        return _Record()

    def _installed(self) -> list[tuple[Path, Path]]:
        """What goes into the checkout, and where. Of two stages for one place, the later one is taken."""
        if not self._checkout:
            return []
        stages = {name: stage for name, stage in self._recipe.stages.items() if name in self._wanted}
        sources = {to: self._path(name) / file for name, stage in stages.items() for file, to in stage.install.items()}
        if not sources:
            having = dict.fromkeys(name.partition("/")[0] for name, each in self._recipe.stages.items() if each.install)
            raise InputError(f"--install: none of these stages goes into the checkout; name {', '.join(having)}")
        return [(source, self._checkout / place) for place, source in sources.items()]

    def _faults(self) -> list[str]:
        """All that is wrong with the stages' settings, files and folders."""
        faults = []
        for name in self._order:
            stage = self._recipe.stages[name]
            try:
                function = function_named(stage.make)
                validate_call(functools.wraps(function)(lambda *_, **__: None))(self._out, **self._arguments(name))
            except (InputError, ValidationError) as error:
                cause = explained(error) if isinstance(error, ValidationError) else error
                faults.append(f"{self._recipe.path}: stage {name}: {cause}")
            for each in stage.references:
                is_local = each.partition("/")[0] in (BESIDE_RECIPE, LIBRARY)
                if (is_local or self._recipe.stage_of(each) in self._given) and not self._path(each).exists():
                    faults.append(f"{self._path(each)} is missing")
            faults += filter(None, [self._foreign(name)])
        for _, target in self._installed():
            if not target.parent.is_dir():
                faults.append(f"--install: {target.parent} is missing; name a checkout of the project")
            elif target.is_dir():
                check_target(target)
        return list(dict.fromkeys(faults))

    def _foreign(self, name: str) -> str | None:
        folder, own = self._out / name, self._record(name).files
        files = [folder] if folder.is_file() or folder.is_symlink() else []
        files += [folder / file for file in files_in(folder) if file not in own]
        return f"{files[0]} was not made by the stage {name}; move it away" if files else None

    def _lacking_packages(self, names: Iterable[str]) -> Iterator[str]:
        for package in dict.fromkeys(package for name in names for package in self._recipe.stages[name].packages):
            name, _, version = package.partition("==")
            with suppress(importlib.metadata.PackageNotFoundError):
                if version in (importlib.metadata.version(name), ""):
                    continue
            yield f"a package is missing: pip install {package}"

    def _lacking_models(self, names: Iterable[str]) -> Iterator[str]:
        for model in dict.fromkeys(model for name in names for model in self._recipe.stages[name].models):
            name, _, revision = model.partition("@")
            try:
                huggingface_hub.hf_hub_download(name, "config.json", revision=revision or None)
            except (OSError, ValueError):
                yield f"the model {model} is not in Hugging Face's cache, and cannot be fetched"


def _alone(path: Path, name: str) -> AbstractContextManager[object]:
    with suppress(filelock.Timeout):
        return filelock.FileLock(path).acquire(blocking=False)
    note(f"waiting for another run to make {name}")
    return filelock.FileLock(path).acquire(poll_interval=1)


def _cannot_start(faults: list[str], advice: str = "") -> InputError:
    return InputError("no stage was started:\n  " + "\n  ".join(faults) + advice)


def _call(release: Path, make: str, out: Path, arguments: dict[str, Any], environment: dict[str, str]) -> None:
    """Runs in the stage's process, whose end gives all its memory back."""
    multiprocessing.current_process().daemon = False  # a build starts processes of its own
    tqdm.set_lock(threading.RLock())  # its usual lock is a semaphore, which would be reported as leaked
    os.environ.update(environment)
    os.chdir(release)
    validate_call(function_named(make))(out, **arguments)
