import numpy as np
import pandas as pd
import pyreadstat
import pytest
from scipy.stats import spearmanr

import staticlookup
from staticlookup import InputError
from staticlookup.evaluate import evaluate
from tests.tables import Part

ROWS = [("cat", "dog", 8), ("car", "truck", 9), ("sun", "moon", 6), ("café", "tiger", 1), ("king", "soup", 2)]
CONDITIONS = ["related"] * 3 + ["unrelated"] * 2
ANALOGIES = "athens greece paris france\nberlin germany rome italy\n"


def lines(form, header=""):
    rows = enumerate(zip(ROWS, CONDITIONS, strict=True))
    return header + "".join(form.format(*row, i=i, n=i + 1, condition=each) + "\n" for i, (row, each) in rows)


@pytest.fixture(scope="module")
def table(make_table):
    """Its cosines are in the order of the ratings, but for the last two: Spearman's correlation is 0.9."""
    words = {}
    for axis, ((first, second, _), cosine) in enumerate(zip(ROWS, [0.8, 0.9, 0.6, 0.2, 0.1], strict=True)):
        words[first], words[second] = (
            np.eye(12)[axis],
            cosine * np.eye(12)[axis] + (1 - cosine**2) ** 0.5 * np.eye(12)[5],
        )
    for axis, (city, country) in enumerate(np.reshape(ANALOGIES.split(), (4, 2)).tolist(), 6):
        words[city], words[country] = np.eye(12)[axis] + np.eye(12)[10], np.eye(12)[axis] + np.eye(12)[11]
    rows = np.array([words[word] for word in ("cat", "dog", "car", "truck")], np.float32)
    synsets = ["cat.n.01", "dog.n.01", "car.n.01", "truck.n.01"]
    keys = ["cat%1:05:00::", "dog%1:05:00::", "car%1:06:00::", "truck%1:06:00::"]
    return staticlookup.load(
        make_table(words, synsets=Part(synsets, rows), senses=Part(keys, rows, texts={"synset": synsets}))
    )


@pytest.fixture
def score(table, tmp_path):
    def run(content, on=table, **options):
        (tmp_path / "f").write_bytes(content if isinstance(content, bytes) else content.encode())
        return evaluate(on, tmp_path / "f", **options).results[0]

    return run


def is_right(result):
    return (result.score, result.covered, result.total) == (pytest.approx(0.9), 5, 5)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (lines("{condition},{},{},{}", "condition,cue,target,relatedness\n"), "2 ('cue') and column 3 ('target')"),
        (lines("{condition},{},{},{}", "Bedingung,links,rechts,Wert\n"), "2 ('links') and column 3 ('rechts')"),
        (lines("{condition},{},{},{}"), "2 ('cat', ...) and column 3 ('dog', ...)"),
        (lines("s0{n},{0}.jpg,{0},{1},{2}"), "3 ('cat', ...) and column 4"),
        (lines("{1}s,{0},{1},{2}", "plural,Wort A,Wort B,Wert\n"), "2 ('Wort A') and column 3"),
        (lines("{i},{},{},{}", ",0,1,2\n"), "2 ('cat', ...) and column 3"),
        (lines("{},{},{},{n}", "a,b,c,id\n"), "1 ('a') and column 2"),
        (lines("{n},{i},{},{},{}", "item1,item2,left,right,score\n"), "3 ('left') and column 4"),
        (lines('"{n}","{}","{}",{}', '"","V1","V2","V3"\n'), "2 ('cat', ...) and column 3"),  # R's write.csv
        (lines('"{n}" "{}" "{}" {}', '"word1" "word2" "score"\n'), "2 ('word1') and column 3"),  # write.table
        (lines('"{n}"\t"{}"\t"{}"\t{}', '"a"\t"b"\t"c"\n'), "2 ('a') and column 3"),
        (lines("{n};{};{};{},00; ", "\ufeffid;word1;word2;rating;rt\r\n"), "2 ('word1') and column 3"),  # SPSS
    ],
)
def test_chosen_columns_are_the_right_ones_and_are_named(score, text, words):
    result = score(text)
    assert is_right(result)
    assert any(f"took the words from column {words}" in note for note in result.notes)


