"""A paragraph for a paper's methods section, from the table's own record and a result's."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import staticlookup
from staticlookup._editing.markdown import listed
from staticlookup._errors import InputError
from staticlookup._sources.names import Source
from staticlookup._table import Table
from staticlookup._userfiles.decoding import read_text
from staticlookup.analysis._inputs import PathLike, opened
from staticlookup.analysis._origin import origin_of, sources_of
from staticlookup.analysis._result import Result

_LARGEST_RESULT = 1_000_000_000
_FIGURES = {
    "heatmap": "The heat map of cosines was ordered by hierarchical clustering (Ward 1963).",
    "dendrogram": "Stimuli were clustered hierarchically on the distances of their unit vectors (Ward 1963).",
    "mds": "Stimuli were mapped by metric multidimensional scaling of their cosine distances.",
    "tsne": "Stimuli were mapped by t-SNE (van der Maaten and Hinton 2008).",
}


@dataclass(frozen=True)
class Methods:
    """`text` is for a methods section, and `sources` are the works and data to credit."""

    text: str
    sources: list[str]
    version: str
    digest: str


def methods(result: Result | PathLike | None = None, *, table: Table | Source = None) -> Methods:
    """Returns a description of the table, and of the analysis behind `result` if one is given, or its JSON file. Raises
    `InputError` if that file is no result, or the result is another table's."""
    table = opened(table)
    version, sentences = staticlookup.__version__, []
    if result is not None:
        try:
            made = result.to_dict(arrays=False) if isinstance(result, Result) else _read(Path(result).expanduser())
            version, digest, sentences = str(made["version"]), made["digest"], [*_stimuli(made), *_analysis(made)]
        except InputError:
            raise
        except (KeyError, TypeError, ValueError, AttributeError, RecursionError):
            raise InputError(f"{result} is not a result as `--json` prints it") from None
        if digest != table.digest:
            raise InputError(
                f"the result is from the table {digest}, but this one is {table.digest}; give that --table"
            )
    first = (
        f"We used {table.vector_size}-dimensional static vectors from staticlookup {version} (table {table.digest})."
    )
    text = " ".join([first, *origin_of(table), *sentences])
    sources = [f"staticlookup {version}, the software; CITATION.cff has its citation", *sources_of(table)]
    works = dict.fromkeys(re.findall(r"[(;] ?([^();=]+ \d{4})(?=[;)])", " ".join(sentences)))
    return Methods(text, [*sources, *(f"{work}, for the method" for work in works)], version, table.digest)


def _read(path: Path) -> Any:
    return json.loads(read_text(path, max_bytes=_LARGEST_RESULT, form="JSON"))


def _stimuli(made: Mapping[str, Any]) -> Iterator[str]:
    hows = [each["how"] for each in made["stimuli"]]
    counts = {
        "by a named or only sense": sum(how in ("sense", "synset", "concept") for how in hows),
        "by their first sense": hows.count("first sense"),
        "by the sense that best suited the others": hows.count("likely sense"),
        "by a vector composed from parts": hows.count("composed") + hows.count("corrected"),
    }
    ways = listed([f"{count:,} {way}" for way, count in counts.items() if count])
    found = len(hows) - hows.count("missing")
    share = "all" if found == len(hows) else f"{found:,}"
    yield f"Of {len(hows):,} items, {share} had a vector{f' ({ways})' if ways else ''}."
    if (power := made["settings"].get("power")) is not None:
        yield f"The stimuli's vectors were centred, and their singular values raised to the power {power:g}."


def _analysis(made: Mapping[str, Any]) -> Iterator[str]:
    settings = made["settings"]
    match made["analysis"]:
        case "rsa":
            yield from _rsa(made, settings)
        case "predict":
            yield (
                "Norms were predicted from unit vectors by ridge regression, with the penalty chosen by leave-one-out "
                f"error, and tested by Pearson's correlation under {settings['folds']}-fold cross-validation."
            )
        case "project":
            yield (
                f"Unit vectors were projected onto the line from the mean of {listed(settings['low'])} to that of "
                f"{listed(settings['high'])} (Garí Soler and Apidianaki 2020; Grand et al. 2022)."
            )
        case "fluency":
            drop = "that of the steps before and after it (Hills, Jones and Todd 2012)"
            bound = drop if settings["threshold"] is None else f"{settings['threshold']:g}"
            yield f"A step between successive responses was a switch if its cosine was below {bound}."
        case "dat":
            yield (
                f"Each list was scored as 100 times the mean cosine distance of its first {settings['count']} known "
                "and distinct words (Olson et al. 2021)."
            )
        case "figure":
            yield _FIGURES[settings["kind"]]


def _rsa(made: Mapping[str, Any], settings: Mapping[str, Any]) -> Iterator[str]:
    people = len(made["scores"])
    data = "negated distances" if settings["kind"] == "distance" else "similarities"
    yield (
        f"Cosines were compared with the {data} of {made['pairs']:,} pairs of {made['objects']:,} stimuli by "
        f"{settings['method'].title()}'s correlation (Kriegeskorte, Mur and Bandettini 2008)"
        f"{', with the control matrices partialled out' if settings['controls'] else ''}"
        f"{f', averaged over {people:,} participants' if people > 1 else ''}."
    )
    yield (
        "The 95% interval came from a bias-corrected infinitesimal jackknife over stimuli"
        f"{', with the variance between participants added' if people > 1 else ''}."
    )
    if settings["permutations"]:
        yield f"The one-sided p came from {settings['permutations']:,} permutations of the stimuli (Mantel 1967)."
    if made["noise_ceiling"]:
        yield "The noise ceiling compared each participant with the mean of the others, and of all (Nili et al. 2014)."
    if made["comparison"]:
        yield f"The difference from a second table ({made['comparison']['digest']}) was tested by the same jackknife."
