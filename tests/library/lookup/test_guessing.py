"""What the bundled table makes of words that it lacks, and how it says so."""

from itertools import combinations

import pytest


@pytest.mark.parametrize("name", ["C++", "C#", "F#", ".NET", "A+", "(C++),", "c#"])
def test_a_name_keeps_its_symbols(bundled, name):
    assert bundled.lookup(name).key in (None, name.strip("(),").upper())
    assert bundled.senses_of(name, wordnet="3.0") == []


def test_names_that_differ_in_their_symbols_get_different_vectors(bundled):
    names = ["C", "C#", "C++"]
    for vectors in (bundled.lookup_batch(names).vectors, bundled.encode(names)):
        assert max(bundled.similarity(*pair) for pair in combinations(vectors, 2)) < 0.95


def test_a_name_with_symbols_finds_its_own_row(words_table):
    table = words_table({"C": [1, 0], "C++": [0, 1], ".NET": [1, 1], "net": [1, 2]})
    assert table.lookup_batch(["(c++),", '".NET"', "C.", "...net"]).keys == ["C++", ".NET", "C", "net"]


@pytest.mark.parametrize("text", ["dog!", "#dog", "dog...", "...dog", ".dog", "+dog"])
def test_other_punctuation_is_still_passed_over(bundled, text):
    assert bundled.lookup(text).key == "dog"


def test_a_word_is_no_phrase_that_only_shares_its_letters(bundled):
    assert bundled.lookup_batch(["Legit!", "hoofit", "muscleIn"]).keys == ["legit", None, None]
    assert bundled.lookup_batch(["heartattack", "leg-it", "leg_it"]).keys == ["heart attack", "leg it", "leg it"]
    assert bundled.similarity("alot", "a lot") > 0.6


def test_a_correction_is_reported_and_can_be_turned_off(bundled):
    corrected, as_written = bundled.lookup("a big Elephnat"), bundled.lookup("a big Elephnat", correct=False)
    assert corrected.corrections == (("Elephnat", "elephant"),)
    assert as_written.corrections == () and "elephant" not in as_written.parts
    assert (bundled.lookup_batch(["a big Elephnat"], correct=False).vectors[0] == as_written.vector).all()
    assert bundled.lookup("big red dog").corrections == ()


@pytest.mark.parametrize("word", ["NFT", "kubelet", "perro", "vape"])
def test_a_word_is_not_corrected_to_what_no_slip_would_give(bundled, word):
    assert bundled.lookup(word).corrections == ()


def test_the_words_that_encode_guesses_are_listed(bundled):
    assert bundled.guessed_words("Dogs, zzqx and (qqzx-free) Q# giggled: zzqx!") == ["zzqx", "qqzx", "Q#"]
    assert bundled.guessed_words(" ... ") == []


@pytest.mark.parametrize(
    ("form", "lemma"),
    [
        ("courts martial", "court-martial"),
        ("notaries public", "notary public"),
        ("Attorneys General", "attorney general"),
        ("bills_of_exchange", "bill of exchange"),
        ("poets laureate.", "poet laureate"),
        ("seal's", "seal"),
        ("dog's", "dog"),
        ("AARDVARK’S", "aardvark"),
        ("geese's", "geese"),
        ("notary public's", "notary public"),
    ],
)
def test_a_possessive_or_a_plural_inside_a_phrase_has_its_lemmas_row_and_senses(bundled, form, lemma):
    assert (
        bundled.lookup(form).key
        and bundled.similarity(bundled.lookup(form).vector, bundled.lookup(lemma).vector) > 0.999
    )
    senses = [[sense.key for sense in bundled.senses_of(text, pos="n")] for text in (form, lemma)]
    assert senses[0] == senses[1] != []


@pytest.mark.parametrize("text", ["it's", "He's", "let's", "cars pet", "painted brush", "a" + "'s " * 2000])
def test_what_only_looks_inflected_has_no_senses(bundled, text):
    assert bundled.senses_of(text) == [] and bundled.lookup(text).how != "lemma"


def test_hidden_words_do_not_answer_analogies(bundled, tmp_path):
    questions = ["Lima Peru Santiago Chile", "deep deeper low lower", "eagle eagles road roads"]
    (path := tmp_path / "questions.txt").write_text("\n".join([": all", *questions, ""]))
    assert bundled.evaluate_word_analogies(path)[0] == 1


@pytest.mark.parametrize(
    ("word", "expected"),
    [
        ("gastroinflammation", {"inflammation", "gastrointestinal", "gastritis"}),
        ("cardiofibrosis", {"fibrosis", "cardiac", "cardiovascular"}),
        ("picocomposite", {"composite", "composites"}),
    ],
)
def test_a_rare_word_is_composed_from_its_morphemes(bundled, word, expected):
    match = bundled.lookup(word)
    assert match.how == "composed"
    assert expected & {key for key, _ in bundled.most_similar(match.vector, topn=3)}
