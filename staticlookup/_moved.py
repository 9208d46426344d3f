"""The modules that version 0.1 kept its results and Hub tables in, which the pickles that users made of those name."""

import sys
from functools import partial
from importlib import import_module
from types import ModuleType
from typing import Any

_MOVED = {
    "_query": "_lookup",
    "_query.results": "_lookup.results",
    "_source": "_sources.names",
    "_hub": "_sources.hub",
    "_hub.fetch": "_sources.hub.fetch",
}


def answer_to_old_names() -> None:
    for old, new in _MOVED.items():
        module = sys.modules[f"staticlookup.{old}"] = ModuleType(f"staticlookup.{old}")
        vars(module)["__getattr__"] = partial(_class_in, f"staticlookup.{new}")


def _class_in(module: str, name: str) -> Any:
    if not name[0].isupper():  # tools that look through every module must not set off the import
        raise AttributeError(name)
    return getattr(import_module(module), name)
