"""What was made for the bundled table of 0.2.0 opens beside today's, and beside a stand-in for a later one."""

import json
import pickle
import shutil
from pathlib import Path

import numpy as np
import pytest

import staticlookup
from staticlookup import TableError
from staticlookup._maths.linalg import unit
from staticlookup._sources import names, opening
from staticlookup._store.manifest import BUNDLED_DIGESTS
from staticlookup._store.write import write_language
from staticlookup._table import stored_of
from staticlookup.documents import Index
from tests.tables import Part, TableData, manifest_of, replace_file, rotation, write_table

FOLDER = Path(__file__).with_name("bundled_0_2_0")
LANGUAGE = FOLDER / "language"
RECORDED = json.loads((FOLDER / "language.json").read_text(encoding="utf-8"))
ENGLISH = ["The doctor prescribed an antibiotic.", "The dog barked in the garden.", "They raised the taxes."]
SPANISH = ["El médico recetó un antibiótico.", "El perro ladraba en el jardín.", "Subieron el impuesto."]
GONE = {"word": {"dogs", "Rex"}, "synset": {"bank.n.09"}}

pytestmark = pytest.mark.filterwarnings("ignore:.*encoded again")


@pytest.fixture(scope="module")
def later(tmp_path_factory):
    """Keys in another order and another space, less a few and with a new one."""
    english, parts = staticlookup.load(), {}
    wanted = {(level, key) for word in RECORDED.values() for level, key, _ in word["terms"]}
    wanted |= {("word", word) for text in [*ENGLISH, "puppy"] for word in text.lower().strip(".").split()}
    for level, vectors in {"word": english, "synset": english.synsets}.items():
        keys = sorted(key for own, key in wanted if own == level and key in vectors and key not in GONE[level])
        rows = np.vstack([np.ones(english.vector_size), vectors[keys]]) @ rotation(english.vector_size)
        parts[f"{level}s"] = Part([{"word": "selfie", "synset": "cloud.n.101"}[level], *keys], np.float32(rows))
    write_table(folder := tmp_path_factory.mktemp("later") / "table", TableData(parts, {}))
    return folder


@pytest.fixture
def swap(later, monkeypatch):
    def swapped():
        for module in (names, opening):
            monkeypatch.setattr(module, "BUNDLED", later)
        return staticlookup.load()

    return swapped


@pytest.fixture(params=["today", "later"])
def english(request, swap):
    return swap() if request.param == "later" else staticlookup.load()


def test_the_bundled_table_is_listed_so_that_its_languages_outlive_it():
    assert staticlookup.load().digest in BUNDLED_DIGESTS, "add its digest, and remove none that was released"


def test_a_language_mixes_the_rows_of_the_same_keys(english):
    language, levels = english.language(LANGUAGE), {"word": english, "synset": english.synsets}
    assert list(language) == list(RECORDED)
    for word, recorded in RECORDED.items():
        rows = [
            levels[level][key] if key in levels[level] else english.lookup(key.split(".")[0], correct=False).vector
            for level, key, _ in recorded["terms"]
        ]
        expected = unit([weight for _, _, weight in recorded["terms"]] @ unit(np.array(rows)))
        assert language[word] @ expected > (0.9999 if recorded["senses"] else 0.95)
        senses = [key for key in recorded["senses"] if key.partition(":")[2] in english.synsets]
        assert [sense.key for sense in language.senses_of(word)] == senses
    assert np.array_equal(language.senses["perro%1:dog.n.01"], english.synsets["dog.n.01"])
    assert len(language.synsets) == len(english.synsets) and "perro" in language.synset("dog.n.01").lemmas


def test_the_stand_in_lacks_keys_that_the_language_uses():
    terms = {(level, key) for word in RECORDED.values() for level, key, _ in word["terms"]}
    assert {level for level, keys in GONE.items() for key in keys if (level, key) in terms} == set(GONE)


def test_it_opens_in_every_way(english):
    language = english.language(LANGUAGE)
    for other in (staticlookup.load(LANGUAGE), pickle.loads(pickle.dumps(language))):
        assert other.digest == language.digest and np.array_equal(other.vectors, language.vectors)
    assert language.language("en").digest == english.digest


def test_it_can_be_verified_and_copied(swap, tmp_path):
    language = swap().language(LANGUAGE)
    stored_of(language).verify()
    copy = language.save(tmp_path / "copy")
    assert list(copy.senses) == list(language.senses) and copy.similarity("perro", language["perro"]) > 0.999
    assert language.language("en").digest == copy.about["language"]["english"]


