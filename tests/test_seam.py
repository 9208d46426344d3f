"""The builder reaches the library only through public names and the `__all__` of its underscored packages."""

import ast
import importlib
from pathlib import Path

import pytest

BUILDER = Path(__file__).parents[1] / "builder" / "staticlookup_builder"
INNER_PACKAGES = {"staticlookup._sources.hub", "staticlookup.evaluate._tasks"}
# Named tuples', the standard library's and Ray's.
FOREIGN_ATTRIBUTES = {"_asdict", "_fields", "_replace", "_exit", "_private"}


def is_private(name):
    return name.startswith("_") and not name.endswith("__") and name not in FOREIGN_ATTRIBUTES


def trespasses(source):
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names if alias.name.startswith("staticlookup."))
        elif isinstance(node, ast.ImportFrom) and node.module.partition(".")[0] == "staticlookup":
            is_open = node.module.count(".") < 2 or node.module in INNER_PACKAGES
            offered = getattr(importlib.import_module(node.module), "__all__", ()) if is_open else ()
            yield from (f"{node.module}.{alias.name}" for alias in node.names if alias.name not in offered)
        elif isinstance(node, ast.Attribute) and is_private(node.attr) and ast.unparse(node.value) != "self":
            yield ast.unparse(node)


def test_the_builder_keeps_to_the_seam():
    found = {str(path): list(trespasses(path.read_text(encoding="utf-8"))) for path in BUILDER.rglob("*.py")}
    assert len(found) > 50
    assert {name: each for name, each in found.items() if each} == {}


@pytest.mark.parametrize(
    "source",
    [
        "from staticlookup._store.read import StoredTable",
        "from staticlookup._format import read",
        "from staticlookup._vectors import Vectors",
        "import staticlookup._format",
        "table._stored.part('words')",
    ],
)
def test_a_trespass_is_noticed(source):
    assert len(list(trespasses(source))) == 1
