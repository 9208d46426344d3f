"""Small tables in memory for the tests of refining."""

import numpy as np

from staticlookup._maths.linalg import unit
from staticlookup._store.data import Part, TableData
from staticlookup_builder.refine.chain import apply_steps, parse_steps


def cloud(rows, width, seed=0):
    """Off centre and stretched along a few oblique axes, as real vectors are."""
    random = np.random.default_rng(seed)
    stretched = random.normal(size=(rows, width)) * np.geomspace(4, 0.5, width)
    return (stretched @ rotation(width, seed) + random.normal(size=width)).astype(np.float32)


def noise(rows, width, seed=0):
    return np.random.default_rng(seed).normal(size=(rows, width)).astype(np.float32)


def rotation(width, seed=0):
    return np.linalg.qr(np.random.default_rng(seed).normal(size=(width, width)))[0].astype(np.float32)


def table_of(vectors, keys=None):
    return TableData({"words": Part(keys or [f"w{i}" for i in range(len(vectors))], vectors)})


def refined(data, *specs, lines=None):
    return apply_steps(data, parse_steps(specs), ([] if lines is None else lines).append)


def words(data):
    return data.parts["words"].matrix


def row(data, key, part="words"):
    return data.parts[part].matrix[data.parts[part].keys.index(key)]


def cosine(data, first, second, part="words"):
    return float(unit(row(data, first, part)) @ unit(row(data, second, part)))


def findings(data):
    return data.about["steps"][-1]["findings"]


def write_lines(path, lines):
    path.write_text("".join("\t".join(map(str, line)) + "\n" for line in lines), encoding="utf-8")
    return path
