"""A progress bar on standard error, for those who ask for one."""

import sys
from typing import Any


def progress_bar(purpose: str, total: int, is_shown: bool) -> Any:
    from tqdm import tqdm

    # In a log file every refresh stays, so refresh rarely.
    is_watched = is_shown and (sys.stderr.isatty() or "ipykernel" in sys.modules)
    return tqdm(
        desc=purpose,
        total=total,
        unit=" texts",
        unit_scale=total >= 1000,
        mininterval=0.2 if is_watched else 30,
        maxinterval=60,
        disable=not is_shown,
    )
