"""The same matrix, as each program writes it, gives the same score."""

import csv
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat
from scipy.spatial.distance import squareform

from staticlookup import InputError
from staticlookup.analysis import File, rsa

pytestmark = pytest.mark.usefixtures("in_folder")


def write(text, name="m.csv", encoding="utf-8"):
    Path(name).write_bytes(text.encode(encoding))


def lower(frame, diagonal=0):
    return frame.where(np.tri(len(frame), k=diagonal, dtype=bool))


def cells(frame):
    return np.array(frame.index, dtype=object)


def long(frame, name="distance"):
    return pd.DataFrame([(a, b, frame.loc[a, b]) for a, b in combinations(frame, 2)], columns=["left", "right", name])


def spss_proximities(frame):
    numbered = [f"{i}:{word}" for i, word in enumerate(frame, 1)]
    body = frame.set_axis(numbered).set_axis(numbered, axis=1).to_csv(sep="\t", float_format="%.9f")
    write(f"Proximity Matrix\nCase\tEuclidean Distance\n{body}This is a dissimilarity matrix\n".replace("\t0.", "\t."))


def spss_matrix_file(frame):
    frame.rename_axis("VARNAME_").reset_index().assign(ROWTYPE_="PROX").set_index("ROWTYPE_").to_csv("m.csv")


