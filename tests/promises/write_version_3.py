"""How `version_3/` was written. It is never written again.

python -m tests.promises.write_version_3 FOLDER
"""

import sys
from pathlib import Path

import numpy as np

import staticlookup
from staticlookup._editing import write_language
from staticlookup._format import Mixtures
from staticlookup._table import stored_of

if __name__ == "__main__":
    english = staticlookup.load(Path(__file__).with_name("version_2") / "compact_int4")
    mouse, river = english.get_index("mouse"), english.get_index("river")
    rodent = len(english) + english.synsets.get_index("mouse.n.01")
    mixtures = Mixtures(
        english=np.frombuffer(english.digest.encode(), np.uint8),
        rarity=np.array([100, 125, 150]),
        minor=np.array([0, 0, 1]),
        lemmas=np.array([-1, -1, 1]),
        sizes=np.array([1, 2, 1]),
        senses=np.array([0, 1, 0]),
        rows=np.array([river, rodent, mouse, mouse]),
        weights=np.array([63, 63, 21, 63]),
        priors=np.array([3]),
    )
    about = {"language": {"code": "es", "english": english.digest}, "names": True, "corpus_words": 10**9}
    extras = {"letters": {"pairs": np.frombuffer("ŕr".encode(), np.uint8)}}
    write_language(
        Path(sys.argv[1]) / "language",
        ["río", "ratón", "ratones"],
        mixtures,
        stored_of(english).manifest,
        about,
        extras,
    )
