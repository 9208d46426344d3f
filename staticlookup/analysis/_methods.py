"""A paragraph for a paper's methods section, from a result's record and the table's, which is untrusted."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import staticlookup
from staticlookup._errors import InputError
from staticlookup._files.decoding import read_text
from staticlookup._store.card import knowledge_text, listed
from staticlookup._store.provenance import without_paths
from staticlookup._table import Table, TableOrSource, as_table, load, stored_of
from staticlookup.analysis._inputs import PathLike
from staticlookup.analysis._result import Result

_LARGEST_RESULT = 1_000_000_000
_FIGURES = {
    "heatmap": "The heat map of cosines was ordered by hierarchical clustering (Ward 1963).",
    "dendrogram": "Stimuli were clustered hierarchically on the distances of their unit vectors (Ward 1963).",
    "mds": "Stimuli were mapped by metric multidimensional scaling of their cosine distances.",
    "tsne": "Stimuli were mapped by t-SNE (van der Maaten and Hinton 2008).",
}
_VARIABLES = {"zipf": "frequency", "log corpus_count": "log count in the table's corpus", "pos": "part of speech"}
_MEANINGS = (
    "Each word's senses were grouped into meanings by their vectors, with each meaning's estimated share of use. "
    "Dominance is the largest share, entropy is that of the shares in bits, relatedness is the share-weighted mean "
    "cosine between different meanings, and diversity is their quadratic entropy (Rao 1982)."
)
_CREDITS = Path(__file__).parents[1] / "_licences" / "CREDITS.md"
_LINK = re.compile(r"\[([^]]+)\]\(([^)]+)\)")
_FILES_NAMED = 3


@dataclass(frozen=True)
class Methods:
    """`text` is for a methods section, and `sources` are the works and data to credit."""

    text: str
    sources: list[str]
    version: str
    digest: str


def methods(result: Result | PathLike | None = None, *, table: TableOrSource = None) -> Methods:
    """Returns a description of the table, and of the analysis behind `result` if one is given, or its JSON file. Raises
    `InputError` if that file is no result, or the result is another table's."""
    table = as_table(table)
    version, sentences = staticlookup.__version__, []
    if result is not None:
        try:
            if isinstance(result, Result):
                made = result.to_dict(arrays=False)
            else:
                made = json.loads(read_text(Path(result).expanduser(), max_bytes=_LARGEST_RESULT, form="JSON"))
            version, digest, sentences = str(made["version"]), made["digest"], [*_stimuli(made), *_analysis(made)]
        except InputError:
            raise
        except (KeyError, TypeError, ValueError, AttributeError, RecursionError):
            raise InputError(f"{result} is not a result as `--json` prints it") from None
        if digest != table.digest:
            raise InputError(
                f"the result is from the table {digest}, but this one is {table.digest}; give that --table"
            )
    used = f"We used {table.vector_size}-dimensional static vectors from staticlookup {version} (table {table.digest})."
    about = without_paths(table.about)
    text = " ".join([used, *_origin_of(table, about), *sentences])
    sources = [f"staticlookup {version}, the software; CITATION.cff has its citation", *_sources_of(table, about)]
    works = dict.fromkeys(re.findall(r"[(;] ?([^();=]+ \d{4})(?=[;)])", " ".join(sentences)))
    return Methods(text, [*sources, *(f"{work}, for the method" for work in works)], version, table.digest)


def _origin_of(table: Table, about: Any) -> Iterator[str]:
    """Sentences about "the vectors"; none if the table has no record."""
    clauses = []
    if language := _get(about, "language", "code"):
        english, model = _get(about, "language", "english"), _get(about, "model", "id")
        clauses.append(
            f"made for the language {language} from the rows of an English table ({english}), by word lists and {model}"
        )
    elif model := _get(about, "model", "id"):
        clauses.append(f"distilled from {model}{f' over {corpus}' if (corpus := _corpus(about)) else ''}")
    if imported := _get(about, "imported", "name"):
        clauses.append(f"imported from {imported}")
    if not language and (joined := _joined(about)):
        clauses.append(f"joined with the vectors of {listed(joined)}")
    if clauses:
        yield f"They were {', and '.join(clauses)}."
    if supervision := [name for name in stored_of(table).supervision.names or () if name != "joined-vectors"]:
        yield f"They draw on {listed([knowledge_text([name]) for name in supervision])}."


def _sources_of(table: Table, about: Any) -> list[str]:
    sources = list(_credits() if _is_english(table) else _recorded(about, table))
    if _get(about, "language"):
        is_bundled = _get(about, "language", "english") == load().digest
        sources = [*_language_sources(about), *(_credits() if is_bundled else sources)]
    if _get(about, "model"):
        sources.append("Hansen 2022, From Contextualized to Static Word Embeddings, for the distillation")
    return sources


