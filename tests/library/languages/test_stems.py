"""Words that a language's table lacks."""

import numpy as np
import pytest


@pytest.mark.parametrize(
    ("code", "word", "parts"),
    [
        ("de", "Katzenfutterdose", ("Katzenfutter", "Dose")),
        ("de", "Eisbahn", ("Eis", "Bahn")),
        ("de", "innerstaatlichem", ("inner", "staatlich")),
        ("fi", "perusvapauksien", ("perus", "vapaus")),
        ("sv", "samhällsmedlem", ("samhälle", "medlem")),
        ("es", "antivacunas", ("anti", "vacunas")),
        ("es", "murcielgo", ("murciélago",)),
        ("fr", "équitablement", ("équitable",)),
        ("pl", "urzeczywistniania", ("urzeczywistnić",)),
        ("ru", "нарушающей", ("нарушать",)),
    ],
)
def test_a_word_is_made_of_its_parts_or_its_stem(english, code, word, parts):
    found = english.language(code).lookup(word)
    assert (found.how, found.parts) == ("composed", parts)


def test_no_letter_is_dropped_as_a_joint_unless_it_is_one(english):
    assert [part.lower() for part in english.language("de").lookup("Wahlverfahren").parts] == ["wahl", "verfahren"]


def test_an_english_word_or_a_name_is_not_taken_for_a_short_stem(english):
    spanish = english.language("es")
    assert spanish.lookup("cringe", correct=False).parts == ("cringe",)
    assert spanish.lookup("Perrovich", correct=False).parts == ()


def test_words_with_one_stem_are_near_it_and_still_differ(english):
    russian = english.language("ru")
    first, second, stem = russian.encode(["нарушающей", "нарушающими", "нарушать"])
    assert 0.8 < first @ stem < 0.99
    assert 0.8 < first @ second < 0.99
    assert russian.encode("нарушающей").dtype == np.float32


@pytest.mark.parametrize(
    ("code", "typo", "meant", "name"),
    [
        ("es", "elefnate", "elefante", "Nichelle"),
        ("de", "Krankehnaus", "Krankenhaus", "Ozempic"),
        ("fr", "ordinatuer", "ordinateur", "figma"),
        ("ru", "бибилотека", "библиотека", "Оземпик"),
    ],
)
def test_a_typo_is_corrected_and_a_name_is_not(english, code, typo, meant, name):
    language = english.language(code)
    assert [language.lookup(word).corrections for word in (typo, name)] == [((typo, meant),), ()]


@pytest.mark.parametrize("code", ["de", "he"])
def test_a_byte_that_could_not_be_decoded_is_no_error(english, code):
    language, word = english.language(code), b"caf\xe9s".decode(errors="surrogateescape")
    assert word not in language
    assert language.lookup(word).how == "composed"
