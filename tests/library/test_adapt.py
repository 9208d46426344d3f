import gzip
import json
import pickle
import shutil

import numpy as np
import pytest

import staticlookup
from staticlookup import InputError, TableError
from staticlookup.documents import Index
from tests.jargon import GLOSSARY, TOPICS, texts
from tests.tables import Part, TableData, alter_manifest, flip_a_bit, noise, opened, replace_file

STORAGE, COMMANDS = (set(topic.split()) for topic in TOPICS[:2])
TYPOS = ["the databse with a query"] * 2


@pytest.fixture(scope="module")
def table():
    return staticlookup.load()


@pytest.fixture(scope="module")
def saved(table, tmp_path_factory):
    table.adapt(folder := tmp_path_factory.mktemp("adapted") / "mine", iter([*texts(), *TYPOS]), glossary=GLOSSARY)
    return folder


@pytest.fixture(scope="module")
def mine(saved):
    return staticlookup.load(saved)


@pytest.fixture
def own(table, tmp_path):
    """A user's table, with no senses or sentence rows."""
    known = [word for word in dict.fromkeys(" ".join([*TOPICS, "the a of with and dog cat"]).split()) if word in table]
    counts = np.array([table.get_vecattr(word, "count") or 0 for word in known])
    words = Part(known, table[known], {"frequency": counts})
    return opened(tmp_path / "own", TableData({"words": words}, {"corpus_words": 48_000_000}))


def near(table, query, **options):
    return {key for key, _ in table.most_similar(query, topn=5, **options)}


def test_words_move_to_their_use_in_the_corpus_and_the_rest_stay(table, mine):
    assert (
        near(table, "pickle") & STORAGE == {"pickles"}
        and len(near(mine, "pickle", exclude_variants=True) & STORAGE) >= 4
    )
    assert len(near(mine, "shell") & COMMANDS) >= 2 and not near(table, "shell") & COMMANDS
    assert mine.similarity("pickle", "pickles") > 0.8
    rest = ["dog", "river", "the", "sauerkraut"]
    assert np.array_equal(mine[rest], table[rest]) and mine.index_to_key[: len(table)] == table.index_to_key
    assert np.array_equal(mine.encode("Dogs swim in rivers"), table.encode("Dogs swim in rivers"))


def test_new_words_and_phrases_get_rows(table, mine):
    new = {"frobnicate", "zshrc", "green unicorn", "dry-flush"}
    assert new <= set(mine.index_to_key[len(table) :]) and "databse" not in mine
    assert near(mine, "frobnicate") <= STORAGE and "zshrc" in near(mine, "shell") | near(mine, "console")
    assert [mine.get_index(key) for key in mine.index_to_key[-50:]] == list(range(len(mine) - 50, len(mine)))
    assert mine.lookup("Frobnicate").key == "frobnicate"


def test_the_quick_search_agrees_with_every_cosine(mine):
    for word in ("pickle", "frobnicate", "dog"):
        assert mine.most_similar(word) == mine.most_similar(word, exact=True)
        key, score = mine.most_similar(word)[0]
        assert mine.similarity(word, key) == pytest.approx(score, abs=1e-5)


def test_a_term_is_no_typo_any_more(table, mine):
    assert table.encode("pasword") @ table.encode("password") > 0.99 and table.guessed_words("pasword")
    assert mine.encode("pasword") @ mine.encode("password") < 0.8 and not mine.guessed_words("pasword")
    assert mine.lookup("pasword").how == "exact"
    assert mine.encode("databse") @ mine.encode("database") > 0.99


def test_search_uses_what_was_learnt(table, mine, tmp_path):
    documents = ["Cucumbers in vinegar with dill", "Serialize an object to a binary file", "Click the toolbar"]
    assert Index(documents, table).search("pickle", mode="vector")[0].index == 0
    Index(documents, mine).save(tmp_path / "index")
    assert Index.open(tmp_path / "index").search("pickle", mode="vector")[0].index == 1
    assert Index(documents, mine).search("widgetron", mode="vector")[0].index == 2


