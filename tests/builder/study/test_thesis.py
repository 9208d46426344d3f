"""`--protocol thesis`: its keys, its contexts, its vectors against a plain pass of transformers, and its measures."""

import json
import re
from types import SimpleNamespace

import numpy as np
import pytest
import torch
import transformers
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import pdist, squareform
from scipy.stats import pearsonr, spearmanr, zscore
from sklearn.linear_model import ElasticNetCV
from sklearn.model_selection import cross_val_score
from sklearn.svm import SVC
from typer.testing import CliRunner

from staticlookup import InputError
from staticlookup._maths.linalg import unit
from staticlookup.evaluate._tasks.catalogue import load_task
from staticlookup.evaluate._tasks.things import Folds
from staticlookup_builder.cli import app
from staticlookup_builder.corpus.sampling import Target, sample_texts
from staticlookup_builder.lexicon.wordnet import load_wordnet
from staticlookup_builder.runtime.work import WorkFolder
from staticlookup_builder.study.thesis import measures
from staticlookup_builder.study.thesis.contexts import (
    Reading,
    compared_objects,
    find_occurrences,
    make_keys,
    object_names,
)
from staticlookup_builder.study.thesis.measures import LEVELS, ItemVectors, level_links
from staticlookup_builder.study.thesis.run import reading_of, run_thesis
from tests.builder.study.conftest import MODEL


def occurrences(texts, names, reading, drawn_for=None):
    sample = sample_texts(texts, [Target(each, 40) for each in names], 0, (0, 100))
    return find_occurrences(sample, names, np.arange(len(names)) if drawn_for is None else drawn_for, reading)


def marked(found):
    """Each occurrence as its key and its text, with itself in brackets."""
    spans = found.spans
    places = zip(found.key, (spans.texts[i] for i in spans.text), spans.start, spans.end, strict=True)
    return [(key, f"{text[:start]}[{text[start:end]}]{text[end:]}") for key, text, start, end in places]


@pytest.mark.parametrize(
    ("word", "synset", "names"),
    [
        ("car", "car.n.01", {"car", "auto", "automobile", "motorcar"}),
        ("aardvark", "aardvark.n.01", {"aardvark", "orycteropus afer"}),  # an anteater is first a pangolin
        ("cash machine", "cash_machine.n.01", {"cash machine", "cashmachine"}),
        ("airboat", "", {"airboat"}),
    ],
)
def test_an_object_has_the_names_that_the_thesis_gave_it(word, synset, names):
    assert set(object_names(word, synset, load_wordnet())) == names


def test_the_objects_compared_are_single_words_with_a_sense(data_folder):
    things = load_task("things-rsa")
    chosen = dict(zip(things.ids, compared_objects(things), strict=True))
    assert sum(chosen.values()) == 1539
    assert [chosen[name] for name in ("aardvark", "bat2", "air_pump", "airboat")] == [True, True, False, False]


def test_paragraphs_are_lower_case_and_hold_a_name_between_spaces():
    texts = ["İ saw A Car go, a CAR.", "Buy a car, then.", "One auto went by.", "It is a cat."]
    assert sorted(marked(occurrences(texts, [("car", "auto"), ("cat",)], Reading(5)))) == [
        (0, "i saw a [car] go, a car."),
        (0, "i saw a car go, a [car]."),
        (0, "one [auto] went by."),
        (1, "it is a [cat]."),  # it has no better
    ]


def test_windows_and_decoders_read_less_and_count_only_what_they_read_well():
    texts, names = ["a dog b c dog d cat e dog f g dog h"], [("cat",), ("dog",)]
    assert sorted(marked(occurrences(texts, names, Reading(1, window=4), [0]))) == [
        (0, "b c dog d [cat] e dog f g"),
        (1, "b c [dog] d cat e dog f g"),
        (1, "b c dog d cat e [dog] f g"),
    ]
    assert marked(occurrences(texts, names, Reading(1, window=2, is_causal=True), [0])) == [(0, "dog d [cat]")]


@given(
    st.lists(st.lists(st.sampled_from(["Cat", "dog,", "dog", "hot dog", "x", "y."]), min_size=1), min_size=1),
    st.integers(1, 3),
    st.sampled_from([None, 0, 1, 4]),
    st.booleans(),
)
def test_every_occurrence_is_a_name_of_its_key_and_more_contexts_keep_the_first(words, contexts, window, is_causal):
    texts, names = ["a cat sat", *map(" ".join, words)], [("cat",), ("dog",), ("hot dog", "cat")]
    found = occurrences(texts, names, Reading(contexts, window, is_causal))
    assert all(re.search(r"\[(.*)\]", text)[1] in names[key] for key, text in marked(found))
    assert found.rank.tolist() == [(found.key[:i] == key).sum() for i, key in enumerate(found.key)]
    few, more = (occurrences(texts, names, Reading(count)) for count in (1, 1 + contexts))
    assert [each for each, rank in zip(marked(few), few.rank, strict=True) if not rank] == [
        each for each, rank in zip(marked(more), more.rank, strict=True) if not rank
    ]


