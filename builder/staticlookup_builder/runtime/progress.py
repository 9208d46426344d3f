"""Notes and times, on standard error and clear of any progress bar."""

import sys
import time

from tqdm import tqdm

from staticlookup._text.normalise import printable_lines


def note(message: str) -> None:
    tqdm.write(printable_lines(message), file=sys.stderr)


class Stopwatch:
    def __init__(self) -> None:
        self._laps: dict[str, float] = {}
        self._last = time.perf_counter()

    def lap(self, stage: str) -> None:
        start, self._last = self._last, time.perf_counter()
        self._laps[stage] = self._last - start

    def __str__(self) -> str:
        stages = ", ".join(f"{stage} {duration(seconds)}" for stage, seconds in self._laps.items())
        return f"{duration(sum(self._laps.values()))}: {stages}"


def duration(seconds: float) -> str:
    if seconds < 120:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.1f} min" if seconds < 7200 else f"{seconds / 3600:.1f} h"
