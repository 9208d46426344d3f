"""A language that an earlier release wrote opens beside its English table, and means what the format says."""

from pathlib import Path

import pytest

import staticlookup
from staticlookup._maths.linalg import unit
from staticlookup._table import stored_of

HERE = Path(__file__).parent


def test_it_holds_what_was_written():
    english = staticlookup.load(HERE / "version_2" / "compact_int4")
    language = english.language(HERE / "version_3" / "language")
    stored_of(language).verify()
    assert list(language) == ["río", "ratón", "ratones"] and language.lookup("ŕío").key == "río"
    assert language["ratón"] == pytest.approx(
        unit(3 * unit(english.synsets["mouse.n.01"]) + unit(english["mouse"])), abs=1e-6
    )
    assert [sense.key for sense in language.senses_of("ratones")] == ["ratón%1:mouse.n.01"]
    assert language.get_vecattr("río", "count") == 100_000
    assert [key for key, _ in language.most_similar("río")] == ["ratón"]