def test_levels_split_a_word_by_sense_at_equal_counts(data_folder, tmp_path):
    things = load_task("things-rsa")
    keys = make_keys([], things, load_wordnet())
    texts = ["A mouse is a small rodent with a tail.", "Click the mouse to move the cursor on a computer screen."]
    found, work = occurrences(texts, keys.names, Reading(2)), WorkFolder(tmp_path)
    with work.locked():
        links = dict(zip(*reversed(level_links(things, keys, found, work)), strict=True))

    def text(name, level):
        return marked(found)[links[LEVELS.index(level) * len(things.ids) + things.ids.index(name)]][1]

    assert text("mouse1", "word") == text("mouse2", "word")
    assert "[mouse] is a small" in text("mouse1", "sense") == text("mouse1", "synset")
    assert "click the [mouse]" in text("mouse2", "sense")


@pytest.mark.model
@pytest.mark.parametrize("model", [MODEL, "openai-community/gpt2"])
def test_scores_are_those_of_a_plain_pass_over_whole_paragraphs(make_setup, files, tmp_path, model):
    (tmp_path / "corpus.txt").write_text("\n".join(lines := [
        "The Bank lent money to all of us.", "A river runs by the bank today.", "Her cat saw a dog there.",
        "One aardvark ate a cat once.", "My dog left.",
    ]))  # fmt: skip
    setup = make_setup(model=model, corpus=str(tmp_path / "corpus.txt"), layers=(2,))
    found = run_thesis(setup, [], WorkFolder(tmp_path / "work"))

    tokenizer = transformers.AutoTokenizer.from_pretrained(model)
    network, states = transformers.AutoModel.from_pretrained(model), {}
    for line in lines:
        text = f" {line.lower()}"
        encoded = tokenizer(text, return_tensors="pt")
        with torch.no_grad():
            [hidden] = network(**encoded, output_hidden_states=True).hidden_states[2]
        for word in re.finditer(r"\w+", text):
            pieces = sorted({encoded.char_to_token(place) for place in range(*word.span())})
            states.setdefault(word[0], []).append(hidden[pieces].mean(dim=0).numpy())

    [rated] = setup.ratings
    rows = found.means.rows(found.means.design.keys.of_words(rated.words), 0)
    assert rows.found.tolist() == [word in states for word in rated.words]
    expected = np.array([np.mean(states.get(word, [0 * hidden[0].numpy()]), axis=0) for word in rated.words])
    np.testing.assert_allclose(rows.vectors, expected, atol=2e-3)
    cases = rated.of_cases(rows.found)
    cosines = (unit(expected)[rated.first] * unit(expected)[rated.second]).sum(axis=1)
    [score] = found.curves["layer", rated.name][0].scores
    assert score.score == pytest.approx(spearmanr(cosines[cases], rated.ratings[cases]).statistic)


@pytest.fixture
def study(files, tmp_path):
    def run(*flags, corpus=files / "corpus.txt"):
        usual = ["--protocol", "thesis", "--model", MODEL, "--layers", "1", "--contexts", "2", "--corpus", corpus]
        arguments = list(map(str, ["study", tmp_path / "out", *usual, *flags]))
        return CliRunner().invoke(app, arguments, catch_exceptions=False)

    return run


@pytest.mark.model
def test_the_command_scores_what_the_corpus_covers_and_says_what_it_does_not(study, files, tmp_path, data_folder):
    result = study("--task", files / "pairs.csv", "--task", "things", "--set", "context=window")
    assert "Skipped things-dimensions" in result.stderr
    stored = json.loads((tmp_path / "out" / "results.json").read_text())
    assert stored["about"]["protocol"] == "thesis"
    assert {(row["study"], row["variant"]) for row in stored["results"] if row["task"] == "things-rsa"} >= {
        ("layer", "1 context"), ("layer", "all contexts"), ("contexts", "2 contexts"), ("level", "synset"),
    }  # fmt: skip
    assert "<h2>By level</h2>" in (tmp_path / "out" / "report.html").read_text(encoding="utf-8")


