"""What a process leaves beside a table if it is killed while writing it."""

import glob
import shutil
from pathlib import Path


def clear_leftovers(table: Path) -> None:
    """Removes the hidden drafts of `write_table`, and puts back a table that it had just moved aside."""
    table = table.resolve()
    hidden = f".{glob.escape(table.name)}.{'[0-9a-f]' * 8}"
    for previous in table.parent.glob(f"{hidden}.previous"):
        if not table.exists() and previous.with_suffix(".partial").exists():
            previous.rename(table)
        else:
            shutil.rmtree(previous, ignore_errors=True)
    for draft in table.parent.glob(f"{hidden}.partial"):
        # Moved first: if its writer is alive after all, that must fail, and not finish a table with files missing.
        shutil.rmtree(draft.rename(draft.with_suffix(".previous")), ignore_errors=True)
