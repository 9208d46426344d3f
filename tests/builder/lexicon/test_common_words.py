import pytest

from staticlookup_builder.corpus.counting import count_words
from staticlookup_builder.corpus.sampling import sample_texts
from staticlookup_builder.lexicon.vocabulary import as_written, commonest, commonest_phrases, make_build_keys
from staticlookup_builder.pipeline.plan import make_targets
from staticlookup_builder.recipe import Recipe


def counted(*sentences):
    return count_words([list(sentences)], 100, cased=True, phrases=True)


def test_case_is_counted_only_where_the_writer_chose_it():
    words = counted('Apple sells an iPhone to NATO. Then: Apple, "Apple" and Apple, not an apple').words
    assert {word: words[word] for word in ("Apple", "apple", "iPhone", "NATO")} == dict.fromkeys(
        ("Apple", "apple", "iPhone", "NATO"), 1
    )
    assert "Then" not in words


@pytest.mark.parametrize(
    ("word", "counts", "keys"),
    [
        ("paris", {"Paris": 900, "paris": 2}, ["Paris"]),
        ("apple", {"Apple": 900, "apple": 30}, ["apple", "Apple"]),
        ("goshawk", {"Goshawk": 3}, ["goshawk"]),
        ("kings", {"Kings": 500}, ["kings", "Kings"]),
        ("the", {"the": 90_000, "The": 900, "THE": 50}, ["the"]),
        ("who", {"who": 9000, "WHO": 50}, ["who", "WHO"]),
        ("mcdonald", {"McDonald": 50, "Mcdonald": 45}, ["McDonald"]),
        ("felis catus", {}, ["Felis catus"]),
    ],
)
def test_a_word_is_keyed_as_it_is_written(morphology, word, counts, keys):
    assert as_written([word], counts, morphology) == keys


def test_placeholders_of_wikiextractor_are_no_words():
    assert commonest({"formula_1": 9, "codice_22": 9, "Formula": 2, "formula": 1}, 5, 3) == ["formula"]


@pytest.mark.parametrize(
    ("sentence", "names"),
    [
        ("She met Steve Jobs at the New York Times.", {"Steve Jobs", "New York Times"}),
        ("In Paris it rained", set()),
        ("the Royal Society of New Zealand", set()),
        ("the Amazing Spider-Man and the Korean People's Army", set()),
        ("see Rome, Paris", set()),
    ],
)
def test_a_name_is_a_whole_run_of_capitals(sentence, names):
    assert {phrase for phrase in counted(sentence).phrases if not phrase.islower()} == names


def test_a_phrase_keeps_together_and_is_a_noun_phrase_that_wordnet_lacks(morphology):
    phrases = {"hash table": 50, "took place": 50, "ice cream": 50, "large table": 6, "The Day": 50, "Lady Gaga": 5}
    words = {"the": 10**7, "hash": 60, "table": 900, "took": 60, "place": 60, "ice": 60, "cream": 60, "large": 4000}
    assert commonest_phrases(phrases, words, 9, morphology) == ["hash table", "Lady Gaga"]
    assert commonest_phrases(phrases, words, 2, None) == ["hash table", "ice cream"]


def test_case_variants_share_out_their_senses_and_occurrences(morphology):
    build_keys = make_build_keys(["turkey", "Turkey", "apple", "Apple", "bush"], morphology)
    synsets = [{sense.synset for sense in senses} for senses in build_keys.readings]
    assert synsets[1] == {"turkey.n.02"} and "turkey.n.01" in synsets[0] and not synsets[0] & synsets[1]
    assert not synsets[3] and "bush.n.04" in synsets[4]
    targets = make_targets(build_keys, None, Recipe()).all
    text = ["Apple pie needs an apple, says Apple. Bush met Bush", "Apple again"]
    assert sample_texts(text, targets, 0, (0, 99)).frequency.tolist() == [0, 0, 1, 1, 2]
