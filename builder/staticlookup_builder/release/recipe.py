"""A release recipe: the pinned inputs and the stages. docs/building.md describes the file."""

import difflib
import graphlib
import importlib
import re
import tomllib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from staticlookup import InputError
from staticlookup._files.decoding import read_text
from staticlookup.evaluate._tasks.catalogue import choose
from staticlookup_builder.recipe import load_recipe

ENGLISH = Path(__file__).with_name("english.toml")
INPUTS, WORK, DEVICE, BESIDE_RECIPE, LIBRARY = "inputs", "work", "device", ".", "library"
BENCHMARKS = f"{INPUTS}/benchmarks"
REFERENCE = re.compile(r"\{([^{}]+)\}")
_EACH = "<each>"

Name = Annotated[str, Field(pattern=r"^\w[\w-]*$")]
RelativePath = Annotated[str, Field(pattern=r"^\w[\w.+~-]*(/\w[\w.+~-]*)*$")]
Checksum = Annotated[str, Field(pattern=r"^[0-9a-f]{64}$")]


class Pin(BaseModel):
    """A file or folder that a checksum pins. Its other keys are the arguments of `make`."""

    model_config = ConfigDict(extra="allow")

    sha256: Checksum
    address: str = ""
    make: str = ""  # a function that makes the file from several at the address
    compress: bool = False
    within: str = ""  # the input that it is a member of, as `member`
    member: str = ""
    task: str = ""  # the benchmark that it belongs to


class Stage(BaseModel):
    """A function that fills a folder. Its other keys are the function's arguments."""

    model_config = ConfigDict(extra="allow")

    make: str
    needs: list[str] = []
    benchmarks: list[str] = []
    packages: list[str] = []
    models: list[str] = []
    install: dict[str, RelativePath] = {}
    minutes: float = 0
    gigabytes: float = 0

    @property
    def settings(self) -> dict[str, Any]:
        return self.model_extra or {}

    @property
    def references(self) -> list[str]:
        """The paths that its result depends on."""
        found: list[str] = []
        map_texts([self.settings, self.needs], lambda text: found.extend(REFERENCE.findall(text)))
        return sorted({each for each in found if each.partition("/")[0] not in (WORK, DEVICE)})


class _Archive(BaseModel):
    model_config = ConfigDict(extra="forbid")

    file: RelativePath
    root: str
    members: dict[RelativePath, Checksum]


class _File(BaseModel):
    model_config = ConfigDict(extra="forbid")

    inputs: dict[RelativePath, Pin] = {}
    archives: dict[Name, _Archive] = {}
    stages: dict[Name, dict[str, Any]]


@dataclass(frozen=True)
class ReleaseRecipe:
    """Pins and stages go by their paths in the release's folder."""

    path: Path
    pins: dict[str, Pin]
    stages: dict[str, Stage]

    def named(self, name: str) -> list[str]:
        """The stage of this name, or the members of the group."""
        if found := [stage for stage in self.stages if _is_within(stage, name)]:
            return found
        groups = dict.fromkeys(stage.partition("/")[0] for stage in self.stages)
        near = difflib.get_close_matches(name, [*self.stages, *groups], 1)
        raise InputError(f"no stage {name!r}; {f'did you mean {near[0]!r}? ' if near else ''}See {', '.join(groups)}")

    def stage_of(self, reference: str) -> str | None:
        return next((stage for stage in self.stages if _is_within(reference, stage)), None)

    def pins_of(self, reference: str) -> list[str]:
        return [pin for pin in self.pins if _is_within(pin, reference) or fnmatchcase(pin, reference)]

    def earlier(self, name: str) -> list[str]:
        return list(filter(None, map(self.stage_of, self.stages[name].references)))

    def leading_to(self, wanted: Iterable[str], given: Iterable[str] = ()) -> list[str]:
        """These stages, each after those that it reads. The `given` ones are at hand, and need nothing."""
        order: dict[str, None] = {}

        def visit(name: str) -> None:
            if name not in order and name not in given:
                for each in sorted(self.earlier(name), key=list(self.stages).index):
                    visit(each)
                order[name] = None

        for name in wanted:
            visit(name)
        return list(order)


def function_named(name: str) -> Callable[..., Any]:
    """`MODULE.FUNCTION`, of this package only."""
    module, _, attribute = name.partition(".")
    if module.isidentifier() and Path(__file__).with_name(f"{module}.py").is_file():
        function: Any = getattr(importlib.import_module(f"{__package__}.{module}"), attribute, None)
        if getattr(function, "__module__", None) == f"{__package__}.{module}":
            return function  # type: ignore[no-any-return]
    raise InputError(f"make = {name!r}: expected MODULE.FUNCTION, a function in {Path(__file__).parent}")


