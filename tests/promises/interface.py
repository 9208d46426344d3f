"""The public interface of both packages as plain facts, and what a later one has lost of an earlier one's.

A release replaces the record with `python -m tests.promises.interface > tests/promises/interface-VERSION.json`.
"""

import dataclasses
import enum
import importlib
import inspect
import json
import typing
from importlib.resources import files

import typer

from scripts.write_api_reference import MODULES

PROTOCOL = ("__len__", "__iter__", "__contains__", "__getitem__")
# Marks what a caller has to supply, so that a new fact of this kind breaks old callers.
NEEDS = "needs "
# Changed on purpose, each with an upgrade step in the changelog.
GIVEN_UP = {
    "recipe keys has lost: layers=(-1,)",
    "$ staticlookup similar has lost: --exclude-variants=False",
    "$ staticlookup clusters has lost: --count=10",
    "$ staticlookup clusters has lost: -n=10",
    "staticlookup.documents.Index.clusters has lost: 0 count=10",
}


def describe():
    from staticlookup._cli import app
    from staticlookup._sources.convert import FORMATS
    from staticlookup.evaluate._tasks.catalogue import TASKS
    from staticlookup_builder.cli import app as builder_app
    from staticlookup_builder.recipe import Recipe
    from staticlookup_builder.refine.chain import STEPS

    interface = {}
    for module in map(importlib.import_module, MODULES):
        for name in module.__all__:
            interface |= describe_object(f"{module.__name__}.{name}", getattr(module, name))
    interface |= describe_commands("staticlookup", app) | describe_commands("builder", builder_app)
    interface["recipe keys"] = describe_settings(Recipe)
    recipes = (files("staticlookup_builder") / "recipes").iterdir()
    interface["recipe names"] = sorted(path.name[:-5] for path in recipes if path.name.endswith(".toml"))
    for name, step in STEPS.items():
        interface[f"step {name}"] = describe_settings(step) + [f"unnamed value: {step.main}"] * bool(step.main)
    interface["task names"] = list(TASKS)
    interface["convert formats"] = list(FORMATS)
    return interface


def breaks(released, present):
    found = []
    for name, facts in released.items():
        if name not in present:
            found.append(f"{name} is gone")
            continue
        found += [f"{name} has lost: {fact}" for fact in facts if fact not in present[name]]
        found += [f"{name} now {fact}" for fact in present[name] if fact.startswith(NEEDS) and fact not in facts]
    return [each for each in found if each not in GIVEN_UP]


def describe_object(name, thing):
    if not inspect.isclass(thing):
        return {name: _arguments(thing)}
    bases = [base for base in thing.__mro__[1:-1] if _is_public_base(base)]
    fields = _fields(thing)
    described = {name: [f"is a {base.__name__}" for base in bases] + list(fields.values())}
    # What a class has from pydantic or from Python's own types is not ours to promise.
    own = [base for base in thing.__mro__ if base is thing or base.__module__.startswith("staticlookup")]
    for member in sorted({member for base in own for member in vars(base)} - set(fields)):
        if member in PROTOCOL or not member.startswith(("_", "model_")):
            value = getattr(thing, member)
            described[f"{name}.{member}"] = _arguments(value) if inspect.isfunction(value) else ["attribute"]
    return described


def describe_settings(model):
    facts = []
    for name, field in model.model_fields.items():
        facts.append(NEEDS + name if field.is_required() else f"{name}={_shown(field.default)}")
        facts += [f"{name} takes {choice}" for choice in _choices(field.annotation)]
    return facts


def describe_commands(program, app):
    commands = typer.main.get_command(app).commands
    return {f"$ {program} {name}": list(_parameters(command)) for name, command in commands.items()}


def _is_public_base(base):
    exported = (name for module in MODULES for name in importlib.import_module(module).__all__)
    return base.__module__ == "builtins" or base.__name__ in {"Mapping", *exported}


def _fields(kind):
    if issubclass(kind, tuple):  # callers unpack it, so it cannot grow
        return {name: f"{NEEDS}field {i} {name}" for i, name in enumerate(kind._fields)}
    fields = dataclasses.fields(kind) if dataclasses.is_dataclass(kind) else []
    names = [field.name for field in sorted(fields, key=lambda field: field.kw_only)]  # as its constructor takes them
    return {name: f"field {i} {name}" for i, name in enumerate(names) if not name.startswith("_")}


def _arguments(function):
    facts = ["callable"]
    parameters = [each for each in inspect.signature(function).parameters.values() if each.name != "self"]
    for i, parameter in enumerate(parameters):
        place = i if parameter.kind == parameter.POSITIONAL_OR_KEYWORD else parameter.kind.description
        if parameter.default is not parameter.empty:
            facts.append(f"{place} {parameter.name}={_shown(parameter.default)}")
        else:
            facts.append(f"{'' if str(place).startswith('variadic') else NEEDS}{place} {parameter.name}")
    return facts


def _parameters(command):
    declared = inspect.signature(command.callback, eval_str=True).parameters
    arguments = [parameter for parameter in command.params if parameter.param_type_name == "argument"]
    for parameter in command.params:
        names = [*parameter.opts, *parameter.secondary_opts]
        for name in [f"argument {arguments.index(parameter)}"] if parameter in arguments else names:
            yield NEEDS + name if parameter.required else f"{name}={_shown(parameter.default)}"
            if getattr(parameter, "is_flag", False):
                yield f"{name} takes no value"
            if parameter.multiple or parameter.nargs == -1:
                yield f"{name} repeats"
            yield from (f"{name} takes {choice}" for choice in _choices(declared[parameter.name].annotation))


def _choices(annotation):
    if typing.get_origin(annotation) is typing.Literal:
        return typing.get_args(annotation)
    if isinstance(annotation, enum.EnumType):
        return [choice.value for choice in annotation]
    return [choice for inner in typing.get_args(annotation) for choice in _choices(inner)]


def _shown(default):
    return "a function" if callable(default) else repr(getattr(default, "value", default))


if __name__ == "__main__":
    print("{\n" + ",\n".join(f"{json.dumps(name)}: {json.dumps(facts)}" for name, facts in describe().items()) + "\n}")
