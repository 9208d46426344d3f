"""All that a table holds and some of what it answers, as JSON, for one release to record and later ones to match."""

import dataclasses
import hashlib
import json

import numpy as np
from typer.testing import CliRunner

import staticlookup
from staticlookup._cli import app
from tests.tables import read_table


def digests(folder):
    """One for each column and tensor, whatever type a reader gives its numbers."""
    data = read_table(folder)
    held = {"about": data.about}
    for name, part in data.parts.items():
        columns = {"keys": part.keys, "vectors": part.vectors, **part.numbers, **part.texts}
        held |= {f"{name}.{column}": values for column, values in columns.items()}
    for name, tensors in data.extras.items():
        held |= {f"{name}.{label}": tensor for label, tensor in tensors.items()}
    return {name: _digest(values) for name, values in held.items()}


def answers(folder):
    table = staticlookup.load(folder)
    return _plain(
        {
            "levels": table.levels,
            "words": list(table),
            "vector": table["ice cream"],
            "frequency": table.get_vecattr("mouse", "count"),
            "lookups": [table.lookup(text) for text in ("café", "Mouse", "ice_cream", "mice")],
            "senses": table.senses_of("mice"),
            "synset": table.synset("mouse.n.01") if "synset" in table.levels else None,
            "nearest": {level: table.most_similar("mouse", topn=3, level=level) for level in table.levels},
            "verbs": table.most_similar("river", pos="v"),
            "similar --json": _printed("similar", "river", "--table", folder),
            "senses --json": _printed("senses", "river", "--table", folder),
        }
    )


def record(table, with_answers=True):
    expected = {"digests": digests(table)} | (answers(table) if with_answers else {})
    lines = (f"{json.dumps(name)}: {json.dumps(value)}" for name, value in expected.items())
    table.with_suffix(".json").write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")


def _printed(*arguments):
    return json.loads(CliRunner().invoke(app, [*map(str, arguments), "--json"], catch_exceptions=False).stdout)


def _digest(values):
    exact = values.astype(np.float64).tolist() if isinstance(values, np.ndarray) else values
    return hashlib.sha256(json.dumps(exact, sort_keys=True).encode()).hexdigest()[:16]


def _plain(value):
    if dataclasses.is_dataclass(value):
        return _plain(dataclasses.asdict(value))
    if isinstance(value, dict):
        return {name: _plain(item) for name, item in value.items()}
    if isinstance(value, list | tuple | np.ndarray):
        return [_plain(item) for item in value]
    return round(float(value), 6) if isinstance(value, float | np.floating) else value