def test_its_digest_changes_with_its_vectors(swap):
    assert staticlookup.load(LANGUAGE).digest != swap().language(LANGUAGE).digest


def test_a_table_that_was_never_bundled_is_refused(later):
    with pytest.raises(TableError, match="belongs to the English table with digest 336ffc36ffb71c4d"):
        staticlookup.load(later).language(LANGUAGE)


@pytest.mark.parametrize(
    ("name", "texts", "query"),
    [("english", ENGLISH, "puppy"), ("installed", SPANISH, "cachorro"), ("own", SPANISH, "cachorro")],
)
def test_an_index_searches_as_a_new_one_does(english, name, texts, query):
    index = Index.open(FOLDER / f"{name}.index")
    assert index.search(query) == Index(texts, index.table).search(query)
    assert index.search(query)[0].text == texts[1]


def test_an_index_is_refused_by_a_language_that_was_built_again(english, tmp_path):
    shutil.copytree(FOLDER / "own.index", tmp_path / "own.index")
    write_dog(tmp_path / "language", english)
    with pytest.raises(TableError, match="another table"):
        Index.open(tmp_path / "own.index")


def test_a_pickled_index_searches_as_a_new_one_does(english):
    hits = pickle.loads((FOLDER / "index.pickle").read_bytes()).search("puppy")
    assert [hit.score for hit in hits] == pytest.approx([hit.score for hit in Index(ENGLISH).search("puppy")], abs=1e-3)


def write_dog(folder, english, synsets=("dog.n.01",), words=("dog",)):
    terms = {len(english) + english.synsets.get_index(name): 3.0 for name in synsets}
    terms |= {english.get_index(word): 1.0 for word in words}
    write_language(
        folder,
        stored_of(english),
        ["txakur"],
        shares=[0.001],
        minor=[False],
        lemmas=np.array([-1]),
        weights=[terms],
        priors=[[1] * len(synsets)],
        letters={},
        about={"language": {"code": "eu", "english": english.digest}},
        credits=stored_of(english).credits(),
    )
    return folder


def test_a_stored_language_of_version_4_mixes_the_rows_of_its_keys(english):
    language = english.language(FOLDER.with_name("version_4") / "language")
    expected = unit(3 * unit(english.synsets["dog.n.01"]) + unit(english["dog"]))
    assert language["txakur"] == pytest.approx(expected, abs=1e-6)


def test_a_new_language_carries_its_own_keys(swap, tmp_path):
    folder = write_dog(tmp_path / "eu", staticlookup.load())
    Index(["txakur"], folder).save(tmp_path / "index")
    assert manifest_of(folder)["format_version"] == 4
    english = swap()
    expected = unit(3 * unit(english.synsets["dog.n.01"]) + unit(english["dog"]))
    assert english.language(folder)["txakur"] == pytest.approx(expected, abs=1e-6)
    assert Index.open(tmp_path / "index").search("txakur", mode="vector")[0].score > 0.999
    replace_file(folder / "words.english.txt.xz", b"damaged")
    with pytest.raises(TableError, match=r"words.english.txt.xz is damaged"):
        english.language(folder)


def test_a_language_of_a_later_table_opens_beside_todays(later, monkeypatch, tmp_path):
    """As beside a copy of an earlier table that a user has kept. Its row numbers and some of its keys are new."""
    english, newer = staticlookup.load(), staticlookup.load(later)
    folder = write_dog(tmp_path / "eu", newer, ["cloud.n.101", "dog.n.01"], ["selfie", "puppy", "dog"])
    monkeypatch.setattr("staticlookup._store.language.BUNDLED_DIGESTS", (*BUNDLED_DIGESTS, newer.digest))
    language = english.language(folder)
    cloud = english.synsets["cloud.n.101"] if "cloud.n.101" in english.synsets else english["cloud"]
    rows = [cloud, english.synsets["dog.n.01"], *(english.lookup(word).vector for word in ("selfie", "puppy", "dog"))]
    assert language["txakur"] == pytest.approx(unit([3, 3, 1, 1, 1] @ unit(np.array(rows))), abs=1e-6)
    assert language.senses_of("txakur")[-1].synset == "dog.n.01"


def test_a_language_of_a_table_that_was_never_bundled_is_refused(later, tmp_path):
    with pytest.raises(TableError, match="belongs to the English table"):
        staticlookup.load(write_dog(tmp_path / "eu", staticlookup.load(later)))