LABELLED = {
    "pandas": lambda f: f.to_csv("m.csv"),
    "pandas, no index": lambda f: f.to_csv("m.csv", index=False),
    "pandas, no header": lambda f: f.to_csv("m.csv", header=False),
    "pandas, index reset": lambda f: f.reset_index(names="word").to_csv("m.csv"),
    "pandas, numbered rows": lambda f: f.reset_index(drop=True).to_csv("m.csv"),
    "pandas, numbered columns": lambda f: f.set_axis(range(16), axis=1).to_csv("m.csv"),
    "columns in another order": lambda f: f.iloc[:, ::-1].to_csv("m.csv"),
    "parquet": lambda f: f.to_parquet("m.parquet"),
    "gzip": lambda f: f.to_csv("m.csv.gz"),
    "R write.csv": lambda f: f.to_csv("m.csv", quoting=csv.QUOTE_NONNUMERIC),
    "R write.csv2": lambda f: f.to_csv("m.csv", sep=";", decimal=","),
    "R write.table": lambda f: f.to_csv("m.txt", sep=" ", index_label=False, quoting=csv.QUOTE_NONNUMERIC),
    "R lower.tri": lambda f: lower(f).to_csv("m.csv", na_rep="NA"),
    "Excel": lambda f: f.to_excel("m.xlsx", startrow=2, startcol=1),
    "Excel CSV": lambda f: write("\ufeffMy study;;\r\n\r\n" + f.to_csv(sep=";", decimal=",", lineterminator="\r\n")),
    "Excel Unicode text": lambda f: write(f.to_csv(sep="\t"), "m.txt", "utf-16"),
    "upper triangle": lambda f: lower(f).T.to_csv("m.csv"),
    "triangle of zeros": lambda f: lower(f).fillna(0).to_csv("m.csv"),
    "triangle, no header": lambda f: lower(f).to_csv("m.csv", header=False),
    "SPSS proximities": spss_proximities,
    "SPSS matrix file": spss_matrix_file,
    "MATLAB writetable": lambda f: f.to_csv("m.csv", index_label="Row"),
    "MATLAB save": lambda f: savemat("m.mat", {"rdm": f.to_numpy(), "names": cells(f), "n": 16}),
    "MATLAB char array": lambda f: savemat("m.mat", {"rdm": f.to_numpy(), "names": list(f)}, do_compression=True),
    "MATLAB structure": lambda f: savemat("m.mat", {"study": {"rdm": f.to_numpy(), "names": cells(f)}}),
    "npz": lambda f: np.savez("m.npz", rdm=f.to_numpy(), words=list(f)),
    "pairs in mixed case": lambda f: long(f).replace({"right": {"cat": "Cat"}}).to_csv("m.csv"),
    "list of pairs": lambda f: long(f).sample(frac=1, random_state=0).to_csv("m.csv"),
}
NO_DIAGONAL = {
    "lower": lambda f: lower(f, -1).to_csv("m.csv"),
    "upper": lambda f: lower(f, -1).T.to_csv("m.csv"),
    "lower, no header": lambda f: lower(f, -1).to_csv("m.csv", header=False),
    "as R prints dist": lambda f: lower(f, -1).iloc[1:, :-1].to_csv("m.csv"),
    "pairs, no header": lambda f: long(f).to_csv("m.csv", index=False, header=False),
    "pairs with times": lambda f: long(f, "rating").assign(rt=900).to_csv("m.csv", index=False),
    "npy": lambda f: np.save("m.npy", squareform(f)),
    "pdist": lambda f: savemat("m.mat", {"d": squareform(f)}),
    "a column": lambda f: np.savetxt("m.txt", squareform(f)),
    "a row": lambda f: np.savetxt("m.csv", squareform(f)[None], delimiter=","),
    "a Series": lambda f: pd.Series(squareform(f)).to_csv("m.csv"),
    "a headed column": lambda f: pd.Series(squareform(f), name="d").to_csv("m.csv", index=False),
    "R's vector": lambda f: pd.Series(squareform(f), range(1, 121), name="x").to_csv("m.csv"),
}
UNLABELLED = {
    "npy": lambda f: np.save("m.npy", f.to_numpy()),
    "savetxt": lambda f: np.savetxt("m.txt", f),
    "MATLAB writematrix": lambda f: np.savetxt("m.csv", f, delimiter=","),
    "MATLAB save -ascii": lambda f: np.savetxt("m.txt", f, "%16.7e", ""),
    "pandas": lambda f: pd.DataFrame(f.to_numpy()).to_csv("m.csv"),
    "pandas, no index": lambda f: pd.DataFrame(f.to_numpy()).to_csv("m.csv", index=False),
    "R": lambda f: pd.DataFrame(f.to_numpy(), range(1, 17), [f"V{i}" for i in range(1, 17)]).to_csv("m.csv"),
    "triangle": lambda f: lower(f).to_csv("m.csv", header=False, index=False),
    "pictures": lambda f: f.rename(index="{}.jpg".format, columns="{}.jpg".format).to_csv("m.csv"),
}
PARTICIPANTS = {
    "npy": lambda p, w: np.save("m.npy", p),
    "MATLAB's third axis": lambda p, w: savemat("m.mat", {"rdms": p.transpose(1, 2, 0)}),
    "MATLAB structures": lambda p, w: savemat(
        "m.mat", {"RDMs": np.array([(each, "someone") for each in p], [("RDM", object), ("name", object)])}
    ),
    "a row each": lambda p, w: pd.DataFrame(map(squareform, p), [f"p{i}" for i in range(5)]).to_csv("m.csv"),
    "a column each": lambda p, w: pd.DataFrame({f"p{i}": squareform(m) for i, m in enumerate(p)}).to_csv("m.csv"),
    "stacked": lambda p, w: pd.concat({f"p{i}": pd.DataFrame(m, w, w) for i, m in enumerate(p)}).to_csv("m.csv"),
    "a log": lambda p, w: pd.concat(long(pd.DataFrame(m, w, w)).assign(subject=i) for i, m in enumerate(p)).to_csv(
        "m.csv", index=False
    ),
    "a file each, in its own order": lambda p, w: [
        pd.DataFrame(m, w, w).pipe(lambda f, i=i: f.loc[np.roll(w, i), np.roll(w, i)]).to_csv(f"m{i}.csv")
        for i, m in enumerate(p)
    ],
}


@pytest.fixture
def frame(animals, people):
    return pd.DataFrame(people[0], list(animals), list(animals))


@pytest.fixture
def score(animals):
    def of(matrices=None, stimuli=None, **options):
        files = sorted(Path().glob("m*")) if matrices is None else matrices
        return rsa(files, stimuli, table=animals, permutations=0, **options).scores

    return of


@pytest.mark.parametrize("name", LABELLED)
def test_labelled(name, frame, score):
    LABELLED[name](frame)
    assert score() == pytest.approx(score(frame))


