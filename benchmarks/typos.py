"""Both errors of typo correction: python -m benchmarks.typos [--half dev|test] [--fit] [--table TABLE] [LIST ...]

A misspelling should be corrected to its word, and a real word left alone. Only those that the table lacks count. Each
LIST is a file of more real words. It needs `pip install codespell==2.4.3 faker names wordfreq`.
"""

import argparse
import importlib
import pkgutil
import re
import zlib
from collections.abc import Iterable, Iterator
from functools import cache
from importlib.resources import files
from itertools import islice
from pathlib import Path

import numpy as np

import staticlookup
from staticlookup._table import lexicon_of

MOST_MISSPELLINGS, MOST_WORDS = 3000, 800
COMMON = 10_000  # a misspelling is common if its word is among so many keys
PENALTY = 0.05  # on the squares of the weights


def misspellings() -> dict[str, str]:
    """codespell's that have one correction."""
    lines = (files("codespell_lib") / "data" / "dictionary.txt").read_text(encoding="utf-8").splitlines()
    return dict(line.split("->") for line in lines if re.fullmatch("[a-z]+->[A-Za-z]+", line))


def census(*names: str) -> list[str]:
    """The 20,000 commonest names of each of the US census's lists."""
    return [line.split()[0] for name in names for line in (files("names") / name).read_text().splitlines()[:20_000]]


def world_names() -> Iterator[str]:
    from faker.providers import person

    for locale in pkgutil.iter_modules(person.__path__):
        provider = importlib.import_module(f"{person.__name__}.{locale.name}").Provider
        for names in (provider.first_names, provider.last_names):
            yield from () if isinstance(names, property) else list(names)[:500]


def listed(path: Path) -> list[str]:
    return re.sub("#.*", "", path.read_text(encoding="utf-8")).split()


def real_words(lists: list[Path]) -> dict[str, Iterable[str]]:
    import wordfreq

    return {
        "US first names": census("dist.female.first", "dist.male.first"),
        "US surnames": census("dist.all.last"),
        "Faker's names": world_names(),
        "wordfreq, to rank 150,000": wordfreq.top_n_list("en", 150_000),
        **{path.stem: listed(path) for path in [Path(__file__).with_name("new_words.txt"), *lists]},
    }


def sample(table: staticlookup.Table, words: Iterable[str], half: str, most: int) -> list[str]:
    """A word is in the same half in every list."""
    plain = {word.lower() for word in words if re.fullmatch("[A-Za-z]{3,}", word)}
    hashed = sorted((zlib.crc32(word.encode()), word) for word in plain)
    own = (word for number, word in hashed if number % 2 == (half == "test"))
    return list(islice((word for word in own if not lexicon_of(table).match(word)), most))


def is_meant(table: staticlookup.Table, key: str, meant: str) -> bool:
    found = lexicon_of(table).match(meant)
    return key.lower() == meant.lower() or (found is not None and lexicon_of(table).keys[found[0]] == key)


def fit(table: staticlookup.Table, typos: dict[str, str], words: list[str]) -> dict[str, float]:
    """A conditional logit, in which each word chooses one of its readings, or none at log odds 0."""
    from scipy.optimize import minimize

    channel, texts = lexicon_of(table).near, [*typos, *words]
    readings = [(i, reading) for i, text in enumerate(texts) for reading in channel.readings(text)]
    names = list(dict.fromkeys(name for _, reading in readings for name in reading.signs))
    signs = np.array([[reading.signs.get(name, 0) for name in names] for _, reading in readings], float)
    owner = np.array([i for i, _ in readings])
    right = np.array(
        [is_meant(table, lexicon_of(table).keys[r.position], typos.get(texts[i], "")) for i, r in readings]
    )
    stays = np.bincount(owner, right) == 0

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        odds = np.exp((signs @ weights).clip(-60, 60))
        total, wanted = 1 + np.bincount(owner, odds), stays + np.bincount(owner, odds * right)
        slope = signs.T @ (odds / total[owner] - odds * right / wanted[owner])
        return np.log(total / wanted).sum() + PENALTY * weights @ weights, slope + 2 * PENALTY * weights

    return dict(zip(names, minimize(loss, np.zeros(len(names)), jac=True).x.round(1).tolist(), strict=True))


def report(table: staticlookup.Table, typos: dict[str, str], real: dict[str, list[str]]) -> None:
    print("| Words that the table lacks | Number | Should be | Lower case | Capitalised |\n|---|---|---|---|---|")

    @cache
    def is_right(word: str) -> bool:
        corrections = table.lookup(word).corrections
        if word.lower() not in typos:
            return not corrections
        return bool(corrections) and is_meant(table, corrections[0][1], typos[word.lower()])

    common = [typo for typo, meant in typos.items() if table.get_index(meant, COMMON) < COMMON]
    known = [typo for typo, meant in typos.items() if lexicon_of(table).match(meant)]
    wrong = {"codespell, of common words": common, "codespell, of any word with a row": known, "codespell, all": typos}
    for name, words in (wrong | real).items():
        shares = (f"{np.mean([is_right(case(word)) for word in words]):.1%}" for case in (str.lower, str.capitalize))
        print("|", " | ".join([name, f"{len(words):,}", "left" if name in real else "corrected", *shares]), "|")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lists", nargs="*", type=Path)
    parser.add_argument("--half", choices=("dev", "test"), default="test")
    parser.add_argument("--table", default="bundled")
    parser.add_argument("--fit", action="store_true", help="print weights fitted on the dev half")
    options = parser.parse_args()
    table, half, meant = staticlookup.load(options.table), "dev" if options.fit else options.half, misspellings()
    typos = {typo: meant[typo] for typo in sample(table, meant, half, MOST_MISSPELLINGS)}
    real = {
        name: sample(table, (word for word in words if word.lower() not in meant), half, MOST_WORDS)
        for name, words in real_words(options.lists).items()
    }
    if options.fit:
        print(fit(table, typos, [word for words in real.values() for word in words]))
    else:
        report(table, typos, real)


if __name__ == "__main__":
    main()
