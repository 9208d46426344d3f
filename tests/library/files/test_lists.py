"""Lists of words and of pairs, as people save them and damaged."""

import unicodedata

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import staticlookup
from staticlookup import InputError
from staticlookup._files import pairs as rated_pairs
from staticlookup._files.norms import Norms
from staticlookup._files.pairs import Pairs, read_word_pairs
from staticlookup._files.word_lists import read_glossary, read_word_list
from staticlookup.evaluate import evaluate
from staticlookup.evaluate._tasks.own_files import read_own_file
from staticlookup_builder.pipeline.inputs import read_word_counts


@pytest.mark.parametrize(
    "text",
    [
        "café\nice cream\nHTML5",
        "\ufeffcafé\r\n\r\n ice  cream \r\nHTML5\r\ncafé\r\n",
        '"cafe\u0301",,\n,,\n"ice\u00a0cream",,\nHTML5,,\n',
        "1. café\n2. ice cream\n3) HTML5",
        "- café\n- ice cream\n• HTML5\n* café",
        "café\t\rice cream;\rHTML5",
        "sep=;\r\ncafé;\r\nice cream;\r\nHTML5;\r\n",
        pytest.param(f"# Exported, {'long ' * 500}\ncafé\nice cream\n# more\nHTML5", id="comments"),
    ],
)
def test_lists_as_people_save_them(tmp_path, text):
    (tmp_path / "words.txt").write_bytes(text.encode())
    assert read_word_list(tmp_path / "words.txt", note=pytest.fail) == ["café", "ice cream", "HTML5"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"\n \n", "is empty"),
        (b"cat\ncaf\x81", "not UTF-8"),
        (b"word count\ncat 12\ndog 7", "line 2.*a number, such as a count"),
        (b"cat, dog, mouse", "line 1.*several columns"),
        (b"cat | n\ndog | n", "line 1.*several columns"),
        (b"cat\t12", "line 1.*several columns"),
        (b"word,count\ncat,12\ndog,7", "line 1.*several columns"),
        (b"My terms\n\ncat;12\ndog;7", "line 3.*several columns"),
        (b'"cat","n"\n"dog","n"', "line 1.*several columns"),
        (b"cat\n" + b"x" * 100_000, "line 2.*over 200 characters"),
    ],
    ids=lambda value: repr(value[:20]),
)
def test_bad_lists_name_the_line(tmp_path, content, message):
    (tmp_path / "words.txt").write_bytes(content)
    with pytest.raises(InputError, match=message):
        read_word_list(tmp_path / "words.txt")


def test_a_comma_may_belong_to_a_phrase(tmp_path):
    (tmp_path / "words.txt").write_text("Washington, D.C.\n1,000\ncat")
    assert read_word_list(tmp_path / "words.txt") == ["Washington, D.C.", "1,000", "cat"]


def test_quotation_marks_let_every_phrase_hold_a_comma(tmp_path):
    (tmp_path / "words.txt").write_text('"2,4-D"\n"1,3-butadiene"')
    assert read_word_list(tmp_path / "words.txt") == ["2,4-D", "1,3-butadiene"]


def test_a_first_word_that_may_be_a_header_is_kept_with_a_note(tmp_path):
    (tmp_path / "words.txt").write_text("Word\ncat")
    notes = []
    assert read_word_list(tmp_path / "words.txt", notes.append) == ["Word", "cat"]
    assert "line 1: 'Word' is taken as a word; remove it if it is a header" in notes[0]


@pytest.mark.parametrize(
    ("text", "words"),
    [("route 66", ["route 66"]), ('"route 66"\n"area 51"', ["route 66", "area 51"]), ("a 1\nb", ["a 1", "b"])],
)
def test_a_number_may_belong_to_a_phrase(tmp_path, text, words):
    (tmp_path / "words.txt").write_text(text)
    assert read_word_list(tmp_path / "words.txt") == words


@pytest.mark.parametrize("index", [True, False])
@pytest.mark.parametrize(("write", "name"), [("to_csv", "a.csv"), ("to_excel", "a.xlsx"), ("to_parquet", "a.parquet")])
def test_a_list_that_pandas_saved_is_read(tmp_path, write, name, index):
    getattr(pd.DataFrame(["café", "Washington, D.C.", "cat"]), write)(tmp_path / name, index=index)
    assert read_word_list(tmp_path / name) == ["café", "Washington, D.C.", "cat"]


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "pairs.csv").write_bytes(text.encode())
        return Pairs.read(tmp_path / "pairs.csv")

    return read


