"""Notes, on standard error and clear of any progress bar."""

import sys

from tqdm import tqdm

from staticlookup._text.normalise import printable_lines


def note(message: str) -> None:
    tqdm.write(printable_lines(message), file=sys.stderr)
