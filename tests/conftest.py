import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data_folder():
    """The folder of benchmark sets, which may not be redistributed and so are not in the repository."""
    folder = os.environ.get("STATICLOOKUP_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("needs the benchmark data: set STATICLOOKUP_DATA")
    return Path(folder)
