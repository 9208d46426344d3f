"""A progress bar on standard error, for those who ask for one."""

import sys
from contextlib import nullcontext
from types import SimpleNamespace
from typing import Any


def progress_bar(purpose: str, total: int, is_shown: bool) -> Any:
    if not is_shown:  # even a hidden bar takes a lock, which a forked child may find held
        return nullcontext(SimpleNamespace(update=lambda count=1: None))
    from tqdm import tqdm

    # In a log file every refresh stays, so refresh rarely.
    is_watched = sys.stderr.isatty() or "ipykernel" in sys.modules
    return tqdm(
        desc=purpose,
        total=total,
        unit=" texts",
        unit_scale=total >= 1000,
        mininterval=0.2 if is_watched else 30,
        maxinterval=60,
    )
