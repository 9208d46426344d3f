import gzip
import json
import random

import numpy as np
import pytest
from sklearn.metrics import ndcg_score

from staticlookup import InputError
from staticlookup.documents import Index
from staticlookup.evaluate import evaluate

HEADER = "query-id\tcorpus-id\tscore\n"


def records(**texts):
    return "".join(json.dumps({"_id": key, "text": text}) + "\n" for key, text in texts.items())


FILES = {
    "corpus.jsonl": records(a="bus", b="cat"),
    "queries.jsonl": records(p="bus", q="dog", unjudged="car"),
    "qrels/test.tsv": f"{HEADER}p\ta\t1\nq\tb\t2\nq\ta\t0\n",
}


@pytest.fixture
def collection(tmp_path):
    """Writes `FILES` with these changes, in which None leaves a file out."""

    def write(changes=()):
        for name, content in (FILES | dict(changes)).items():
            if content is not None:
                (path := tmp_path / "mine" / name).parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / "mine"

    return write


def test_a_table_s_vectors_are_scored_beside_bm25(small_table, stand_in):
    def smart(*texts):
        return "".join(f".I {number}\n.W\n{text}\n" for number, text in enumerate(texts, 1))

    files = {"documents": smart("bus", "car", "cat"), "queries": smart("dog", ""), "grades": "1 3 2\n2 1 4\n"}
    [result] = stand_in(small_table, "cranfield", files)
    assert (result.metric, result.score, result.covered) == ("nDCG@10", 1, 1)
    assert result.beside == {"BM25": pytest.approx(0.5)}  # no word is shared, so `cat` stays third


def test_the_mode_is_chosen_and_a_query_that_finds_nothing_counts(small_table, collection, command):
    [result] = json.loads(command(collection(), "--table", small_table, "--mode", "keyword", "--json").stdout)
    assert (result["score"], result["covered"], result["scored"], result["notes"]) == (0.5, 1, 2, [])
    assert result["beside"] == {"hybrid": 1, "vector": 1, "recall@10": 0.5}
    assert "choose one of hybrid, vector, keyword" in command(collection(), "--mode", "bm25").stderr


def test_the_score_is_scikit_learn_s_on_the_index_s_ranking(small_table, collection):
    dice, words = random.Random(0), ["cat", "dog", "car", "bus"]
    texts, queries = ({f"n{i}": " ".join(dice.choices(words, k=5)) for i in range(count)} for count in (30, 8))
    gains = np.array([[dice.choice([0, 0, 1, 3]) for _ in texts] for _ in queries])
    rows = "".join(f"n{query}\tn{text}\t{gain}\n" for (query, text), gain in np.ndenumerate(gains))
    folder = collection({"corpus.jsonl": records(**texts), "queries.jsonl": records(**queries), "qrels/test.tsv": rows})
    index, ranks = Index(texts.values(), small_table), np.zeros(gains.shape)
    for row, query in zip(ranks, queries.values(), strict=True):
        row[[hit.index for hit in index.search(query)]] = range(10, 0, -1)
    assert evaluate(small_table, folder).results[0].score == pytest.approx(ndcg_score(gains, ranks, k=10))


@pytest.mark.parametrize(
    "changes",
    [
        {"qrels/test.tsv": None, "qrels.tsv": FILES["qrels/test.tsv"]},
        {"qrels/test.tsv": None, "qrels/dev.txt": "p 0 a 1\nq Q0 b 2\n"},
        {"qrels/train.tsv": f"{HEADER}p\tb\t1\n"},
        {"qrels/test.tsv": "\ufeffJudged in May\r\nScore;Doc ID;Query ID\r\n1,0;a;p\r\n\r\n2;b;q\r\n"},
        {"qrels/test.tsv": "query-id,corpus-id\np,a\nq,b\n"},
        {"corpus.jsonl": None, "Corpus.jsonl.gz": gzip.compress(FILES["corpus.jsonl"].encode())},
        {"corpus.jsonl": '{"id": "b", "title": "cat", "text": ""}\n{"_id": "a", "title": null, "text": "bus"}'},
        {"corpus.jsonl": '{"_id": 1, "text": "bus"}\n{"_id": 0, "text": "cat"}', "qrels/test.tsv": "p\t1\t1\nq\t0\t1"},
    ],
)
def test_a_collection_in_any_form(small_table, collection, changes):
    [result] = evaluate(small_table, collection(changes), mode="vector").results
    assert (result.score, result.total, result.notes) == (1, 2, ())


def test_a_split_is_named_by_its_file_and_missing_ids_are_noted(small_table, collection):
    folder = collection({"qrels/dev.tsv": f"{HEADER}p\ta\t1\np\tgone\t1\nlost\ta\t1\n"})
    [result] = evaluate(small_table, folder / "qrels/dev.tsv").results
    assert (result.total, result.score) == (1, pytest.approx(1 / (1 + 1 / np.log2(3))))
    assert "such as 'lost'" in result.notes[0] and "such as 'gone'" in result.notes[1]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"queries.jsonl": None}, "has no queries file"),
        ({"qrels/test.tsv": None, "qrels/dev.tsv": "", "qrels/train.tsv": ""}, "both dev.tsv and train.tsv; name one"),
        ({"qrels/test.tsv": f"{HEADER}p\ta\thigh\n"}, "test.tsv line 2: expected a score"),
        ({"qrels/test.tsv": f"{HEADER}p\ta\t0\n"}, "judges no text relevant"),
        ({"qrels/test.tsv": f"{HEADER}a\tp\t1\n"}, "queries.jsonl has none of the ids that are judged, such as 'a'"),
        ({"corpus.jsonl": records(a="bus") * 2}, "corpus.jsonl:2: the id 'a' is an earlier"),
        ({"corpus.jsonl": '{"_id": "a", "body": "bus"}'}, "corpus.jsonl:1: expected a record with _id and text"),
    ],
)
def test_a_bad_collection_is_refused_with_its_cause(small_table, collection, changes, message):
    with pytest.raises(InputError, match=message):
        evaluate(small_table, collection(changes))


def test_the_public_sets_are_read_whole(task_data):
    sizes = {"cranfield-search": (1400, 225, 1612), "cacm": (3204, 52, 796), "medline": (1033, 30, 696)}
    sizes |= {"dbpedia": (5000, 40, 880), "cosqa-dev": (6267, 500, 500), "xquad-zh": (240, 1190, 1190)}
    for name, expected in sizes.items():
        documents, queries, gains, notes = task_data(name)
        assert (len(documents), len(queries), sum(map(len, gains))) == expected and not notes
