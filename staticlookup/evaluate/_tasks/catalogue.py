"""Every task, as a short declaration, and the names by which users choose them."""

import difflib
import os
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from staticlookup._errors import InputError
from staticlookup._files.pairs import Pairs
from staticlookup.evaluate import _datasets as sets
from staticlookup.evaluate._results import Task
from staticlookup.evaluate._tasks import (
    analogies,
    beir,
    bias,
    geometry,
    in_context,
    own_files,
    pairs,
    retrieval,
    senses,
    texts,
    things,
    translation,
)


def _read_part_of_speech(pos: str, path: Path) -> Pairs:
    rated = Pairs.read(path)
    return rated.select([tag == pos for tag in rated.pos])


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


def _word_tasks() -> Iterator[Task]:
    rated = partial(Task, read=Pairs.read, measure=pairs.measure_pairs)
    for name, split, dataset in _PAIR_SETS:
        yield rated(name, dataset.name, "pairs", split, [dataset])
    for pos in ("nouns", "verbs", "adjectives"):
        read = partial(_read_part_of_speech, pos[0].upper())
        yield rated(f"simlex-{pos}", f"SimLex-999 {pos}", "pairs", "test", [sets.SIMLEX], read=read)
    for name, split, dataset in _PAIR_SETS:
        if split == "dev":
            title, datasets = f"{dataset.name}, less the pairs in a test set", [dataset, sets.SIMLEX, sets.WS353]
            yield rated(f"{name}-disjoint", title, "disjoint", split, datasets, read=_read_disjoint, by_default=False)
    by_senses = partial(rated, measure=senses.measure_maxsim, parts=("senses",))
    for name, split, dataset in _PAIR_SETS:
        title, is_usual = f"{dataset.name} by the closest senses", name in ("simlex", "ws353")
        yield by_senses(f"{name}-maxsim", title, "maxsim", split, [dataset], by_default=is_usual)
    analogy = partial(Task, measure=analogies.measure_analogies)
    yield analogy("google", "Google analogies", "analogies", "test", [sets.GOOGLE], analogies.read_google)
    yield analogy("bats", "BATS analogies", "analogies", "test", [sets.BATS], analogies.read_bats)
    entailment = partial(Task, read=pairs.read_hyperlex, measure=pairs.measure_entailment)
    yield entailment("hyperlex", sets.HYPERLEX.name, "entailment", None, [sets.HYPERLEX])
    for split, dataset in (("dev", sets.HYPERLEX_DEV), ("test", sets.HYPERLEX_TEST)):
        yield entailment(f"hyperlex-{split}", dataset.name, "entailment", split, [dataset], by_default=False)


def _sense_tasks() -> Iterator[Task]:
    wsd = partial(Task, read=senses.read_wsd, measure=senses.measure_wsd, parts=_SENSES)
    yield wsd("wsd-dev", "WSD: SemEval-2007", "senses", "dev", [sets.SEMEVAL_2007])
    yield wsd("wsd", "WSD: ALL less SemEval-2007", "senses", "test", [sets.WSD_ALL], read=senses.read_wsd_test)
    yield wsd("wsd-all", "WSD: ALL", "senses", None, [sets.WSD_ALL])
    wic = partial(Task, read=senses.read_wic, measure=senses.measure_wic, parts=_SENSES)
    yield wic("wic-train", sets.WIC_TRAIN.name, "senses", "dev", [sets.WIC_TRAIN], by_default=False)
    yield wic("wic", sets.WIC_DEV.name, "senses", "test", [sets.WIC_DEV])
    for name, what, dataset, read, measure in (
        ("scws", "word similarity in context", sets.SCWS, senses.read_scws, senses.measure_scws),
        ("usim", "two uses of one word", sets.USIM, senses.read_usim, senses.measure_usim),
        ("cosimlex", "two words in two contexts", sets.COSIMLEX, senses.read_cosimlex, senses.measure_cosimlex),
    ):
        yield Task(name, f"{dataset.name}: {what}", "senses", "test", [dataset], read, measure)


