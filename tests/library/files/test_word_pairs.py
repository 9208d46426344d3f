import pytest
from hypothesis import given
from hypothesis import strategies as st

from staticlookup._files.pairs import Pairs, read_named_words, read_word_pairs
from staticlookup_builder.pipeline.inputs import read_word_counts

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
    assert set(read_named_words(path)) == {word for pair in PAIRS for word in pair}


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
    assert read_named_words(tmp_path / "words.csv") == ["cat", "ice cream"]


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
