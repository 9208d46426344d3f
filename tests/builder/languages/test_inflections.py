"""The lemmas of the languages that are built without simplemma's dictionary."""

import pytest

from staticlookup._text.pipeline import Pipeline
from staticlookup_builder.languages.morphology import Morphology


@pytest.mark.parametrize(
    ("code", "form", "lemma", "kind"),
    [
        ("es", "luces", "luz", "n"),
        ("es", "canciones", "canción", "n"),
        ("es", "rojas", "rojo", "a"),
        ("es", "piensan", "pensar", "v"),
        ("es", "busqué", "buscar", "v"),
        ("es", "mantuvieron", "mantener", "v"),
        ("es", "diciéndoselo", "decir", "v"),
        ("es", "fueron", "ser", "v"),
        ("pt", "animais", "animal", "n"),
        ("pt", "corações", "coração", "n"),
        ("pt", "fiquei", "ficar", "v"),
        ("pt", "fizeram", "fazer", "v"),
        ("tr", "ağaçların", "ağaç", "n"),
        ("tr", "okuyorum", "okumak", "v"),
    ],
)
def test_a_form_has_its_lemma_with_no_dictionary(monkeypatch, code, form, lemma, kind):
    monkeypatch.setattr("staticlookup_builder.languages.morphology._dictionary", None)
    morphology = Morphology(Pipeline(code), {lemma: 2e-5, form: 1e-5}, {lemma: {kind}})
    assert (morphology.lemma(form), morphology.lemma(lemma)) == (lemma, None)


def test_a_common_noun_and_a_name_are_no_forms():
    shares = {"casa": 1e-3, "casar": 1e-5, "paula": 1e-5, "paulo": 1e-5}
    morphology = Morphology(Pipeline("es"), shares, {"casa": {"n"}, "casar": {"v"}})
    assert [morphology.lemma(word) for word in ("casa", "paula")] == [None, None]
