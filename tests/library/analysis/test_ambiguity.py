import json
import sys
from itertools import permutations
from pathlib import Path

import pandas as pd
import pytest
from scipy.stats import entropy
from wordfreq import zipf_frequency

from staticlookup import InputError, StaticLookupError, TableError
from staticlookup.analysis import ambiguity, match, methods

pytestmark = pytest.mark.usefixtures("in_folder")


@pytest.mark.parametrize("pos", [None, "noun"])
def test_the_measures_are_those_of_the_meanings(english, pos):
    words = ["bank", "mole", "springs", "pupil", "ice cream", "Turkey"]
    for word, found in zip(words, ambiguity(words, table=english, pos=pos).words, strict=True):
        meanings = english.meanings(word, pos)
        pairs = [(a.share * b.share, english.similarity(a, b)) for a, b in permutations(meanings, 2)]
        assert (found.word, found.length) == (word, len(word))
        assert found.zipf == pytest.approx(float("nan") if " " in word else zipf_frequency(word, "en"), nan_ok=True)
        assert (found.meanings, found.senses) == (len(meanings), len(english.senses_of(word, pos)))
        assert found.dominance == pytest.approx(max(each.share for each in meanings), abs=1e-5)
        assert found.entropy == pytest.approx(entropy([each.share for each in meanings], base=2), abs=1e-5)
        assert found.diversity == pytest.approx(sum(weight * (1 - cosine) for weight, cosine in pairs), abs=1e-5)
        related = sum(weight * cosine for weight, cosine in pairs) / sum(w for w, _ in pairs) if pairs else float("nan")
        assert found.relatedness == pytest.approx(related, abs=1e-5, nan_ok=True)


def test_homonyms_are_less_related_than_polysemes(english):
    homonyms, polysemes = (ambiguity(words, table=english).words for words in (["mole", "pupil"], ["oak", "bottle"]))
    assert max(each.relatedness for each in homonyms) < min(each.relatedness for each in polysemes)


def test_candidates_are_plain_common_words_with_the_most_ambiguous_first(english):
    result = ambiguity(table=english, where=["length=3", "zipf>4.3"], topn=1000)
    words, diversity = [each.word for each in result.words], [each.diversity for each in result.words]
    assert {"fan", "pen", "dog"} <= set(words)
    assert not {"was", "its", "tho", "men", "tom", "can", "fbi"} & set(words)
    with pytest.raises(InputError, match="no word meets"):
        ambiguity(table=english, where="word=glasses,thou,sperm")
    assert diversity == sorted(diversity, reverse=True)
    assert all(each.zipf == zipf_frequency(each.word, "en") > 4.3 and each.length == 3 for each in result.words)


def test_conditions_on_measures_columns_and_norms(table):
    frame = pd.DataFrame({"word": ["bank", "cat", "saw", "zzqx", "river"], "Set": ["A", "a", "b", "a", "a"]})

    def kept(*where, **more):
        return [each.word for each in ambiguity(frame, table=table, where=where, **more).words]

    assert kept() == list(frame.word)
    assert kept("meanings > 1") == ["bank", "saw"]
    assert kept("set=a", "pos=noun") == ["bank", "cat"]
    assert kept("word!=bank,saw", "length<=4") == ["cat", "zzqx"]
    assert kept("size>=2", norms={"size": {"BANK": 2, "cat": 1}}) == ["bank"]
    for where, message in [
        ("zipf", "in quotation marks"),
        ("zipf>x", "expected a number"),
        ("zip>3", "no measure or norm 'zip'"),
        ("zipf>9", "no word meets zipf>9"),
    ]:
        with pytest.raises(InputError, match=message):
            kept(where)


def test_the_command_keeps_every_row_and_says_what_it_lacks(cli, folder, table):
    Path("s.csv").write_text("word,rt\nBANK,500\nZZQX,600\nRIVER,700\nBANK,800\n")
    for _ in range(2):
        assert not cli("ambiguity", "s.csv", "out.csv", "--table", folder).error
    saved, record = pd.read_csv("out.csv"), json.loads(Path("out.csv.json").read_bytes())
    assert saved.senses.fillna(0).tolist() == [3, 0, 0, 3]
    assert saved.corpus_count.tolist() == [700, 0, 500, 700]
    assert saved.rt.tolist() == [500, 600, 700, 800]
    assert "1 with no senses, and so no measures of ambiguity: RIVER" in record["notes"]
    assert "Rao 1982, for the method" in methods("out.csv.json", table=table).sources
    # Its own output is a list of stimuli again, and the columns that it repeats are written once.
    assert not cli("ambiguity", "out.csv", "--out", "again.csv", "--table", folder).error
    assert Path("again.csv").read_bytes() == Path("out.csv").read_bytes()
    assert "is an input" in cli("ambiguity", "s.csv", "s.csv", "--table", folder).error


def test_a_table_needs_senses_and_only_frequencies_need_the_extra(imported, table, monkeypatch):
    with pytest.raises(TableError, match="sense"):
        ambiguity(["bank"], table=imported)
    monkeypatch.setitem(sys.modules, "wordfreq", None)
    result = ambiguity(["bank"], table=table)
    assert result.words[0].senses == 3
    assert "staticlookup[stimuli]" in result.notes[-1]
    for call in (lambda: ambiguity(table=table), lambda: match(["bank"], table=table)):
        with pytest.raises(StaticLookupError, match=r"staticlookup\[stimuli\]"):
            call()
    assert match(["bank"], table=table, ignore="zipf").pairs == [("bank", "cat")]
