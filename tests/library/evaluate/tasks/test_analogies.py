import numpy as np
import pytest

from staticlookup.evaluate import evaluate
from tests.tables import Part, TableData, write_table


def scores(path, table, **options):
    """For each method, its accuracy and how many questions are covered."""
    return [(result.score, result.covered) for result in evaluate(table, path, **options).results]


@pytest.fixture(scope="module")
def world(gensim, make_table, tmp_path_factory):
    """Noisy offsets, among other words and other cases of the same words, so that about half the answers are right."""
    random = np.random.default_rng(0)
    words, lines = {f"other{i}": random.normal(size=12) for i in range(600)}, []
    for relation in "xy":
        offset = random.normal(size=12)
        for i in range(12):
            words[f"{relation}{i}"] = random.normal(size=12)
            words[f"{relation}{i}s"] = words[f"{relation}{i}"] + offset + 0.6 * random.normal(size=12)
        for key in (f"{relation}0", f"{relation}1s"):
            words[key.upper()] = words[key] + 0.3 * random.normal(size=12)
        pairs = [f"{relation}{i} {relation}{i}s" for i in range(13)]
        lines += [f": {relation}", *(f"{first} {second}" for first in pairs for second in pairs if first != second)]
    keys = random.permutation(list(words)).tolist()
    path = tmp_path_factory.mktemp("analogies") / "questions.txt"
    path.write_text("\n".join(lines))
    theirs = gensim.models.KeyedVectors(12)
    theirs.add_vectors(keys, [words[key] for key in keys])
    return make_table({key: words[key] for key in keys}), theirs, path


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr("staticlookup.evaluate._tasks.analogies._BLOCK_ROWS", 100)
    monkeypatch.setattr("staticlookup.evaluate._tasks.analogies._BLOCK_QUESTIONS", 7)


@pytest.mark.parametrize("match", ["exact", "gensim"])
@pytest.mark.parametrize("unknown", ["skip", "zero"])
def test_3cosadd_is_gensims(world, match, unknown):
    folder, theirs, path = world
    expected, _ = theirs.evaluate_word_analogies(
        path, case_insensitive=match == "gensim", dummy4unknown=unknown == "zero"
    )
    assert 0.2 < expected < 0.8
    assert scores(path, folder, match=match, unknown=unknown)[0] == (pytest.approx(expected), 2 * 12 * 11)


@pytest.mark.filterwarnings("ignore:Call to deprecated `init_sims`")  # by gensim itself
def test_3cosmul_is_gensims(world):
    folder, theirs, path = world
    questions = [line.split() for line in path.read_text().splitlines() if line[0] != ":"]
    right = [
        theirs.most_similar_cosmul([b, c], [a], topn=1)[0][0] == answer
        for a, b, c, answer in questions
        if all(word in theirs for word in (a, b, c, answer))
    ]
    assert scores(path, folder, match="exact")[1] == (pytest.approx(np.mean(right)), len(right))


def test_bats_takes_any_of_a_words_answers(make_table, stand_in):
    table = make_table(
        {"cat": [1, 0, 0], "feline": [1, 0, 1], "oak": [0, 1, 0], "plant": [-1, -1, 0], "tree": [0, 1, 1]}
    )
    # The other question needs the example's first answer, which the table lacks.
    results = stand_in(table, "bats", {"L01.txt": "cat\tfeline/\noak\tunheard/plant/tree\n"})
    assert [(result.score, result.covered) for result in results] == [(1, 1), (1, 1)]


def test_equal_rows_answer_nothing(world, make_table):
    _, theirs, path = world
    assert scores(path, make_table(dict.fromkeys(theirs.index_to_key, (1, 2))))[0][0] == 0


def test_a_table_with_none_of_the_words_gets_no_score(world, small_table):
    assert scores(world[2], small_table)[0] == (None, 0)


def test_the_public_sets_are_read_whole(task_data):
    for name, relations, questions in (("google", 14, 19_544), ("bats", 40, 98_000)):
        data = task_data(name)
        assert (len(data), sum(map(len, data.values()))) == (relations, questions)


@pytest.mark.parametrize(("minor", "accuracy"), [(None, 0), ("twin", 1), ("queen", 0)])
def test_only_searchable_words_are_rivals_or_answers(tmp_path, minor, accuracy):
    rows = {"man": [1, 0, 0], "woman": [0, 1, 0], "king": [1, 0, 1], "queen": [0, 1, 1], "twin": [0, 1, 1]}
    flags = np.array([key == minor for key in rows], np.uint8)
    words = Part(list(rows), np.array(list(rows.values()), np.float32), {"minor": flags})
    write_table(tmp_path / "table", TableData({"words": words}))
    (questions := tmp_path / "questions.txt").write_text(": royal\nman woman king queen\n")
    assert scores(questions, tmp_path / "table") == [(accuracy, 1)] * 2