def map_texts(value: Any, change: Callable[[str], Any]) -> Any:
    if isinstance(value, dict):
        return {key: map_texts(item, change) for key, item in value.items()}
    if isinstance(value, list):
        return [map_texts(item, change) for item in value]
    return change(value) if isinstance(value, str) else value


def explained(error: ValidationError) -> str:
    fault = error.errors()[0]
    return f"{'.'.join(map(str, fault['loc']))}: {fault['msg'].removeprefix('Value error, ')}"


def read_recipe(path: Path) -> ReleaseRecipe:
    """Raises `InputError`, which names the file and the place."""
    text, place = read_text(path), ""
    try:
        file = _File(**tomllib.loads(text))
        recipe = ReleaseRecipe(path.absolute(), {f"{INPUTS}/{name}": pin for name, pin in file.inputs.items()}, {})
        for name, archive in file.archives.items():
            if archive.file not in file.inputs:
                raise InputError(f"archives.{name}: {archive.file!r} is none of the inputs")
            for member, sha256 in archive.members.items():
                pin = Pin(sha256=sha256, within=f"{INPUTS}/{archive.file}", member=f"{archive.root}/{member}")
                recipe.pins[f"{INPUTS}/{name}/{member}"] = pin
        written: dict[str, dict[str, Any]] = {}
        for group, keys in file.stages.items():
            place = f"stage {group}: "
            if group in (INPUTS, WORK, DEVICE, LIBRARY):
                raise InputError("that name is taken")
            for name, own in _members(group, keys, recipe):
                written[name] = _inherited(own.pop("like", None), written) | own
                recipe.stages[name] = stage = Stage(**written[name])
                stage.needs += [f"{{{pin}}}" for pin in _pin_benchmarks(stage, recipe.pins)]
        for name, stage in recipe.stages.items():
            place = f"stage {name}: "
            for each in stage.references:
                is_elsewhere = each.partition("/")[0] in (BESIDE_RECIPE, LIBRARY)
                if not (is_elsewhere or recipe.stage_of(each) or recipe.pins_of(each)):
                    raise InputError(f"{{{each}}} is no stage or pinned input; a file beside the recipe is {{./NAME}}")
        graphlib.TopologicalSorter({name: recipe.earlier(name) for name in recipe.stages}).prepare()
    except graphlib.CycleError as error:
        raise InputError(f"{path}: these stages need each other: {', '.join(error.args[1][1:])}") from None
    except ValidationError as error:
        raise InputError(f"{path}: {place}{explained(error)}") from None
    except (InputError, tomllib.TOMLDecodeError) as error:
        raise InputError(f"{path}: {place}{error}") from None
    return recipe


class _Group(BaseModel):
    each: dict[Name, dict[str, Any]] | list[Name] | str


def _members(group: str, keys: dict[str, Any], recipe: ReleaseRecipe) -> Iterator[tuple[str, dict[str, Any]]]:
    if "each" not in keys:
        yield group, keys
        return
    each = _Group(each=keys.pop("each")).each
    if isinstance(each, str):
        each = [name.rpartition("/")[2] for name in recipe.named(each)]
    for member, own in (each if isinstance(each, dict) else {member: {} for member in each}).items():
        yield f"{group}/{member}", map_texts(keys | own, lambda text: text.replace(_EACH, member))  # noqa: B023


def _inherited(like: object, written: dict[str, dict[str, Any]]) -> dict[str, Any]:
    if like is None:
        return {}
    if str(like).startswith("recipe:"):
        return load_recipe(str(like).removeprefix("recipe:")).model_dump(mode="json", exclude_unset=True)
    if str(like) not in written:
        raise InputError(f"like = {like!r}: expected a stage that stands above it, or recipe:NAME")
    return {key: value for key, value in written[str(like)].items() if key != "install"}


def _pin_benchmarks(stage: Stage, pins: dict[str, Pin]) -> Iterator[str]:
    """Adds the files of the stage's benchmarks to the `pins`, and yields their names."""
    tasks = Stage(make="", benchmarks=stage.settings.get("tasks", [])).benchmarks
    for task in choose(name for name in [*stage.benchmarks, *tasks] if not REFERENCE.search(name)):
        for source in (source for dataset in task.datasets for source in dataset.sources):
            name = f"{BENCHMARKS}/{source.name}"
            pins.setdefault(name, Pin(sha256=source.sha256, address=source.download.address, task=task.name))
            yield name


def _is_within(path: str, folder: str) -> bool:
    return f"{path}/".startswith(f"{folder.rstrip('/')}/")
