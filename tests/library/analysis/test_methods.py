import json
from pathlib import Path

import pytest
import yaml

import staticlookup
from staticlookup import InputError, analysis
from staticlookup.analysis import methods
from tests.tables import TableData

ROOT = Path(__file__).parents[3]
ABOUT = {
    "model": {"id": "someone/teacher", "revision": "abc", "licence": "mit"},
    "corpus": [{"name": "/home/me/novels.txt"}],
    "knowledge": ["wordnet-glosses"],
    "wordnet": {"version": "3.0"},
    "steps": [
        {"name": "join", "settings": {"other": {"name": "glove"}}, "knowledge": ["joined-vectors"]},
        {"name": "sentence-rows", "settings": {"model": "someone/sentences"}},
    ],
}


def test_the_sentence_and_the_sources_come_from_the_tables_record(store, table_data):
    table = staticlookup.load(store(TableData(table_data.parts, ABOUT)))
    described = methods(table=table)
    assert described.text == (
        f"We used 32-dimensional static vectors from staticlookup {staticlookup.__version__} (table {table.digest}). "
        "They were distilled from someone/teacher over novels.txt, and joined with the vectors of glove. "
        "They draw on WordNet's glosses."
    )
    starts = ["staticlookup", "someone/teacher", "novels.txt,", "WordNet", "glove:", "someone/sentences,", "Hansen"]
    assert [source.split()[0] for source in described.sources] == starts


def test_a_table_with_no_record_claims_nothing(imported):
    described = methods(table=imported)
    assert described.text.endswith(f"(table {imported.digest}).")
    assert len(described.sources) == 1


def test_the_bundled_table_gives_every_credit():
    credits = (ROOT / "staticlookup/_licences/CREDITS.md").read_text(encoding="utf-8")
    sources = methods().sources
    assert len(sources) == sum(line.startswith("|") for line in credits.splitlines())  # the software and the method
    assert any(source.startswith("WordNet 3.0 <https://") for source in sources)


def test_each_analysis_is_described(animals, people, tmp_path):
    words, options = list(animals), {"table": animals}
    expected = [
        (
            analysis.rsa(people, words, permutations=9, controls=people[0] % 1, other=animals, **options),
            "9 permutations",
        ),
        (analysis.vectors(["ant", "zzqx"], **options), "Of 2 items, 1 had a vector"),
        (analysis.predict({"ant": 1, "bee": 2, "cat": 4}, **options), "5-fold"),
        (analysis.project(words, ["ant", "bee"], "pig", **options), "from the mean of ant and bee"),
        (analysis.fluency(words, threshold=0.25, **options), "below 0.25"),
        (analysis.divergent_association(words, **options), "first 7 known"),
        (analysis.figure("dendrogram", words, tmp_path / "f.svg", power=2, **options), "to the power 2"),
    ]
    for result, phrase in expected:
        result.save(tmp_path / "result.json", overwrite=True)
        assert phrase in methods(result, **options).text
        assert methods(tmp_path / "result.json", **options) == methods(result, **options)
    assert "Nili et al. 2014, for the method" in methods(expected[0][0], **options).sources


def test_a_result_must_be_this_tables(cli, animals, folder, tmp_path):
    analysis.vectors(["ant"], table=animals).save(path := tmp_path / "result.json")
    assert f"the result is from the table {animals.digest}" in cli("methods", path, "--table", folder).error
    assert json.loads(cli("methods", path, "--table", animals._stored.folder, "--json").out)["digest"] == animals.digest
    for content in ("[1]", "{}", "cat,dog"):
        path.write_text(content)
        with pytest.raises(InputError, match="is not a result"):
            methods(path, table=animals)


def test_the_citation_is_of_this_version_or_the_next():
    citation = yaml.safe_load((ROOT / "CITATION.cff").read_text(encoding="utf-8"))
    assert {"cff-version", "message", "title", "authors"} <= citation.keys()
    cited, installed = (
        tuple(map(int, each.split(".")[:3])) for each in (citation["version"], staticlookup.__version__)
    )
    assert cited >= installed
