"""The builder depends on few of the library's private names, and on no private attribute."""

import ast
import inspect
import pkgutil
from pathlib import Path

import pytest

BUILDER = Path(__file__).parents[1] / "builder" / "staticlookup_builder"
# Named tuples', the standard library's and Ray's.
FOREIGN_ATTRIBUTES = {"_asdict", "_fields", "_make", "_replace", "_exit", "_private"}


def is_private(name):
    return name.startswith("_") and not name.endswith("__")


def library_names(tree):
    """An imported module stands for each name that is read from it."""
    imported = {}
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            imported |= {alias.asname or alias.name: alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            imported |= {alias.asname or alias.name: f"{node.module}.{alias.name}" for alias in node.names}
    attributes = [(ast.unparse(node.value), node.attr) for node in ast.walk(tree) if isinstance(node, ast.Attribute)]
    for local, name in imported.items():
        if name.partition(".")[0] == "staticlookup":
            read = [f"{name}.{attribute}" for owner, attribute in attributes if owner == local]
            yield from read if read and inspect.ismodule(pkgutil.resolve_name(name)) else [name]


def private_names(tree):
    return {name for name in library_names(tree) if any(map(is_private, name.split(".")))}


def private_attributes(tree):
    attributes = (node for node in ast.walk(tree) if isinstance(node, ast.Attribute) and is_private(node.attr))
    foreign = (node for node in attributes if ast.unparse(node.value) not in ("self", "cls"))
    return {ast.unparse(node) for node in foreign if node.attr not in FOREIGN_ATTRIBUTES}


@pytest.fixture(scope="module")
def trees():
    found = [ast.parse(path.read_text(encoding="utf-8")) for path in BUILDER.rglob("*.py")]
    assert len(found) > 50
    return found


def test_the_builder_imports_few_private_names(trees):
    names = set().union(*map(private_names, trees))
    assert len(names) < 90, "\n".join(sorted(names))


def test_the_builder_reads_no_private_attribute(trees):
    assert set().union(*map(private_attributes, trees)) == set()


@pytest.mark.parametrize(
    ("source", "count"),
    [
        ("from staticlookup import load, Table; import staticlookup; staticlookup.load", 0),
        ("from staticlookup._vectors import Vectors; Vectors.lookup, Vectors.rank", 1),
        ("from staticlookup import _errors; _errors.InputError, _errors.TableError, _errors.InputError", 2),
        ("import staticlookup._errors as e; e.InputError, e.TableError", 2),
        ("import staticlookup._errors; staticlookup._errors.InputError, staticlookup._errors.TableError", 2),
    ],
)
def test_each_private_name_is_counted_however_it_is_imported(source, count):
    assert len(private_names(ast.parse(source))) == count


def test_a_private_attribute_is_noticed():
    assert private_attributes(ast.parse("table._stored.part, self._own, pair._asdict()")) == {"table._stored"}
