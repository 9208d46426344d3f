"""Every task, as a short declaration, and the names by which users choose them."""

import difflib
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from staticlookup._errors import InputError
from staticlookup.evaluate import _datasets as sets
from staticlookup.evaluate._datasets import DataFolder, Dataset
from staticlookup.evaluate._pair_files import Pairs, read_pairs
from staticlookup.evaluate._pairs import measure_pairs
from staticlookup.evaluate._results import Measure
from staticlookup.evaluate._subject import Subject
from staticlookup.evaluate._things import measures as things
from staticlookup.evaluate._things.data import read_things


@dataclass(frozen=True, eq=False)
class Task:
    name: str
    title: str
    group: str
    split: str | None
    datasets: Sequence[Dataset]
    read: Callable[..., Any]  # takes the files of `datasets`
    measure: Callable[[Any, Subject], Iterable[Measure]]
    part: str | None = "words"  # which the table must have
    by_default: bool = True

    def load(self, folder: DataFolder) -> Any:
        return self.read(*(path for dataset in self.datasets for path in folder.files(dataset)))


def _read_part_of_speech(pos: str, path: Path) -> Pairs:
    pairs = read_pairs(path)
    return pairs.select([tag == pos for tag in pairs.pos])


def _read_disjoint(path: Path, *tests: Path) -> Pairs:
    return read_pairs(path).without(*map(read_pairs, tests))


_PAIR_SETS = (
    ("simlex", "SimLex-999", "test", sets.SIMLEX),
    ("ws353", "WordSim-353", "test", sets.WS353),
    ("ws353-sim", "WordSim-353 similarity", "test", sets.WS353_SIMILARITY),
    ("ws353-rel", "WordSim-353 relatedness", "test", sets.WS353_RELATEDNESS),
    ("men", "MEN", "dev", sets.MEN),
    ("simverb", "SimVerb-3500", "dev", sets.SIMVERB),
    ("rw", "Rare Words", "dev", sets.RW),
    ("rg65", "RG-65", "dev", sets.RG65),
)


def _pair_tasks() -> Iterator[Task]:
    for name, title, split, dataset in _PAIR_SETS:
        yield Task(name, title, "pairs", split, [dataset], read_pairs, measure_pairs)
    for pos in ("nouns", "verbs", "adjectives"):
        read = partial(_read_part_of_speech, pos[0].upper())
        yield Task(f"simlex-{pos}", f"SimLex-999 {pos}", "pairs", "test", [sets.SIMLEX], read, measure_pairs)
    for name, title, split, dataset in _PAIR_SETS:
        if split == "dev":
            title, datasets = f"{title}, less the pairs in a test set", [dataset, sets.SIMLEX, sets.WS353]
            yield Task(
                f"{name}-disjoint", title, "disjoint", split, datasets, _read_disjoint, measure_pairs, by_default=False
            )


def _things_tasks() -> Iterator[Task]:
    for name, title, scorer, by_default in (
        ("rsa", "RSA against the similarities that the 49 dimensions imply", things.score_rsa, True),
        ("48", "RSA against the 48-object matrix", things.score_48, True),
        ("odd-one-out", "the odd one out of three", things.score_odd_one_out, True),
        ("reweighted", "feature-reweighted RSA", things.score_reweighted, False),
        ("dimensions", "predicting the 49 dimensions", things.score_dimensions, False),
        ("categories", "predicting the 27 categories", things.score_categories, False),
    ):
        measure = partial(things.at_each_level, scorer)
        yield Task(
            f"things-{name}",
            f"THINGS: {title}",
            "things",
            "test",
            [sets.THINGS],
            read_things,
            measure,
            None,
            by_default,
        )


TASKS = {task.name: task for task in (*_pair_tasks(), *_things_tasks())}


def _groups() -> dict[str, list[Task]]:
    groups: dict[str, list[Task]] = {}
    for task in TASKS.values():
        groups.setdefault(task.group, []).append(task)
    usual = [task for task in TASKS.values() if task.by_default]
    # Settings are chosen on this group, so it holds nothing that a test set holds.
    dev = [*groups["disjoint"], *(task for task in usual if task.split == "dev" and task.group != "pairs")]
    test = [task for task in usual if task.split == "test"]
    return {**groups, "dev": dev, "test": test, "default": usual, "all": list(TASKS.values())}


GROUPS = _groups()


def choose(requests: Iterable[str | os.PathLike[str]]) -> list[tuple[Task, bool]]:
    """The tasks that these names, groups and files stand for, each with whether it was asked for by itself."""
    named = {_plain(name): task for task in TASKS.values() for name in (task.title, task.name)}
    chosen: dict[str, tuple[Task, bool]] = {}
    for request in requests:
        text = os.fspath(request)
        is_name = isinstance(request, str) and (text in TASKS or text in GROUPS or not _is_file(text))
        if is_name and _plain(text) in named:
            task = named[_plain(text)]
            chosen[task.name] = (task, True)
        elif is_name and _plain(text) in GROUPS:
            for task in GROUPS[_plain(text)]:
                chosen.setdefault(task.name, (task, False))
        elif is_name:
            close = difflib.get_close_matches(text.lower(), [*TASKS, *GROUPS])
            hint = f"did you mean {', '.join(close)}?" if close else "`staticlookup eval --list` names the tasks"
            raise InputError(f"{text!r} is neither a task nor a file; {hint}")
        else:
            read = partial(read_pairs, Path(text).expanduser())
            chosen[f"file {text}"] = (Task(text, text, "files", None, [], read, measure_pairs), True)
    return list(chosen.values())


def load_task(name: str) -> Any:
    """A task's data, to score plain arrays with: `Pairs` for the pair sets, `Things` for those of THINGS."""
    [(task, _)] = choose([name])
    return task.load(DataFolder())


def _is_file(text: str) -> bool:
    return os.path.exists(os.path.expanduser(text))  # noqa: PTH110, PTH111 (pathlib raises on names that are no paths)


def _plain(name: str) -> str:
    return name.lower().translate(str.maketrans("", "", " -_"))
