"""Fits the weights by which `tag` and `disambiguate` tell parts of speech and phrases, and writes grammar.json.

    python -m staticlookup_builder.train.pos staticlookup/_tagging/grammar.json [--table T]

Needs `python -m nltk.downloader semcor wordnet`. The table gives only WordNet's senses, forms and tag counts, so other
vectors need no new weights. Every tenth document of SemCor is held out, and scored.
"""

import argparse
import json
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

import numpy as np
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from staticlookup._lookup import open_lexicon
from staticlookup._table import stored_of
from staticlookup._tagging.pos import Inventory
from staticlookup._text.normalise import as_phrase
from staticlookup._text.pipeline import ENGLISH
from staticlookup_builder.lexicon.wordnet import find_semcor, load_wordnet, open_folder

NO_CONTENT = "-"  # a function word, or a name that WordNet lacks
CLASSES = "nvar" + NO_CONTENT
COMMON_WORDS = 300
FEWEST_USES = {"words": 15, "phrases": 2}
SMALLEST_WEIGHT = {"words": 0.45, "phrases": 0.2}
CLITIC = re.compile(r"n't|'(s|d|m|ll|re|ve)", re.IGNORECASE)


class Unit(NamedTuple):
    """A word or phrase as the corpus has it. `label` is one of CLASSES, or None where the corpus does not say."""

    text: str
    label: str | None


Example = tuple[dict[str, float], str | bool]


def semcor_documents() -> Iterator[list[list[Unit]]]:
    """Gives the two thirds of SemCor in which every part of speech is tagged."""
    if (found := find_semcor()) is None:
        raise SystemExit("SemCor was not found: run `python -m nltk.downloader semcor`")
    folders = [open_folder(found, "semcor") / section / "tagfiles" for section in ("brown1", "brown2")]
    for path in sorted((path for folder in folders for path in folder.iterdir() if path.suffix == ".xml"), key=str):
        sentences = ElementTree.fromstring(path.read_bytes()).iter("s")
        yield [[Unit((each.text or "").replace("_", " "), label_of(each)) for each in one] for one in sentences]


def label_of(word: ElementTree.Element) -> str | None:
    is_unlisted_name = word.get("pn") and word.get("rdf")
    if word.get("lexsn") and not is_unlisted_name:
        return "nvara"[int(word.attrib["lexsn"][0]) - 1]
    is_auxiliary = re.fullmatch(r"ha(ve|s|d|ving)|d(o|oes|id)|can|will|may|might|must", (word.text or "").lower())
    return NO_CONTENT if is_unlisted_name or is_auxiliary or word.get("cmd") == "ignore" else None


def wordnet_examples(inventory: Inventory) -> Iterator[list[Unit]]:
    """Gives short, plain sentences, often commands, of which SemCor has few. Only its own word has a label."""
    wordnet = load_wordnet()
    for synset in wordnet.synsets.values():
        lemmas, pos = set(map(as_phrase, wordnet.lemmas_of(synset.name))), synset.pos.replace("s", "a")
        for example in synset.examples:
            words = [token.text for token in ENGLISH.tokens(example)]
            own = (map(as_phrase, inventory.word(word.lower()).lemmas) for word in words)
            yield [Unit(word, None if lemmas.isdisjoint(each) else pos) for word, each in zip(words, own, strict=True)]