@pytest.mark.parametrize("name", NO_DIAGONAL)
def test_with_no_diagonal_the_kind_must_be_given(name, frame, score):
    NO_DIAGONAL[name](frame)
    assert score(None, list(frame), kind="distance") == pytest.approx(score(frame))
    with pytest.raises(InputError, match="give --kind"):
        score(None, list(frame))


@pytest.mark.parametrize("name", UNLABELLED)
def test_unlabelled(name, frame, score):
    UNLABELLED[name](frame)
    assert score(None, list(frame)) == pytest.approx(score(frame))


@pytest.mark.parametrize("name", PARTICIPANTS)
def test_participants(name, animals, people, score):
    PARTICIPANTS[name](people, words := list(animals))
    assert score(None, words, kind="distance") == pytest.approx(score(people, words))


def test_stimuli_and_controls_are_matched_by_name(frame, people, score):
    control = pd.DataFrame(people[1], frame.index, frame.index)
    expected = score(frame.iloc[:12, :12], controls=control.iloc[:12, :12])
    assert score(frame.iloc[:12, :12], list(frame)[::-1], controls=control.iloc[::-1, ::-1]) == pytest.approx(expected)


def test_a_variable_or_a_column_can_be_named(frame, people, score):
    savemat("m.mat", {"first": people[1], "second": people[0]})
    with pytest.raises(InputError, match=r"'first', 'second'; name one, as in m\.mat:first"):
        score("m.mat", list(frame))
    assert score("m.mat:second", list(frame)) == score(frame)
    long(frame, "slider").assign(rt=900).to_csv("m.csv", index=False)
    with pytest.raises(InputError, match="both hold numbers; choose with --value-column"):
        score("m.csv")
    assert score(File("m.csv", value_columns="slider"), kind="distance") == pytest.approx(score(frame))


def test_a_matrix_that_is_not_symmetric_is_averaged(animals, frame, score):
    skew = np.triu(np.ones((16, 16)), 1) * np.arange(16)
    result = rsa(frame + (skew - skew.T) / 20, table=animals, permutations=0)
    assert result.scores == pytest.approx(score(frame))
    assert "not symmetric" in result.notes[0]


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (
            lambda f: write(f.to_csv().replace("0.0,", "oops,", 1)),
            "line 2: expected a number in column 2, found 'oops'",
        ),
        (lambda f: f.drop("cat").to_csv("m.csv"), "15 rows but 16 columns of values; look at 'cat'"),
        (lambda f: f.rename(index={"cat": "cow"}).to_csv("m.csv"), "line 4: this row's stimulus is not its column's"),
        (lambda f: (f.to_csv("m1.csv"), f.iloc[1:, 1:].to_csv("m2.csv")), "m2.csv lacks the stimulus 'ant'"),
        (lambda f: write("0,5\n0,7\n0,25\n"), "or one with decimal commas"),
        (lambda f: write("cat\ndog\n"), "no values"),
        (lambda f: write(",cat,dog\n"), "no values|no numbers"),
        (lambda f: np.save("m.npy", np.array([{}, {}])), "holds Python objects"),
        (lambda f: write("", "m.npy"), "cannot read m.npy"),
        (lambda f: write("cat,dog", "m.mat"), "cannot read m.mat"),
        (lambda f: write("MATLAB 7.3 MAT-file".ljust(124) + "\0\2IM", "m.mat"), "-v7"),
    ],
)
def test_faults_are_named(frame, score, spoil, message):
    spoil(frame)
    with pytest.raises(InputError, match=message):
        score()


@pytest.mark.parametrize("name", ["pandas", "MATLAB save", "MATLAB char array", "npz", "list of pairs"])
def test_a_damaged_file_gives_a_score_or_an_error_of_ours(name, frame, score):
    LABELLED[name](frame)
    [path] = Path().glob("m*")
    whole, random, refused = path.read_bytes(), np.random.default_rng(0), 0
    # A process is started to read each .mat file.
    for end in random.integers(len(whole), size=5 if path.suffix == ".mat" else 25):
        path.write_bytes(whole[:end])
        try:
            assert -1 <= score()[0] <= 1
        except InputError:
            refused += 1
    assert refused