@pytest.mark.parametrize(
    "text",
    [
        "cat,dog,7.5\nice cream,tea,2\n",
        "\ufeffWord 1\tWord 2\tHuman (mean)\r\ncat\tdog\t7.5\r\nice cream\ttea\t2\r\n",
        "Wort A;Wort B;Wert\ncat;dog;7,5\nice cream;tea;2\n",
        'cat,dog,"7,5"\nice cream,tea,2\n',
        "cat,dog,7.5\nice\u00a0cream,tea,2\n",
        "My ratings\n\ncat,dog,7.5\nice cream,tea,2\n",
        "Pilot study, 2024\ncat,dog,7.5\nice cream,tea,2\n",
        "Ratings, pilot, 2024\nWORD1,WORD2,SCORE\ncat,dog,7.5\nice cream,tea,2\n",
        "Study one;;\n;;\nleft;right;mean\ncat;dog;7,5\n;;\nice cream;tea;2,0\n",
        "score,word2,word1\n7.5,dog,cat\n2,tea,ice cream\n",
        ",word1,word2,score\n0,cat,dog,7.5\n1,ice cream,tea,2\n",
        "1,cat,dog,7.5\n2,ice cream,tea,2\n",
        "cat\tdog\tN\t7.5\tpets\nice cream\ttea\tN\t2\n",
        "word1,word2,sd,similarity\ncat,dog,0.1,7.5\nice cream,tea,0.3,2\n",
        'Word 1 Word 2 Score\ncat dog 7.5\n"ice cream" tea 2\n',
        "# a comment\n# Word 1\tWord 2\tScore\ncat\tdog\t7.5\nice cream\ttea\t2e0\n",
    ],
)
def test_files_as_people_save_them_give_the_clean_pairs(read, text):
    pairs = read(text)
    assert (pairs.first, pairs.second, pairs.ratings.tolist()) == (["cat", "ice cream"], ["dog", "tea"], [7.5, 2])


