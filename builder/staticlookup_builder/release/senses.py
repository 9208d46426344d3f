"""Today's senses, which the English table adds to WordNet 3.0's. The most trusted source comes first."""

import csv
import lzma
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from staticlookup import load
from staticlookup_builder.lexicon.inflect import FUNCTION_WORDS
from staticlookup_builder.lexicon.vocabulary import letters, morphology_of
from staticlookup_builder.lexicon.wordnet import CATEGORIES, WordNet, is_offensive_gloss, load_wordnet
from staticlookup_builder.release.evidence import Evidence
from staticlookup_builder.release.wiktionary import Article, read_wiktionary

DEFINITIONS = Path(__file__).with_name("definitions.tsv")

_COMMON_WORDS, _WORDS_IN_USE = 15_000, 60_000  # places in wordfreq's list
_NEW_MEANINGS, _NEW_PHRASES = 3500, 2500
_GLOSSES_OF_A_NEW_WORD, _FEWEST_GLOSS_WORDS, _LONGEST_PHRASE = 2, 3, 3
_POS = {"n": "n", "v": "v", "adj": "a", "adv": "r"}
_UNFIT = re.compile(
    r"^\([^)]*\b(obsolete|archaic|dated|rare|historical|dialect\w*|nonstandard|vulgar|slur)\b"
    r"|\b(Senses relating|Alternative \w+ of|translations?)\b|[|%{}]"
)
# Slang gives many an ordinary word such a meaning, often with no label.
_BODILY = re.compile(
    r"(?i)\b(euphemis|sex(ual(ly)?)?\b|genital|penis|vagina|vulva|pubic|testic|breasts|buttock|anus\b|semen|ejaculat"
    r"|orgasm|masturbat|intercourse|fellat|porn|prostitut|defecat|excrement|feces|urinat)"
)
_TODAY = re.compile(
    r"^\([^)]*\b(comput|Internet|software|programming|social media|video games|gaming|networking|databases|graphical"
    r"|telephony|mobile|electronics|crypto|business|finance|banking|marketing|retail|management|medicine|slang)"
)
_TODAY_BONUS = 0.3
# Labels, dates and the anchors of links, and all after the first sentence.
_ASIDES = re.compile(r"^(\([^)]*\) ?)+| ?\[[^]]*\]|#\w+|(?<=[a-z)]{3})\. [A-Z].*")


class Gloss(NamedTuple):
    word: str
    kind: str
    text: str


class Row(NamedTuple):
    """One synset, as `read_entries` reads it."""

    lemma: str
    pos: str
    category: str
    definition: str
    examples: str
    hypernym: str
    source: str
    minor: str


def write_senses(out: Path, open_wordnet: Path, ili: Path, wiktionary: Path, companion: Path) -> None:
    """Writes senses.tsv in the folder `out`. `open_wordnet` holds what `extract_open_wordnet` gives."""
    from wordfreq import top_n_list

    wordnet = load_wordnet()
    rows = [*open_wordnet_rows(open_wordnet, ili, wordnet), *written_rows()]
    evidence = Evidence(load(companion), morphology_of(wordnet))
    rows += wiktionary_rows(read_wiktionary(wiktionary), evidence, top_n_list("en", _WORDS_IN_USE), rows)
    lines = ("\t".join(row).replace('"', "") + "\n" for row in [Row._fields, *rows])
    (out / "senses.tsv").write_text("".join(lines), encoding="utf-8", newline="\n")


def extract_open_wordnet(get: Callable[[str], bytes], address: str) -> bytes:
    """Makes one sheet of Open English WordNet's synsets from the folder of YAML files at `address`."""
    import yaml

    rows = []
    for category in CATEGORIES:
        # All strings: `on` and `12` are words.
        synsets: dict[str, Any] = yaml.load(get(f"{address}/{category}.yaml"), yaml.BaseLoader)
        for name, synset in synsets.items():
            examples = [each if isinstance(each, str) else each["text"] for each in synset.get("example", [])]
            lists = synset["members"], synset["definition"], examples, synset.get("hypernym", [])
            cells = ("|".join(" ".join(each.split()) for each in values) for values in lists)
            rows.append([name, synset.get("ili", ""), synset["partOfSpeech"], category, *cells])
    header = ["id", "ili", "pos", "lexfile", "members", "definition", "examples", "hypernyms"]
    return "".join("\t".join(row) + "\n" for row in [header, *sorted(rows)]).encode()


