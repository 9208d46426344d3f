"""Every part of a table, and every command, on one language."""

import json
import unicodedata

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from staticlookup import StaticLookupError, UnknownKeyError
from staticlookup.evaluate import evaluate

TEXT = "Ingresó el dinero en el banco. Después comió perros calientes en Nueva York."


@pytest.mark.parametrize(
    ("text", "key", "how"),
    [
        ("PERRO", "perro", "case"),
        ("madrid", "Madrid", "case"),
        (unicodedata.normalize("NFD", "canción"), "canción", "variant"),
        ("¡perro!", "perro", "variant"),
        ("murcielago", "murciélago", "variant"),
        ("ladrábamos", "ladrar", "lemma"),
    ],
)
def test_other_forms_find_their_row(spanish, text, key, how):
    found = spanish.lookup(text)
    assert (found.key, found.how) == (key, how)


def test_letters_that_english_would_merge_stay_apart(spanish):
    assert spanish.lookup("AÑO").key == "año" and spanish.similarity("año", "ano") < 0.6


def test_an_unknown_word_has_no_row(spanish):
    with pytest.raises(UnknownKeyError):
        spanish["zzqx"]
    assert spanish.guessed_words("El zzqx ladra 3 veces") == ["zzqx"]
    assert spanish.lookup("Zuckerberg").parts == ("Zuckerberg",)


def test_inflections_have_rows_but_are_not_offered(spanish):
    assert spanish.similarity("perros", "perro") > 0.9
    assert "perros" not in dict(spanish.most_similar("perro", topn=50))
    assert "perro" not in dict(spanish.most_similar("perros", exclude_variants=True))
    assert all(spanish.senses_of(key, "v") for key, _ in spanish.most_similar("comida", pos="v"))


def test_senses_lead_to_synsets_and_back(english, spanish):
    sense = spanish.senses_of("Perros")[0]
    assert (sense.key, sense.pos, sense.gloss) == ("perro%1:dog.n.01", "n", english.synset("dog.n.01").gloss)
    assert spanish.sense(sense.key) == sense and np.array_equal(sense.vector, english.synsets["dog.n.01"])
    assert "perro" in spanish.synset(sense.key).lemmas and spanish.synset("02084071-n").name == "dog.n.01"
    assert spanish.synsets.most_similar("dog.n.01", level="sense")[0].key.endswith("%1:dog.n.01")


def test_context_chooses_a_sense(spanish):
    best = [spanish.disambiguate("hoja", text)[0].synset for text in ("del árbol cayó una hoja", "una hoja de papel")]
    assert best[0] == "leaf.n.01" != best[1]
    tags = spanish.tag(TEXT)
    assert all(TEXT[tag.start : tag.end] == tag.text for tag in tags)
    assert {"dinero", "perros calientes", "Nueva York"} <= {tag.text for tag in tags} and "el" not in [
        tag.text for tag in tags
    ]


@pytest.mark.parametrize(
    ("text", "written", "synset"),
    [
        ("Queremos la paz en el mundo.", "paz", "peace.n.01"),
        ("La paz es posible.", "paz", "peace.n.01"),
        ("Bebe el agua del río.", "río", "river.n.01"),
        ("Vive en La Paz.", "La Paz", "la_paz.n.01"),
        ("Vivo en nueva york.", "nueva york", "new_york.n.01"),
        ("Vivo en estados unidos.", "estados unidos", "united_states.n.01"),
    ],
)
def test_a_noun_and_its_article_are_not_tagged_as_the_place_that_they_spell(spanish, text, written, synset):
    assert (written, synset) in [(tag.text, tag.sense.synset) for tag in spanish.tag(text)]


def test_any_text_is_encoded_and_tagged(spanish):
    @given(st.text() | st.text("aá ñ'-_.%¿\u0301\n1"))
    def holds(text):
        vector = spanish.encode(text)
        assert np.linalg.norm(vector) == pytest.approx(float(vector.any()), abs=1e-4)
        assert np.array_equal(spanish.encode([text, "hola"])[0], vector)
        assert all(text[tag.start : tag.end] == tag.text for tag in spanish.tag(text))
        assert spanish.lookup_batch([text], correct=False).vectors.shape == (1, 256)

    holds()


def test_english_tasks_are_refused(english, spanish):
    with pytest.raises(StaticLookupError, match="in the language 'en', and the table in 'es'"):
        evaluate(spanish, "simlex")
    with pytest.raises(StaticLookupError, match="give --language es"):
        evaluate(english, "multisimlex-es")


def test_multi_simlex(spanish, data_folder):
    [result] = evaluate(spanish, "multisimlex-es", unknown="lookup").results
    assert result.scored == 1888 and result.score > 0.68 and any("left out none" in note for note in result.notes)


def test_the_commands_take_a_language(cli, tmp_path):
    (tmp_path / "pairs.csv").write_text("perro,gato,8\nperros,coche,2\ncoche,camión,9\nrey,mesa,1\n", encoding="utf-8")
    (tmp_path / "words.txt").write_text("perro\ngatos\ncamión\n", encoding="utf-8")
    (tmp_path / "text.txt").write_text(TEXT.replace(". ", ".\n"), encoding="utf-8")
    for arguments, expected in [
        (["similar", "perro"], "cachorro"),
        (["analogy", "hombre", "rey", "mujer"], "reina"),
        (["senses", "perro"], "dog.n.01"),
        (["info"], "code es"),
        (["eval", tmp_path / "pairs.csv"], "4 of 4"),
        (["matrix", tmp_path / "words.txt"], "camión"),
        (["vectors", tmp_path / "words.txt"], "gatos"),
        (["tag", tmp_path / "text.txt"], "money.n.01"),
        (["search", tmp_path / "text.txt", "salchichas", "--topn", 1], "perros calientes"),
        (["methods"], "Multilingual Central Repository"),
    ]:
        ran = cli(*arguments, "--language", "es")
        assert not ran.error and expected in ran.out, arguments
    assert json.loads(cli("info", "--json", "--language", "es").out)["about"]["language"]["code"] == "es"
    assert "the codes are" in cli("similar", "perro", "--language", "xx").error
