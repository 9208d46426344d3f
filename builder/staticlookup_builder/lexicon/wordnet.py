"""WordNet and SemCor (Miller et al. 1993), read from their files. Synset names are the ones that NLTK gives."""

import os
import re
import sys
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

import staticlookup
from staticlookup import InputError
from staticlookup._files.disk import names_in

Folder = Path | zipfile.Path

_FILES = {"n": "noun", "v": "verb", "a": "adj", "r": "adv"}
_POS_OF_SENSE_KEY = {"1": "n", "2": "v", "3": "a", "4": "r", "5": "a"}
CATEGORIES = staticlookup.Synset.CATEGORIES
_EXAMPLE = re.compile(r'"([^"]*)"')
_EXAMPLES_START = re.compile(r'[;:,]\s*(?:e\.g\.,? )?"')
# Debian rebuilds the database, which moves many verbs and adjectives, this one among them.
_PRINCETON_OFFSETS = {"3.0": ("first.s.02", 2202047)}

_USAGE_POINTER = ";u"
_OFFENSIVE_DOMAINS = ("ethnic_slur.n.01", "disparagement.n.01", "obscenity.n.02")
_OFFENSIVE = r"(?:offensive|derogatory|disparaging|pejorative|obscene|vulgar|racist)"
# It must be a label or be said of the word itself, unlike 'an offensive smell'.
_OFFENSIVE_GLOSS = re.compile(
    rf"\b{_OFFENSIVE} (?:slang |and \w+ )?(?:terms?|names?|words?|slang|references?|epithet|slur)\b"
    rf"|\([^)]*\b{_OFFENSIVE}\b[^)]*\)|^{_OFFENSIVE}:|\b(?:ethnic|racial) slur\b",
    re.IGNORECASE,
)

_QUOTES = {"``": '"', "''": '"'}


def open_folder(path: Path, name: str) -> Folder:
    """A folder as it is, or the folder `name` inside a zip file."""
    return zipfile.Path(path, f"{name}/") if path.is_file() and zipfile.is_zipfile(path) else path


def nltk_corpus_paths(name: str) -> list[Path]:
    named = filter(None, os.environ.get("NLTK_DATA", "").split(os.pathsep))
    roots = [Path(os.path.expanduser(root)) for root in named]  # noqa: PTH111 (pathlib raises on an unknown user)
    roots.append(Path.home() / "nltk_data")
    for prefix in (sys.prefix, "/usr", "/usr/local"):
        roots += [Path(prefix, middle, "nltk_data") for middle in ("", "share", "lib")]
    if "APPDATA" in os.environ:
        roots.append(Path(os.environ["APPDATA"], "nltk_data"))
    if sys.platform == "win32":
        roots += [Path(f"{drive}:/nltk_data") for drive in "CDE"]
    return [root / "corpora" / leaf for root in roots for leaf in (name, f"{name}.zip")]


class Sense(NamedTuple):
    key: str
    lemma: str  # as WordNet writes it, with spaces for underscores
    synset: str
    pos: str  # n, v, a or r; satellites are adjectives like any other
    tag_count: int
    antonyms: tuple[str, ...]  # sense keys


class Synset(NamedTuple):
    name: str
    pos: str
    offset: int
    definition: str
    examples: tuple[str, ...]
    senses: tuple[str, ...]  # sense keys, the first lemma's first
    relations: tuple[tuple[str, str], ...]  # WordNet's pointer symbol, and the other synset's name

    @property
    def hypernyms(self) -> tuple[str, ...]:
        return tuple(name for symbol, name in self.relations if symbol in ("@", "@i"))


@dataclass(frozen=True, eq=False)
class WordNet:
    version: str
    synsets: dict[str, Synset]
    senses: dict[str, Sense]
    senses_by_lemma: dict[str, list[Sense]]  # by lower-case lemma; in order of part of speech, then rank
    irregular_forms: dict[tuple[str, str], list[str]]  # by lemma and part of speech

    @property
    def has_princeton_offsets(self) -> bool:
        name, offset = _PRINCETON_OFFSETS.get(self.version, ("", 0))
        return name in self.synsets and self.synsets[name].offset == offset

    def described(self) -> dict[str, str | bool]:
        """As a manifest records it."""
        return {"version": self.version, "princeton_offsets": self.has_princeton_offsets}

    def lemmas_of(self, synset: str) -> list[str]:
        return [self.senses[key].lemma for key in self.synsets[synset].senses]


def find_wordnet(path: Path | None = None) -> Path:
    """`path`, else $WNSEARCHDIR, else NLTK's copy, else this environment's or the system's."""
    named = path or os.environ.get("WNSEARCHDIR")
    usual = [*nltk_corpus_paths("wordnet"), Path(sys.prefix, "share", "wordnet"), Path("/usr/share/wordnet")]
    for candidate in [Path(named)] if named else usual:
        folder = open_folder(candidate, "wordnet")
        if (folder / "data.noun").is_file() and (folder / "index.sense").is_file():
            return candidate
    raise InputError(
        f"no WordNet (data.noun and index.sense) {f'in {named}' if named else 'was found'}: run "
        "`python -m nltk.downloader wordnet`, install Debian's wordnet-base and wordnet-sense-index, "
        "or build without it by `--levels word` (in `builder extend`, `--set levels=word`)"
    )


def load_wordnet(path: Path | None = None) -> WordNet:
    found = find_wordnet(path)
    try:
        return _read(found)
    except (ValueError, LookupError) as error:
        raise InputError(f"{found}: the WordNet files are damaged or of different versions ({error!r})") from None


