import itertools
import pickle
import random

import pytest

import staticlookup
from staticlookup.documents import Duplicate, Index, _duplicates
from staticlookup.documents._duplicates import compare

DIFFERENT = [
    ("The drug is safe for children.", "The drug is not safe for children."),
    ("Alice paid Bob 500 dollars.", "Bob paid Alice 500 dollars."),
    ("Alice paid Bob.", "Alice was paid by Bob."),
    ("The dog chased the cat", "The cat chased the dog"),
    ("Turn on two-factor authentication", "Turn off two-factor authentication"),
    ("Install Python 3.1", "Install Python 3.10"),
    ("See https://example.com/a/help", "See https://example.com/a/hlep"),
    ("Watch https://youtu.be/aBcD", "Watch https://youtu.be/AbCd"),
    ("Nike Men's Running Shoes", "Nike Women's Running Shoes"),
    ("Samsung Galaxy S21", "Samsung Galaxy S22"),
    ("Cotton shirt, size M", "Cotton shirt, size L"),
    ("Cotton shirt S", "Cotton shirts"),
    ("Vitamin A tablets", "Vitamin tablets"),
    ("Blood group O-", "Blood group O"),
    ("A course in C++", "A course in C#"),
    ("It is -5 degrees", "It is 5 degrees"),
    ("Rooms 1, 2 are free", "Rooms 12 are free"),
    ("What is 6 * 3?", "What is 6 / 3?"),
    ("Solve x - y", "Solve x * y"),
    ("Solve x - y", "Solve x / y"),
    ("Set it to price - count", "Set it to price*count"),
    ("Find (a + b)^n", "Find (a + b) * n"),
    ("10²", "102"),
    ("About 10⁻³ of them", "About 103 of them"),
    ("It is 101₂ here", "It is 1012 here"),
    ("5 mW", "5 MW"),
    ("A pressure of 20mPa", "A pressure of 20 MPa"),
    ("Speeds of 100 Mb/s", "Speeds of 100 MB/s"),
    ("Meet at 5 am", "Meet at 5"),
    ("A life of Elizabeth I", "A life of Elizabeth"),
    ("Package telnet", "Package telnetd"),
    ("It costs $5", "It costs £5"),
    ("Assign it to Jon", "Assign it to Joan"),
    ("Call Nichelle today", "Call Michelle today"),
    ("The patient is hyperthyroid", "The patient is hypothyroid"),
    ("This is a typical case", "This is atypical case"),
    ("Shares rose after the report", "Shares fell after the report"),
    ("The account is locked", "The account is unlocked"),
    ("Is the server down?", "The server is down."),
    ("Open src/parser.py", "Open src/parsr.py"),
    ("Great job 👍", "Great job 👎"),
]
COPIES = [
    ("The cat sleeps on the sofa.", "the cat sleeps on the sofa"),
    ("I can't log in", "Cannot login!"),
    ("Reset the password", "Please reset pasword"),
    ("Where is the card?", "Where is teh card"),
    ("Due on 2024/01/02", "Due on 2024-01-02"),
    ("A radio for 100 MHz", "a radio for 100 mhz"),
    ("A room of 20 m²", "A room of 20 m2"),
    ("About 10² cases", "About 10^2 cases"),
    ("What is 6 * 3?", "what is 6*3"),
    ("This is *very* urgent", "This is very urgent"),
    ("Shoes, black / white", "Shoes - black - white"),
    ("elephant", "elephnat"),
    ("I received it", "I recieved it"),
    ("A disk of 1,000 GB", "a disk of 1000GB"),
    ("The colour of the café", "The color of the cafe"),
    ("The volcano erupted.", "The vol-\ncano erup-\nted."),
    ("Men’s “trail” shoes", "MENS TRAIL SHOES"),
    ("<p>Salt &amp; pepper</p>", "Salt and pepper"),
    ("See https://example.com/a", "see https://example.com/a."),
]


@pytest.fixture(scope="module")
def english():
    return staticlookup.load()


@pytest.fixture(scope="module")
def article(english):
    glosses = [sense.gloss for word in ("run", "take", "line") for sense in english.senses_of(word)]
    return ". ".join(glosses).replace(";", ",") + ". The board accepted the large offer of 500 dollars on the spot."


@pytest.mark.parametrize("threshold", [0.95, 0.7])
@pytest.mark.parametrize("pair", DIFFERENT)
def test_texts_that_say_something_else_are_no_duplicates(english, pair, threshold):
    for texts in (pair, pair[::-1]):
        assert Index(texts, english).duplicates(threshold) == []


@pytest.mark.parametrize("pair", COPIES)
def test_retyped_copies_are_duplicates(english, pair):
    assert Index(pair, english).duplicates() == Index(pair[::-1], english).duplicates() == [[0, 1]]


def test_a_real_word_is_no_typo_and_a_typo_does_not_join_two_words(english):
    assert Index(["A letter from home", "A letter form home"], english).duplicates() == []
    assert Index(["Buy a wallit", "Buy a wallet", "Buy a walet"], english).duplicates() == [[0, 1, 2]]
    assert Index(["We like the breard", "We like the bread", "We like the beard"], english).duplicates() == [[0, 1]]


def test_each_member_has_its_score_and_whether_it_is_exact(english):
    index = Index(
        ["Reset the password", "x", "reset the password!", "Reset the pasword", "Reset the password"], english
    )
    [group] = index.duplicates()
    assert group == [0, 2, 3, 4]
    assert group.members == [
        Duplicate(0, 1, True),
        Duplicate(2, 1, False),
        Duplicate(3, 0.95, False),
        Duplicate(4, 1, True),
    ]
    assert pickle.loads(pickle.dumps(group)).members == group.members
    assert index.duplicates(1) == [[0, 2, 4]]


