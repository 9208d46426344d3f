"""How often the right sense comes first when the part of speech is given, hidden, or left to `tag`.

    python benchmarks/tagging.py [--table T] [SET]...

The sets are wsd-dev (SemEval-2007) and everyday-dev, on which settings are chosen, and wsd and everyday. The everyday
sentences are in everyday_senses.tsv, and are model-labelled. Each word is given as the text has it, not as its lemma.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

import staticlookup
from staticlookup._lookup.senses import pos_of_synset
from staticlookup.evaluate._tasks.catalogue import load_task

SETS = ("wsd-dev", "everyday-dev", "wsd", "everyday")


class Case(NamedTuple):
    word: str
    start: int
    sentence: str
    pos: str
    right: frozenset[str]  # sense keys or synsets


def cases_of(name: str) -> Iterator[Case]:
    if name.startswith("wsd"):
        for each in load_task(name):
            start = sum(len(token) + 1 for token in each.tokens[: each.position])
            yield Case(each.tokens[each.position], start, " ".join(each.tokens), each.pos, each.gold)
        return
    rows = Path(__file__).with_name("everyday_senses.tsv").read_text(encoding="utf-8").splitlines()[1:]
    for row in rows[name == "everyday" :: 2]:
        marked, synsets = row.split("\t")
        before, word, after = marked.split("*")
        yield Case(
            word, len(before), before + word + after, pos_of_synset(synsets.split()[0]), frozenset(synsets.split())
        )


def score(table: staticlookup.Table, cases: list[Case]) -> np.ndarray:
    """The shares that the columns of the printed table name."""
    tags = {sentence: table.tag(sentence) for sentence in {case.sentence for case in cases}}
    rows = []
    for case in cases:
        given, hidden = (table.disambiguate(case.word, case.sentence, pos)[:1] for pos in (case.pos, None))
        tagged = [tag.sense for tag in tags[case.sentence] if tag.start <= case.start < tag.end]
        is_right = [any({s.key, s.synset} & case.right for s in answer) for answer in (given, hidden, tagged)]
        rows.append([*is_right, any(sense.pos == case.pos for sense in hidden), bool(tagged)])
    return np.mean(rows, axis=0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sets", nargs="*", default=SETS, metavar="SET")
    parser.add_argument("--table")
    arguments = parser.parse_args()
    table = staticlookup.load(arguments.table)
    print(
        "| Set | Words | With `pos` | Without | By `tag` | Part of speech right | Tagged at all |\n" + "|---" * 7 + "|"
    )
    for name in arguments.sets:
        cases = list(cases_of(name))
        print(f"| {name} | {len(cases):,} | {' | '.join(f'{100 * share:.1f}' for share in score(table, cases))} |")


if __name__ == "__main__":
    main()
