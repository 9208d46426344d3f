"""Times `staticlookup explore`: each word is asked for once, over HTTP, and its page holds its map.

python benchmarks/explorer.py
"""

import random
import subprocess
import sys
import time
from urllib.parse import urlencode, urlsplit
from urllib.request import ProxyHandler, build_opener

import numpy as np
import psutil

import staticlookup

AMBIGUOUS = "spring bank mouse crane pitch run set take break line play cut light bat seal match charge draw head point"
COMMAND = [sys.executable, "-c", "from staticlookup._cli import main; main()", "explore", "--port", "0", "--no-browser"]


def main() -> None:
    common = random.Random(0).sample(staticlookup.load().index_to_key[:20_000], 60)
    kinds = {"common": common, "very ambiguous": AMBIGUOUS.split(), "unknown": [f"{word}zorp" for word in common[:20]]}
    with subprocess.Popen(COMMAND, stdout=subprocess.PIPE, text=True) as server:
        try:
            host, process = urlsplit(server.stdout.readline()).netloc, psutil.Process(server.pid)
            fetch = build_opener(ProxyHandler({})).open
            for kind, words in kinds.items():
                times = []
                for word in words:
                    start, used = time.perf_counter(), sum(process.cpu_times()[:2])
                    fetch(f"http://{host}/word?{urlencode({'q': word})}").read()
                    times.append((time.perf_counter() - start, sum(process.cpu_times()[:2]) - used))
                for name, each in zip(("elapsed", "server's CPU"), 1000 * np.array(times).T, strict=True):
                    print(f"{len(words)} {kind} words, {name}: median {np.median(each):.0f} ms, most {max(each):.0f}")
        finally:
            server.terminate()


if __name__ == "__main__":
    main()
