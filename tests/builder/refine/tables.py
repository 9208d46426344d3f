"""Applying steps to a table in memory, and looking at the result."""

import numpy as np

from staticlookup_builder.refine import apply_steps, parse_steps


def unit(vectors):
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-30)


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
