import pytest

from staticlookup import InputError
from staticlookup._files import pairs as rated_pairs
from staticlookup._files.pairs import Pairs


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
