"""What comes first, with the bundled table and its languages."""

import math
from collections import Counter

import pytest

import staticlookup
from staticlookup.documents import Index

FILLER = [
    "The printer shows an error when the paper is jammed.",
    "Error messages of the printer, and what each error means",
    "Shares fell again on the stock exchange.",
    "A recipe for tomato soup",
    "The puppy chased a ball across the garden.",
]


@pytest.fixture(scope="module")
def english():
    return staticlookup.load()


@pytest.mark.parametrize(
    ("query", "wanted", "rivals"),
    [
        ("E-4012", "Restart it after E-4012.", ["E-4021", "E 40 12", "E-40120"]),
        ("e4012", "Restart it after E-4012.", ["E-4021", "4012 e"]),
        ("what does the printer error 0x8007 mean when paper is jammed", "See 0x8007.", ["printer error 0x8008"]),
        ("Python 3.10", "We moved our old servers to Python 3.10 in May.", ["Python 3.1", "Python 310", "Python 10.3"]),
        ("ERR_CONN_RESET", "The log of that night has ERR_CONN_RESET.", ["reset conn err", "connection reset error"]),
        ("getusername", "Call getUserName() first.", ["get the user's name"]),
        ("C++", "A long book about programs in C++, for beginners", ["C", "C#"]),
        ("ann.lee@example.org", "Write to ann.lee@example.org today.", ["lee.ann@example.org", "Ann Lee"]),
        ("Maria Okafor", "The minutes were taken by María Okafor.", ["Okafor met Maria", "Maria Okoye"]),
        ("letters from Manning", "Manning was away for a week.", ["letters from a man", "manned letters"]),
        ('"to be or not to be"', "He said: To be, or not to be.", ["not to be or to be", "be or not be"]),
        ("soup “paper is jammed in”", "Paper is\njam-\nmed in the tray.", ["In soup, paper is jammed"]),
    ],
)
@pytest.mark.parametrize("mode", ["hybrid", "keyword"])
def test_an_exact_code_name_or_phrase_comes_first(english, query, wanted, rivals, mode):
    hits = Index([*rivals, *FILLER, wanted], english).search(query, mode=mode)
    assert hits[0].text == wanted
    assert [hit.score for hit in hits] == sorted((hit.score for hit in hits), reverse=True)


def test_meaning_finds_what_shares_no_word(english):
    index = Index(FILLER, english)
    best = index.search("young dog")[0]
    assert (best.text, best.words, index.search("young dog", mode="keyword")) == (FILLER[4], [], [])


def test_a_hit_names_the_words_as_the_text_has_them(english):
    [hit] = Index(["The Printers jammed (E-4012) in parseInvoice, and the printer's tray."], english).search(
        "the printer jams on an invoice, e4012"
    )
    assert hit.words == ["Printers", "jammed", "E-4012", "parseInvoice", "printer"]


@pytest.mark.parametrize("mode", ["hybrid", "keyword"])
def test_a_hit_has_its_passage_and_page(english, mode):
    pages = [" ".join(FILLER * 5), "", " ".join([*FILLER * 3, "The key XK-77 opens the cellar.", *FILLER * 3]), "Index"]
    index = Index([*FILLER, "\f".join(pages) + "\f"], english)
    for query in ("XK-77", "which keys open cellars", '"opens the cellar"'):
        best = index.search(query, mode=mode)[0]
        assert (best.index, best.page) == (5, 3) and "XK-77" in best.passage and len(best.passage) <= 500
    assert index.search("index", mode=mode)[0].page == 4
    assert {hit.index: hit.page for hit in index.search("tomato", mode=mode)}[3] is None


def test_the_passage_is_one_where_the_code_stands_alone(english):
    parts = ["Call der_decode2 or der_decode2 again.", "der_decode_all is der_decode_all.", "Call der_decode, café."]
    [hit] = Index(["\f".join(parts)], english).search("der_decode")
    assert (hit.page, hit.words) == (3, ["der_decode"])
    assert Index(["E-4013"], english).search("E-4012")[0].words == []


def test_a_word_that_no_text_holds_gives_way_to_another_spelling(english):
    index = Index(["The color of the certificate", "A nice day"], english)
    assert [hit.words for hit in index.search("colour certifcate", mode="keyword")] == [["color", "certificate"]]
    assert index.search("mice", mode="keyword") == []