@pytest.mark.parametrize("header", ["0,1,2\n", "V1,V2,V3\n", "VAR00001,VAR00002,VAR00003\n"])
def test_a_made_up_header_is_no_pair(score, header):
    assert is_right(score(lines("{},{},{}", header)))


@pytest.mark.parametrize("last", ["Total,,26", "Mean,,5.2"])
def test_a_row_of_totals_is_left_out(score, last):
    assert is_right(result := score(lines("{},{},{}") + last))
    assert result.notes == ("line 6 was read as a row of totals, and left out",)
    assert score(lines("{},{},{}") + "total,sum,9").total == 6


def test_ratings_in_words_are_not_taken_for_analogies(score):
    with pytest.raises(InputError, match="line 2: expected a score in column 4, found 'high'"):
        score(lines("{condition},{},{},high", "condition,cue,target,relatedness\n"))


def test_a_plain_file_gets_no_note(score):
    assert score(lines("{},{},{}")).notes == score(lines("{},{},{}", "word1,word2,score\n")).notes == ()


def test_columns_that_cannot_be_told_apart_are_refused_until_they_are_named(score):
    text = lines("{1}s,{0},{1},{2},{n}5", "x,y,z,mean rating,rt\n")
    with pytest.raises(InputError, match=r"column 1 \('x'\), .* could each hold the words.*--columns"):
        score(text)
    assert is_right(score(text, columns="y,z,Mean Rating"))
    assert is_right(score(text, columns=[2, 3, 4]))
    for columns, message in (("2,3", "three columns"), ("2,2,4", "different"), ("y,z,age", "no column headed 'age'")):
        with pytest.raises(InputError, match=message):
            score(text, columns=columns)


def test_excels_encodings_are_read(score):
    assert is_right(score(lines("{}\t{}\t{}").encode("utf-16")))
    assert is_right(score(lines("{},{},{}").encode("mac-roman"), encoding="mac-roman"))


@pytest.mark.parametrize("names", [None, ["cue", "target", "rating"]])
@pytest.mark.parametrize("index", [True, False])
@pytest.mark.parametrize(("write", "name"), [("to_csv", "a.csv"), ("to_excel", "a.xlsx"), ("to_parquet", "a.parquet")])
def test_whatever_pandas_writes_is_read(table, tmp_path, write, name, index, names):
    getattr(pd.DataFrame(ROWS, columns=names).sample(frac=1, random_state=0), write)(tmp_path / name, index=index)
    assert is_right(evaluate(table, tmp_path / name).results[0])


def test_an_spss_file_is_named(table, tmp_path):
    pyreadstat.write_sav(pd.DataFrame(ROWS, columns=["a", "b", "c"]), tmp_path / "a.sav")
    with pytest.raises(InputError, match=r"a\.sav is an SPSS data file; in SPSS, choose"):
        evaluate(table, tmp_path / "a.sav")


@pytest.mark.parametrize("mark", ["{}-n", "{}_NOUN", "{}.n", "{}/NN", "/c/en/{}"])
def test_marks_are_dropped_unless_the_table_has_them(score, table, make_table, mark):
    text = lines(f"{mark} {mark} {{}}")
    assert is_right(plain := score(text)) and f"{mark.format('cat')!r} is 'cat'" in plain.notes[0]
    marked = make_table({mark.format(word): table[word] for word in table})
    assert is_right(same := score(text, marked)) and not same.notes
    assert "--strip-marks" in score(lines("{},{},{}"), marked).notes[-1]


