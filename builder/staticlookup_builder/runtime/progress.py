"""Progress bars, notes and times, on standard error or in a notebook."""

import sys
import time
import warnings
from typing import Any

with warnings.catch_warnings():
    warnings.simplefilter("ignore")  # in a notebook with no widgets tqdm warns, and then draws its bars as text
    from tqdm.autonotebook import tqdm

from staticlookup._text.normalise import printable_lines


def progress_bar(purpose: str, total: int, unit: str) -> Any:
    # In a log file every refresh stays, so refresh rarely.
    is_watched = sys.stderr.isatty() or "ipykernel" in sys.modules
    return tqdm(
        desc=purpose,
        total=total,
        unit=unit,
        unit_scale=True,
        mininterval=0.2 if is_watched else 30,
        maxinterval=60,
        smoothing=0.1,
        disable=not total,
    )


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