def open_wordnet_rows(extract: Path, ili: Path, wordnet: WordNet) -> Iterator[Row]:
    """The synsets that the interlingual index does not tie to one of WordNet 3.0."""
    names = {f"{synset.offset:08}-{synset.pos}": name for name, synset in wordnet.synsets.items()}
    old = {each["ili"]: names.get(each["offset"].replace("s", "a"), "") for each in _sheet(ili, ["ili", "offset"])}
    synsets = {synset["id"]: synset for synset in _sheet(extract)}
    for synset in synsets.values():
        if synset["ili"] in old or "%" in synset["members"] or is_offensive_gloss(synset["definition"]):
            continue
        parent = synsets.get(synset["hypernyms"].partition("|")[0])
        while parent and parent["ili"] not in old:
            parent = synsets.get(parent["hypernyms"].partition("|")[0])
        definition = synset["definition"].replace("|", "; ").removesuffix(".")
        rest = synset["examples"], old[parent["ili"]] if parent else "", "Open English WordNet", "1"
        yield Row(synset["members"], synset["pos"].replace("s", "a"), synset["lexfile"], definition, *rest)


def written_rows() -> Iterator[Row]:
    """A language model wrote them for the terms that terms.py chose."""
    return (Row(**row, source="model-written", minor="") for row in _sheet(DEFINITIONS))


def wiktionary_rows(
    articles: Sequence[Article], evidence: Evidence, ranked: Sequence[str], earlier: Sequence[Row]
) -> list[Row]:
    """Words in use that no other source has, and the meanings of common words that WordNet is likeliest to lack."""
    defined = {letters(lemma) for row in earlier for lemma in row.lemma.split("|")}
    common, in_use = set(ranked[:_COMMON_WORDS]), set(ranked)
    words, phrases, meanings = [], {}, {}
    counts: Counter[str] = Counter()
    glosses = (Gloss(word, kind, text) for word, kind, texts in articles for text in texts)
    for gloss in filter(_is_fit, dict.fromkeys(glosses)):
        word = gloss.word
        if evidence.is_known(word):
            if word in common and not _BODILY.search(gloss.text):
                meanings[gloss] = evidence.support(word, gloss.text) + _TODAY_BONUS * bool(_TODAY.match(gloss.text))
        elif letters(word) not in defined and counts[word] < _GLOSSES_OF_A_NEW_WORD:
            counts[word] += 1
            if word.lower() in in_use:
                words.append(gloss)
            elif evidence.is_new_phrase(word) and len(word.split()) <= _LONGEST_PHRASE:
                phrases[gloss] = evidence.relevance(f"{word} {gloss.text}")
    chosen = words
    for scores, count in [(phrases, _NEW_PHRASES), (meanings, _NEW_MEANINGS)]:
        chosen += sorted(scores, key=lambda gloss: (-round(scores[gloss], 4), gloss))[:count]
    return [Row(gloss.word, _POS[gloss.kind], "", _plain(gloss.text), "", "", "Wiktionary", "1") for gloss in chosen]


def _plain(text: str) -> str:
    return _ASIDES.sub("", text).rstrip(" .:")


def _is_fit(gloss: Gloss) -> bool:
    is_word = gloss.kind in _POS and len(gloss.word) > 1 and gloss.word.lower() not in FUNCTION_WORDS
    says_enough = len(_plain(gloss.text).split()) >= _FEWEST_GLOSS_WORDS and not _UNFIT.search(gloss.text)
    return is_word and says_enough and not is_offensive_gloss(gloss.text)


def _sheet(path: Path, header: list[str] | None = None) -> list[dict[str, str]]:
    content = path.read_bytes()
    lines = (lzma.decompress(content) if path.suffix == ".xz" else content).decode().splitlines()
    return list(csv.DictReader(lines, header, delimiter="\t", quoting=csv.QUOTE_NONE))
