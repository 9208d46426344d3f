"""A first build. check-wheels runs this in a clean environment, outside the checkout."""

import subprocess
import sys
from pathlib import Path

import staticlookup
import staticlookup_builder

assert Path(staticlookup_builder.__file__).is_relative_to(sys.prefix), staticlookup_builder.__file__
Path("corpus.txt").write_text(
    "The cat slept on the warm sofa all afternoon.\n"
    "A small kitten chased a ball of wool across the floor.\n"
    "The bank raised its interest rate again this spring.\n"
    "He parked the truck behind the old factory.\n"
)
for command in (
    "builder build built --model sentence-transformers/all-MiniLM-L6-v2 --corpus corpus.txt --levels word",
    "staticlookup verify built",
    "builder publish built owner/name --dry-run",
):
    program, *arguments = command.split()
    subprocess.run([Path(sys.executable).with_name(program), *arguments], stdout=subprocess.DEVNULL, check=True)
assert staticlookup.load("built").most_similar("cat")[0][0] == "kitten"
print("  the builder builds a table")
