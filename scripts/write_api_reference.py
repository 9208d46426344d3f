"""Writes docs/api.md from the public docstrings: python scripts/write_api_reference.py"""

import dataclasses
import importlib
import inspect
from collections.abc import Iterator
from pathlib import Path
from typing import Any

PAGE = Path(__file__).parents[1] / "docs" / "api.md"
MODULES = (
    "staticlookup",
    "staticlookup.evaluate",
    "staticlookup.analysis",
    "staticlookup.documents",
    "staticlookup.adapters.sklearn",
    "staticlookup.adapters.langchain",
    "staticlookup.adapters.mteb",
    "staticlookup_builder",
    "staticlookup_builder.refine",
    "staticlookup_builder.publish",
)
_HEAD = (
    "# API reference\n\n<!-- Made from the docstrings by `make api`. -->\n\n"
    "These are all the public names; see [the promises](format.md#promises)."
)


def page() -> str:
    blocks = [_HEAD]
    for module in map(importlib.import_module, MODULES):
        blocks.append(f"## {module.__name__}")
        things = {name: getattr(module, name) for name in module.__all__}
        for name in sorted(things, key=lambda name: inspect.isclass(things[name])):
            blocks += _class(name, things[name]) if inspect.isclass(things[name]) else _function(name, things[name])
    return "\n\n".join(blocks) + "\n"


def _function(name: str, function: Any) -> list[str]:
    return [f"### `{name}{_arguments(function)}`", _docstring(name, function)]


def _class(name: str, kind: type) -> Iterator[str]:
    bases = [base.__name__ for base in kind.__bases__ if base.__name__ not in ("object", "tuple", "BaseModel")]
    yield f"### `{name}({', '.join(bases)})`" if bases else f"### `{name}`"
    yield _docstring(name, kind)
    is_record = dataclasses.is_dataclass(kind)
    fields = [field.name for field in dataclasses.fields(kind)] if is_record else getattr(kind, "_fields", [])
    if fields := [f"`{field}`" for field in fields if not field.startswith("_")]:
        yield f"Fields: {', '.join(fields)}."
    if members := list(_members(kind)):
        yield "\n".join(members)


def _members(kind: type) -> Iterator[str]:
    for name in sorted(vars(kind)):
        member = getattr(kind, name, None) if not name.startswith(("_", "model_")) else None
        is_method = inspect.isfunction(member) or inspect.ismethod(member)
        if is_method or hasattr(member, "fget") or hasattr(member, "func"):
            text = " ".join(_docstring(f"{kind.__name__}.{name}", member).split())
            yield f"- `{name}{_arguments(member) if is_method else ''}`: {text}"


def _arguments(function: Any) -> str:
    """Without types, which would double the page, and with `...` for a function as a default."""
    shown = []
    for parameter in inspect.signature(function).parameters.values():
        default = ... if inspect.isfunction(parameter.default) else parameter.default
        if parameter.name != "self":
            shown.append(parameter.replace(annotation=parameter.empty, default=default))
    return str(inspect.Signature(shown)).replace("Ellipsis", "...")


def _docstring(name: str, thing: Any) -> str:
    # A dataclass or a named tuple with no docstring gets its signature as one.
    if not thing.__doc__ or thing.__doc__.startswith(f"{name}("):
        raise ValueError(f"{name} is public, and has no docstring")
    return inspect.cleandoc(thing.__doc__)


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
