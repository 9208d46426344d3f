import gc
import os
import sys
from pathlib import Path

import huggingface_hub.constants
import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


def pytest_collection_finish():
    """With torch and WordNet loaded, the collector would walk millions of objects many times in each test."""
    gc.freeze()
    gc.set_threshold(100_000)


@pytest.fixture(scope="session")
def data_folder():
    """The folder of benchmark sets, which may not be redistributed and so are not in the repository."""
    folder = os.environ.get("STATICLOOKUP_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("needs the benchmark data: set STATICLOOKUP_DATA")
    return Path(folder)


@pytest.fixture(scope="session")
def gensim():
    if sys.version_info >= (3, 14):
        pytest.importorskip("gensim", reason="gensim 4.4 does not build on Python 3.14")
    import gensim.test.utils

    return gensim


@pytest.fixture(scope="session", autouse=True)
def _private_cache(tmp_path_factory):
    """Keeps converted files and downloads out of the user's cache, but goes on using the models already there."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HF_HOME", huggingface_hub.constants.HF_HOME)
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        yield