def test_identical_texts_are_one_group_however_many_and_whatever_they_hold(table):
    assert Index(["the cat"] * 30_001, table).duplicates() == [list(range(30_001))]
    texts = ["https://example.com/a", "???", "", "\udc80", "https://example.com/b", "!!!"]
    assert Index(texts + texts[:4], table).duplicates(0.5) == [[i, i + 6] for i in range(4)]


def test_a_catalogue_keeps_its_products_and_each_is_aligned_with_few(english, monkeypatch):
    slots = ["Sony", "Puma"], ["Men's", "Women's", ""], ["Watch"], [f"S{n}" for n in range(50)], "SML", ["", "Unlocked"]
    titles = [" ".join(words) for words in itertools.product(*slots)]
    aligned, gaps = [], compare._gaps
    monkeypatch.setattr(compare, "_gaps", lambda *pair: aligned.append(pair) or gaps(*pair))
    groups = Index(titles + [title.replace("Watch", "Wacth") for title in titles], english).duplicates()
    assert groups == [[i, i + len(titles)] for i in range(len(titles))]
    assert len(aligned) <= 2 * len(titles)


def test_a_lower_threshold_groups_texts_in_other_words(english):
    texts = ["My card needs to be activated.", "I need to activate my card.", "I do not need to activate my card."]
    index = Index(texts, english)
    [group] = index.duplicates(0.85)
    assert (index.duplicates(), group) == ([], [0, 1])
    assert group.members[1].score == pytest.approx(english.encode(texts[0]) @ english.encode(texts[1]), abs=1e-5)


def test_long_texts_are_copies_until_a_fact_changes(english, article):
    copies = [
        article.replace("direction", "directoin").replace(" the ", " ", 3),
        article + " Share this with your friends.",
        article.replace("large offer", "big offer"),
    ]
    changes = [("500", "900"), ("accepted", "rejected"), ("board accepted", "board never accepted")]
    for text in copies:
        assert Index([article, text], english).duplicates() == [[0, 1]]
    assert Index([article, *(article.replace(*change) for change in changes)], english).duplicates(0.8) == []
    dated = Index([article, f"Printed in London on 3 May 2024. {article}"], english)
    assert (dated.duplicates(), dated.duplicates(0.9)) == ([], [[0, 1]])


def test_long_texts_on_one_topic_are_no_duplicates(english, article):
    words = article.split()
    shuffled = " ".join(random.Random(0).sample(words, len(words)))
    assert Index([article, shuffled], english).duplicates(0.6) == []


@pytest.mark.parametrize(
    ("language", "text", "copy", "different"),
    [
        ("de", "Der Hund beißt den Mann.", "der hund beisst den mann", "Den Hund beißt der Mann."),
        (
            "de",
            "Die Lieferung ist schön verpackt",
            "Die Lieferrung ist schoen verpackt",
            "Die Lieferung ist schon verpackt",
        ),
        ("es", "¿Dónde está mi pedido?", "donde esta mi peddio", "¿Dónde está tu pedido?"),
        ("fr", "Le prix est de 1,5 €", "le prix est de 1,5€.", "Le prix est de 15 €"),
        ("ru", "Лекарство безопасно для детей", "лекарство безопасно для дтеей!", "Лекарство небезопасно для детей"),
        ("tr", "Işık açık", "IŞIK AÇIK!", "Işık açık değil"),
        ("ar", "الدواء آمن للأطفال", "الدواء امن للاطفال.", "الدواء غير آمن للأطفال"),
        ("hi", "यह दवा सुरक्षित है।", "यह दवा  सुरक्षित है", "यह दवा असुरक्षित है।"),
        ("zh", "这种药对儿童安全。", "这种药，对儿\n童安全", "这种药对儿童不安全。"),
        ("zh", "张三付给李四500元", "张三付给李四 ５００ 元。", "李四付给张三500元"),
        ("ja", "コンピューターを買った。", "ｺﾝﾋﾟｭｰﾀｰを買った", "コンピューターを売った。"),
        ("ko", "이 약은 안전합니다", "이약은 안전 합니다.", "이 약은 안전하지 않습니다"),
    ],
)
def test_other_languages(english, language, text, copy, different):
    assert Index([text, different, copy], english.language(language)).duplicates() == [[0, 2]]


def test_rewordings_agree_with_a_plain_loop(random_table, random_texts, monkeypatch):
    monkeypatch.setattr(_duplicates, "_STEP", 64)
    vectors, kept, expected = random_table.encode(random_texts(300, length=3)), [], []
    for i, vector in enumerate(vectors):
        best = max(kept, key=lambda row: vectors[row] @ vector, default=i)
        expected.append(best if vectors[best] @ vector >= 0.6 else i)
        kept += [i] * (expected[-1] == i)
    found = _duplicates.join_rewordings(vectors, lambda first, second, cosine: cosine, 0.6, False)
    assert [first for first, _ in found] == expected


def test_among_many_texts_nearly_all_rewordings_are_found(random_table, random_texts, monkeypatch):
    texts = random_texts(2000, length=20)
    index = Index(texts + [text.partition(" ")[2] for text in texts[:200]], random_table)
    monkeypatch.setattr(_duplicates, "_MOST_COMPARED_IN_FULL", 100)
    exact, found = ({tuple(group) for group in index.duplicates(0.9, exact=exact)} for exact in (True, False))
    assert len(exact) > 100
    assert found <= exact and len(found) > 0.9 * len(exact)
