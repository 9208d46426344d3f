import gzip
import json
import pickle
import shutil
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import staticlookup
from staticlookup import InputError, TableError
from staticlookup._maths.linalg import unit
from staticlookup._store.manifest import MIXTURES
from staticlookup._table import stored_of
from staticlookup.documents import Index


@pytest.fixture
def copied(spanish, tmp_path):
    return shutil.copytree(stored_of(spanish).folder, tmp_path / "own")


def test_a_language_is_a_table_in_the_same_space(english, spanish):
    assert isinstance(spanish, staticlookup.Table) and spanish is english.language("es")
    assert spanish.levels == english.levels and spanish.digest != english.digest
    assert english.most_similar(spanish["perro"])[0].key == "dog"
    assert spanish.most_similar(english["house"])[0].key == "casa"
    assert spanish.most_similar(["rey", "mujer"], ["hombre"])[0].key == "reina"
    assert spanish.language("en").digest == english.language("EN").digest == english.digest
    assert english.language("es-MX").digest == spanish.language("es").digest == spanish.digest


def test_a_row_is_its_weighted_sum_however_it_is_asked_for(english):
    one_by_one, at_once = (staticlookup.load().language("es") for _ in range(2))
    mixtures = stored_of(at_once).mixtures
    ends = np.cumsum(mixtures.sizes)
    whole = at_once[range(0, len(at_once), 50)]
    for place in np.random.default_rng(0).choice(len(whole), 30).tolist():
        holder = 50 * place if mixtures.sizes[50 * place] else mixtures.lemmas[50 * place]
        entries = slice(ends[holder] - mixtures.sizes[holder], ends[holder])
        rows = [english[i] if i < len(english) else english.synsets[i - len(english)] for i in mixtures.rows[entries]]
        cosine = whole[place] @ unit(mixtures.weights[entries] @ unit(np.array(rows)))
        assert cosine > (0.99999 if mixtures.senses[50 * place] else 0.95)
        assert np.array_equal(one_by_one[50 * place], whole[place])


@pytest.mark.parametrize("code", ["xx", "Spanish", "", "es/../es", "x" * 5000, "\0"])
def test_an_unknown_code_lists_the_known(english, code):
    with pytest.raises(InputError, match=r"the codes are .*en, es"):
        english.language(code)


def test_a_missing_package_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "staticlookup_languages", None)
    with pytest.raises(TableError, match=r"pip install 'staticlookup\[languages\]'"):
        staticlookup.load().language("es")


def test_another_english_table_is_refused(english, table, copied):
    wanted = english.language("es").about["language"]["english"]
    for language in ("es", copied):
        with pytest.raises(TableError, match=rf"digest {wanted}, but .* has {table.digest}.*builder language"):
            table.language(language)
    with pytest.raises(TableError, match="no language of another"):
        english.language(stored_of(table).folder)


def test_a_folder_opens_by_itself_or_from_its_table(english, spanish, copied):
    for own in (
        staticlookup.load(copied),
        english.language(copied),
        pickle.loads(pickle.dumps(english.language(copied))),
    ):
        assert own.digest == spanish.digest and np.array_equal(own["perro"], spanish["perro"])


def test_a_pickle_names_the_language_and_no_folder(spanish):
    assert b"staticlookup_languages" not in pickle.dumps(spanish)
    assert pickle.loads(pickle.dumps(spanish)).digest == spanish.digest
    assert pickle.loads(pickle.dumps(spanish.senses)).index_to_key[:5] == spanish.senses.index_to_key[:5]


def test_damage_is_reported(english, copied):
    sound, manifest = (
        gzip.decompress((copied / MIXTURES).read_bytes()),
        json.loads((copied / "manifest.json").read_text()),
    )

    @settings(max_examples=15)
    @given(st.integers(0, 700) | st.integers(0, len(sound) - 1), st.integers(0, 255))
    def opens_or_is_refused(place, byte):
        packed = gzip.compress(sound[:place] + bytes([byte]) + sound[place + 1 :], 0)
        (copied / MIXTURES).unlink()
        manifest["files"][MIXTURES]["bytes"] = (copied / MIXTURES).write_bytes(packed)
        (copied / "manifest.json").write_text(json.dumps(manifest))
        try:
            assert np.isfinite(english.language(copied)[100]).all()
        except TableError as error:
            assert str(copied) in str(error)

    opens_or_is_refused()
    manifest["parts"]["words"] += 1
    (copied / "manifest.json").write_text(json.dumps(manifest))
    with pytest.raises(TableError, match="damaged"):
        english.language(copied)


def test_a_saved_copy_stands_alone_and_keeps_the_rules(spanish, tmp_path):
    saved = spanish.save(tmp_path / "few", words=["perros", "perro", "canción"])
    assert set(saved) == {"canción", "perro", "perros"}
    assert saved.similarity("CANCIÓN", spanish["canción"]) > 0.999
    assert saved.senses_of("Perros")[0].synset == "dog.n.01"
    with pytest.raises(TableError, match="holds no English"):
        saved.language("en")


@pytest.mark.parametrize("is_own", [False, True])
def test_an_index_remembers_its_language(english, spanish, copied, tmp_path, is_own):
    texts = ["El médico recetó un antibiótico.", "Los perros ladraban en el jardín.", "Subieron los impuestos."]
    Index(texts, english.language(copied) if is_own else spanish).save(tmp_path / "index")
    opened = Index.open(tmp_path / "index")
    assert opened.table.digest == spanish.digest and opened.search("un cachorro")[0].index == 1
    with pytest.raises(TableError, match="another table"):
        Index.open(tmp_path / "index", english)
