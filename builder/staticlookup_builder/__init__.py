"""Distils static vectors from a transformer and a corpus. Nothing slow is imported until it is used."""

import importlib
import os
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from staticlookup_builder.api import Recipe, add_senses, build, compact, extend, language

__all__ = ["Recipe", "add_senses", "build", "compact", "extend", "language"]

# ONNX Runtime's wheels report to Microsoft unless this is set before they load.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")


def __dir__() -> list[str]:
    return __all__


if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(importlib.import_module(f"{__name__}.api"), name)
