"""How many clusters there are, and what they are called."""

import random

import pytest

import staticlookup
from staticlookup.documents import Index

TOPICS = {
    "top up": ["How do I top up?", "im trying to top up", "Top-up doesnt work", "why cant i top up", "Top up please"],
    "exchange rate": [f"{start} exchange rate" for start in ("Whats the", "Thats a bad", "I dont like your", "Wrong")],
    "New York": [f"{start} New York" for start in ("Flights to", "A hotel in", "Ive been to", "We're moving to")],
    "olive oil": [f"{start} in olive oil" for start in ("Fry it", "Cook the onions", "Garlic", "Roast them")],
}


@pytest.mark.parametrize("count", [2, 3, 4])
def test_the_count_follows_the_topics_and_phrases_name_them(count):
    topics = dict(list(TOPICS.items())[:count])
    index = Index([text for texts in topics.values() for text in texts])
    found = {cluster.words[0]: set(map(index.text, cluster.indices)) for cluster in index.clusters()}
    assert found == {name: set(texts) for name, texts in topics.items()}


def test_no_name_is_a_function_word_or_part_of_an_earlier_phrase():
    clusters = Index([text for texts in TOPICS.values() for text in texts]).clusters(4)
    names = {name.lower() for cluster in clusters for name in cluster.words}
    assert not names & {"im", "doesnt", "cant", "whats", "dont", "ive", "we're", "why", "top", "up", "york", "rate"}


def test_no_phrase_runs_over_punctuation_or_a_paragraph_s_end():
    [cluster] = Index(
        ["apples, pears", "apples\n\npears", "apples. Pears", "apples apples (pears)", "apples apples"]
    ).clusters(1)
    assert sorted(cluster.words) == ["apples", "pears"]


def test_another_language_s_function_words_name_nothing():
    texts = [f"{start} la tarjeta de crédito" for start in ("Han robado", "Que es", "Se ha roto", "Pago con")]
    texts += [f"{start} el aceite de oliva" for start in ("Han frito con", "Es para", "Ajo en", "Se cocina con")]
    clusters = Index(texts, staticlookup.load().language("es")).clusters()
    assert [cluster.words[0] for cluster in clusters] == ["tarjeta de crédito", "aceite de oliva"]
    assert not {"la", "el", "de", "han", "ha", "es", "se", "con", "que"} & {w for c in clusters for w in c.words}


@pytest.mark.parametrize("count", [None, 1, 3, 200])
def test_every_text_with_words_is_in_one_cluster(table, count):
    dice = random.Random(0)
    for size in (0, 1, 2, 3, 7, 40):
        words = dice.sample(["cat", "dog", "river", "money", "the", ""], dice.randint(1, 6))
        texts = [" ".join(dice.choices(words, k=dice.randint(1, 3))) for _ in range(size)]
        clusters = Index(texts, table).clusters(count)
        assert sorted(i for each in clusters for i in each.indices) == [i for i, t in enumerate(texts) if t.strip()]
        assert len(clusters) <= min(count or 50, len(set(texts)))
