"""A service's forked worker: its first requests and its private memory, with and without `warm_up`. Needs Linux.

python benchmarks/worker_memory.py TEXTS

TEXTS has a sentence to a line. For each, the worker encodes it, tags it, looks a typo up and asks for neighbours.
"""

import argparse
from itertools import islice
from pathlib import Path

from fresh import add_wall_flag, run

REQUESTS = 300
SCRIPT = """
import gc, os, staticlookup
table, start = staticlookup.load(), clock()
{warming}
warming = clock() - start
if not os.fork():
    times = []
    for text in given:
        start, word = clock(), max(text.split(), key=len)
        table.encode(text), table.tag(text), table.most_similar(table.lookup(word[:3] + word[2:] + "s").vector)
        times.append(clock() - start)
    gc.collect()
    [private] = (int(line.split()[1]) for line in open("/proc/self/smaps_rollup") if line.startswith("Private_Dirty"))
    print(json.dumps([warming, times[0], private * 1024 / 1e6]), flush=True)
    os._exit(0)
os.wait()
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("texts", type=Path)
    add_wall_flag(parser)
    arguments = parser.parse_args()
    with arguments.texts.open(encoding="utf-8") as lines:
        texts = list(islice(filter(str.strip, lines), REQUESTS))
    print(f"| | Before the fork, s | The first request, ms | Private after {len(texts)}, MB |\n|---|---|---|---|")
    for name, warming in {"Cold": "", "After `warm_up`": "table.warm_up()"}.items():
        before, first, private = run(SCRIPT.format(warming=warming), texts, arguments.wall)[1]
        print(f"| {name} | {before:.2f} | {1000 * first:.0f} | {private:.0f} |")


if __name__ == "__main__":
    main()
