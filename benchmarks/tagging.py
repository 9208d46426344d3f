"""How often the right sense comes first, what a score is worth, and how fast texts are tagged.

    python benchmarks/tagging.py [--table T] [--wordnet 3.0] [--masc masc.jsonl.xz] [--peers] [--earlier DIR] [SET]...

Settings are chosen on wsd-dev (SemEval-2007), everyday-dev, today-dev and masc-dev; wsd (the rest of ALL) and everyday
are the tests. The everyday and today sets are model-labelled. Each word is given as the text has it, not as its lemma.
masc-dev is every 16th sentence of MASC, with the senses of Yuan et al. (2016): a JSON object to a line, with `tokens`,
and `tags` that each have a `token` and its `keys`. `--peers` needs NLTK's WordNet, spaCy and its en_core_web_sm.
`--earlier` is a checkout of another release, whose `tag` is timed too.
"""

import argparse
import json
import lzma
import subprocess
import sys
import time
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

import staticlookup
from staticlookup._lookup.senses import pos_of_sense, pos_of_synset
from staticlookup.evaluate._tasks.catalogue import load_task

SETS = ("wsd-dev", "everyday-dev", "today-dev", "wsd", "everyday")
FILES = {"everyday-dev": ("everyday", 0, 2), "everyday": ("everyday", 1, 2), "today-dev": ("today", 0, 1)}
SCORE_BOUNDS = (0, 0.5, 0.7, 0.85, 0.95, 1.01)
TIMED_SENTENCES = 1000
FIRST_TEXT = "Each loads its files before the clock starts."
TIME_TAG = f"""
import json, sys, time, staticlookup
table, texts = staticlookup.load(), json.load(sys.stdin)
for run in ([{FIRST_TEXT!r}], texts, texts):
    list(map(table.tag, run))
    print(time.process_time())
"""


class Case(NamedTuple):
    word: str
    start: int
    sentence: str
    pos: str
    right: frozenset[str]  # sense keys or synsets


def case_among(tokens, position, pos, right) -> Case:
    return Case(tokens[position], sum(len(token) + 1 for token in tokens[:position]), " ".join(tokens), pos, right)


def cases_of(name: str, masc: Path | None = None) -> Iterator[Case]:
    if name.startswith("wsd"):
        yield from (case_among(each.tokens, each.position, each.pos, each.gold) for each in load_task(name))
    elif name == "masc-dev":
        with lzma.open(masc) as lines:
            for sentence in map(json.loads, islice(lines, 0, None, 16)):
                for tag in sentence["tags"]:
                    keys = (key.split("%") for key in tag["keys"])
                    right = frozenset(f"{lemma}%{sense}" for lemma, senses in keys for sense in senses.split(";"))
                    if not min(right).startswith(("be%", "have%", "do%")):  # their auxiliary uses have tags too
                        yield case_among(sentence["tokens"], tag["token"], pos_of_sense(min(right)), right)
    else:
        stem, first, step = FILES[name]
        rows = Path(__file__).with_name(f"{stem}_senses.tsv").read_text(encoding="utf-8").splitlines()[1:]
        for marked, synsets in (row.split("\t") for row in rows[first::step]):
            (before, word, after), right = marked.split("*"), synsets.split()
            yield Case(word, len(before), before + word + after, pos_of_synset(right[0]), frozenset(right))


def score(table: staticlookup.Table, cases: list[Case], wordnet: str | None) -> np.ndarray:
    """Gives for each case what the columns of the first table name, and the score of its tag."""
    tags = {sentence: table.tag(sentence, wordnet=wordnet) for sentence in {case.sentence for case in cases}}
    rows = []
    for case in cases:
        given, hidden = (
            table.disambiguate(case.word, case.sentence, pos, wordnet=wordnet)[:1] for pos in (case.pos, None)
        )
        found = [tag for tag in tags[case.sentence] if tag.start <= case.start < tag.end]
        tagged, is_longer = [tag.sense for tag in found], any(len(tag.text) > len(case.word) for tag in found)
        is_right = [any({s.key, s.synset} & case.right for s in answer) for answer in (given, hidden, tagged)]
        has_pos = any(sense.pos == case.pos for sense in hidden)
        rows.append([*is_right, has_pos, bool(tagged), is_longer, tagged[0].score if tagged else -1])
    return np.array(rows, float)