class _Entry(NamedTuple):
    """One line of a data file."""

    kind: str  # the part of speech, with 's' for a satellite
    lemmas: list[str]
    pointers: list[str]  # four fields each: symbol, offset, part of speech, source and target lemma
    gloss: str


@cache
def _read(path: Path) -> WordNet:
    folder = open_folder(path, "wordnet")
    index = {}
    for line in _lines(folder, "index.sense"):
        key, offset, number, count = line.split()
        lemma, _, rest = key.partition("%")
        index[lemma, _POS_OF_SENSE_KEY[rest[0]], offset] = key, int(number), int(count)

    entries = {
        (pos, line[:8]): _entry(line)
        for pos, name in _FILES.items()
        for line in _lines(folder, f"data.{name}")
        if not line.startswith(" ")
    }
    names = {}
    for (pos, offset), entry in entries.items():
        first = entry.lemmas[0].lower()
        names[pos, offset] = f"{first}.{entry.kind}.{index[first, pos, offset][1]:02}"

    synsets, senses, ranks = {}, {}, {}
    for (pos, offset), entry in entries.items():
        relations, antonyms = [], defaultdict(list)
        for symbol, other, other_pos, ends in zip(*[iter(entry.pointers)] * 4, strict=True):
            other_pos = other_pos.replace("s", "a")
            relations.append((symbol, names[other_pos, other]))
            if symbol == "!":
                opposite = entries[other_pos, other].lemmas[int(ends[2:], 16) - 1].lower()
                antonyms[entry.lemmas[int(ends[:2], 16) - 1].lower()].append(index[opposite, other_pos, other][0])
        name, keys = names[pos, offset], []
        for lemma in entry.lemmas:
            key, rank, tags = index[lemma.lower(), pos, offset]
            ranks[key] = rank
            if key not in senses:  # 'Earth' and 'earth' share one key
                opposites = tuple(antonyms.get(lemma.lower(), ()))
                senses[key] = Sense(key, lemma.replace("_", " "), name, pos, tags, opposites)
                keys.append(key)
        definition = _EXAMPLES_START.split(entry.gloss, maxsplit=1)[0]
        examples = tuple(_EXAMPLE.findall(entry.gloss, len(definition)))
        synsets[name] = Synset(name, pos, int(offset), definition.strip("; "), examples, tuple(keys), tuple(relations))

    by_lemma = defaultdict(list)
    for sense in sorted(senses.values(), key=lambda sense: ("nvar".index(sense.pos), ranks[sense.key])):
        by_lemma[sense.lemma.lower()].append(sense)
    version = re.search(r"WordNet (\S+) Copyright", "\n".join(_lines(folder, "data.adv")[:40]))
    return WordNet(version[1] if version else "unknown", synsets, senses, dict(by_lemma), _irregular_forms(folder))


def _lines(folder: Folder, name: str) -> list[str]:
    return (folder / name).read_text(encoding="utf-8").splitlines()


def _entry(line: str) -> _Entry:
    head, _, gloss = line.partition("|")
    fields = head.split()
    end = 4 + 2 * int(fields[3], 16)
    # An adjective may carry its position, as in 'galore(ip)'.
    lemmas = [lemma.partition("(")[0] for lemma in fields[4:end:2]]
    return _Entry(fields[2], lemmas, fields[end + 1 : end + 1 + 4 * int(fields[end])], gloss.strip())


def _irregular_forms(folder: Folder) -> dict[tuple[str, str], list[str]]:
    forms = defaultdict(list)
    for pos, name in _FILES.items():
        for line in _lines(folder, f"{name}.exc"):
            form, *lemmas = (field.replace("_", " ") for field in line.split())
            for lemma in lemmas:
                forms[lemma, pos].append(form)
    return dict(forms)


def is_offensive_gloss(gloss: str) -> bool:
    return bool(_OFFENSIVE_GLOSS.search(gloss))


def is_offensive(synset: Synset) -> bool:
    """Judges by its usage domain or, since WordNet gives only some one, by its definition."""
    if synset.name in _OFFENSIVE_DOMAINS:
        return False
    marked = any(symbol == _USAGE_POINTER and name in _OFFENSIVE_DOMAINS for symbol, name in synset.relations)
    return marked or is_offensive_gloss(synset.definition)


class TaggedSentence(NamedTuple):
    text: str
    tags: list[tuple[int, int, str]]  # start, end, sense key


def find_semcor() -> Path | None:
    return next((path for path in nltk_corpus_paths("semcor") if path.exists()), None)


def read_semcor(path: Path) -> Iterator[TaggedSentence]:
    for section in ("brown1", "brown2", "brownv"):
        folder = open_folder(path, "semcor") / section / "tagfiles"
        for file in (folder / name for name in names_in(folder)):
            try:
                yield from map(_sentence, ElementTree.fromstring(file.read_bytes()).iter("s"))
            except ElementTree.ParseError as error:
                raise InputError(f"{file}: {error}; download SemCor again, or set semcor=false") from None


def _sentence(element: ElementTree.Element) -> TaggedSentence:
    text, tags = "", []
    for word in element:
        written = _QUOTES.get(word.text or "", word.text or "").replace("_", " ")
        if text and not written.startswith((".", ",", ";", ":", "?", "!", "'", "n't")):
            text += " "
        # Names are tagged as 'person', 'group' or 'location', which says nothing about how those words are used.
        if "lexsn" in word.attrib and "pn" not in word.attrib:
            for sense in word.attrib["lexsn"].split(";"):
                tags.append((len(text), len(text) + len(written), f"{word.get('lemma')}%{sense}"))
        text += written
    return TaggedSentence(text, tags)