@pytest.mark.model
@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--subset", "5"], "leave out --subset and --windows"),
        (["--task", "things-48"], "the thesis has no things-48"),
        (["--set", "context=sentence"], "the thesis reads paragraphs"),
    ],
)
def test_bad_flags(study, files, flags, message):
    with pytest.raises(InputError, match=message):
        study("--task", files / "pairs.csv", "--levels", "word", *flags)


@pytest.mark.model
def test_a_decoder_saved_without_its_head_is_read_as_a_decoder(make_setup, tmp_path):
    transformers.GPT2Model(transformers.GPT2Config(n_layer=2, n_embd=16, n_head=2)).save_pretrained(tmp_path)
    transformers.AutoTokenizer.from_pretrained("openai-community/gpt2").save_pretrained(tmp_path)
    assert reading_of(make_setup(model=str(tmp_path))).is_causal
    assert not reading_of(make_setup()).is_causal


RANDOM = np.random.default_rng(0)
VECTORS = RANDOM.normal(size=(220, 8)) + 0.5
DIMENSIONS = (VECTORS @ RANDOM.normal(size=(8, 3)) + RANDOM.normal(size=(220, 3))).clip(0) + RANDOM.random((220, 3))
ROWS = ItemVectors(VECTORS, np.ones(len(VECTORS), bool))
THINGS = SimpleNamespace(
    words=["word"] * len(VECTORS),
    sense_keys=["key"] * len(VECTORS),
    dimensions=DIMENSIONS,
    similarity=DIMENSIONS @ DIMENSIONS.T,
    top_down=np.array(["animal", "animal, bird", "tool"])[DIMENSIONS.argmax(axis=1)],
)
HALVES = Folds.assign(len(VECTORS), 2)


def test_the_penalty_is_the_weakest_of_scikit_learns_path():
    folds = HALVES.of_objects
    x, y = VECTORS[folds == 0], DIMENSIONS[folds == 0, 1]
    net = ElasticNetCV(fit_intercept=False).fit(x, y)
    net = ElasticNetCV(alphas=[net.alphas_.min()], fit_intercept=False).fit(x, y)
    predicted = measures.predict_dimensions(VECTORS, DIMENSIONS, HALVES)[folds == 1, 1]
    assert predicted == pytest.approx(net.predict(VECTORS[folds == 1]).clip(0), abs=1e-3)
    assert (predicted == 0).any()


def test_c2_compares_cosines_and_c3_distances():
    folds = HALVES.of_objects
    predicted, c2, c3 = measures.predict_dimensions(VECTORS, DIMENSIONS, HALVES), [], []
    for guess, true in ((predicted[folds == fold], DIMENSIONS[folds == fold]) for fold in (0, 1)):
        c2.append(spearmanr(*(squareform(unit(rows) @ unit(rows).T, checks=False) for rows in (guess, true))).statistic)
        c3 += [spearmanr(pdist(guess[:, [i]]), pdist(true[:, [i]])).statistic for i in range(3)]
    scores = measures.score_dimensions(THINGS, ROWS)
    assert (scores["C2"].score, scores["C3"].score) == pytest.approx((np.mean(c2), np.mean(c3)), abs=1e-4)


def test_reweighting_is_scored_by_pearson_and_resampled_to_first_order():
    human, folds = THINGS.similarity, Folds.assign(len(VECTORS))
    model = folds.reweighted_similarity(zscore(VECTORS, axis=1), human)

    def plain(chosen):
        within = [np.ix_(own, own) for own in (chosen & (folds.of_objects == fold) for fold in range(5))]
        return np.mean(
            [pearsonr(*(squareform(each[own], checks=False) for each in (model, human)))[0] for own in within]
        )

    statistic, fewer = measures.score_reweighted(THINGS, ROWS), np.arange(len(VECTORS)) >= 5
    found = statistic.estimate()
    assert found.low < found.score == pytest.approx(plain(ROWS.found), abs=1e-4)
    assert statistic.weighted(fewer[None] * 1.0)[0] - found.score == pytest.approx(plain(fewer) - found.score, rel=0.25)


def test_categories_are_a_linear_svc_on_the_labels_as_written():
    expected = cross_val_score(SVC(kernel="linear"), VECTORS, THINGS.top_down).mean()
    assert measures.score_categories(THINGS, ROWS).score == pytest.approx(expected)
    labelled = SimpleNamespace(top_down=["animal, bird", "bird", "", "tool"])
    assert measures.has_category(labelled).tolist() == [True, False, False, True]