@pytest.mark.parametrize(
    "text",
    [
        ": capitals\n" + ANALOGIES.title(),
        "My test\n\n: capitals\n" + ANALOGIES.replace("\n", "\r\n: more\r\n", 1),
        ANALOGIES,
        "D,C,note,A,B\nfrance,paris,easy,athens,greece\nitaly,rome,hard,berlin,germany\n",
        "0,1,2,3\n" + ANALOGIES.replace(" ", ","),
        ",category,word1,word2,word3,target\n0,a,athens,greece,paris,france\n1,b,berlin,germany,rome,italy\n",
    ],
)
def test_four_words_to_a_row_are_analogies(score, text):
    result = score(text)
    assert (result.metric, result.score, result.covered, result.total) == ("3CosAdd accuracy", 1, 2, 2)
    assert "athens is to greece as paris is to france" in result.notes[0].lower()


def test_analogies_can_be_wrong_long_or_in_other_columns(score, monkeypatch):
    assert score(ANALOGIES + "athens greece rome france\nathens greece paris zzz\n").score == pytest.approx(2 / 3)
    assert score("france paris athens greece\n", columns="3,4,2,1").score == 1
    with pytest.raises(InputError, match="line 4: expected a word in column 4"):
        score(": a\n" + ANALOGIES + "athens greece paris\n")
    with pytest.raises(InputError, match="line 4: expected four words"):
        score(": a\n" + ANALOGIES + "athens greece new york usa\n")
    monkeypatch.setattr("staticlookup.evaluate._tasks.own_files._QUESTIONS_TO_A_PART", 4)
    assert score(ANALOGIES * 5).covered == 10


SYNSETS = "cat.n.01,dog.n.01,8\ncar.n.01,truck.n.01,9\ncar.n.01,dog.n.01,1\n"
SENSES = "cat%1:05:00::,dog%1:05:00::,8\ncar%1:06:00::,truck%1:06:00::,9\ncar%1:06:00::,dog%1:05:00::,1\n"


@pytest.mark.parametrize(
    ("text", "option", "level"),
    [
        (SYNSETS, "synset", "synset"),
        (SYNSETS, None, "synset"),
        (SENSES, "sense", "sense"),
        (SENSES, None, "sense"),
        (SENSES, "synset", "synset"),
        (SYNSETS.replace("dog.n.01", "dog"), None, "mixed"),
    ],
)
def test_senses_and_synsets_are_scored_by_their_own_rows(score, text, option, level):
    result = score(text, level=option)
    assert (result.score, result.covered, result.level) == (pytest.approx(1), 3, level)


def test_an_option_that_has_no_effect_gets_a_note(score, table, small_table):
    assert "--level synset has no effect" in score(lines("{},{},{}"), level="synset").notes[0]
    assert score(lines("{},{},{}"), spectrum=2).notes == ("--spectrum has no effect on the tasks that were run",)
    assert "--encoding has no effect" in evaluate(table, "geometry", encoding="gbk", level="word").results[0].notes[-1]
    assert "the table has no such level" in score(SYNSETS, small_table).notes[0]


def test_all_pairs_of_some_objects_are_resampled_by_object(score, make_table):
    random = np.random.default_rng(0)
    sizes, tastes = random.normal(size=(2, 20))
    rows = np.column_stack([np.exp(sizes), np.eye(20)])
    first, second = np.triu_indices(20, 1)
    ratings = (sizes + 2 * tastes)[first] + (sizes + 2 * tastes)[second]
    on = staticlookup.load(make_table({f"w{i}": row for i, row in enumerate(rows)}))
    result = score("".join(f"w{a},w{b},{each}\n" for a, b, each in zip(first, second, ratings, strict=True)), on)
    cosines = on.similarity_matrix(list(on))[first, second]
    by_pairs = [spearmanr(cosines[drawn], ratings[drawn]).statistic for drawn in random.integers(190, size=(200, 190))]
    assert result.high - result.low > 2 * np.ptp(np.percentile(by_pairs, [2.5, 97.5]))
    assert "the interval resamples words" in result.notes[0]


def test_a_result_carries_what_it_takes_to_repeat_it(score, table):
    result = score(lines("{},{},{}"), unknown="zero", columns="1,2,3")
    assert (result.version, result.digest) == (staticlookup.__version__, table.digest)
    assert score(lines("{},{},{}"), **result.settings) == result
    assert result.settings["unknown"] == "zero"
