"""What each language's own rules give, and what holds for every one."""

import tomllib
from pathlib import Path

import pytest
import staticlookup_languages

ROOT = Path(__file__).parents[3]
LANGUAGES = Path(staticlookup_languages.__file__).parent
RECIPE = ROOT / "builder" / "staticlookup_builder" / "release" / "english.toml"
DOGS = {
    "ar": "الكلب", "de": "HUND", "es": "perro", "fi": "koira", "fr": "chien", "he": "כֶּלֶב", "hi": "कुत्ता",
    "id": "anjing", "it": "cani", "ja": "犬", "ko": "개", "nl": "hond", "pl": "pies", "pt": "cão", "ru": "Собака",
    "sv": "hund", "tr": "KÖPEK", "zh": "狗",
}  # fmt: skip


@pytest.mark.parametrize("code", DOGS)
def test_every_language_has_its_dog_and_came_from_the_pinned_lists(english, code):
    language = english.language(LANGUAGES / code)  # by its folder, so that it is not kept in memory
    assert "dog" in dict(english.most_similar(language[DOGS[code]], topn=3))
    pinned = tomllib.loads(RECIPE.read_text(encoding="utf-8"))["stages"]["languages"]["each"][code]["wordnets"]
    used = [each["name"] for each in language.about["language"]["lists"]]
    assert used == [path.rpartition("/")[2].rstrip("}") for path in pinned]


@pytest.mark.parametrize(
    ("code", "text", "key"),
    [
        ("ar", "جنسيته", "جنسية"),
        ("ar", "وكلابهم", "كلاب"),
        ("de", "FUSSBALL", "Fußball"),
        ("de", "Haeuser", "Häuser"),
        ("fr", "L’homme", "homme"),
        ("he", "ובמצפון", "מצפון"),
        ("he", "המוסמכים", "מוסמך"),
        ("ja", "食べました", "食べる"),
        ("ko", "학교에서", "학교"),
        ("tr", "İSTANBUL'unki", "İstanbul"),
        ("zh", "學校", "学校"),
        ("zh", "美丽的", "美丽"),
    ],
)
def test_a_form_finds_its_word(english, code, text, key):
    assert english.language(code).lookup(text).key == key


def test_a_guess_yields_to_a_listed_word(english):
    german = english.language("de")
    assert [german.most_similar(english[word])[0].key for word in ("dog", "school")] == ["Hund", "Schule"]


def test_text_without_spaces_is_cut_into_words(english):
    text = "昨日、犬と公園を走りました。"
    tags = english.language("ja").tag(text)
    assert [text[tag.start : tag.end] for tag in tags] == ["昨日", "犬", "公園", "走り"]
    assert tags[-1].sense.synset == "run.v.01"
