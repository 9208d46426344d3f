"""The interface of 0.2.0, which has more public modules. Run as a module, this prints today's."""

import importlib
import json
from pathlib import Path

from scripts.write_api_reference import MODULES
from tests.promises.interface import breaks, describe, describe_object


def describe_all():
    interface = describe()
    for module in map(importlib.import_module, MODULES):
        for name in module.__all__:
            interface |= describe_object(f"{module.__name__}.{name}", getattr(module, name))
    return interface


def test_nothing_released_is_lost_or_changed():
    released = json.loads(Path(__file__).with_name("interface-0.2.0.json").read_text(encoding="utf-8"))
    assert breaks(released, describe_all()) == []


if __name__ == "__main__":
    lines = (f"{json.dumps(name)}: {json.dumps(facts)}" for name, facts in describe_all().items())
    print("{", ",\n".join(lines), "}", sep="\n")