def _language_sources(about: Any) -> Iterator[str]:
    for each in _list(about, "language", "lists"):
        fields = [_get(each, "title") or _get(each, "name"), _get(each, "licence")]
        yield ", a word list. ".join(map(str, filter(None, fields)))
    yield f"{_get(about, 'model', 'id')}, the multilingual model"
    yield (
        "wordfreq: Robyn Speer, with the freely available SUBTLEX lists of Brysbaert and colleagues, for the "
        "vocabulary. CC BY-SA 4.0"
    )
    if _get(about, "language", "code") != "tr" or _get(about, "language", "simplemma"):
        yield "simplemma: Adrien Barbaresi, for lemmas. MIT"


def _is_english(table: Table) -> bool:
    """The bundled table, or one of the same build: its full form, or a subset."""
    ours, theirs = (
        [_get(about, "model"), _get(about, "corpus"), _joined(about)] for about in (load().about, table.about)
    )
    return ours == theirs


def _credits() -> Iterator[str]:
    rows = [line for line in _CREDITS.read_text(encoding="utf-8").splitlines() if line.startswith("|")]
    for source, by, terms, *_ in (row.strip("| ").split(" | ") for row in rows[2:]):
        yield _LINK.sub(r"\1 <\2>", f"{source}: {by}. {terms}")


def _recorded(about: Any, table: Table) -> Iterator[str]:
    if model := _get(about, "model", "id"):
        revision, licence = _get(about, "model", "revision"), _get(about, "model", "licence")
        yield f"{model}{f' at revision {revision}' if revision else ''}, the model{f'. {licence}' if licence else ''}"
    if corpus := _corpus(about):
        licence = _get(about, "recipe", "corpus_licence")
        yield f"{corpus}, the corpus{f'. {licence}' if licence else ''}"
    if version := _get(about, "wordnet", "version"):
        yield f"WordNet {version}: Princeton University"
    if "semcor" in (stored_of(table).supervision.names or ()):
        yield "SemCor: Princeton University"
    if glossary := _get(about, "recipe", "glossary"):
        yield f"{glossary}, the glossary"
    for name in filter(None, [_get(about, "imported", "name"), *_joined(about)]):
        yield f"{name}: credit whoever made these vectors"
    for step in _list(about, "steps"):
        if _get(step, "name") == "sentence-rows" and (teacher := _get(step, "settings", "model")):
            yield f"{teacher}, the model behind the rows for sentences"


def _corpus(about: Any) -> str:
    names = [str(_get(file, "name")) for file in _list(about, "corpus")]
    if names and all(name.startswith("enwiki") for name in names):
        return "English Wikipedia"
    return listed(names) if len(names) <= _FILES_NAMED else f"{names[0]} and {len(names) - 1:,} other files"


def _joined(about: Any) -> list[str]:
    joins = [step for step in _list(about, "steps") if _get(step, "name") == "join"]
    return [str(_get(step, "settings", "other", "name") or "another table") for step in joins]


def _list(about: Any, *path: str) -> list[Any]:
    return value if isinstance(value := _get(about, *path), list) else []


def _get(value: Any, *path: str) -> Any:
    for name in path:
        value = value.get(name) if isinstance(value, dict) else None
    return value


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
        case "ambiguity":
            yield _MEANINGS
            yield from _selection("Words", settings)
        case "match":
            yield from _matching(made, settings)
        case "weat":
            x, y, a, b = made["names"]
            yield (
                f"The association of {x} and {y} with {a} and {b} was measured by the Word Embedding Association Test "
                "(Caliskan, Bryson and Narayanan 2017), with a 95% interval from resampling the words and a one-sided "
                f"p from {'all ' * settings['exact']}{settings['permutations']:,} permutations of the targets."
            )
        case "compare":
            yield (
                f"Each was compared with its vector in a second table ({made['other_digest']}) through "
                f"{made['shared']:,} shared words: by its cosine after an orthogonal rotation (Hamilton, Leskovec and "
                "Jurafsky 2016), by the correlation of its cosines with those words, and by the overlap of its "
                f"{settings['topn']} nearest neighbours among them."
            )


def _selection(subject: str, settings: Mapping[str, Any]) -> Iterator[str]:
    if settings["where"]:
        yield f"{subject} had to meet {listed(settings['where'])}."
    if settings["frequencies"]:
        yield f"Frequencies are Zipf values from {settings['frequencies'].partition(',')[0]} (Speer 2022)."


def _matching(made: Mapping[str, Any], settings: Mapping[str, Any]) -> Iterator[str]:
    names = [_VARIABLES.get(name, name) for name in settings["on"]]
    limits = listed([f"{most:g} in {name}" for name, most in settings["within"].items()])
    yield (
        f"{len(made['pairs']):,} controls were matched on {listed(names)} by optimal assignment without replacement "
        f"(Rosenbaum 1989){f', and no pair differed by more than {limits}' if limits else ''}."
    )
    if gaps := [abs(each["difference"]) for each in made["balance"] if each["matched"] and each["difference"]]:
        yield f"The largest standardised difference between the lists' means was {max(gaps):.2f}."
    if settings["max_cosine"] is not None:
        yield f"No control had a cosine over {settings['max_cosine']:g} with its stimulus or that word's main meanings."
    yield from _selection("Controls", settings)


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
