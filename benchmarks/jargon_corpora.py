"""The corpora and collections that benchmarks/adapting.py reads."""

import ast
import gzip
import lzma
import os
import re
import sysconfig
from collections.abc import Iterator
from pathlib import Path

from staticlookup.evaluate._tasks.beir import read_beir
from staticlookup.evaluate._tasks.retrieval import Collection, read_cranfield

_NOT_THE_LIBRARY = {"test", "tests", "idle_test", "site-packages"}


def data() -> Path:
    return Path(os.environ["STATICLOOKUP_DATA"])


def collection(name: str) -> Collection:
    folder = data() / "retrieval" / name
    if name == "cranfield":
        return read_cranfield(folder / "cran.all.1400", folder / "cran.qry", folder / "cranqrel")
    return read_beir(folder / "corpus.jsonl.xz", folder / "queries.jsonl", folder / "qrels.tsv")


def docstrings() -> list[str]:
    root, kinds = Path(sysconfig.get_path("stdlib")), (ast.Module, ast.ClassDef, ast.FunctionDef, ast.AsyncFunctionDef)
    paths = (path for path in sorted(root.rglob("*.py")) if _NOT_THE_LIBRARY.isdisjoint(path.relative_to(root).parts))
    nodes = (node for path in paths for node in ast.walk(ast.parse(path.read_bytes())) if isinstance(node, kinds))
    return [" ".join(text.split()) for text in map(ast.get_docstring, nodes) if text]


def reuters() -> list[str]:
    folder = Path(os.environ["NLTK_DATA"], "corpora", "reuters", "training")
    return [" ".join(path.read_text(encoding="latin-1").split()) for path in sorted(folder.iterdir())]


def git_manual() -> list[str]:
    pages = (
        gzip.decompress(path.read_bytes()).decode() for path in sorted(Path("/usr/share/man").glob("man?/git*.gz"))
    )
    without_requests = (re.sub(r"(?m)^[.'].*\n", "", page.replace("\\-", "-").replace("\\*(Aq", "'")) for page in pages)
    return [" ".join(re.sub(r"\\(?:f.|\(..|h'.*?'|m\[.*?\]|s[-+]\d|.)", "", page).split()) for page in without_requests]


def wikipedia(words: int) -> Iterator[str]:
    for path in sorted((data() / "corpus").glob("*.xz")):
        with lzma.open(path, "rt", encoding="utf-8") as file:
            for line in (line for line in file if line.strip() and not line.startswith("<")):
                yield line.strip()
                if (words := words - line.count(" ") - 1) <= 0:
                    return


CORPORA = {
    "python": docstrings,
    "aerodynamics": lambda: collection("cranfield").documents,
    "medicine": lambda: collection("medline").documents,
    "finance": reuters,
    "git": git_manual,
}