def test_senses_follow_the_corpus_and_the_glossary(table, mine):
    before, after = ({s.synset: s.score for s in each.disambiguate("command", "a command")} for each in (table, mine))
    assert after["instruction.n.04"] > 2 * before["instruction.n.04"]
    tags = {tag.text: tag.sense for tag in mine.tag("The Quokka put it in a bucket")}
    assert [(tags[term].gloss, tags[term].source) for term in GLOSSARY] == [
        (each, "glossary") for each in GLOSSARY.values()
    ]
    assert mine.synset(tags["bucket"].synset).lemmas == ("bucket",)
    assert mine.senses_of("bucket", wordnet="3.0") == table.senses_of("bucket", wordnet="3.0")


def test_a_words_meanings_stay_apart(table, mine):
    for word in ("table", "shell", "port", "window"):
        before, after = ({frozenset(s.key for s in m.senses) for m in each.meanings(word)} for each in (table, mine))
        assert before == after and table.similarity(word, mine[word]) < 0.95


def test_a_glossarys_terms_lie_near_their_definitions(table, mine):
    assert mine.similarity("quokka", "invoice") > table.similarity(table.lookup("Quokka").vector, "invoice") + 0.3
    assert mine.encode("Quokka") @ mine.encode("billing") > table.encode("Quokka") @ table.encode("billing") + 0.3


def test_its_languages_use_its_rows(table, mine):
    spanish, before = mine.language("es"), table.language("es")
    assert spanish.language("en").digest == mine.digest and spanish.digest != before.digest
    assert spanish["perro"] @ before["perro"] > 0.99 and spanish.senses_of("perro") == before.senses_of("perro")
    assert (
        spanish.encode("frobnicate") @ mine.encode("serialize bytes")
        > before.encode("frobnicate") @ mine.encode("serialize bytes") + 0.2
    )


def test_a_language_is_adapted_too(table, tmp_path):
    topics = [
        "fruta manzana naranja pera uva plátano zumo",
        "dinero banco pago factura cuenta crédito tarjeta ratón flumbo",
    ]
    chance, spanish = np.random.default_rng(0), table.language("es")
    corpus = [" de la ".join(chance.permutation(topics[i % 2].split())) for i in range(400)]
    mine = pickle.loads(pickle.dumps(spanish.adapt(tmp_path / "es", corpus)))
    assert len(near(mine, "flumbo") & set(topics[1].split())) >= 3
    assert mine.similarity("ratón", "factura") > spanish.similarity("ratón", "factura") + 0.3
    assert (
        mine.encode("el ratón") @ mine.encode("factura") > spanish.encode("el ratón") @ spanish.encode("factura") + 0.2
    )
    assert mine.language("en").digest == table.digest and not mine.guessed_words("flumbo")


def test_the_folder_is_small_and_sound_and_holds_the_report(cli, table, mine, saved):
    assert sum(path.stat().st_size for path in saved.iterdir()) < 600_000
    assert pickle.loads(pickle.dumps(mine)).digest == mine.digest != table.digest
    assert str(saved) in cli("info", saved).out
    report = mine.about["adaptation"]
    [entry] = [each for each in report["most_moved"] if each["word"] == "pickle"]
    assert "sauerkraut" in entry["before"] and len(set(entry["after"]) & STORAGE) >= 4
    assert report["added"] == len(mine) - len(table) and not report["too_small"]


def test_a_small_corpus_only_adds_words_and_an_adapted_table_keeps_what_it_had(mine, tmp_path, caplog):
    more = mine.adapt(tmp_path / "more", ["The dog ate a snarfle.", "A snarfle is a biscuit for a dog."] * 3)
    assert "too few to learn from" in caplog.text and more.about["adaptation"]["moved"] == 0
    assert more.index_to_key[len(mine) :] == ["snarfle"] and np.array_equal(more["dog"], mine["dog"])
    assert more.similarity("pickle", mine["pickle"]) > 0.98
    assert more.senses_of("bucket") == mine.senses_of("bucket")
    assert more.encode("a pickle file") @ mine.encode("a pickle file") > 0.99


