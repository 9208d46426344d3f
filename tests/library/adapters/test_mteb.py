"""MTEB's own tasks and runner, with a few local rows in place of each task's download.

The imports are slow, so they wait until a test here runs.
"""

import pytest

from staticlookup import InputError


def run(encoder, task, cache):
    import mteb

    task.data_loaded = True
    [result] = mteb.evaluate(encoder, task, cache=mteb.ResultCache(cache), co2_tracker=False, show_progress_bar=False)
    return result.get_score()


def test_a_similarity_task_and_its_cache(table, imported, tmp_path):
    import mteb
    from datasets import Dataset, DatasetDict

    from staticlookup.adapters.mteb import TableEncoder

    encoder = TableEncoder(table)
    assert isinstance(encoder, mteb.EncoderProtocol)
    task = mteb.get_task("STSBenchmark.v2", eval_splits=["test"])
    pairs = {"sentence1": ["the cat"] * 3, "sentence2": ["cats", "a mouse", "money"], "score": [5.0, 1.0, 3.0]}
    task.dataset = DatasetDict(test=Dataset.from_dict(pairs))
    assert run(encoder, task, tmp_path) == pytest.approx(0.5)
    assert table.digest in next(tmp_path.rglob("STSBenchmark.v2.json")).parent.name
    assert TableEncoder(imported).mteb_model_meta.revision != encoder.mteb_model_meta.revision


def test_a_retrieval_task(table, tmp_path):
    import mteb
    from datasets import Dataset

    from staticlookup.adapters.mteb import TableEncoder

    task = mteb.get_task("SciFact")
    corpus = Dataset.from_dict({"id": ["a", "b", "c"], "title": ["", "cat", ""], "text": ["money", "the", "river"]})
    queries = Dataset.from_dict({"id": ["1", "2"], "text": ["dog", "swim"]})
    split = {"corpus": corpus, "queries": queries, "relevant_docs": {"1": {"b": 1}, "2": {"c": 1}}, "top_ranked": None}
    task.dataset = {"default": {"test": split}}
    assert run(TableEncoder(table), task, tmp_path) == 1


@pytest.mark.filterwarnings("ignore:Estimating quantization parameters")
def test_fewer_bits_are_refused_and_the_wrapper_that_is_named_gives_them(table):
    import mteb

    from staticlookup.adapters.mteb import TableEncoder

    encoder, batches = TableEncoder(table), [{"text": ["the cat", "money"]}]
    assert encoder.encode(batches, precision="float32").shape == (2, table.vector_size)
    for precision in ("int8", "binary"):
        with pytest.raises(InputError, match=f"'{precision}'.*CompressionWrapper"):
            encoder.encode(batches, precision=precision)
    wrapped = mteb.models.CompressionWrapper(encoder, mteb.types.OutputDType.INT8)
    task = mteb.get_task("STSBenchmark.v2").metadata
    codes = wrapped.encode(batches, task_metadata=task, hf_split="test", hf_subset="default")
    assert (codes == codes.round()).all()