@pytest.mark.parametrize("first", ["first,second,5", "word,score,5", "1,2,5", "#tag,null,5"])
def test_a_first_pair_that_looks_like_something_else_is_kept(read, first):
    assert read(f"{first}\ncat,dog,1\nbus,car,2\n").ratings.tolist() == [5, 1, 2]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,b,1\nc,d,n/a\ne,f,2\n", "line 2: expected a score in column 3, found 'n/a'"),
        ("a,b,n/a\nc,d,1\ne,f,2\n", "line 1: expected a score in column 3, found 'n/a'"),
        ("a,b,#DIV/0!\nc,d,1\ne,f,2\n", "line 1: expected a score"),
        ("a,b,\nc,d,1\ne,f,2\n", "line 1: expected a score in column 3, found nothing"),
        ("x,y,z\na,b,high\nc,d,1\ne,f,2\n", "line 2: expected a score"),
        ("a,b,1\nc,,2\ne,f,3\n", "line 2: expected a word in column 2"),
        ("a,b\nc,d\n", "line 1: expected a"),
        ("a,b,7,5\nc,d,2,25\n", "columns 3 and 4 both hold numbers.*decimal comma"),
        ("a,b,7\nc,d,2,25\ne,f,1\n", "line 2: expected 3 cells, found 4"),
        ("word1,word2,score\na,b,7,5\nc,d,2,25\n", "line 2: expected 3 cells, found 4"),
        ("a b 1\nice cream tea 2\nc d 3\n", "line 2: expected 3 cells, found 4"),
        ("a b 1\nc d 2\ne f 3\ng;h;4\n", "line 4: expected a word in column 2"),
        ("a;b;7,5\nc;d;1.250\n", "line 2: '1.250' is ambiguous"),
        ("word1,word2,score\n", "a header but no pairs"),
    ],
)
def test_a_doubtful_file_gets_a_message(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_rows_that_were_passed_over_are_named(read):
    assert read("Pilot\nant,bee,high\ncat,dog,1\nbus,car,2\n").notes == (
        "line 1 was read as a title: 'Pilot'",
        "line 2 was read as the header: 'ant bee high'",
    )


def test_too_many_pairs_are_refused(read, monkeypatch):
    monkeypatch.setattr(rated_pairs, "MAX_PAIRS", 1)
    with pytest.raises(InputError, match="has 2 pairs; the limit is 1"):
        read("a,b,1\nc,d,2\n")


def test_shared_pairs_are_dropped_in_either_order_and_any_case(read):
    assert read("cat,dog,1\ncat,bus,2\n").without(read("Dog,cat,9\n")).second == ["bus"]


PAIRS = [("car", "automobile"), ("cat", "dog"), ("sun", "moon")]


@pytest.mark.parametrize(
    "text",
    [
        "dog\tanimal\nleft\tright\n",
        "dog animal\n\nleft right",
        "\ufeffMy pairs\r\nWord 1;Word 2;Note\r\ndog;animal;pet\r\n;;\r\nleft;right;\r\n",
        "Hypernym,Hyponym\nanimal,dog\nright,left\n",
        "dog,animal,0.9\nleft,right,0.1\n",
    ],
)
def test_pair_files_are_read_as_people_save_them(text, tmp_path):
    (tmp_path / "p").write_bytes(text.encode())
    assert read_word_pairs(tmp_path / "p") == [("dog", "animal"), ("left", "right")]


def test_a_lexicon_pairs_the_first_word_of_a_line_with_the_rest(tmp_path):
    (tmp_path / "p").write_text("big large huge\nalone\nfast quick\n")
    assert read_word_pairs(tmp_path / "p") == [("big", "large"), ("big", "huge"), ("fast", "quick")]


@given(st.permutations(["id", "item1", "score"]), st.sampled_from(",;\t"), st.booleans(), st.booleans(), st.booleans())
def test_the_pairs_are_those_that_eval_scores(tmp_path_factory, order, separator, header, title, remarks):
    names = [name for name in order if header or name != "id" or order[0] == "id" != order[1] != "score"]
    names.insert(names.index("item1") + 1, "item2")
    names += ["remark"] if remarks else []
    rows = [{"id": i, "item1": a, "item2": b, "score": 9.5 - i, "remark": "ok"} for i, (a, b) in enumerate(PAIRS)]
    lines = ["Study one"] if title else []
    lines += [separator.join(names)] if header else []
    lines += [separator.join(str(row[name]) for name in names) for row in rows]
    path = tmp_path_factory.mktemp("pairs") / "pairs.csv"
    path.write_text("\n".join(lines))
    assert read_word_pairs(path) == Pairs.read(path).word_pairs == PAIRS
    assert set(Pairs.read_named_words(path)) == {word for pair in PAIRS for word in pair}


@pytest.mark.parametrize(
    "text",
    [
        "1,car,automobile\n2,cat,dog\n3,sun,moon",
        "1,car,automobile,9\n2,cat,dog,n/a\n3,sun,moon,6",
        "1,car,automobile,9,0.5\n2,cat,dog,7,0.1\n3,sun,moon,6,0.2",
        "id,item1,item2\n1,car,automobile\n2,cat,dog\n3,sun,moon",
    ],
)
def test_a_row_number_is_never_taken_for_a_word(tmp_path, text):
    (tmp_path / "pairs.csv").write_text(text)
    assert read_word_pairs(tmp_path / "pairs.csv") == PAIRS


def test_headings_that_order_a_pair_hold_beside_scores(tmp_path):
    (tmp_path / "pairs.csv").write_text("hypernym,hyponym,score\nanimal,dog,9")
    assert read_word_pairs(tmp_path / "pairs.csv") == [("dog", "animal")]


def test_a_list_of_words_names_those_of_its_first_column(tmp_path):
    (tmp_path / "words.csv").write_text("cat,12\nice cream,7\n")
    assert Pairs.read_named_words(tmp_path / "words.csv") == ["cat", "ice cream"]


@pytest.mark.parametrize("header", ["0,1\n", ",0,1\n", '"","V1","V2"\n', "nr,links,rechts\n"])
def test_a_made_up_header_is_no_pair(tmp_path, caplog, header):
    numbers = [f"{i}," if header.count(",") == 2 else "" for i in range(3)]
    (tmp_path / "p").write_text(header + "".join(f"{i}{a},{b}\n" for i, (a, b) in zip(numbers, PAIRS, strict=True)))
    assert read_word_pairs(tmp_path / "p") == PAIRS
    assert "line 1 was read as the header" in caplog.text


@pytest.mark.parametrize(
    "text",
    [
        "0,1\ncat,3\ndog,2",
        "count,word,pos\n3,cat,n\n2,dog,n",
        ",0,1\n0,cat,3\n1,dog,2",
        ",word,count\n5,cat,3\n2,dog,2",
    ],
)
def test_counts_that_pandas_saved_are_read(tmp_path, text):
    (tmp_path / "p").write_text(text)
    assert read_word_counts(tmp_path / "p") == {"cat": 3, "dog": 2}


@pytest.mark.parametrize("labels", [["n", "n", "v", "n"], ["checked", "", "checked", ""]])
def test_a_column_of_labels_gives_no_pairs(tmp_path, labels):
    pairs = [*PAIRS, ("tea", "coffee")]
    (tmp_path / "p").write_text("".join(f"{a},{b},{each}\n" for (a, b), each in zip(pairs, labels, strict=True)))
    assert read_word_pairs(tmp_path / "p") == pairs


ACCENTED_PAIRS = "id,word1,word2,score\n1,café,thé,8\n2,niño,한국,2\n3,cat,café,5\n"
NORMS = "id,word,size,speed\n1,café,1,2\n2,niño,3,4\n3,한국,5,6\n"
LISTS = {
    "rated pairs": (ACCENTED_PAIRS, lambda path: Pairs.read(path).word_pairs),
    "pairs with no header": (ACCENTED_PAIRS.partition("\n")[2], lambda path: read_own_file(path).word_pairs),
    "named words": (ACCENTED_PAIRS, Pairs.read_named_words),
    "a dictionary": ("id,word1,word2\n1,café,coffee\n2,niño,boy\n3,thé,tea\n", read_word_pairs),
    "analogies": ("id,a,b,c,d\n1,niño,niña,roi,reine\n2,thé,café,a,b\n", lambda path: read_own_file(path).relations),
    "norms": (NORMS, lambda path: Norms.read(path).words),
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
    assert result(tmp_path, decomposed(ACCENTED_PAIRS), lambda path: evaluate(table, path)).results[0].covered == 3
    text = decomposed("café\tthé\t8\nniño\t한국\t2\ncat\tcafé\t5\n")
    assert result(tmp_path, text, table.evaluate_word_pairs)[2] == 0


@pytest.mark.parametrize(
    "unfilled", ["203,,,\n", "203\n", "4,NA,NA,NA\n", "".join(f"{n},,,\n" for n in range(4, 400))], ids=len
)
@pytest.mark.parametrize("kind", [*LISTS, "vectors"])
def test_rows_that_hold_only_their_number(tmp_path, kind, unfilled):
    text, read = LISTS.get(kind, (NORMS, lambda path: list(staticlookup.load(path))))
    if kind == "words":
        unfilled = unfilled.replace("NA", "")
    assert result(tmp_path, text + unfilled, read) == result(tmp_path, text, read)


@pytest.mark.parametrize("text", ["cat,1,2\ndog,3,4\n203,,\n", "201,1,2\n202,3,4\n203,,\n"])
def test_a_numeral_that_lacks_its_values_is_no_row_number(tmp_path, text):
    with pytest.raises(InputError, match="line 3"):
        result(tmp_path, text, staticlookup.load)


def test_a_relation_is_one_however_it_is_typed(tmp_path):
    text = f"relation,a,b,c,d\nmarié,w,x,y,z\n{decomposed('Marié')},p,q,r,s\n"
    assert result(tmp_path, text, read_own_file).relations == {"marié": [[*"wxyz"], [*"pqrs"]]}


def test_analogies_that_lack_a_column_are_refused(tmp_path):
    with pytest.raises(InputError, match=r"could each hold the words|which four columns"):
        result(tmp_path, "relation,b,c,d\nfamily,girl,king,queen\nfamily,woman,uncle,aunt\n", read_own_file)


@pytest.mark.parametrize(
    ("text", "columns"),
    [
        ("word,onset,offset\ncat,1,5\ndog,2,3\nsun,3,9\n", ""),
        ("word,rank,sense\ncat,1,5\ndog,2,3\nsun,3,9\n", ""),
        ("trial,word,a,b,nr\n4,cat,1,5,7\n4,dog,2,3,7\n6,sun,3,9,7\n", ""),
        ("concept,0,1\ncat,1,5\ndog,2,3\nsun,3,9\n", ""),
        ("2024 norms\ncat 1 5\ndog 2 3\nsun 3 9\n", ""),
        ("a b c\ncat 8 1 5\ndog 8 2 3\nsun 7 3 9\n", "1,b,c"),
    ],
)
def test_the_dimensions_of_norms(tmp_path, text, columns):
    norms = result(tmp_path, text, lambda path: Norms.read(path, columns=columns, as_vectors=True))
    assert (norms.words, norms.values.tolist()) == (["cat", "dog", "sun"], [[1, 5], [2, 3], [3, 9]])


@pytest.mark.parametrize(
    ("text", "columns", "values"),
    [
        ("word,block,trial\ncat,0.5,7\ndog,2,3\n", "", [[0.5], [2]]),
        ("name,1,2,1\ndog,2,3,1\n", "", [[1, 2, 1], [2, 3, 1]]),
        ("size speed\ncat 1 5\ndog 2 3\n", "1,speed", [[5], [3]]),
        ("Wort,size\ncat,1,checked\ndog,2\n", "Wort,size", [[1], [2]]),
    ],
)
def test_the_columns_of_norms_to_predict(tmp_path, text, columns, values):
    assert result(tmp_path, text, lambda path: Norms.read(path, columns=columns)).values.tolist() == values
