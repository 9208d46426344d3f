"""Every task, as a short declaration, and the names by which users choose them."""

import difflib
import os
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from staticlookup._errors import InputError
from staticlookup._files.pairs import Pairs
from staticlookup.evaluate import _datasets as sets
from staticlookup.evaluate._datasets import DataFolder
from staticlookup.evaluate._results import Task
from staticlookup.evaluate._tasks import things
from staticlookup.evaluate._tasks.analogies import measure_analogies, read_bats, read_google
from staticlookup.evaluate._tasks.bias import TESTS, measure_bias
from staticlookup.evaluate._tasks.geometry import measure_geometry
from staticlookup.evaluate._tasks.own_files import measure_own_file, read_own_file
from staticlookup.evaluate._tasks.pairs import measure_entailment, measure_pairs, read_hyperlex
from staticlookup.evaluate._tasks.senses import (
    measure_cosimlex,
    measure_maxsim,
    measure_scws,
    measure_usim,
    measure_wic,
    measure_wsd,
    read_cosimlex,
    read_scws,
    read_usim,
    read_wic,
    read_wsd,
    read_wsd_test,
)
from staticlookup.evaluate._tasks.texts import (
    measure_nearest,
    measure_retrieval,
    measure_sts,
    measure_sts_year,
    read_cranfield,
    read_dev_split,
    read_sts,
    read_sts_year,
    read_test_split,
)
from staticlookup.evaluate._tasks.things import read_things
from staticlookup.evaluate._tasks.translation import measure_translation, read_dictionary


def _read_part_of_speech(pos: str, path: Path) -> Pairs:
    pairs = Pairs.read(path)
    return pairs.select([tag == pos for tag in pairs.pos])


def _read_disjoint(path: Path, *tests: Path) -> Pairs:
    return Pairs.read(path).without(*map(Pairs.read, tests))


_SENSES = ("senses", "words")
_PAIR_SETS = (
    ("simlex", "test", sets.SIMLEX),
    ("ws353", "test", sets.WS353),
    ("ws353-sim", "test", sets.WS353_SIMILARITY),
    ("ws353-rel", "test", sets.WS353_RELATEDNESS),
    ("men", "dev", sets.MEN),
    ("simverb", "dev", sets.SIMVERB),
    ("rw", "dev", sets.RW),
    ("rg65", "dev", sets.RG65),
)


def _pair_tasks() -> Iterator[Task]:
    for name, split, dataset in _PAIR_SETS:
        yield Task(name, dataset.name, "pairs", split, [dataset], Pairs.read, measure_pairs)
    for pos in ("nouns", "verbs", "adjectives"):
        read = partial(_read_part_of_speech, pos[0].upper())
        yield Task(f"simlex-{pos}", f"SimLex-999 {pos}", "pairs", "test", [sets.SIMLEX], read, measure_pairs)
    for name, split, dataset in _PAIR_SETS:
        if split == "dev":
            title, datasets = f"{dataset.name}, less the pairs in a test set", [dataset, sets.SIMLEX, sets.WS353]
            task = Task(f"{name}-disjoint", title, "disjoint", split, datasets, _read_disjoint, measure_pairs)
            yield replace(task, by_default=False)
    for name, split, dataset in _PAIR_SETS:
        title = f"{dataset.name} by the closest senses"
        task = Task(f"{name}-maxsim", title, "maxsim", split, [dataset], Pairs.read, measure_maxsim, ("senses",))
        yield replace(task, by_default=name in ("simlex", "ws353"))


def _multilingual_tasks() -> Iterator[Task]:
    for code, dataset in sets.MULTI_SIMLEX.items():
        split = "dev" if code == "es" else "test"
        task = Task(f"multisimlex-{code}", dataset.name, "languages", split, [dataset], Pairs.read, measure_pairs)
        yield replace(task, by_default=False, language=code)


def _sense_tasks() -> Iterator[Task]:
    for name, title, split, dataset, read in (
        ("wsd-dev", "WSD: SemEval-2007", "dev", sets.SEMEVAL_2007, read_wsd),
        ("wsd", "WSD: ALL less SemEval-2007", "test", sets.WSD_ALL, read_wsd_test),
        ("wsd-all", "WSD: ALL", None, sets.WSD_ALL, read_wsd),
    ):
        yield Task(name, title, "senses", split, [dataset], read, measure_wsd, _SENSES)
    for name, split, dataset in (("wic-train", "dev", sets.WIC_TRAIN), ("wic", "test", sets.WIC_DEV)):
        yield Task(
            name, dataset.name, "senses", split, [dataset], read_wic, measure_wic, _SENSES, by_default=split == "test"
        )
    yield Task("scws", "SCWS: word similarity in context", "senses", "test", [sets.SCWS], read_scws, measure_scws)
    yield Task("usim", "Usim: two uses of one word", "senses", "test", [sets.USIM], read_usim, measure_usim)
    title = "CoSimLex: two words in two contexts"
    yield Task("cosimlex", title, "senses", "test", [sets.COSIMLEX], read_cosimlex, measure_cosimlex)


def _entailment_tasks() -> Iterator[Task]:
    for name, split, dataset in (
        ("hyperlex", None, sets.HYPERLEX),
        ("hyperlex-dev", "dev", sets.HYPERLEX_DEV),
        ("hyperlex-test", "test", sets.HYPERLEX_TEST),
    ):
        task = Task(name, dataset.name, "entailment", split, [dataset], read_hyperlex, measure_entailment)
        yield replace(task, by_default=split is None)