def _context_tasks() -> Iterator[Task]:
    task = partial(Task, group="in-context", measure=in_context.measure_rated)
    yield task(
        "raw-c", f"{sets.RAW_C.name}, by in_context", split="test", datasets=[sets.RAW_C], read=in_context.read_raw_c
    )
    for name, split, dataset, read in (
        ("scws", "dev", sets.SCWS, senses.read_scws),
        ("usim", "dev", sets.USIM, senses.read_usim),
        ("cosimlex", "test", sets.COSIMLEX, senses.read_cosimlex),
    ):
        title = f"{dataset.name} by in_context"
        yield task(f"{name}-in-context", title, split=split, datasets=[dataset], read=read, by_default=name == "scws")
    title, datasets = "WiC dev by in_context", [sets.WIC_TRAIN, sets.WIC_DEV]
    yield Task(
        "wic-in-context", title, "in-context", "test", datasets, in_context.read_wic_splits, in_context.measure_wic
    )


def _sentence_tasks() -> Iterator[Task]:
    yield Task("stsb-dev", "STS-B dev", "sentences", "dev", [sets.STSB_DEV], texts.read_sts, texts.measure_sts)
    yield Task("stsb", "STS-B test", "sentences", "test", [sets.STSB_TEST], texts.read_sts, texts.measure_sts)
    year = partial(Task, group="sentences", split="test", read=texts.read_sts_year, measure=texts.measure_sts_year)
    yield year("sts12", "STS 2012 without OnWN and MSRvid", datasets=[sets.STS12], by_default=False)
    yield year("sts13", "STS 2013 without OnWN and SMT", datasets=[sets.STS13], by_default=False)
    yield year("sts14", "STS 2014 without OnWN", datasets=[sets.STS14])
    yield year("sts15", "STS 2015", datasets=[sets.STS15])
    nearest = partial(Task, measure=texts.measure_nearest)
    title, datasets = "Banking77: a fifth of the training set, by one neighbour", [sets.BANKING77_TRAIN]
    yield nearest("banking77-dev", title, "sentences", "dev", datasets, texts.read_dev_split, by_default=False)
    title, datasets = "Banking77: intents, by one neighbour", [sets.BANKING77_TRAIN, sets.BANKING77_TEST]
    yield nearest("banking77", title, "sentences", "test", datasets, texts.read_test_split)
    title, datasets = "Cranfield: finding abstracts", [sets.CRANFIELD]
    yield Task("cranfield", title, "sentences", "test", datasets, retrieval.read_cranfield, retrieval.measure_vectors)


def _retrieval_tasks() -> Iterator[Task]:
    """The settings of `Index` were chosen on these."""
    task = partial(Task, group="retrieval", split="dev", read=beir.read_beir, measure=retrieval.measure_search)
    task = partial(task, by_default=False)
    yield task("cranfield-search", "Cranfield, searched", datasets=[sets.CRANFIELD], read=retrieval.read_cranfield)
    for name, what, dataset in (
        ("cacm", "abstracts in computing", sets.CACM),
        ("medline", "medical abstracts", sets.MEDLINE),
        ("dbpedia", "people, places and things", sets.DBPEDIA),
        ("cosqa-dev", "Python functions", sets.COSQA_DEV),
    ):
        yield task(name, f"{dataset.name}: {what}", datasets=[dataset])
    for code, dataset in sets.XQUAD.items():
        yield task(f"xquad-{code}", f"{dataset.name}: a question's paragraph", datasets=[dataset], language=code)


def _language_tasks() -> Iterator[Task]:
    bilingual = partial(Task, read=translation.read_dictionary, measure=translation.measure_translation)
    yield bilingual("en-de", "English to German", "translation", "test", [sets.ENGLISH_GERMAN], by_default=False)
    rated = partial(Task, read=Pairs.read, measure=pairs.measure_pairs, by_default=False)
    for code, dataset in sets.MULTI_SIMLEX.items():
        split = "dev" if code == "es" else "test"
        yield rated(f"multisimlex-{code}", dataset.name, "languages", split, [dataset], language=code)


