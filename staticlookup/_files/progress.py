"""Progress bars, on standard error or in a notebook."""

import sys
import warnings
from contextlib import nullcontext
from types import SimpleNamespace
from typing import Any


def progress_bar(purpose: str, total: int, unit: str, *, is_shown: bool = True) -> Any:
    """Returns a context manager that gives tqdm's `update`, `n` and `total`."""
    if not (is_shown and total):  # even a disabled tqdm takes a lock, which a forked child may find held
        return nullcontext(SimpleNamespace(update=lambda count=1: None, n=0, total=total))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # in a notebook with no widgets tqdm warns, and then draws its bars as text
        from tqdm.autonotebook import tqdm

    # In a log file every refresh stays, so refresh rarely.
    is_watched = sys.stderr.isatty() or "ipykernel" in sys.modules
    return tqdm(
        desc=purpose,
        total=total,
        unit=unit,
        unit_scale=total >= 1000,
        mininterval=0.2 if is_watched else 30,
        maxinterval=60,
        smoothing=0.1,
    )