def _sentence_tasks() -> Iterator[Task]:
    yield Task("stsb-dev", "STS-B dev", "sentences", "dev", [sets.STSB_DEV], read_sts, measure_sts)
    yield Task("stsb", "STS-B test", "sentences", "test", [sets.STSB_TEST], read_sts, measure_sts)
    for name, title, dataset in (
        ("sts12", "STS 2012 without OnWN and MSRvid", sets.STS12),
        ("sts13", "STS 2013 without OnWN and SMT", sets.STS13),
        ("sts14", "STS 2014 without OnWN", sets.STS14),
        ("sts15", "STS 2015", sets.STS15),
    ):
        task = Task(name, title, "sentences", "test", [dataset], read_sts_year, measure_sts_year)
        yield replace(task, by_default=name in ("sts14", "sts15"))
    title, datasets = "Banking77: a fifth of the training set, by one neighbour", [sets.BANKING77_TRAIN]
    yield Task("banking77-dev", title, "sentences", "dev", datasets, read_dev_split, measure_nearest, by_default=False)
    title, datasets = "Banking77: intents, by one neighbour", [sets.BANKING77_TRAIN, sets.BANKING77_TEST]
    yield Task("banking77", title, "sentences", "test", datasets, read_test_split, measure_nearest)
    title = "Cranfield: finding abstracts"
    yield Task("cranfield", title, "sentences", "test", [sets.CRANFIELD], read_cranfield, measure_retrieval)


def _things_tasks() -> Iterator[Task]:
    for name, title, scorer, is_quick in (
        ("rsa", "RSA against the similarities that the 49 dimensions imply", things.score_rsa, True),
        ("48", "RSA against the 48-object matrix", things.score_48, True),
        ("odd-one-out", "the odd one out of three", things.score_odd_one_out, True),
        ("reweighted", "feature-reweighted RSA", things.score_reweighted, False),
        ("dimensions", "predicting the 49 dimensions", things.score_dimensions, False),
        ("categories", "predicting the 27 categories", things.score_categories, False),
    ):
        measure = partial(things.at_each_level, scorer)
        task = Task(f"things-{name}", f"THINGS: {title}", "things", "test", [sets.THINGS], read_things, measure, ())
        yield replace(task, by_default=is_quick)
    title, measure = "THINGS: RSA with the spectrum at power 2", partial(things.with_broad_spectrum, things.score_rsa)
    yield Task("things-spectrum", title, "things", "test", [sets.THINGS], read_things, measure, (), by_default=False)


def _bias_tasks() -> Iterator[Task]:
    for name, test in TESTS.items():
        read = partial(TESTS.get, name)
        yield Task(
            f"weat-{name}", f"WEAT: {test.title}", "bias", None, [sets.WEAT], read, measure_bias, by_default=False
        )


TASKS = {
    task.name: task
    for task in (
        *_pair_tasks(),
        Task("google", "Google analogies", "analogies", "test", [sets.GOOGLE], read_google, measure_analogies),
        Task("bats", "BATS analogies", "analogies", "test", [sets.BATS], read_bats, measure_analogies),
        *_entailment_tasks(),
        *_sense_tasks(),
        *_sentence_tasks(),
        Task(
            "en-de",
            "English to German",
            "translation",
            "test",
            [sets.ENGLISH_GERMAN],
            read_dictionary,
            measure_translation,
            by_default=False,
        ),
        *_multilingual_tasks(),
        *_things_tasks(),
        *_bias_tasks(),
        Task("geometry", "Geometry", "geometry", None, [], lambda: None, measure_geometry, (), language=None),
    )
}
_HEADLINE = (
    *("simlex", "ws353", "things-rsa", "things-spectrum", "wsd", "wsd-all", "stsb"),
    *("sts14", "sts15", "banking77", "cranfield", "google"),
    *(
        "men",
        "simverb",
        "rw",
        "men-disjoint",
        "simverb-disjoint",
        "rw-disjoint",
        "rg65-disjoint",
        "wsd-dev",
        "stsb-dev",
    ),
)


def _groups() -> dict[str, list[Task]]:
    groups: dict[str, list[Task]] = {}
    for task in TASKS.values():
        groups.setdefault(task.group, []).append(task)
    usual = [task for task in TASKS.values() if task.by_default]
    # Settings are chosen on this group, so it holds nothing that a test set holds.
    dev = [
        task for task in TASKS.values() if task.split == "dev" and task.group not in ("pairs", "maxsim", "languages")
    ]
    test = [task for task in usual if task.split == "test"]
    headline = [TASKS[name] for name in _HEADLINE]
    return {**groups, "dev": dev, "test": test, "headline": headline, "default": usual, "all": list(TASKS.values())}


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
            read = partial(read_own_file, Path(text).expanduser())
            chosen[f"file {text}"] = (
                Task(text, text, "files", None, [], read, measure_own_file, (), language=None),
                True,
            )
    return list(chosen.values())


def load_task(name: str) -> Any:
    """A task's data, to score plain arrays with: `Pairs` for the pair sets, `Things` for those of THINGS."""
    [(task, _)] = choose([name])
    return task.load(DataFolder())


def _is_file(text: str) -> bool:
    return os.path.exists(os.path.expanduser(text))  # noqa: PTH110, PTH111 (pathlib raises on names that are no paths)


def _plain(name: str) -> str:
    return name.lower().translate(str.maketrans("", "", " -_"))
