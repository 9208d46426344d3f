"""How `pickles_1/` was written, by the source of commit ed4821f. It is never written again.

HF_HUB_OFFLINE=1 HF_HUB_CACHE=/tmp/promises/hub python write_pickles_1.py FOLDER
"""

import os
import pickle
import shutil
import sys
from pathlib import Path

from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

import staticlookup
from staticlookup.adapters.sklearn import TextVectorizer
from staticlookup.documents import Index
from staticlookup.evaluate import evaluate

if __name__ == "__main__":
    cache = Path(os.environ["HF_HUB_CACHE"])
    home, repository, commit = cache.parent, cache / "datasets--owner--vectors", "1" * 40
    for name in ("version_1", "version_2", "version_3"):
        shutil.copytree(Path(__file__).with_name(name), home / name)
    shutil.copytree(home / "version_1" / "named", repository / "snapshots" / commit)
    (repository / "refs").mkdir()
    (repository / "refs" / "main").write_text(commit)
    (home / "pairs.tsv").write_text("mouse\tpuppy\t3\nmouse\triver\t1\npuppy\triver\t2\n")

    table, on_hub = staticlookup.load(home / "version_1" / "named"), staticlookup.load("owner/vectors")
    stored = {
        "tables": {
            "folder": table,
            "level": table.senses,
            "hub": on_hub,
            "language": staticlookup.load(home / "version_2" / "compact_int4").language(home / "version_3/language"),
            "bundled": staticlookup.load(),
            "installed language": staticlookup.load().language("es"),
        },
        "results": {
            "Neighbour": table.most_similar("mouse")[0],
            "Match": table.lookup("mice"),
            "Matches": table.lookup_batch(["mouse"]),
            "Sense": table.senses_of("mouse")[0],
            "ScoredSense": table.disambiguate("mouse", "the puppy chased a mouse")[0],
            "Synset": table.synset("mouse.n.01"),
            "Tag": table.tag("a mouse")[0],
            "Hit": Index(["a puppy", "a mouse"], table).search("mouse")[0],
            "Result": evaluate(table, [home / "pairs.tsv"]).results[0],
        },
        "pipelines": [
            make_pipeline(TextVectorizer(each), LogisticRegression()).fit(["a mouse", "the river"], ["animal", "place"])
            for each in (table, on_hub)
        ],
    }
    for name, value in stored.items():
        Path(sys.argv[1], f"{name}.pickle").write_bytes(pickle.dumps(value, protocol=4))
