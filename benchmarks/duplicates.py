"""Precision, recall and time of `Index.duplicates`.

    python benchmarks/duplicates.py [--part dev|test] [--threshold 0.95] [--errors]
    python benchmarks/duplicates.py --time 200000

The written pairs in duplicate_pairs.tsv are model-labelled. The generated sets are distinct titles or log lines, a
fifth of which are typed again with one or two changes. Each set is one index. A text that joins a group is right if
it and the group's first come from one original; recall is the share of copies that are grouped with their original.
"""

import argparse
import itertools
import random
import string
import time
from pathlib import Path

from staticlookup._table import stored_of
from staticlookup.documents import Index

PAIRS = Path(__file__).with_name("duplicate_pairs.tsv")
SEEDS = {"dev": 0, "test": 1}
TITLES = [
    ["Samsung", "Nike", "Adidas", "Lenovo", "Philips", "Columbia", "Garmin", "Bosch", "Puma", "Sony"],
    ["", "Men's", "Women's", "Kids'"],
    ["Running Shoes", "Rain Jacket", "Fitness Watch", "Wireless Headphones", "Travel Backpack", "Leather Gloves"],
    ["S21", "S22", "X100", "X1000", "Pro", "Pro Max", "3.1", "3.10", "II", "III"],
    ["Black", "Blue", "White", "Green", "Silver", "Red"],
    ["Size S", "Size M", "Size L", "Size XL", "64GB", "128GB"],
    ["", "Unlocked", "Refurbished", "with Case", "without Case"],
]
LOGS = [
    ["INFO", "WARN", "ERROR"],
    ["Connection to", "Connection from", "Request to", "Backup of", "Health check of"],
    [f"the server 10.0.{i // 40}.{i % 40}" for i in range(400)],
    ["failed", "succeeded", "did not finish", "was refused", "was accepted"],
    [f"after {count} {unit}" for count in (1, 5, 15, 1.5, 50) for unit in ("seconds", "minutes")],
]


def written(part: str) -> dict[str, list[tuple[int, str]]]:
    """To each kind its texts, each with a number that it shares with its copies."""
    sets: dict[str, list[tuple[int, str]]] = {}
    for number, line in enumerate(PAIRS.read_text(encoding="utf-8").splitlines()[2:], 1):
        its_part, kind, text, copy, different = line.split("\t")
        if its_part == part:
            sets.setdefault(f"Written {kind}", []).extend([(number, text), (number, copy), (-number, different)])
    return sets


def generated(slots: list[list[str]], count: int, seed: int) -> list[tuple[int, str]]:
    chance = random.Random(seed)
    chosen = chance.sample(list(itertools.product(*slots)), count * 5 // 6)
    return with_copies([" ".join(filter(None, words)) for words in chosen], chance)


def with_copies(originals: list[str], chance: random.Random) -> list[tuple[int, str]]:
    texts = list(enumerate(originals))
    for number, text in chance.sample(texts, len(texts) // 5):
        for change in chance.sample([recased, punctuated, padded, misspelt], chance.choice([1, 2])):
            text = change(text, chance)
        texts.append((number, text))
    chance.shuffle(texts)
    return texts


def recased(text: str, chance: random.Random) -> str:
    return chance.choice([text.lower(), text.upper()])


def punctuated(text: str, chance: random.Random) -> str:
    return chance.choice([f"{text}.", f"{text}!", text.replace(" ", ", ", 1), text.replace(" ", "  ").replace("'", "")])


def padded(text: str, chance: random.Random) -> str:
    return text.replace(" the ", " ", 1) if " the " in text else chance.choice([f"The {text}", f"{text} please"])


def misspelt(text: str, chance: random.Random) -> str:
    """A letter of a word is dropped, doubled, replaced or swapped with the next. The result may be a real word."""
    words = text.split(" ")
    if places := [place for place, word in enumerate(words) if len(word) > 4 and word.isalpha()]:
        word = words[place := chance.choice(places)]
        i = chance.randrange(1, len(word) - 1)
        other = chance.choice(string.ascii_uppercase if word.isupper() else string.ascii_lowercase)
        slips = [word[i + 1], word[i] * 2 + word[i + 1], other + word[i + 1], word[i + 1] + word[i]]
        words[place] = word[:i] + chance.choice(slips) + word[i + 2 :]
    return " ".join(words)


def score(part: str, threshold: float, shows_errors: bool) -> None:
    sets = written(part)
    sets |= {"Generated titles": generated(TITLES, 12_000, SEEDS[part])}
    sets |= {"Generated logs": generated(LOGS, 12_000, SEEDS[part])}
    print("| Set | Texts | Copies | Precision | Recall |\n|---|---|---|---|---|")
    for name, labelled in sets.items():
        numbers, texts = zip(*labelled, strict=True)
        groups = Index(texts).duplicates(threshold)
        joined = [(group[0], index) for group in groups for index in group[1:]]
        wrong = [pair for pair in joined if numbers[pair[0]] != numbers[pair[1]]]
        firsts = {index: first for first, index in joined}
        seen: dict[int, int] = {}
        copies = [(first, i) for i, number in enumerate(numbers) if (first := seen.setdefault(number, i)) != i]
        missed = [(a, b) for a, b in copies if firsts.get(a, a) != firsts.get(b, b)]
        precision, recall = 1 - len(wrong) / max(len(joined), 1), 1 - len(missed) / len(copies)
        print(f"| {name} | {len(texts):,} | {len(copies):,} | {precision:.3f} | {recall:.3f} |")
        for kind, pairs in {"wrong": wrong, "missed": missed}.items() if shows_errors else ():
            for first, second in pairs[:15]:
                print(f"    {kind}: {texts[first]!r} {texts[second]!r}")


def measure_time(count: int, threshold: float) -> None:
    chance = random.Random(0)
    glosses = [gloss.split() for gloss in stored_of(None).part("synsets").texts("gloss")]
    prose = [" ".join(chance.choice(glosses)[:8] + chance.choice(glosses)[-8:]) for _ in range(count * 5 // 6)]
    sets = {
        "Different sentences": lambda: with_copies(prose, chance),
        "Titles": lambda: generated(TITLES, count, 0),
        "Log lines": lambda: generated(LOGS, count, 0),
        "One line, numbered": lambda: [(i, f"Request {i} failed after a timeout") for i in range(count)],
        "One line, repeated": lambda: [(0, "Request failed after a timeout")] * count,
    }
    print("| Set | Texts | Seconds | CPU seconds | Repeats found |\n|---|---|---|---|---|")
    for name, make in sets.items():
        index = Index(text for _, text in make())
        wall, cpu = time.perf_counter(), time.process_time()
        repeats = sum(len(group) - 1 for group in index.duplicates(threshold))
        wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
        print(f"| {name} | {len(index):,} | {wall:.1f} | {cpu:.1f} | {repeats:,} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--part", choices=SEEDS, default="dev")
    parser.add_argument("--threshold", type=float, default=0.95)
    parser.add_argument("--errors", action="store_true", help="show some of the wrong and missed pairs")
    parser.add_argument("--time", type=int, metavar="TEXTS", help="time sets of this size instead, up to 360,000")
    arguments = parser.parse_args()
    if arguments.time:
        measure_time(arguments.time, arguments.threshold)
    else:
        score(arguments.part, arguments.threshold, arguments.errors)


if __name__ == "__main__":
    main()
