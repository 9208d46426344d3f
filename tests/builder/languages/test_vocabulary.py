"""Which words a language gets, with their spellings and lemmas. A whole build of a real language takes minutes."""

import lzma
import pickle
import zipfile

import pytest

import staticlookup
from staticlookup._table import stored_of
from staticlookup._text.pipeline import Pipeline
from staticlookup_builder.languages.morphology import Morphology
from staticlookup_builder.languages.vocabulary import Vocabulary
from staticlookup_builder.languages.wordnets import read_wordnets


@pytest.fixture(scope="module")
def bundled():
    return stored_of(staticlookup.load())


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
        ("ar", "والمدرسة", "مدرسة", "n"),
        ("ar", "يقتل", "قتل", "v"),
        ("he", "כתבתי", "כתב", "v"),
        ("he", "ובספרים", "ספר", "n"),
    ],
)
def test_a_form_has_its_lemma_with_no_dictionary(monkeypatch, code, form, lemma, kind):
    monkeypatch.setattr("staticlookup_builder.languages.morphology._dictionary", None)
    pipeline = Pipeline(code)
    morphology = Morphology(pipeline, {lemma: 2e-5, form: 1e-5}, {pipeline.fold(lemma): {kind}})
    assert (morphology.lemma(form), morphology.lemma(lemma)) == (lemma, None)


def test_a_common_noun_and_a_name_are_no_forms():
    shares = {"casa": 1e-3, "casar": 1e-5, "paula": 1e-5, "paulo": 1e-5}
    morphology = Morphology(Pipeline("es"), shares, {"casa": {"n"}, "casar": {"v"}})
    assert [morphology.lemma(word) for word in ("casa", "paula")] == [None, None]


def wheel_with(entries, folder):
    with zipfile.ZipFile(path := folder / "simplemma-1.1.2-py3-none-any.whl", "w") as wheel:
        wheel.writestr("simplemma/strategies/dictionaries/data/fr.plzma", lzma.compress(pickle.dumps(entries)))
    return path


def test_a_given_wheel_replaces_the_installed_dictionary(tmp_path):
    morphology = Morphology(Pipeline("fr"), {}, {}, wheel_with({b"chiens": b"chien"}, tmp_path))
    assert [morphology.lemma(word) for word in ("chiens", "chevaux")] == ["chien", None]


def test_a_wheel_is_read_as_data_only(tmp_path):
    with pytest.raises(staticlookup.InputError, match=r"a pickle that calls builtins\.len"):
        Morphology(Pipeline("fr"), {}, {}, wheel_with({b"chiens": len}, tmp_path))


def test_a_common_word_is_not_the_english_word_that_is_spelt_like_it(bundled):
    shares = {"con": 5e-3, "cuando": 9e-4, "sin": 9e-4, "online": 1e-4, "garcía": 5e-5}
    shares |= {f"x{number}": 1e-8 for number in range(12_000)}  # enough for the frequencies to count
    words = Vocabulary(Pipeline("es"), bundled, shares, {}, {}).words()[:5]
    assert [word.key for word in words if not word.english] == ["con", "cuando", "sin"]


def test_the_traps_of_the_published_lists(bundled, tmp_path):
    values = ["ita:lemma\tcane_lupo", "ita:lemma\tGAP!", "ita:def\t0\tun animale", "ita:lemma\t", "ita:lemma:root\tcn"]
    values += ["ita:lemma\t美丽+的", "ita:lemma\tcane (animale)", "als:lemma\tqen"]
    (tmp_path / "list.tab").write_text(
        "\n".join(["# A\tita", *(f"02084071-n\t{each}" for each in values)]), encoding="utf-8"
    )
    senses = read_wordnets([tmp_path / "list.tab"], bundled, Pipeline("it"))
    assert set(senses) == {"cane lupo", "美丽", "cane"}


def test_the_vocabulary_restores_case_and_finds_lemmas(bundled):
    shares = {"chiens": 1e-4, "école": 1e-4, "ecole": 1e-5, "obama": 1e-5, "coeur": 1e-5}
    words = {word.key: word for word in Vocabulary(Pipeline("fr"), bundled, shares, {}, {}).words()}
    assert [words[key].lemma for key in ("chiens", "ecole", "coeur")] == ["chien", "école", "cœur"]
    assert words["Obama"].english == [staticlookup.load().get_index("Obama")]
    assert words["école"].is_searchable and not words["chiens"].is_searchable
