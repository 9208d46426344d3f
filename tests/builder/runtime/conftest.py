"""One small job with every stage, cut into many shards, and its result from a single process."""

import signal
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import pytest

from staticlookup_builder.teacher import shard
from tests.builder.runtime.results import SHARD_CHARS
from tests.builder.samples import MINILM, MONEY, OTHERS, RIVER, WORDS


class SmallJob(NamedTuple):
    flags: list
    table: Path


def in_small_shards():
    return mock.patch.dict(shard.SHARD_SIZES, cpu=SHARD_CHARS)


@pytest.fixture
def job(built_job):
    with in_small_shards():
        yield built_job


@pytest.fixture(scope="session")
def built_job(builder, tmp_path_factory):
    folder = tmp_path_factory.mktemp("job")
    (folder / "corpus").mkdir()
    for name, sentences in {"river": RIVER, "money": MONEY, "others": OTHERS + RIVER[:1]}.items():
        days = (f"{text[:-1]} on day {day}." for text in sentences for day in range(4))
        (folder / "corpus" / name).write_text("\n".join(days))
    (folder / "words.txt").write_text("\n".join(WORDS))
    flags = ["--model", MINILM, "--corpus", folder / "corpus", "--vocab", folder / "words.txt", "--common-words", "3"]
    # In int8 a vector depends on its batch, so any change in how the work is cut shows.
    flags += ["--layers", "1", "--precision", "int8", "--set", "pieces=100", "--set", "semcor=false"]
    with in_small_shards():
        assert builder("build", folder / "table", *flags) is None
    return SmallJob(flags, folder / "table")


@pytest.fixture
def hearing_ctrl_c():
    """A background job ignores it."""
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, handler)
