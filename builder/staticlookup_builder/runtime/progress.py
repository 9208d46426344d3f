"""Progress bars and notes, on standard error."""

import sys
from typing import Any

from tqdm import tqdm


def progress_bar(purpose: str, total: int, unit: str) -> Any:
    # In a log file every refresh stays, so refresh rarely.
    interval = 0.2 if sys.stderr.isatty() else 30
    return tqdm(
        desc=purpose,
        total=total,
        unit=unit,
        unit_scale=True,
        mininterval=interval,
        maxinterval=60,
        smoothing=0.1,
        disable=not total,
    )


def note(message: str) -> None:
    tqdm.write(message, file=sys.stderr)