def _things_tasks() -> Iterator[Task]:
    task = partial(Task, group="things", split="test", datasets=[sets.THINGS], read=things.read_things, parts=())
    for name, title, scorer, is_quick, power in (
        ("rsa", "RSA against the similarities that the 49 dimensions imply", things.score_rsa, True, None),
        ("48", "RSA against the 48-object matrix", things.score_48, True, None),
        ("odd-one-out", "the odd one out of three", things.score_odd_one_out, True, None),
        ("reweighted", "feature-reweighted RSA", things.score_reweighted, False, None),
        ("dimensions", "predicting the 49 dimensions", things.score_dimensions, False, None),
        ("categories", "predicting the 27 categories", things.score_categories, False, None),
        ("spectrum", "RSA with the spectrum at power 2", things.score_rsa, False, 2),
    ):
        measure = partial(things.measure_things, scorer, fixed_power=power)
        yield task(f"things-{name}", f"THINGS: {title}", measure=measure, by_default=is_quick)


def _other_tasks() -> Iterator[Task]:
    for name, test in bias.TESTS.items():
        title, read = f"WEAT: {bias.title_of(test)}", partial(bias.TESTS.get, name)
        yield Task(f"weat-{name}", title, "bias", None, [sets.WEAT], read, bias.measure_bias, by_default=False)
    yield Task("geometry", "Geometry", "geometry", None, [], lambda: None, geometry.measure_geometry, (), language=None)


_FAMILIES = (
    *(_word_tasks, _sense_tasks, _context_tasks, _sentence_tasks),
    *(_retrieval_tasks, _language_tasks, _things_tasks, _other_tasks),
)
_OUTSIDE_DEV = ("pairs", "maxsim", "languages", "retrieval")
TASKS = {task.name: task for family in _FAMILIES for task in family()}
_HEADLINE = (
    "simlex ws353 things-rsa things-spectrum wsd wsd-all stsb sts14 sts15 banking77 cranfield google "
    "men simverb rw men-disjoint simverb-disjoint rw-disjoint rg65-disjoint wsd-dev stsb-dev"
)


def _groups(tasks: list[Task]) -> dict[str, list[Task]]:
    usual = [task for task in tasks if task.by_default]
    return {
        **{each.group: [task for task in tasks if task.group == each.group] for each in tasks},
        # Settings are chosen on this group, so it holds nothing that a test set holds.
        "dev": [task for task in tasks if task.split == "dev" and task.group not in _OUTSIDE_DEV],
        "test": [task for task in usual if task.split == "test"],
        "headline": [TASKS[name] for name in _HEADLINE.split()],
        "default": usual,
        "all": tasks,
    }


GROUPS = _groups(list(TASKS.values()))


def choose(requests: Iterable[str | os.PathLike[str]]) -> dict[Task, bool]:
    """Returns the tasks that these names, groups and files stand for, each with whether it was asked for by itself."""
    named = {_plain(name): task for task in TASKS.values() for name in (task.title, task.name)}
    groups = {_plain(name): tasks for name, tasks in GROUPS.items()}
    chosen: dict[str, tuple[Task, bool]] = {}
    for request in requests:
        text = os.fspath(request)
        is_file = os.path.exists(os.path.expanduser(text))  # noqa: PTH110, PTH111 (pathlib raises on some names)
        is_name = isinstance(request, str) and (text in TASKS or text in GROUPS or not is_file)
        if is_name and _plain(text) in named:
            task = named[_plain(text)]
            chosen[task.name] = (task, True)
        elif is_name and _plain(text) in groups:
            for task in groups[_plain(text)]:
                chosen.setdefault(task.name, (task, False))
        elif is_name:
            close = difflib.get_close_matches(text.lower(), [*TASKS, *GROUPS])
            hint = f"did you mean {', '.join(close)}?" if close else "`staticlookup eval --list` names the tasks"
            raise InputError(f"{text!r} is neither a task nor a file; {hint}")
        else:
            chosen[f"file {text}"] = (_own_task(text, Path(text).expanduser()), True)
    return dict(chosen.values())


def _own_task(name: str, path: Path) -> Task:
    task = partial(Task, name, name, split=None, datasets=[], parts=(), language=None)
    if beir.is_collection(path):
        return task("collections", read=partial(beir.read_collection, path), measure=retrieval.measure_search)
    return task("files", read=partial(own_files.read_own_file, path), measure=own_files.measure_own_file)


def load_task(name: str) -> Any:
    """Returns a task's data, to score plain arrays with: `Pairs` for the pair sets, `Things` for those of THINGS."""
    [task] = choose([name])
    return task.load()


def _plain(name: str) -> str:
    return name.lower().translate(str.maketrans("", "", " -_"))
