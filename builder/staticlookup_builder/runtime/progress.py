"""Notes, on standard error and clear of any progress bar."""

import sys

from tqdm import tqdm

from staticlookup._text.normalise import printable_lines


def note(message: str) -> None:
    tqdm.write(printable_lines(message), file=sys.stderr)


def duration(seconds: float) -> str:
    if seconds < 120:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.1f} min" if seconds < 7200 else f"{seconds / 3600:.1f} h"
