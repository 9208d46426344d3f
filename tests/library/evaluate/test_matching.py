from staticlookup.evaluate import evaluate


def test_a_name_in_lower_case_is_scored_in_a_table_with_names(tmp_path):
    pairs = tmp_path / "pairs.tsv"
    pairs.write_text("paris\tfrance\t8\nlondon\tcity\t7\ncat\tberlin\t1\ncat\tdog\t6\n")
    assert evaluate("bundled", pairs).results[0].scored == 4


def test_a_key_with_decomposed_accents_is_scored(make_table, tmp_path):
    table = make_table({"cafe\u0301": [1, 0], "tea": [1, 1], "car": [-1, 2]})
    pairs = tmp_path / "pairs.tsv"
    pairs.write_text("caf\xe9\ttea\t8\ntea\tcar\t4\ncaf\xe9\tcar\t1\n", encoding="utf-8")
    assert evaluate(table, pairs).results[0].scored == 3
