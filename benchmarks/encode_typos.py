"""What typos cost `encode`: python -m benchmarks.encode_typos [--half dev|test] [--fit SENTENCES] [--table TABLE]

It gives the share of 5-shot accuracy on Banking77 that is kept with one slip in each message, and how many real words
that the table lacks are taken for typos. `--fit` prints the weights of `_encode/typos.py`, fitted to slips made in a
file of other sentences. It needs what benchmarks/typos.py needs.
"""

import argparse
import random
import re
import zlib
from pathlib import Path
from string import ascii_lowercase

import numpy as np

import staticlookup
from benchmarks.typos import misspellings, real_words
from staticlookup._encode.sentence_rows import PythonVocabulary, tokens_of
from staticlookup._encode.typos import WEIGHTS, TableWords, likeliest
from staticlookup._lookup.typos import replacement_kind
from staticlookup._maths.linalg import unit
from staticlookup._table import stored_of
from staticlookup.evaluate._tasks.catalogue import load_task

SHOTS, DRAWS = 5, 10
MOST_SLIPS, MOST_WORDS = 3000, 600
REAL_WORD_WEIGHT, PENALTY = 1.5, 0.05
NEIGHBOURS = {
    letter: [other for other in ascii_lowercase if replacement_kind(letter, other) == "neighbouring key"]
    for letter in ascii_lowercase
}
CHOICES = {
    "any word of 3 letters or more": lambda words, chance: chance.choice(words),
    "any word of 4 or more": lambda words, chance: chance.choice([word for word in words if word[3:]] or words),
    "the longest word": lambda words, chance: max(words, key=len),
}


def slipped(word: str, chance: random.Random) -> str:
    """It may make another real word."""
    start, letter, rest = word[: (i := chance.randrange(len(word)))], word[i], word[i + 1 :]
    near, other = chance.choice(NEIGHBOURS[letter.lower()]), chance.choice(ascii_lowercase)
    typed = chance.choice([rest, rest, rest[:1] + letter + rest[1:], near + rest, other + rest, *(
        added + letter + rest for added in (letter, other)
    )])  # fmt: skip
    return start + typed if start + typed != word else slipped(word, chance)


def with_slip(text: str, choose, chance: random.Random) -> str:
    word = choose(re.findall("[A-Za-z]{3,}", text) or ["none"], chance)
    return re.sub(f"(?<![A-Za-z]){word}(?![A-Za-z])", slipped(word, chance), text, count=1)


def kept_accuracy(table, half: str) -> None:
    examples, questions = load_task("banking77-dev" if half == "dev" else "banking77")
    names, labels = np.unique([each.label for each in (*examples, *questions)], return_inverse=True)
    known, wanted, draw = labels[: len(examples)], labels[len(examples) :], np.random.default_rng(0)
    vectors = table.encode([each.text for each in examples])
    centres = [
        unit(np.array([draw.choice(vectors[known == i], SHOTS, replace=False).sum(axis=0) for i in range(len(names))]))
        for _ in range(DRAWS)
    ]

    def accuracy(texts):
        return np.mean((table.encode(texts) @ np.array(centres).mT).argmax(axis=2) == wanted)

    clean, chance = accuracy([each.text for each in questions]), random.Random(0)
    print(f"{SHOTS}-shot accuracy: {clean:.3f}")
    for name, choose in CHOICES.items():
        typed = [with_slip(each.text, choose, chance) for each in questions]
        print(f"  kept with a slip in {name}: {accuracy(typed) / clean:.3f}")


def lacked_words(vocabulary, half: str) -> dict[str, list[bytes]]:
    """Half of the names have their capital."""
    lists = {}
    for name, words in real_words([]).items():
        plain = sorted({word.lower().encode() for word in words if word.isascii() and word.isalpha()}, key=zlib.crc32)
        lacked = [word for word in plain if zlib.crc32(word) % 2 == (half == "test") and not vocabulary.has(word)]
        lists[name] = [
            word.title() if i % 2 and "names" in name else word for i, word in enumerate(lacked[:MOST_WORDS])
        ]
    return lists


def fit(vocabulary, listed: set[bytes], sentences: Path) -> None:
    """A multinomial logistic regression, in which a word that is spelt as it was meant scores 0."""
    from scipy.optimize import minimize

    chance, texts = random.Random(0), sentences.read_text(encoding="utf-8").splitlines()
    tokens = [token for text in chance.sample(texts, 30_000) for token in tokens_of(text, accents=False)]
    meant = chance.sample([token.decode() for token in tokens if token.isalpha() and len(token) > 3], MOST_SLIPS)
    common = [pair for pair in misspellings().items() if pair[1].encode() in listed]
    pairs = [*((slipped(word, chance), word) for word in meant), *chance.sample(common, MOST_SLIPS // 2)]
    cases = [(typed.encode(), word.lower().encode()) for typed, word in pairs]
    real = [words for name, words in lacked_words(vocabulary, "dev").items() if "wordfreq" not in name]  # it has typos
    cases += [(word, None) for words in (tokens, *real) for word in words if word.isalpha()]
    signs, groups, is_right, weights = [], [], [], []
    for typed, word in cases:
        readings = [] if {typed, typed.lower()} & listed else vocabulary.readings(typed)
        if readings and any(right := [*(reading.meant == word for reading in readings), word is None]):
            signs += [[each.get(name, 0) for name in WEIGHTS] for each in (*(r.signs for r in readings), {})]
            groups += [len(weights)] * len(right)
            is_right += right
            weights.append(1 if word else REAL_WORD_WEIGHT)
    signs, groups, is_right, weights = map(np.array, (signs, groups, is_right, weights))

    def cost(values):
        odds = np.exp((signs @ values).clip(-50, 50))
        every, right = np.bincount(groups, odds), np.bincount(groups, odds * is_right)
        slope = signs.T @ (weights[groups] * odds * (1 / every[groups] - is_right / right[groups]))
        return weights @ np.log(every / right) + PENALTY * values @ values, slope + 2 * PENALTY * values

    fitted = minimize(cost, np.zeros(len(WEIGHTS)), jac=True, method="BFGS").x
    WEIGHTS.update(zip(WEIGHTS, fitted.round(2).tolist(), strict=True))  # before the table first encodes
    print(WEIGHTS)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--half", choices=["dev", "test"], default="dev")
    parser.add_argument("--fit", type=Path, metavar="SENTENCES")
    parser.add_argument("--table", default="bundled")
    arguments = parser.parse_args()
    table = staticlookup.load(arguments.table)
    rows, words = stored_of(table).sentence_rows(), stored_of(table).part("words")
    vocabulary = PythonVocabulary(rows.keys, rows.codes, rows.scales, str.encode, TableWords.of(words, 1))
    if arguments.fit:
        fit(vocabulary, set(rows.keys.split(b"\n")), arguments.fit)
    kept_accuracy(table, arguments.half)
    for name, lacked in lacked_words(vocabulary, arguments.half).items():
        corrected = np.mean([likeliest(vocabulary.readings(word)) is not None for word in lacked])
        print(f"{name}: {corrected:.1%} of {len(lacked)} taken for typos")


if __name__ == "__main__":
    main()
