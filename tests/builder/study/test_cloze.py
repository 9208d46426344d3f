import json

import pytest

from staticlookup_builder.study import cloze
from staticlookup_builder.study.cloze import Norms, load_norms
from tests.builder.samples import MINILM

pytestmark = pytest.mark.model
BERT = "google-bert/bert-base-uncased"


def test_the_norms_are_read_whole(data_folder):
    norms = load_norms()
    assert (len(norms.properties), len(norms.queries)) == (509, 11)
    assert all(queries.keys() == norms.properties.keys() for queries in norms.queries.values())
    assert "dangerous" in norms.properties["motorcycle"]
    assert not any("/" in word for words in norms.properties.values() for word in words)


@pytest.fixture
def norms(monkeypatch):
    properties = {"flag": {"blue"}, "photo": {"white", "old"}, "stone": {"delicious"}, "pan": {"non-stick"}}
    plural = {
        "flag": "flags are red, white and [MASK].",
        "photo": "black and [MASK] photos.",
        "stone": "stones are [MASK].",
    }
    queries = {"plural": plural, "singular": dict.fromkeys(plural, "thank [MASK] very much.")}
    monkeypatch.setattr(cloze, "load_norms", lambda: Norms(properties, queries))


def test_set_phrases_are_found_and_nonsense_is_not(builder, norms, capsys):
    assert builder("cloze", BERT, "--json") is None
    plural, singular, baseline = json.loads(capsys.readouterr().out)
    assert (plural["covered"], plural["total"]) == (3, 4)
    scores = [each["hits"]["1"]["score"] for each in (plural, singular, baseline)]
    assert scores == pytest.approx([2 / 3, 0, 1 / 3])
    assert (plural["over_singular"]["score"], singular["over_singular"]) == (pytest.approx(2 / 3), None)


def test_a_model_that_cannot_fill_a_mask_is_refused(builder, norms):
    assert "without the head that fills a mask" in builder("cloze", MINILM)