def lesk_accuracy(cases: list[Case]) -> float:
    """With the part of speech given."""
    from nltk.corpus import wordnet
    from nltk.wsd import lesk

    def is_right(case):
        senses = wordnet.synsets(case.word.replace(" ", "_"), case.pos)
        found = senses and lesk(case.sentence.split(), case.word, synsets=senses)
        return bool(found and {found.name(), *(lemma.key() for lemma in found.lemmas())} & case.right)

    return float(np.mean(list(map(is_right, cases))))


def peers() -> dict:
    import spacy
    from nltk.wsd import lesk

    tagger = spacy.load("en_core_web_sm", enable=["tok2vec", "tagger"])
    return {
        "spaCy's small tagger (parts of speech only)": lambda texts: list(tagger.pipe(texts)),
        "NLTK's Lesk": lambda texts: [[lesk(words, word) for word in words] for words in map(str.split, texts)],
    }


def speeds(source: str | None, texts: list[str], with_peers: bool, earlier: Path | None) -> None:
    """In processor time. The first pass meets every word for the first time."""
    one, other = staticlookup.load(source), staticlookup.load(source)
    ways = {"`tag`, a sentence at a time": lambda texts: list(map(one.tag, texts)), "`tag_batch`": other.tag_batch}

    def report(name, times):
        row(name, *(f"{sum(len(text.split()) for text in texts) / each:,.0f}" for each in np.diff(times)))

    row("Words a second", "First pass", "Second pass", is_header=True)
    for name, run in (ways | (peers() if with_peers else {})).items():
        times = []
        for each in ([FIRST_TEXT], texts, texts):
            run(each)
            times.append(time.process_time())
        report(name, times)
    if earlier:
        times = subprocess.check_output(
            [sys.executable, "-c", TIME_TAG], input=json.dumps(texts), cwd=earlier, text=True
        )
        report("The earlier release's `tag`", list(map(float, times.split())))


def row(*cells: object, is_header: bool = False) -> None:
    line = f"| {' | '.join(map(str, cells))} |"
    print(f"\n{line}\n{'|---' * len(cells)}|" if is_header else line, flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sets", nargs="*", default=SETS, metavar="SET")
    parser.add_argument("--table")
    parser.add_argument("--wordnet", help="3.0 leaves out the added senses, which no set has among its answers")
    parser.add_argument("--masc", type=Path)
    parser.add_argument("--peers", action="store_true")
    parser.add_argument("--earlier", type=Path)
    arguments = parser.parse_args()
    table, names = staticlookup.load(arguments.table), [*arguments.sets, *["masc-dev"] * bool(arguments.masc)]
    sets, scored = {name: list(cases_of(name, arguments.masc)) for name in names}, {}
    columns = ["With `pos`", "Without", "By `tag`", "Part of speech right", "Tagged at all", "In a longer phrase"]
    row("Set", "Words", *columns, *["NLTK's Lesk, with `pos`"] * arguments.peers, is_header=True)
    for name, cases in sets.items():
        scored[name] = score(table, cases, arguments.wordnet)
        shares = [*scored[name].mean(0)[:-1], *([lesk_accuracy(cases)] if arguments.peers else [])]
        row(name, f"{len(cases):,}", *(f"{100 * share:.1f}" for share in shares))
    row("Right, of tags with a score from", *SCORE_BOUNDS[:-1], is_header=True)
    for name, every in scored.items():
        rows = every[every[:, -2] == 0]  # a longer phrase has no label
        bands = (rows[np.digitize(rows[:, -1], SCORE_BOUNDS) == band, 2] for band in range(1, len(SCORE_BOUNDS)))
        row(name, *(f"{each.mean():.0%} of {len(each):,}" if len(each) else "" for each in bands))
    texts = list({case.sentence: 0 for cases in sets.values() for case in cases})
    speeds(arguments.table, texts[:: len(texts) // TIMED_SENTENCES or 1], arguments.peers, arguments.earlier)


if __name__ == "__main__":
    main()