def test_a_users_own_table_is_copied_whole(cli, own, tmp_path):
    (tmp_path / "corpus.csv").write_text("id,body\n" + "".join(f"{i},{text}\n" for i, text in enumerate(texts())))
    (tmp_path / "terms.csv").write_bytes(b"\xef\xbb\xbfTerm;Definition\r\nKitty;a cat\r\n")
    flags = ("--table", tmp_path / "own", "--column", "body", "--glossary", tmp_path / "terms.csv")
    shown = cli("adapt", tmp_path / "corpus.csv", tmp_path / "out", *flags).out
    assert "1 defined" in shown and "frobnicate" in shown and "moved most" in shown
    assert json.loads(cli("adapt", tmp_path / "corpus.csv", tmp_path / "out", *flags, "--json").out)["moved"] > 10
    shutil.rmtree(tmp_path / "own")
    mine = staticlookup.load(tmp_path / "out")
    assert not cli("verify", tmp_path / "out").error
    assert len(near(mine, "pickle") & STORAGE) >= 4 and mine.most_similar("Kitty")[0].key == "cat"
    assert np.array_equal(mine["dog"], own["dog"])


@pytest.mark.parametrize("seed", range(12))
def test_any_text_gives_a_sound_table(tmp_path, seed):
    chance = np.random.default_rng(seed)
    pieces = [
        "a",
        "cat",
        "Cat",
        "zork",
        "zorks",
        "é",
        "ñu",
        "İx",
        "日本",
        "-",
        "_",
        " ",
        " ",
        " ",
        "\n",
        "'s",
        "3",
        "😀",
        "\ud800",
        ".",
    ]
    corpus = ["zork", *("".join(chance.choice(pieces, chance.integers(300))) for _ in range(seed**2))]
    keys = [b""] * 1024 + [b"cat", b"a"]
    data = TableData({"words": Part(["a", "cat", "dog"], noise(3, 8))})
    table = opened(tmp_path / "own", data.with_sentence_rows(keys, noise(len(keys), 8)) if seed % 2 else data)
    mine = table.adapt(tmp_path / "out", corpus)
    assert np.isfinite(mine.vectors).all() and np.isfinite(mine.encode(corpus)).all()
    assert mine.vectors.any(axis=1).all() and list(mine)[:3] == list(table)


@pytest.mark.parametrize(
    ("corpus", "glossary", "message"),
    [
        ([], None, "holds no words"),
        (["", "12 ... 13"], None, "holds no words"),
        ("one text", None, "should be a list"),
        (["a text", None], None, "position 1 should be a string"),
        (["a text"], {"term": ""}, "definition of 'term' is empty"),
        (["a text"], {"?": "a mark"}, "needs a letter"),
        (["a text"], ["term"], "glossary should be"),
        (["a text"], "missing.csv", "missing.csv"),
    ],
)
def test_bad_input_is_named_and_nothing_is_written(own, tmp_path, corpus, glossary, message):
    with pytest.raises(InputError, match=message):
        own.adapt(tmp_path / "out", corpus, glossary=glossary)
    assert not (tmp_path / "out").exists()


def test_nothing_of_the_users_is_replaced(cli, own, mine, saved, tmp_path):
    (notes := tmp_path / "notes").mkdir()
    (notes / "a.txt").write_text("the cat")
    (tmp_path / "empty.txt").touch()
    assert "inside it" in cli("adapt", notes, notes / "out").error
    assert "no part of a table" in cli("adapt", tmp_path / "empty.txt", notes).error
    assert (
        "empty.txt holds no text"
        in cli("adapt", tmp_path / "empty.txt", tmp_path / "out", "--table", tmp_path / "own").error
    )
    with pytest.raises(InputError, match="never changed"):
        mine.adapt(saved, ["a text"])


def spoil(field, value):
    def change(folder):
        lists = json.loads(gzip.decompress((path := folder / "words.changes.json.gz").read_bytes()))
        replace_file(path, gzip.compress(json.dumps(lists | {field: value}).encode()))

    return change


@pytest.mark.parametrize(
    "damage",
    [
        lambda folder: flip_a_bit(folder / "words.changes.safetensors.gz"),
        lambda folder: (folder / "words.changes.json.gz").unlink(),
        lambda folder: alter_manifest(folder, lambda fields: fields["about"].pop("adaptation")),
        lambda folder: alter_manifest(folder, lambda fields: fields.update(dimensions=3)),
        spoil("words", ["one"]),
        spoil("definitions", {}),
        spoil("priors", {"a": "b"}),
        spoil("minor", []),
    ],
)
def test_damage_is_reported(saved, tmp_path, damage):
    damage(shutil.copytree(saved, tmp_path / "copy"))
    with pytest.raises(TableError, match="copy"):
        staticlookup.load(tmp_path / "copy")