def test_a_phrase_is_found_across_two_passages(english):
    long = "Soup is good. " * 30 + "Red fox.\n\nBlue whale. " + "Soup is good. " * 30
    assert Index(["whale fox blue", long], english).search('"fox blue whale"')[0].index == 1


def test_the_same_text_stays_above_many_that_are_like_each_other(english):
    texts = [f"reset your password {when}" for when in ["now", "today", "soon", "here", "again", "later", "online"] * 3]
    query = "how can I reset my own password"
    assert Index([*texts, *FILLER, query], english).search(query)[0].text == query


def test_a_longer_list_starts_with_the_shorter(random_table, random_texts):
    index = Index(random_texts(300), random_table)
    for query in [*random_texts(5, seed=1), *random_texts(5, length=2), *random_texts(2, length=1)]:
        for mode in ("hybrid", "keyword", "vector"):
            longer, shorter = ([hit.index for hit in index.search(query, count, mode=mode)] for count in (100, 5))
            assert longer[:5] == shorter


def test_keyword_scores_are_bm25(random_table, random_texts):
    texts, query = [*random_texts(40), *random_texts(10, length=300)], random_texts(1, seed=3)[0].split()
    query = sorted(set(query))
    counts = [Counter(text.split()) for text in texts]
    mean = sum(each.total() for each in counts) / len(texts)

    def score(own, word):
        holders = sum(word in each for each in counts)
        rarity = math.log(1 + (len(texts) - holders + 0.5) / (holders + 0.5))
        return rarity * own[word] * 2.2 / (own[word] + 1.2 * (0.25 + 0.75 * own.total() / mean))

    expected = {i: total for i, own in enumerate(counts) if (total := sum(score(own, word) for word in query))}
    hits = Index(texts, random_table).search(" ".join(query), 100, mode="keyword")
    assert {hit.index: hit.score for hit in hits} == pytest.approx(expected, rel=1e-5)


# A query, a text with another form of its word, that form, and a text on something else.
LANGUAGES = {
    "ar": ("مكتبة", "ذهبت إلى المكتبة أمس", "المكتبة", "الطقس حار اليوم"),
    "de": ("Haus", "Die Häuser sind alt.", "Häuser", "Es regnet heute."),
    "es": ("canción", "Me gustan tus canciones.", "canciones", "Hoy llueve."),
    "fi": ("talo", "Asun talossa.", "talossa", "Tänään sataa."),
    "fr": ("hôpital", "Il va à l'hopital.", "hopital", "Il pleut."),
    "he": ("ספר", "קראתי את הספרים", "הספרים", "היום חם"),
    "hi": ("किताब", "मेरी किताबें नई हैं", "किताबें", "आज बारिश है"),
    "id": ("baca", "Dia membaca koran.", "membaca", "Hari ini hujan."),
    "it": ("gatto", "I gatti dormono.", "gatti", "Oggi piove."),
    "ja": ("病院", "昨日病院へ行きました。", "病院", "今日は雨です。"),
    "ko": ("학교", "나는 학교에서 공부한다", "학교", "오늘 비가 온다"),
    "nl": ("boek", "De boeken zijn oud.", "boeken", "Het regent."),
    "pl": ("szkoła", "Idę do szkoły.", "szkoły", "Dziś pada."),
    "pt": ("livro", "Os livros são velhos.", "livros", "Hoje chove."),
    "ru": ("книга", "Я читаю книгу.", "книгу", "Сегодня дождь."),
    "sv": ("bil", "Bilarna är gamla.", "Bilarna", "Det regnar."),
    "tr": ("kitap", "Kitapları okudum.", "Kitapları", "Bugün yağmur var."),
    "zh": ("熊猫", "我们在动物园看到了熊\n猫。", "熊猫", "今天下雨。"),
}


@pytest.mark.parametrize("code", LANGUAGES)
def test_each_language_finds_other_forms_of_a_word(english, code):
    query, text, form, other = LANGUAGES[code]
    hits = Index([other, text], english.language(code)).search(query, mode="keyword")
    assert [(hit.text, hit.words) for hit in hits] == [(text, [form])]


def test_a_query_may_be_in_another_language(english):
    index = Index(FILLER, english)
    assert index.search("el perro juega", language="es")[0].text == FILLER[4]
    assert index.search("股票市场", language="zh")[0].text == FILLER[2]
    spanish = Index(["Hoy llueve.", "El perro ladra.", "Subieron los impuestos."], english.language("es"))
    assert spanish.search("a tax rise", language="en")[0].index == 2
