"""Whatever a release made public is still there, and is called in the same way."""

import json
from pathlib import Path

import staticlookup
from tests.promises.interface import breaks, describe


def test_nothing_released_is_lost_or_changed(monkeypatch):
    released = json.loads(Path(__file__).with_name("interface-0.2.0.json").read_text(encoding="utf-8"))
    assert breaks(released, describe()) == []
    monkeypatch.delattr(staticlookup.Table, "senses_of")
    assert breaks(released, describe()) == ["staticlookup.Table.senses_of is gone"]
