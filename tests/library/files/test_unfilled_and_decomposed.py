"""Every list gives the clean file's result with its accents decomposed, or with numbered rows that were left empty."""

import unicodedata

import pytest

import staticlookup
from staticlookup import InputError
from staticlookup._files.norms import read_norms
from staticlookup._files.pairs import Pairs, read_named_words, read_word_pairs
from staticlookup._files.word_lists import read_word_list
from staticlookup._sources.vector_files.reading import read_vectors
from staticlookup.evaluate import evaluate
from staticlookup.evaluate._tasks.own_files import read_own_file
from staticlookup_builder.pipeline.inputs import read_glossary, read_word_counts

PAIRS = "id,word1,word2,score\n1,café,thé,8\n2,niño,한국,2\n3,cat,café,5\n"
NORMS = "id,word,size,speed\n1,café,1,2\n2,niño,3,4\n3,한국,5,6\n"
LISTS = {
    "rated pairs": (PAIRS, lambda path: Pairs.read(path).word_pairs),
    "pairs with no header": (PAIRS.partition("\n")[2], lambda path: read_own_file(path).word_pairs),
    "named words": (PAIRS, read_named_words),
    "a dictionary": ("id,word1,word2\n1,café,coffee\n2,niño,boy\n3,thé,tea\n", read_word_pairs),
    "analogies": ("id,a,b,c,d\n1,niño,niña,roi,reine\n2,thé,café,a,b\n", lambda path: read_own_file(path).relations),
    "norms": (NORMS, lambda path: read_norms(path).words),
    "counts": ("id,word,count\n1,café,3\n2,niño,4\n", read_word_counts),
    "a glossary": ("id,word,definition\n1,café,a drink\n2,niño,a boy\n", read_glossary),
    "words": (",word\n0,café\n1,niño\n2,thé\n", read_word_list),
}


def decomposed(text):
    return unicodedata.normalize("NFD", text)


def result(tmp_path, text, read):
    (tmp_path / "a.csv").write_text(text, encoding="utf-8")
    return read(tmp_path / "a.csv")


@pytest.mark.parametrize("kind", LISTS)
def test_decomposed_accents(tmp_path, kind):
    text, read = LISTS[kind]
    assert result(tmp_path, decomposed(text), read) == result(tmp_path, text, read)


def test_decomposed_accents_in_a_lexicon_and_a_heading(tmp_path):
    assert result(tmp_path, decomposed("tea thé té\n"), read_word_pairs) == [("tea", "thé"), ("tea", "té")]
    text = decomposed("a,b,qualité,n\ncat,dog,1,2\nsun,tea,3,4\n")
    pairs = result(tmp_path, text, lambda path: Pairs.read(path, columns=["a", "b", "qualité"]))
    assert pairs.ratings.tolist() == [1, 3]


def test_decomposed_pairs_are_scored(tmp_path):
    (tmp_path / "v.txt").write_text("café 1 0\nthé 1 1\nniño 0 1\n한국 2 1\ncat 1 3\n", encoding="utf-8")
    table = staticlookup.load(tmp_path / "v.txt")
    assert result(tmp_path, decomposed(PAIRS), lambda path: evaluate(table, path)).results[0].covered == 3
    text = decomposed("café\tthé\t8\nniño\t한국\t2\ncat\tcafé\t5\n")
    assert result(tmp_path, text, table.evaluate_word_pairs)[2] == 0


@pytest.mark.parametrize(
    "unfilled", ["203,,,\n", "203\n", "4,NA,NA,NA\n", "".join(f"{n},,,\n" for n in range(4, 400))], ids=len
)
@pytest.mark.parametrize("kind", [*LISTS, "vectors"])
def test_rows_that_hold_only_their_number(tmp_path, kind, unfilled):
    text, read = LISTS.get(kind, (NORMS, lambda path: read_vectors(path).keys))
    if kind == "words":
        unfilled = unfilled.replace("NA", "")
    assert result(tmp_path, text + unfilled, read) == result(tmp_path, text, read)


@pytest.mark.parametrize("text", ["cat,1,2\ndog,3,4\n203,,\n", "201,1,2\n202,3,4\n203,,\n"])
def test_a_numeral_that_lacks_its_values_is_no_row_number(tmp_path, text):
    with pytest.raises(InputError, match="line 3"):
        result(tmp_path, text, read_vectors)


def test_a_relation_is_one_however_it_is_typed(tmp_path):
    text = f"relation,a,b,c,d\nmarié,w,x,y,z\n{decomposed('Marié')},p,q,r,s\n"
    assert result(tmp_path, text, read_own_file).relations == {"marié": [[*"wxyz"], [*"pqrs"]]}


def test_analogies_that_lack_a_column_are_refused(tmp_path):
    with pytest.raises(InputError, match=r"could each hold the words|which four columns"):
        result(tmp_path, "relation,b,c,d\nfamily,girl,king,queen\nfamily,woman,uncle,aunt\n", read_own_file)