def examples_in(units: list[Unit], inventory: Inventory) -> tuple[list[Example], list[Example]]:
    """Gives a sentence's examples of parts of speech, and of phrases. It is cut as `tag` would cut it."""
    pieces = [("" if CLITIC.fullmatch(unit.text) else " ") + unit.text for unit in units]
    sentence = inventory.sentence(ENGLISH.tokens("".join(pieces)))
    starts = {token.start: i for i, token in enumerate(sentence.tokens)}
    ends = {token.end: i + 1 for i, token in enumerate(sentence.tokens)}
    labels = {
        range(starts[end - len(unit.text)], ends[end]): unit.label
        for unit, end in zip(units, accumulate(map(len, pieces)), strict=True)
        if end in ends and end - len(unit.text) in starts
    }
    words: list[Example] = []
    for span, label in labels.items():
        # The words of a name are met one by one.
        for part in [span[i : i + 1] for i in range(len(span))] if label == NO_CONTENT else [span]:
            entry = inventory.word(sentence.text(part))
            if label and entry.positions and label in (*entry.log_shares, NO_CONTENT):
                words.append((sentence.word_features(part, entry), label))
    phrases: list[Example] = []
    inside = {i for span in labels for i in span[1:]}
    for start in range(len(sentence.tokens)):
        for span, entry in () if start in inside else sentence.phrases_at(start):
            phrases.append((sentence.phrase_features(span, entry), span in labels))
            if span in labels:
                break
    return words, phrases


def fit(name: str, examples: list[Example], held_out: list[Example]) -> dict[str, list[float]]:
    """Gives each feature's weights. The features that matter little are dropped, and the rest fitted again."""
    uses = Counter(feature for features, _ in examples for feature in features)
    vectorizer = DictVectorizer().fit([{feature: 1 for feature, count in uses.items() if count >= FEWEST_USES[name]}])
    rows, labels = vectorizer.transform(each for each, _ in examples), [label for _, label in examples]
    model = LogisticRegression(C=0.5, solver="newton-cg", tol=3e-5)
    kept = np.abs(model.fit(rows, labels).coef_).max(axis=0) >= SMALLEST_WEIGHT[name]
    kept |= [feature.startswith(("always", "share")) for feature in vectorizer.feature_names_]
    model.fit(rows[:, kept], labels)
    vectorizer.restrict(kept)
    accuracy = model.score(vectorizer.transform(each for each, _ in held_out), [label for _, label in held_out])
    print(f"{name}: {len(examples):,} examples, {kept.sum():,} features; {accuracy:.1%} of {len(held_out):,} held out")
    model.coef_[:, vectorizer.vocabulary_["always"]] += model.intercept_
    order = [list(model.classes_).index(each) for each in CLASSES] if name == "words" else [0]
    return dict(zip(vectorizer.feature_names_, (model.coef_[order].T.round(2) + 0).tolist(), strict=True))


def as_json(common: set[str], words: dict[str, list[float]], phrases: dict[str, list[float]]) -> str:
    """Writes a feature to a line."""

    def lines(weights: Mapping[str, object]) -> str:
        return ",\n".join(
            f"{json.dumps(name)}:{json.dumps(each, separators=(',', ':'))}" for name, each in weights.items()
        )

    single = {name: weight for name, [weight] in phrases.items()}
    weights = f'"words":{{\n{lines(words)}\n}},\n"phrases":{{\n{lines(single)}\n}}'
    return f'{{"classes":"{CLASSES}",\n"common":{json.dumps(sorted(common))},\n{weights}}}\n'


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("out", type=Path)
    parser.add_argument("--table")
    arguments = parser.parse_args()
    documents = list(semcor_documents())
    texts = (" ".join(unit.text for unit in units) for document in documents for units in document)
    counts = Counter(token.text.lower() for text in texts for token in ENGLISH.tokens(text) if token.text.isalpha())
    common = {word for word, _ in counts.most_common(COMMON_WORDS)} | {"'s", "'d", "'m", "'ll", "'re", "'ve", "please"}
    inventory = Inventory(open_lexicon(stored_of(arguments.table)), common)
    words: tuple[list[Example], list[Example]] = [], []
    phrases: tuple[list[Example], list[Example]] = [], []
    for number, document in enumerate(documents):
        for units in document:
            for kind, examples in zip((words, phrases), examples_in(units, inventory), strict=True):
                kind[number % 10 == 0].extend(examples)
    for units in wordnet_examples(inventory):
        words[0].extend(examples_in(units, inventory)[0])
    arguments.out.write_text(as_json(common, fit("words", *words), fit("phrases", *phrases)), encoding="utf-8")


if __name__ == "__main__":
    main()
